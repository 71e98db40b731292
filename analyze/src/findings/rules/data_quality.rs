//! `data_quality`: the logging itself needs mending. These are counts of the data, not estimates, so they need no test.

use playheat_schema::settings::Structure;

use super::logging_mistakes;
use crate::{
    findings::{Candidate, Case, Looked},
    plan::LEAST_CASES,
    source::Id,
    stats::Rate,
    words::{count, percent},
};

struct Check {
    subject: &'static str,
    what: &'static str,
    advice: &'static str,
    threshold: f64,
}

pub fn look(case: &Case<'_>) -> Looked {
    let (summary, limits) = (&case.views.all().summary, case.limits);
    let any_placed = case.plan.survey.levels.values().any(|level| level.placed_deaths > 0);
    let unplaced = |level: Id| {
        let (deaths, sheet) = (summary.counts(level).deaths, case.plan.level(level).sheets.first());
        let never_placed = any_placed && case.plan.survey.levels[&level].placed_deaths == 0;
        let on_sheet = sheet
            .and_then(|sheet| summary.sheets.get(sheet))
            .filter(|_| any_placed)
            .map_or(0, |grids| grids.deaths.unplaced);
        let is_said_otherwise = case.plan.level(level).doubts.deaths_at_spawn;
        (
            if is_said_otherwise {
                0
            } else if never_placed {
                deaths
            } else {
                on_sheet.min(deaths)
            },
            deaths,
        )
    };
    let unfinished = |level: Id| {
        let counts = summary.counts(level);
        (if case.is(Structure::World) { 0 } else { counts.tries - counts.wins - counts.losses }, counts.tries)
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
        case.levels.iter().map(|level| of(level.id)).fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    };
    let mut candidates: Vec<_> =
        [(&outcomes, in_game(&unfinished)), (&rejects, (case.input.rejected, case.input.read))]
            .into_iter()
            .filter_map(|(check, counts)| candidate(case, check, None, counts))
            .collect();
    let by_level: Vec<_> = case
        .levels
        .iter()
        .filter_map(|level| candidate(case, &positions, Some(level.id), unplaced(level.id)))
        .collect();
    match candidate(case, &positions, None, in_game(&unplaced)) {
        Some(whole_game) if by_level.len() != 1 => candidates.push(whole_game),
        _ => candidates.extend(by_level.into_iter().take(5)),
    }
    let players = case.players.max(limits.min_players.ceil() as u64);
    let candidates = logging_mistakes::all(case).chain(candidates).map(|candidate| candidate.support(0.0, players));
    Looked { looks: 0, candidates: candidates.collect() }
}

fn candidate(case: &Case<'_>, check: &Check, level: Option<Id>, (bad, all): (u64, u64)) -> Option<Candidate> {
    let rate = Rate::of(bad, all)
        .filter(|rate| rate.value >= check.threshold && (bad >= LEAST_CASES || check.subject == "rejects"))?;
    let place = level.map_or_else(String::new, |level| format!("{}: ", case.title(level)));
    let title = format!("{place}{} of {} {} ({}).", count(bad), count(all), check.what, percent(rate.value));
    let candidate = Candidate::new("data_quality", title, check.advice).on(level).about(check.subject);
    Some(candidate.chart_of_shares(check.what).figure("share", "here", rate).band([0.0, check.threshold]))
}
