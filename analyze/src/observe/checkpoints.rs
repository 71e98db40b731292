//! Checkpoints: who reaches them, what they restore, and how long the way back from them is.

use playheat_schema::{Kind, settings::Structure};

use super::{Measure, Seen, Tally, Where};
use crate::{
    heat::peaks::distance,
    plan::Level,
    source::{Id, NONE, Row},
    tries::{Outcome, Try},
};

/// Under this much health, a player has a reason to want a fresh start.
const HURT: f32 = 0.6;
const RESET_SECONDS: f64 = 5.0;
/// How near, in blobs, counts as being back.
const BACK_WITHIN: f32 = 3.0;

fn checkpoints<'r>(attempt: &Try<'r>) -> impl DoubleEndedIterator<Item = (usize, &'r Row)> {
    attempt.rows.iter().enumerate().filter(|(_, row)| row.kind == Kind::Checkpoint)
}

/// Whether `next` is the player's return after losing `attempt`.
fn is_retry(attempt: &Try<'_>, next: &Try<'_>) -> bool {
    attempt.outcome == Outcome::Loss && attempt.level == next.level && std::ptr::eq(attempt.session, next.session)
}

pub fn funnel(seen: &Seen<'_>, tally: &mut Tally) {
    if !seen.may_have(Kind::Checkpoint) {
        return;
    }
    let mut reached: Vec<(Id, Id)> = Vec::new();
    let scopes = |level| [Some(level), (seen.plan.rules.structure == Structure::World).then_some(NONE)];
    for (_, row) in seen.tries.iter().flat_map(|attempt| checkpoints(attempt)).filter(|(_, row)| row.name != NONE) {
        for scope in scopes(row.level).into_iter().flatten() {
            if reached.len() < 10_000 && !reached.contains(&(scope, row.name)) {
                tally.count(
                    Measure::Checkpoint.on(scope).of(row.name),
                    reached.iter().filter(|known| known.0 == scope).count() as u32,
                );
                reached.push((scope, row.name));
            }
        }
    }
}

pub fn restarts(seen: &Seen<'_>, tally: &mut Tally) {
    let tries: Vec<_> = seen.counted().collect();
    let mut saved = (NONE, NONE);
    for (at, attempt) in tries.iter().enumerate() {
        if let Some(opening) = attempt.opening() {
            saved = if attempt.first().kind == Kind::Start || saved.0 != attempt.level {
                (attempt.level, NONE)
            } else {
                saved
            };
            let health = if opening.health.is_nan() { attempt.first().health } else { opening.health };
            if !health.is_nan() {
                let nearly_dead = f64::from(health) < seen.plan.settings.thresholds.doomed_health;
                tally.count(
                    Measure::WinsFromCheckpoint.on(attempt.level).of(saved.1).detail(nearly_dead),
                    attempt.won(),
                );
            }
        }
        if !seen.may_have(Kind::Checkpoint) {
            continue;
        }
        let last_checkpoint = checkpoints(attempt).next_back().map(|(index, _)| index);
        for (index, checkpoint) in checkpoints(attempt) {
            saved = (attempt.level, checkpoint.name);
            if checkpoint.health.is_nan() {
                continue;
            }
            let in_the_open = Some(index) == last_checkpoint
                && attempt.death().is_some_and(|death| death.time - checkpoint.time <= RESET_SECONDS)
                && attempt.rows[index..].iter().all(|row| row.kind != Kind::Telegraph);
            let hurt = checkpoint.health < HURT;
            let restored =
                |next: &&&Try<'_>| next.opening().is_some_and(|spawn| !hurt || spawn.health > checkpoint.health + 0.2);
            let reborn = tries.get(at + 1).filter(|next| in_the_open && is_retry(attempt, next)).filter(restored);
            tally.count(Measure::ResetDeaths.on(attempt.level).of(checkpoint.name).detail(hurt), reborn.is_some());
            if hurt {
                let key = Measure::WinsAfterArrival.on(attempt.level).of(checkpoint.name);
                tally.count(key.detail(reborn.is_some()), reborn.unwrap_or(attempt).won());
            }
        }
    }
}

pub fn replays(seen: &Seen<'_>, tally: &mut Tally) {
    for (lost, next) in seen.counted().zip(seen.counted().skip(1)).filter(|(lost, next)| is_retry(lost, next)) {
        let level = seen.plan.level(lost.level);
        let Some((seconds, halfway)) = way_back(seen, level, lost, next) else { continue };
        let long = seconds > seen.plan.settings.thresholds.replay_seconds;
        tally.count(Measure::Replays.on(level.id), long);
        tally.note(Measure::Replays.on(level.id), seconds);
        if long {
            tally.locate(level.id, Where::MiddleOfLongReplays, halfway);
        }
    }
}

/// How long `next` took to reach the place where `lost` ended, and where it was halfway there.
fn way_back<'r>(seen: &Seen<'_>, level: &Level, lost: &Try<'r>, next: &Try<'r>) -> Option<(f64, [f32; 3])> {
    let frame = &seen.plan.sheets[*level.sheets.first()?].frame;
    let placed = |row: &'r Row| Some((frame.spot(level.position(row)).pixel()?, row));
    // A fall ends where no survivor passes, so the moment before it counts as the place too.
    let death = lost.death()?;
    let last_moments = lost.rows.iter().rev().filter_map(placed).take_while(|(_, row)| death.time - row.time <= 1.25);
    let targets: Vec<_> = last_moments.map(|(at, _)| at).collect();
    let (mut way, began) = (next.rows.iter().filter_map(placed), next.opening()?.time);
    let (sampled, reach) = (next.rows.iter().any(|row| row.kind == Kind::Position), BACK_WITHIN * frame.sigma());
    let mut last = way.next()?.0;
    let (_, arrival) = way.find(|(to, _)| {
        let from = if sampled { std::mem::replace(&mut last, *to) } else { *to };
        targets.iter().any(|target| distance_to_leg(*target, from, *to) <= reach)
    })?;
    let seconds = Some(arrival.time - began).filter(|seconds| *seconds >= 0.0)?;
    let halfway = next.rows.iter().filter(|row| row.time - began >= seconds / 2.0).find_map(placed)?;
    Some((seconds, halfway.1.at))
}

fn distance_to_leg(point: [f32; 2], from: [f32; 2], to: [f32; 2]) -> f32 {
    let (leg, offset) = ([to[0] - from[0], to[1] - from[1]], [point[0] - from[0], point[1] - from[1]]);
    let along =
        ((leg[0] * offset[0] + leg[1] * offset[1]) / (leg[0] * leg[0] + leg[1] * leg[1]).max(1e-9)).clamp(0.0, 1.0);
    distance(offset, leg.map(|axis| axis * along))
}
