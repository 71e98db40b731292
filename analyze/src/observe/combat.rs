//! Tells and hits.

use playheat_schema::Kind;

use super::{Measure, Seen, Tally};
use crate::source::{NONE, Row};

const SKILL_BANDS: f64 = 20.0;
/// Attacks further apart than this belong to different fights.
const SAME_FIGHT_SECONDS: f64 = 10.0;
const MINUTES_SHOWN: f64 = 30.0;
/// How many tells and hits to look through around each, which keeps a long fight from costing its square.
const NEIGHBOURS: usize = 64;

pub fn threats(seen: &Seen<'_>, tally: &mut Tally) {
    if !seen.may_have(Kind::Damage) {
        return;
    }
    let (wins, tries) =
        seen.counted().fold((0.0, 0.0), |(wins, tries), attempt| (wins + f64::from(attempt.won()), tries + 1.0));
    // Pulled towards a half, so that one lucky try does not make a best player.
    let skill = ((wins + 1.0) / (tries + 2.0) * SKILL_BANDS) as u32;
    for attempt in seen.counted() {
        let mut health = f32::NAN;
        let mut fight: Vec<&Row> = Vec::new();
        for row in attempt.rows.iter().filter(|row| row.kind != Kind::Position) {
            if row.kind == Kind::Damage && row.health <= health {
                // A last hit is cut short by the health that was left.
                tally.add(
                    Measure::HealthLost.of(row.cause),
                    if row.health > 0.0 { health - row.health } else { 0.0 },
                    (row.health > 0.0).into(),
                );
            }
            health = if row.health.is_nan() { health } else { row.health };
            fight.extend(matches!(row.kind, Kind::Damage | Kind::Telegraph).then_some(row));
        }
        for (at, row) in fight.iter().enumerate() {
            let (before, after) =
                (&fight[at.saturating_sub(NEIGHBOURS)..at], &fight[at + 1..(at + NEIGHBOURS).min(fight.len())]);
            match row.kind {
                Kind::Damage => hit(seen, row, before, tally),
                _ => tell(seen, row, after, skill, tally),
            }
            let counts_attacks = (row.kind == Kind::Telegraph) == seen.plan.survey.telegraphed.contains(&row.cause);
            let next_attack =
                after.iter().find(|next| (next.kind, next.cause) == (row.kind, row.cause)).filter(|_| counts_attacks);
            if let Some(gap) =
                next_attack.map(|next| next.time - row.time).filter(|gap| (0.0..SAME_FIGHT_SECONDS).contains(gap))
            {
                tally.count(Measure::AttackGap.of(row.cause), gap);
            }
        }
    }
}

fn hit(seen: &Seen<'_>, hit: &Row, before: &[&Row], tally: &mut Tally) {
    let limits = &seen.plan.settings.thresholds;
    let valued = !hit.value.is_nan();
    tally.add(Measure::Damage.of(hit.cause), if valued { hit.value.abs() } else { 0.0 }, valued.into());
    tally.count(Measure::Damage.of(hit.cause).detail(1_u32), 1);
    if hit.time.is_nan() {
        return;
    }
    let mut hits = before.iter().rev().filter(|row| row.kind == Kind::Damage);
    let (previous, earlier) = (hits.next(), hits.next());
    let gap = previous.map_or(f64::MAX, |previous| hit.time - previous.time);
    let on_beat = |cause| {
        previous
            .zip(earlier)
            .filter(|(one, other)| one.cause == cause && other.cause == cause)
            .map(|(one, other)| one.time - other.time)
    };
    // Poison that ticks all the while would make every other hit look chained.
    let amid_ticks = previous.is_some_and(|tick| {
        tick.cause != hit.cause && on_beat(tick.cause).is_some_and(|beat| beat <= limits.chain_seconds)
    });
    let chained = gap <= limits.chain_seconds && !amid_ticks;
    tally.count(Measure::ChainedHits.of(hit.cause), chained);
    tally.count(Measure::ChainedHits.on(hit.level).of(hit.cause), chained);
    if chained {
        tally.count(
            Measure::SteadyHits.of(hit.cause),
            on_beat(hit.cause).is_some_and(|beat| (beat - gap).abs() <= 0.02 + 0.1 * beat),
        );
    }
    if seen.plan.survey.telegraphed.contains(&hit.cause) {
        // The slack is for clocks that count in whole milliseconds.
        let fair = limits.warning_shortest - 1e-3..=limits.warning_longest + 1e-3;
        let warns =
            |row: &&Row| row.kind == Kind::Telegraph && row.cause == hit.cause && fair.contains(&(hit.time - row.time));
        tally.count(Measure::UnwarnedHits.of(hit.cause), !before.iter().any(warns));
    }
}

fn tell(seen: &Seen<'_>, tell: &Row, after: &[&Row], skill: u32, tally: &mut Tally) {
    let next = after.iter().find(|row| row.cause == tell.cause);
    let too_late = |row: &Row| row.time - tell.time > seen.plan.settings.thresholds.warning_longest;
    tally.count(
        Measure::TellsThatHit.of(tell.cause).detail(skill),
        next.is_some_and(|row| row.kind == Kind::Damage && !too_late(row)),
    );
}

pub fn sessions(seen: &Seen<'_>, tally: &mut Tally) {
    if !seen.may_have(Kind::Damage) {
        return;
    }
    for tries in seen.tries.chunk_by(|one, next| std::ptr::eq(one.session, next.session)) {
        let began = tries[0].first().time;
        let minute = |row: &Row| ((row.time - began) / 60.0).floor();
        let whole_minutes = minute(tries[tries.len() - 1].last()).clamp(0.0, MINUTES_SHOWN);
        (0..whole_minutes as u32).for_each(|minute| tally.count(Measure::HitsByMinute.of(NONE).detail(minute), 0));
        let hits = tries.iter().flat_map(|attempt| attempt.rows).filter(|row| row.kind == Kind::Damage);
        for minute in hits.map(minute).filter(|minute| (0.0..whole_minutes).contains(minute)) {
            tally.add(Measure::HitsByMinute.of(NONE).detail(minute as u32), 1, 0.0);
        }
    }
}
