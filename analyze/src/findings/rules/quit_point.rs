//! `quit_point`: deaths at one place, or by one cause, are a player's last more often than others.

use crate::{
    findings::{Candidate, Case, Looked},
    observe::Measure,
    source::{Id, NONE},
    stats::Ratio,
    words::{many, percent, plural},
};

const ADVICE: &str =
    "Fix this before deadlier spots that players shrug off: see whether it feels unfair, or costs too much.";

pub fn look(case: &Case<'_>) -> Looked {
    let all = case.tally.get(Measure::LastDeaths.on(NONE));
    let noun =
        if case.levels.iter().all(|level| case.counts(level.id).loss_noun() == "death") { "death" } else { "loss" };
    let nouns = many(noun);
    let compare = |these: Ratio, what: String| {
        let others = Ratio::of_players(all.touched.checked_sub(these.touched)?, (all.bottom() - these.bottom()) as u64);
        let (here, usually) = (these.rate()?, others.rate()?);
        // A point or so is no pattern, however many times the usual it is.
        if these.touched < 3
            || here.value < case.limits.quit_point_ratio * usually.value
            || here.value - usually.value < case.limits.target_margin
        {
            return None;
        }
        let title = format!(
            "{what} is a player's last {} of the time, against {} for other {nouns}; {} left for good after it.",
            percent(here.value),
            percent(usually.value),
            plural(these.touched, "player")
        );
        let candidate = Candidate::new("quit_point", title, ADVICE)
            .support(these.p_times_above(case.limits.quit_point_ratio.sqrt(), &others), these.players);
        Some(
            candidate
                .chart_of_shares(format!("{nouns} that are a player's last"))
                .figure("last_deaths", "these", here)
                .beside(format!("other {nouns}"), usually),
        )
    };
    if all.touched == 0 {
        return Looked::default();
    }
    let mut at_places = Looked::at(case.places().filter(|(_, place)| place.peak.stands_out), |(number, place)| {
        let (at, cause) = (case.place_point(number)?, case.place_cause(number));
        let what = format!("{}: a {noun} at {at}, by {cause},", case.title(place.level));
        let candidate = compare(case.detail.tally.get(Measure::PlaceLastDeaths.on(number as Id)), what)?;
        Some(candidate.on(place.level).about(cause).at(Some(at), Some(number)).costing(case.place_cost(number)))
    });
    let causes =
        case.tally.under(Measure::LastDeaths.on(NONE)).filter(|(key, _)| key.detail == 1 && key.subject != NONE);
    let by_causes = Looked::at(causes, |(key, these)| {
        let cause = case.cause(key.subject);
        // The cause is at fault only if it drives players off away from its worst place too.
        let is_its = |place: &Candidate| place.finding.subject.as_ref() == Some(&cause);
        let worst_place =
            at_places.candidates.iter().filter(|place| is_its(place)).min_by(|one, other| one.p.total_cmp(&other.p));
        if let Some(number) = worst_place.and_then(|place| place.finding.place) {
            let there = case.detail.tally.get(Measure::PlaceLastDeaths.on(number as Id));
            compare(
                Ratio::of_players(
                    these.touched.saturating_sub(there.touched),
                    (these.bottom() - there.bottom()) as u64,
                ),
                String::new(),
            )?;
        }
        let on = |level: Id| case.tally.get(Measure::LastDeaths.on(level).of(key.subject).detail(1_u32));
        let worst = case.levels.iter().map(|level| level.id).max_by_key(|level| on(*level).touched)?;
        let only = Some(worst).filter(|level| on(*level).bottom() >= 0.8 * these.bottom());
        let mut cost = case.part_cost(worst, on(worst).touched, these.players);
        if only.is_none() {
            (cost.lost, cost.reach) = (
                these.top() - these.bottom() * (all.top() - these.top()) / (all.bottom() - these.bottom()),
                case.players as f64,
            );
        }
        Some(compare(these, format!("A {noun} by {cause}"))?.on(only).about(cause).costing(cost))
    });
    let whole_cause = |place: &Candidate| {
        by_causes.candidates.iter().any(|cause| cause.p < place.p && cause.finding.subject == place.finding.subject)
    };
    at_places.candidates.retain(|place| !whole_cause(place));
    at_places.and(by_causes)
}
