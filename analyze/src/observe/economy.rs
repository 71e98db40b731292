//! Resources, loot and character growth.

use std::collections::BTreeMap;

use playheat_schema::Kind;

use super::{Measure, Seen, Tally};
use crate::source::{Id, NONE};

/// No one player's resources or drops count past this many events.
const MOST_EVENTS: usize = 2_000;
/// A longer pause between events is not play.
const LONGEST_PAUSE_SECONDS: f64 = 600.0;

pub fn resources(seen: &Seen<'_>, tally: &mut Tally) {
    for row in seen.rows_of(Kind::Drop).take(MOST_EVENTS) {
        tally.count(Measure::Drops.of(row.cause).detail(row.name), 1);
    }
    let mut gains: BTreeMap<(Id, Id, Id), f64> = BTreeMap::new();
    for row in seen.rows_of(Kind::Resource).filter(|row| !row.value.is_nan()).take(MOST_EVENTS) {
        let (gained, spent) = (row.value.max(0.0), (-row.value).max(0.0));
        tally.add(Measure::Economy.of(row.name), gained, spent);
        tally.add(Measure::Flow.of(row.name).detail(row.cause), gained, spent);
        let route =
            seen.plan.route_tag.map(|tag| seen.plan.names.labels(row.context).tag(tag)).filter(|route| *route != NONE);
        for route in [NONE].into_iter().chain(route) {
            *gains.entry((row.level, row.name, route)).or_default() += gained;
        }
    }
    // Only a win pays for certain, so rewards are those of the players who won.
    for ((level, resource, route), gained) in gains {
        let on_route =
            |attempt| route == NONE || seen.plan.route_tag.is_some_and(|tag| seen.tag(attempt, tag) == route);
        let wins =
            seen.tries.iter().filter(|attempt| attempt.level == level && attempt.won() && on_route(attempt)).count();
        if wins > 0 {
            tally.add(Measure::Reward.on(level).of(resource).detail(route), gained, wins as f64);
        }
    }
}

pub fn character(seen: &Seen<'_>, tally: &mut Tally) {
    let mut points: BTreeMap<Id, f64> = BTreeMap::new();
    for row in seen.rows_of(Kind::Stat) {
        *points.entry(row.name).or_default() += if row.value.is_nan() { 1.0 } else { row.value };
    }
    if !points.is_empty() {
        tally.count(Measure::StatPoints.of(NONE).detail(1_u32), 1);
    }
    for (stat, total) in points {
        tally.count(Measure::StatPoints.of(stat), total);
        tally.note(Measure::StatPoints.of(stat), total);
    }
    if !seen.may_have(Kind::LevelUp) {
        return;
    }
    let (mut played, mut reached) = (0.0, 1.0);
    for session in &seen.history.player.sessions {
        let mut clock = f64::NAN;
        for row in &session.rows {
            played +=
                Some(row.time - clock).filter(|pause| (0.0..LONGEST_PAUSE_SECONDS).contains(pause)).unwrap_or(0.0);
            clock = if row.time.is_nan() { clock } else { row.time };
            if row.kind == Kind::LevelUp && row.value > reached {
                let selected = seen.selection.has_sender(seen.history.player, session)
                    && seen.selection.has_row(row, seen.plan.names);
                if selected && row.value == reached + 1.0 && played > 0.0 {
                    tally.count(Measure::Pacing.of(NONE).detail(row.value as u32), played.ln());
                }
                (played, reached) = (0.0, row.value);
            }
        }
    }
}
