//! Logging mistakes that show in a player's rows. They are mended in the analysis's own copy.

use playheat_schema::{Kind, Settings, time};

use crate::source::{Player, Row};

/// Clocks are kept as seconds in floating point.
const ROUNDING: f64 = 1e-6;
/// A death sooner than this after a spawn was logged with the spawn, and not caused by it.
const SAME_MOMENT: f64 = 0.1;

/// Changes the rows that `find` gives for each session.
pub fn apply(player: &mut Player, find: impl Fn(&[Row]) -> Vec<usize>, change: impl Fn(&mut Row)) {
    for session in &mut player.sessions {
        find(&session.rows).into_iter().for_each(|at| change(&mut session.rows[at]));
    }
}

/// In seconds.
pub fn repeat_within(settings: &Settings) -> f64 {
    settings.repeat_within.map_or(1.0, |within| within.as_secs_f64())
}

/// Deaths that come `within` so many seconds of the last, with no new try between.
pub fn repeated_deaths(rows: &[Row], within: f64) -> Vec<usize> {
    let (mut repeats, mut last) = (Vec::new(), None::<&Row>);
    for (at, row) in rows.iter().enumerate().filter(|_| within > 0.0) {
        match row.kind {
            Kind::Start | Kind::Spawn | Kind::Complete => last = None,
            Kind::Death => {
                let is_soon =
                    |last: &&Row| last.level == row.level && (row.time - last.time).abs() <= within + ROUNDING;
                repeats.extend(last.replace(row).filter(is_soon).map(|last| (at, is_same_place(last, row))));
            }
            _ => {}
        }
    }
    // A clock that shows only minutes or days makes deaths look simultaneous, so there they must share a place too.
    let is_coarse =
        |row: &Row| row.time.is_nan() || (row.time % 60.0 == 0.0 && time::is_calendar((row.time * 1e6) as i64));
    let needs_a_place = !repeats.is_empty() && rows.iter().all(is_coarse);
    repeats.into_iter().filter(|(_, same_place)| *same_place || !needs_a_place).map(|(at, _)| at).collect()
}

/// Deaths that lie exactly where their try began, or on the last checkpoint.
///
/// Those within `spawn_kill_seconds` of the spawn may truly have happened there, and are left out.
pub fn deaths_at_spawn(rows: &[Row], spawn_kill_seconds: f64) -> Vec<usize> {
    let (mut found, mut opened, mut awaits_a_place) = (Vec::new(), f64::NAN, false);
    let (mut spawn, mut checkpoint) = (None, None);
    for (at, row) in rows.iter().enumerate() {
        match row.kind {
            Kind::Start | Kind::Spawn if row.is_placed() => {
                (opened, spawn, awaits_a_place) = (row.time, Some(row), false)
            }
            Kind::Start | Kind::Spawn => (opened, awaits_a_place) = (row.time, true),
            Kind::Position if awaits_a_place => (spawn, awaits_a_place) = (Some(row), false),
            Kind::Checkpoint => checkpoint = Some(row),
            Kind::Death => {
                let is_there = [spawn, checkpoint].into_iter().flatten().any(|start| is_same_place(start, row));
                let was_killed_there = (SAME_MOMENT..=spawn_kill_seconds).contains(&(row.time - opened));
                found.extend((is_there && !was_killed_there).then_some(at));
                awaits_a_place = false;
            }
            _ => {}
        }
    }
    found
}

fn is_same_place(one: &Row, other: &Row) -> bool {
    let same = |axis: usize| one.at[axis] == other.at[axis] || (one.at[axis].is_nan() && other.at[axis].is_nan());
    one.level == other.level && one.is_placed() && (0..3).all(same)
}
