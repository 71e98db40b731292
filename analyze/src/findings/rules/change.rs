//! `regression` and `improvement`: a level or place changed between the baseline and the newest build,
//! or tuning version.

use playheat_schema::settings::{Band, Structure};

use crate::{
    findings::{Candidate, Case, Looked, candidate::Cost},
    observe::{Measure, places::Place},
    plan::Level,
    stats::{Gap, Ratio, upper_tail},
    views::View,
    words::{self, percent},
};

/// A place has changed when its risk has, by at least this factor.
const PLACE_RATIO: f64 = 2.0;

pub fn look(case: &Case<'_>) -> Looked {
    case.views.release_pairs().map(|pair| between(case, pair)).fold(Looked::default(), Looked::and)
}

fn between(case: &Case<'_>, pair: [&View; 2]) -> Looked {
    let names = pair.map(|view| view.name(case.plan));
    let builds = names.each_ref().map(String::as_str);
    let winnable = case.plan.levels.iter().filter(|_| case.is(Structure::Levels) || case.is(Structure::Runs));
    let rates = winnable.flat_map(|level| [(level, true), (level, false)]);
    let levels = Looked::at(rates.filter(|(level, by_try)| *by_try || !level.doubts.no_player), |(level, by_try)| {
        level_change(case, pair, builds, level, by_try)
    });
    let places =
        case.views.places.all.iter().enumerate().filter(|(_, place)| place.peak.stands_out || place.was_hotspot);
    let mut looked = levels.and(Looked::at(places, |(number, place)| place_change(case, pair, builds, number, place)));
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

fn verdict(worse: bool, [old, new]: [&str; 2]) -> (&'static str, String) {
    match worse {
        true => {
            ("regression", format!("Find what changed here between {old} and {new}, and undo it if it was not meant."))
        }
        false => ("improvement", "If this was the aim of the last fix, it worked.".to_owned()),
    }
}

fn level_change(
    case: &Case<'_>,
    pair: [&View; 2],
    builds: [&str; 2],
    level: &Level,
    by_try: bool,
) -> Option<Candidate> {
    let (key, target) = if by_try {
        ("win_rate", level.settings.targets.win_rate)
    } else {
        ("completion_rate", level.settings.targets.completion_rate)
    };
    let counts = pair.map(|view| view.summary.counts(level.id));
    let fell = counts[1].completed * counts[0].players < counts[0].completed * counts[1].players;
    // Players who are neither done nor gone may yet win. They are counted in whichever way narrows the gap, and
    // the gap that is left must still point the same way.
    let completion = |side: usize| {
        let counts = counts[side];
        Ratio::of_players(
            if fell == (side == 1) { counts.players - counts.quits } else { counts.completed },
            counts.players,
        )
    };
    let [old, new] = if by_try {
        pair.map(|view| view.summary.tally.get(Measure::FirstWins.on(level.id)))
    } else {
        [0, 1].map(completion)
    };
    let threshold = if by_try { case.limits.change_win_points } else { case.limits.change_points };
    let gap = new.share_gap(&old).filter(|gap| gap.size.abs() >= threshold && (by_try || fell == (gap.size < 0.0)))?;
    let (before, after) = (old.rate()?, new.rate()?);
    // With a band, nearer to it is better. A move inside a two-sided band is neither.
    let away = |value: f64, [low, high]: Band| (value - value.clamp(low, high)).abs();
    let worse = match target.filter(|band| band[1] < 1.0) {
        Some(band) if away(after.value, band) == away(before.value, band) => return None,
        Some(band) => away(after.value, band) > away(before.value, band),
        None => gap.size < 0.0,
    };
    let (kind, advice) = verdict(worse, builds);
    let (label, way) = (key.replace('_', " "), if gap.size < 0.0 { "fell" } else { "rose" });
    let title = format!(
        "{}: its {label} {way} from {} in {} to {} in {}.",
        case.title(level.id),
        percent(before.value),
        builds[0],
        percent(after.value),
        builds[1]
    );
    let candidate = Candidate::new(kind, title, advice)
        .on(level.id)
        .support(support(gap, case.limits.change_points), old.players.min(new.players));
    let candidate = candidate.costing(cost(pair, level, new.players)).fact("baseline", before).chart_of_shares(label);
    Some(candidate.beside(builds[0], before).figure(key, builds[1], after))
}

fn cost(pair: [&View; 2], level: &Level, affected: u64) -> Cost {
    let [old, new] = pair.map(|view| view.summary.counts(level.id));
    Cost {
        lost: new.quits as f64 - old.quits as f64 / old.players.max(1) as f64 * new.players as f64,
        ..Cost::touching(affected, new.players)
    }
}

fn place_change(
    case: &Case<'_>,
    pair: [&View; 2],
    builds: [&str; 2],
    number: usize,
    place: &Place,
) -> Option<Candidate> {
    if pair[0].detail.risk.contains_key(&place.sheet) != pair[1].detail.risk.contains_key(&place.sheet) {
        return None;
    }
    let players = pair.map(|view| view.summary.counts(place.level).players);
    // Where nobody died, each player counts as one safe pass.
    let [old, new] = [0, 1].map(|side| match pair[side].detail.risk_at(number, place) {
        Some(risk) => (risk.rate, risk.even_deaths / risk.rate.value),
        None => (crate::stats::Rate::worth(0.0, players[side].max(1) as f64, players[side]), players[side] as f64),
    });
    let (before, after) = (old.0, new.0);
    let pooled = (before.value * old.1 + after.value * new.1) / (old.1 + new.1);
    let gap = Gap { size: after.value - before.value, variance: pooled * (1.0 - pooled) * (1.0 / old.1 + 1.0 / new.1) };
    if gap.size.abs() < case.limits.change_points
        || before.value.max(after.value) < PLACE_RATIO * before.value.min(after.value)
    {
        return None;
    }
    let ((kind, advice), at, cause) =
        (verdict(gap.size > 0.0, builds), case.place_point(number)?, case.place_cause(number));
    let unit = if pair[1].detail.risk.contains_key(&place.sheet) { "passes" } else { "tries" };
    let [was, is] = [before, after].map(|rate| words::number(100.0 * rate.value));
    let title = format!(
        "{}: {} at {at}, by {cause}, went from {was} in every 100 {unit} in {} to {is} in {}.",
        case.title(place.level),
        words::many(case.views.all().summary.counts(place.level).loss_noun()),
        builds[0],
        builds[1]
    );
    let candidate = Candidate::new(kind, title, advice)
        .on(place.level)
        .about(cause)
        .at(Some(at), Some(number))
        .support(support(gap, case.limits.change_points), players[0].min(players[1]))
        .costing(cost(pair, case.plan.level(place.level), pair[1].detail.deaths(number).players))
        .fact("baseline", before)
        .chart_of_shares(format!("{unit} that end in death"));
    Some(candidate.beside(builds[0], before).figure("risk", builds[1], after))
}
