//! `data_quality`: the logging itself needs mending. These are counts of the data, not estimates, so they need no test.

use super::*;
use crate::plan::LEAST_CASES;

struct Check {
    subject: &'static str,
    what: &'static str,
    advice: &'static str,
    threshold: f64,
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let (summary, limits) = (data.views.all(), data.limits);
    let any_placed = data.plan.survey.total(|level| level.placed_deaths) > 0;
    let unplaced = |level: Id| {
        let (deaths, sheet) = (summary.counts(level).deaths, data.plan.level(level).sheets.first());
        let never_placed = any_placed && data.plan.survey.levels[&level].placed_deaths == 0;
        let grids = sheet.and_then(|sheet| summary.sheets.get(sheet)).filter(|_| any_placed);
        let unplaced = if never_placed { deaths } else { grids.map_or(0, |grids| grids.deaths.unplaced.min(deaths)) };
        // Deaths at the spawn have a finding of their own.
        (if data.plan.level(level).doubts.deaths_at_spawn { 0 } else { unplaced }, deaths)
    };
    let unfinished = |level: Id| {
        let counts = summary.counts(level);
        (if data.is(Structure::World) { 0 } else { counts.tries - counts.wins - counts.losses }, counts.tries)
    };
    let positions = Check {
        subject: "position",
        what: "deaths have no position, or lie exactly on the origin",
        advice: "Read the player's position before the player is removed or moved, and send it with every `death`.",
        threshold: limits.unplaced_share,
    };
    let outcomes = Check {
        subject: "outcome",
        what: "tries have no outcome",
        advice: "Log a `death`, `fail` or `complete` for every try, and `start` only once for each.",
        threshold: limits.no_outcome_share,
    };
    let rejects = Check {
        subject: "rejects",
        what: "events were rejected",
        advice: "See why with `playheat game status`, or in the warnings of the import.",
        threshold: limits.rejected_share,
    };
    let in_game = |of: &dyn Fn(Id) -> (u64, u64)| {
        data.levels.iter().map(|level| of(level.id)).fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    };
    let mut candidates = Vec::from_iter(candidate(data, &outcomes, None, in_game(&unfinished)));
    candidates.extend(candidate(data, &rejects, None, (data.input.rejected, data.input.read)));
    let on_level = |level: &&Level| candidate(data, &positions, Some(level.id), unplaced(level.id));
    let by_level: Vec<_> = data.levels.iter().filter_map(on_level).collect();
    match candidate(data, &positions, None, in_game(&unplaced)) {
        Some(whole_game) if by_level.len() != 1 => candidates.push(whole_game),
        _ => candidates.extend(by_level.into_iter().take(5)),
    }
    let players = data.players.max(limits.min_players.ceil() as u64);
    let candidates = logging_mistakes::all(data).chain(candidates).map(|candidate| candidate.support(0.0, players));
    Candidates { looks: 0, candidates: candidates.collect() }
}

fn candidate(data: &Evidence<'_>, check: &Check, level: Option<Id>, (bad, all): (u64, u64)) -> Option<Candidate> {
    let rate = Rate::of(bad, all)
        .filter(|rate| rate.value >= check.threshold && (bad >= LEAST_CASES || check.subject == "rejects"))?;
    let place = level.map_or_else(String::new, |level| format!("{}: ", data.title(level)));
    let title = format!("{place}{} of {} {} ({}).", count(bad), count(all), check.what, percent(rate.value));
    let candidate = Candidate::new(DataQuality, title, check.advice).on(level).about(check.subject);
    Some(candidate.chart_of_shares(check.what).figure("share", "here", rate).band([0.0, check.threshold]))
}
