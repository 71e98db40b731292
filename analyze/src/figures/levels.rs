//! Each level's figures, causes, checkpoints and hotspots.

use std::{cmp::Reverse, collections::BTreeSet};

use playheat_schema::settings::Structure;
use rayon::prelude::*;

use super::{cause_name, maps, point};
use crate::{
    observe::{Measure, Tally},
    plan::{self, Plan},
    report::{Cause, Checkpoint, Floor, Hotspot, Level, World},
    source::{Id, NONE},
    stats::Rate,
    views::Views,
    words,
};

const MOST_HOTSPOTS: usize = 8;

pub fn all(plan: &Plan<'_>, views: &Views, named_places: &BTreeSet<usize>) -> Vec<Level> {
    let summary = &views.all().summary;
    let has_picked = |level: &plan::Level| {
        level.sheets.first().and_then(|sheet| summary.sheets.get(sheet)).is_some_and(|grids| grids.picked.drawn > 0)
    };
    let shown = plan.levels.par_iter().filter(|level| summary.counts(level.id).players > 0 || has_picked(level));
    shown.map(|level| one(plan, views, level, named_places)).collect()
}

/// The level that nothing comes after: the last in the config's order, or else the last that was played.
pub fn is_last(plan: &Plan<'_>, level: &plan::Level) -> bool {
    let last_played = plan.levels.iter().rfind(|level| plan.survey.levels[&level.id].players > 0);
    match plan.settings.order.iter().position(|listed| listed.0 == level.name) {
        Some(at) => at + 1 == plan.settings.order.len() && last_played.is_some_and(|last| last.id == level.id),
        None => last_played.is_some_and(|last| last.id == level.id),
    }
}

fn one(plan: &Plan<'_>, views: &Views, level: &plan::Level, named_places: &BTreeSet<usize>) -> Level {
    let (summary, structure) = (&views.all().summary, plan.rules.structure);
    let (counts, tally) = (summary.counts(level.id), &summary.tally);
    let (in_a_row, winnable) = (
        structure == Structure::Levels && !level.doubts.no_player,
        matches!(structure, Structure::Levels | Structure::Runs),
    );
    let by_player = !level.doubts.no_player;
    let median =
        |measure: Measure| tally.histogram(measure.on(level.id))?.quantile(0.5).map(|value| words::rounded(value, 3));
    let visits = tally.get(Measure::Visits.on(level.id));
    let mut causes: Vec<_> =
        tally.under(Measure::Deaths.on(level.id)).map(|(key, deaths)| (key.subject, deaths.bottom() as u64)).collect();
    causes.sort_by_key(|(_, deaths)| Reverse(*deaths));
    let floor = |sheet: &usize| {
        Some(Floor { floor: plan.sheets[*sheet].floor.clone()?.0, maps: maps::of_sheet(plan, views, *sheet) })
    };
    Level {
        level: level.name.clone(),
        role: level.settings.role,
        players: counts.players,
        completed: winnable.then_some(counts.completed),
        tries: counts.tries,
        wins: winnable.then_some(counts.wins),
        losses: counts.losses,
        walk_aways: counts.tries - counts.wins - counts.losses,
        deaths: counts.deaths,
        quits: (structure != Structure::Arena && by_player).then_some(counts.quits),
        completion_rate: Rate::of(counts.completed, counts.players).filter(|_| winnable && by_player),
        win_rate: counts.win_ratio().rate().filter(|_| winnable),
        retry_rate: Rate::of(counts.retried, counts.players).filter(|_| in_a_row),
        continuation_rate: Rate::of(counts.went_on, counts.settled).filter(|_| in_a_row && !is_last(plan, level)),
        tries_to_first_win: tally.get(Measure::TriesToWin.on(level.id)).value().filter(|_| in_a_row),
        win_seconds: median(Measure::WinSeconds).filter(|_| winnable),
        life_seconds: median(Measure::Lives),
        deaths_per_minute: tally.get(Measure::Lives.on(level.id)).mean(),
        visits: (structure == Structure::World).then_some(visits.bottom() as u64),
        deaths_per_visit: visits.mean(),
        survival_rate: tally.get(Measure::Survival.on(level.id)).rate().filter(|_| by_player),
        targets: level.settings.targets,
        causes: named(plan, causes),
        checkpoints: checkpoints(plan, tally, level.id, counts.players),
        maps: level.sheets.first().map(|sheet| maps::of_sheet(plan, views, *sheet)).unwrap_or_default(),
        floors: level.sheets.iter().filter_map(floor).collect(),
        hotspots: hotspots(plan, views, level.id, counts.mapped_losses, named_places),
        judged_players: views.advice().summary.counts(level.id).players,
        page: String::new(),
    }
}

