//! `regression` and `improvement`: a level or place changed between the baseline and the newest build,
//! or tuning version.

use super::*;
use crate::{frames::LevelCounts, stats::Gap, views::View};

/// A place has changed when its risk has, by at least this factor.
const PLACE_RATIO: f64 = 2.0;

pub fn look(data: &Evidence<'_>) -> Candidates {
    data.views.release_pairs().map(|pair| between(data, pair)).fold(Candidates::default(), Candidates::and)
}

fn between(data: &Evidence<'_>, pair: [&View; 2]) -> Candidates {
    let winnable = data.plan.levels.iter().filter(|_| data.plan.is_winnable());
    let rates = winnable.flat_map(|level| [(level, true), (level, false)]);
    let rates = rates.filter(|(level, by_try)| *by_try || !level.doubts.no_player);
    let places = data.views.places.all.iter().enumerate().filter(|(_, at)| at.peak.stands_out || at.was_hotspot);
    let mut looked = Candidates::at(rates, |(level, by_try)| level_change(data, pair, level, by_try))
        .and(Candidates::at(places, |(number, place)| place_change(data, pair, number, place)));
    // A level's two rates tell one story.
    looked.candidates.sort_by(|one, other| {
        (one.level, one.finding.place).cmp(&(other.level, other.finding.place)).then(one.p.total_cmp(&other.p))
    });
    looked.candidates.dedup_by_key(|candidate| (candidate.level, candidate.finding.place));
    looked
}

fn support(gap: Gap, threshold: f64) -> f64 {
    2.0 * upper_tail((gap.size.abs() - threshold / 4.0) / gap.variance.sqrt())
}

fn verdict(worse: bool, old: &str, new: &str) -> (FindingKind, String) {
    let undo = format!("Find what changed here between {old} and {new}, and undo it if it was not meant.");
    if worse { (Regression, undo) } else { (Improvement, "If this was the aim of the last fix, it worked.".into()) }
}

fn level_change(data: &Evidence<'_>, pair: [&View; 2], level: &Level, by_try: bool) -> Option<Candidate> {
    let (targets, [older, newer]) = (level.settings.targets, pair.map(|view| view.name(data.plan)));
    let (key, target) =
        if by_try { ("win_rate", targets.win_rate) } else { ("completion_rate", targets.completion_rate) };
    let counts = pair.map(|view| view.counts(level.id));
    let fell = counts[1].completed * counts[0].players < counts[0].completed * counts[1].players;
    // Players who are neither done nor gone may yet win. They are counted in whichever way narrows the gap, and
    // the gap that is left must still point the same way.
    let completion = |side: usize| {
        let LevelCounts { players, quits, completed, .. } = counts[side];
        Ratio::of_players(if fell == (side == 1) { players - quits } else { completed }, players)
    };
    let [old, new] =
        if by_try { pair.map(|view| view.sums.get(&FIRST_WINS, [level.id])) } else { [0, 1].map(completion) };
    let threshold = if by_try { data.limits.change_win_points } else { data.limits.change_points };
    let gap = new.share_gap(&old).filter(|gap| gap.size.abs() >= threshold && (by_try || fell == (gap.size < 0.0)))?;
    let (before, after) = (old.rate()?, new.rate()?);
    // With a band, nearer to it is better. A move inside a two-sided band is neither.
    let away = |value: f64, [low, high]: Band| (value - value.clamp(low, high)).abs();
    let worse = match target.filter(|band| band[1] < 1.0) {
        Some(band) if away(after.value, band) == away(before.value, band) => return None,
        Some(band) => away(after.value, band) > away(before.value, band),
        None => gap.size < 0.0,
    };
    let (kind, advice) = verdict(worse, &older, &newer);
    let (label, way) = (key.replace('_', " "), if gap.size < 0.0 { "fell" } else { "rose" });
    let (name, was, is) = (data.title(level.id), percent(before.value), percent(after.value));
    let title = format!("{name}: its {label} {way} from {was} in {older} to {is} in {newer}.");
    let candidate = Candidate::new(kind, title, advice)
        .on(level.id)
        .support(support(gap, data.limits.change_points), old.players.min(new.players));
    let candidate = candidate.costing(cost(pair, level, new.players)).fact("baseline", before).chart_of_shares(label);
    Some(candidate.beside(older, before).figure(key, newer, after))
}

fn cost(pair: [&View; 2], level: &Level, affected: u64) -> Cost {
    let [old, new] = pair.map(|view| view.counts(level.id));
    let lost = new.quits as f64 - old.quits as f64 / old.players.max(1) as f64 * new.players as f64;
    Cost { lost, ..Cost::touching(affected, new.players) }
}

fn place_change(data: &Evidence<'_>, pair: [&View; 2], number: usize, place: &Place) -> Option<Candidate> {
    let [older, newer] = pair.map(|view| view.name(data.plan));
    if pair[0].has_risk_per_pass(place.sheet) != pair[1].has_risk_per_pass(place.sheet) {
        return None;
    }
    let players = pair.map(|view| view.counts(place.level).players);
    // Where nobody died, each player counts as one safe pass.
    let [old, new] = [0, 1].map(|side| match pair[side].risk_at(number, place) {
        Some(risk) => (risk.rate, risk.even_deaths / risk.rate.value),
        None => (Rate::worth(0.0, players[side].max(1) as f64, players[side]), players[side] as f64),
    });
    let (before, after) = (old.0, new.0);
    let pooled = (before.value * old.1 + after.value * new.1) / (old.1 + new.1);
    let gap = Gap { size: after.value - before.value, variance: pooled * (1.0 - pooled) * (1.0 / old.1 + 1.0 / new.1) };
    if gap.size.abs() < data.limits.change_points
        || before.value.max(after.value) < PLACE_RATIO * before.value.min(after.value)
    {
        return None;
    }
    let ((kind, advice), at, cause) =
        (verdict(gap.size > 0.0, &older, &newer), data.place_point(number)?, data.place_cause(number));
    let unit = if pair[1].has_risk_per_pass(place.sheet) { "passes" } else { "tries" };
    let [was, is] = [before, after].map(|rate| words::number(100.0 * rate.value));
    let (name, deaths) = (data.title(place.level), words::many(data.views.all().counts(place.level).loss_noun()));
    let title = format!(
        "{name}: {deaths} at {at}, by {cause}, went from {was} in every 100 {unit} in {older} to {is} in {newer}."
    );
    let candidate = Candidate::new(kind, title, advice)
        .on(place.level)
        .about(cause)
        .at(Some(at), Some(number))
        .support(support(gap, data.limits.change_points), players[0].min(players[1]))
        .costing(cost(pair, data.plan.level(place.level), pair[1].deaths_at(number).players))
        .fact("baseline", before)
        .chart_of_shares(format!("{unit} that end in death"));
    Some(candidate.beside(older, before).figure("risk", newer, after))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_fall_in_the_newest_build_is_a_regression_and_a_rise_is_not() {
        let plays = |build, losses| {
            format!("start level=1 build={build}; death;").repeat(losses)
                + &format!("start level=1 build={build}; complete")
        };
        let said = |old, new| title(Regression, "", &[(80, &plays("v1", old)), (80, &plays("v2", new))]);
        assert_eq!(said(0, 3), "Level 1: its win rate fell from 100% in v1 to 25% in v2.");
        assert_eq!(said(3, 0), "");
    }
}
