//! `quit_point`: deaths at one place, or by one cause, are a player's last more often than others.

use super::*;
use crate::views::View;

static LAST_DEATHS: Figure = Figure::by(&[], last_deaths);
static LAST_DEATHS_BY_CAUSE: Figure = Figure::by(&["cause"], last_deaths);
pub static LAST_DEATHS_BY_LEVEL: Figure = Figure::by(&["level", "cause"], last_deaths);
pub static LAST_DEATHS_BY_PLACE: Figure =
    Figure::by(&["place"], |frames| crate::views::places::deaths(frames)?.filter(col("counted")).share_of(col("quit")));
static LAST_SO_FAR: Figure = Figure::by(&["level", "cause"], |frames| {
    frames.counted(col("mapped").and(col("may_quit"))).share_of(col("picked"))
});
pub static FIGURES: [&Figure; 4] = [&LAST_DEATHS, &LAST_DEATHS_BY_CAUSE, &LAST_DEATHS_BY_LEVEL, &LAST_SO_FAR];

/// A cause's fix is measured on at most this many of the levels where it drives most players off.
const MOST_LEVELS: usize = 3;

/// The players who left after a death by a cause, and those who will have unless they come back.
pub fn by_cause(view: &View, level: Id, cause: Option<Id>) -> [u64; 2] {
    [&LAST_DEATHS_BY_LEVEL, &LAST_SO_FAR]
        .map(|figure| cause.map_or(0, |cause| view.sums.get(figure, [level, cause]).touched))
}

fn last_deaths(frames: &Frames<'_>) -> Option<LazyFrame> {
    frames.counted(col("mapped").and(col("picked"))).share_of(col("quit"))
}

const ADVICE: &str =
    "Fix this before deadlier spots that players shrug off: see whether it feels unfair, or costs too much.";

pub fn look(data: &Evidence<'_>) -> Candidates {
    let all = data.get(&LAST_DEATHS, []);
    let noun =
        if data.levels.iter().all(|level| data.counts(level.id).loss_noun() == "death") { "death" } else { "loss" };
    let nouns = words::many(noun);
    let compare = |these: Ratio, what: String| {
        let others = Ratio::of_players(all.touched.checked_sub(these.touched)?, (all.bottom() - these.bottom()) as u64);
        let (here, usually) = (these.rate()?, others.rate()?);
        // A point or so is no pattern, however many times the usual it is.
        if these.touched < 3
            || here.value < data.limits.quit_point_ratio * usually.value
            || here.value - usually.value < data.limits.target_margin
        {
            return None;
        }
        let title = format!(
            "{what} is a player's last {} of the time, against {} for other {nouns}; {} left for good after it.",
            percent(here.value),
            percent(usually.value),
            plural(these.touched, "player")
        );
        let candidate = Candidate::new(QuitPoint, title, ADVICE)
            .support(these.p_times_above(data.limits.quit_point_ratio.sqrt(), &others), these.players);
        let candidate = candidate.chart_of_shares(format!("{nouns} that are a player's last"));
        Some(candidate.figure("last_deaths", "these", here).beside(format!("other {nouns}"), usually))
    };
    if all.touched == 0 {
        return Candidates::default();
    }
    let mut at_places = Candidates::at(data.places().filter(|(_, place)| place.is_hazard), |(number, place)| {
        let (at, cause) = (data.place_point(number)?, data.place_cause(number));
        let what = format!("{}: a {noun} at {at}, by {cause},", data.title(place.level));
        let candidate = compare(data.get(&LAST_DEATHS_BY_PLACE, [number as Id]), what)?;
        let candidate = candidate.fixed_when_lower(Metric::QuitsAt(data.kept_place(number)));
        Some(candidate.on(place.level).about(cause).at(Some(at), Some(number)).costing(data.place_cost(number)))
    });
    let causes = data.under(&LAST_DEATHS_BY_CAUSE, []).into_iter().filter(|(cause, _)| *cause != NONE);
    let by_causes = Candidates::at(causes, |(id, these)| {
        let cause = data.cause(id);
        // The cause is at fault only if it drives players off away from its worst place too.
        let is_its = |place: &Candidate| place.finding.subject.as_ref() == Some(&cause);
        let worst_place =
            at_places.candidates.iter().filter(|place| is_its(place)).min_by(|one, other| one.p.total_cmp(&other.p));
        if let Some(number) = worst_place.and_then(|place| place.finding.place) {
            let there = data.get(&LAST_DEATHS_BY_PLACE, [number as Id]);
            let (left, deaths) = (these.touched.saturating_sub(there.touched), these.bottom() - there.bottom());
            compare(Ratio::of_players(left, deaths as u64), String::new())?;
        }
        let on = |level: Id| data.get(&LAST_DEATHS_BY_LEVEL, [level, id]);
        let worst = data.levels.iter().map(|level| level.id).max_by_key(|level| on(*level).touched)?;
        let only = Some(worst).filter(|level| on(*level).bottom() >= 0.8 * these.bottom());
        let mut cost = data.part_cost(worst, on(worst).touched, these.players);
        if only.is_none() {
            let usual = these.bottom() * (all.top() - these.top()) / (all.bottom() - these.bottom());
            (cost.lost, cost.reach) = (these.top() - usual, data.players as f64);
        }
        let mut levels: Vec<Id> = data.levels.iter().map(|level| level.id).collect();
        levels.retain(|level| 2 * on(*level).touched >= on(worst).touched);
        levels.truncate(MOST_LEVELS);
        let candidate = Candidate { levels, ..compare(these, format!("A {noun} by {cause}"))? };
        Some(candidate.fixed_when_lower(Metric::QuitsBy(data.name(id).into())).on(only).about(cause).costing(cost))
    });
    let whole_cause = |place: &Candidate| {
        by_causes.candidates.iter().any(|cause| cause.p < place.p && cause.finding.subject == place.finding.subject)
    };
    at_places.candidates.retain(|place| !whole_cause(place));
    at_places.and(by_causes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_cause_drives_players_off_if_its_deaths_are_their_last() {
        let plays = |last| {
            format!("start level=1; death cause=bat; start; death cause=bat; start; death cause=lava; start; {last}")
        };
        assert_eq!(title(QuitPoint, "", &[(100, &plays("complete"))]), "");
        let said = title(QuitPoint, "", &[(100, &plays("complete")), (50, &plays("death cause=lava"))]);
        assert!(said.starts_with("A death by lava is a player's last 25% of the time, against 0%"), "{said}");
    }
}