pub fn world(plan: &Plan<'_>, views: &Views) -> Option<World> {
    let summary = &views.all().summary;
    (plan.rules.structure == Structure::World).then(|| World {
        checkpoints: checkpoints(plan, &summary.tally, NONE, summary.players),
        maps: plan.world_sheet.map(|sheet| maps::of_sheet(plan, views, sheet)).unwrap_or_default(),
    })
}

/// A game that writes `unknown` itself shares that row with deaths that have no cause.
fn named(plan: &Plan<'_>, causes: Vec<(Id, u64)>) -> Vec<Cause> {
    let (unknown, mut named): (Vec<_>, Vec<_>) = causes
        .into_iter()
        .map(|(cause, deaths)| Cause { cause: cause_name(plan, cause), deaths })
        .partition(|cause| cause.cause == "unknown");
    named.extend(unknown.into_iter().reduce(|one, other| Cause { deaths: one.deaths + other.deaths, ..one }));
    named.sort_by_key(|cause| Reverse(cause.deaths));
    named
}

fn checkpoints(plan: &Plan<'_>, tally: &Tally, level: Id, players: u64) -> Vec<Checkpoint> {
    let mut reached: Vec<_> = tally.under(Measure::Checkpoint.on(level)).collect();
    reached.sort_by(|one, other| one.1.value().unwrap_or(0.0).total_cmp(&other.1.value().unwrap_or(0.0)));
    let checkpoint = |(key, ratio): (crate::observe::Key, crate::stats::Ratio)| {
        Some(Checkpoint {
            name: plan.names.text(key.subject).to_owned(),
            reached: Rate::of(ratio.players.min(players), players)?,
        })
    };
    reached.into_iter().filter_map(checkpoint).collect()
}

/// The places that stand out, and any that a finding names.
fn hotspots(
    plan: &Plan<'_>,
    views: &Views,
    level: Id,
    level_deaths: u64,
    named_places: &BTreeSet<usize>,
) -> Vec<Hotspot> {
    let detail = &views.all().detail;
    let places = views.places.all.iter().enumerate().filter(|(_, place)| place.level == level);
    let hotspot = |(number, place): (usize, &crate::observe::places::Place)| {
        let (sheet, sample, deaths) = (&plan.sheets[place.sheet], detail.samples.get(&number)?, detail.deaths(number));
        let (causes, risk) = (named(plan, detail.causes(number)), detail.risk_at(number, place));
        Some(Hotspot {
            at: point(plan, level, sample.centre())?,
            radius: words::rounded(f64::from(place.peak.radius) / sheet.frame.pixels_per_unit(), 3),
            deaths: deaths.bottom() as u64,
            cause: causes.first()?.cause.clone(),
            share: deaths.bottom() / level_deaths as f64,
            players: deaths.players,
            quits: deaths.touched,
            risk: risk.map(|risk| risk.rate),
            risk_per: if risk.is_some_and(|risk| risk.per_pass) { "pass" } else { "try" },
            causes,
            floor: sheet.floor.clone().map(|(name, _)| name),
            close_up: String::new(),
            place: number,
            circle: (place.peak.centre, place.peak.radius),
            trails: sample.trails.values().cloned().collect(),
        })
    };
    let mut hotspots: Vec<_> = places
        .filter(|(number, place)| place.peak.stands_out || named_places.contains(number))
        .filter_map(hotspot)
        .collect();
    hotspots.sort_by_key(|hotspot| Reverse(hotspot.deaths));
    let kept = hotspots
        .into_iter()
        .enumerate()
        .filter(|(rank, hotspot)| *rank < MOST_HOTSPOTS || named_places.contains(&hotspot.place));
    kept.map(|(_, hotspot)| hotspot).collect()
}
