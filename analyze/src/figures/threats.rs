//! Tells and hits: the table of threats, and what the fairness rules read.

use std::cmp::Reverse;

use playheat_schema::Kind;
use polars::prelude::DataFrame;

use super::cause_name;
use crate::{
    frames::{Figure, Frames, LazyFrame, Query, Sums, col, frame, lit},
    plan::Plan,
    report::Threat,
    source::{Id, Row},
    stats::Ratio,
};

const SKILL_BANDS: f64 = 20.0;
/// Attacks further apart than this belong to different fights.
const SAME_FIGHT_SECONDS: f64 = 10.0;
/// How many tells and hits to look through around each, which keeps a long fight from costing its square.
const NEIGHBOURS: usize = 64;

pub static HITS: Figure = Figure::by(&["cause"], |frames| hits(frames)?.share_of(lit(1.0)));
static DAMAGE: Figure = Figure::by(&["cause"], |frames| hits(frames)?.mean_of(col("damage")));
static HEALTH_LOST: Figure = Figure::by(&["cause"], |frames| hits(frames)?.mean_of(col("health_lost")));
static ATTACK_GAP: Figure = Figure::by(&["cause"], |frames| attacks(frames)?.mean_of(col("until_next")));
pub static TELLS_THAT_HIT: Figure =
    Figure::by(&["cause", "skill"], |frames| attacks(frames)?.filter(col("is_hit").not()).share_of(col("lands")));
pub static FIGURES: [&Figure; 5] = [&HITS, &DAMAGE, &HEALTH_LOST, &ATTACK_GAP, &TELLS_THAT_HIT];

fn attacks(frames: &Frames<'_>) -> Option<LazyFrame> {
    frames.derived(Kind::Damage, fights)
}

/// A flag that cannot be known, as without times, is NaN.
pub fn hits(frames: &Frames<'_>) -> Option<LazyFrame> {
    Some(attacks(frames)?.filter(col("is_hit")))
}

/// A row for each tell and hit, with what it needs to know of those around it.
fn fights(frames: &Frames<'_>) -> DataFrame {
    let (mut all, mut rows, mut whose) = (Vec::<&Row>::new(), Vec::new(), frames.counted_tries());
    for tries in whose.chunk_by_mut(|one, next| one.player == next.player) {
        let wins = tries.iter().filter(|attempt| attempt.won()).count();
        // Pulled towards a half, so that one lucky try does not make a best player.
        let skill = ((wins + 1) as f64 / (tries.len() + 2) as f64 * SKILL_BANDS) as u32;
        for attempt in tries {
            let (first, mut health, mut lost) = (all.len(), f32::NAN, Vec::new());
            for row in attempt.rows.iter().filter(|row| row.kind != Kind::Position) {
                if matches!(row.kind, Kind::Damage | Kind::Telegraph) {
                    all.push(row);
                    // A last hit is cut short by the health that was left.
                    lost.push(if 0.0 < row.health && row.health <= health { health - row.health } else { f32::NAN });
                }
                health = if row.health.is_nan() { health } else { row.health };
            }
            let around = |at: usize| at.saturating_sub(NEIGHBOURS).max(first)..(at + NEIGHBOURS).min(all.len());
            rows.extend((first..).zip(lost).map(|(at, lost)| (attempt.player, skill, lost, at, around(at))));
        }
    }
    let limits = &frames.plan.settings.thresholds;
    let rows = rows.into_iter().map(|(player, skill, lost, at, around)| {
        let (row, before, after) = (all[at], &all[around.start..at], &all[at + 1..around.end]);
        let has_tells = frames.plan.survey.telegraphed.contains(&row.cause);
        let next = after.iter().find(|next| (next.kind, next.cause) == (row.kind, row.cause));
        let gap = next.filter(|_| (row.kind == Kind::Telegraph) == has_tells).map(|next| next.time - row.time);
        let too_late = |hit: &Row| hit.time - row.time > limits.warning_longest;
        let answer = after.iter().find(|next| next.cause == row.cause);
        let lands = answer.is_some_and(|next| next.kind == Kind::Damage && !too_late(next));
        let is_timed_hit = row.kind == Kind::Damage && !row.time.is_nan();
        let flags = if is_timed_hit { judge_hit(frames.plan, row, before, has_tells) } else { [None; 3] };
        let flags = flags.map(|flag| flag.map_or(f32::NAN, f32::from));
        (player, skill, lost, row, gap.filter(|gap| (0.0..SAME_FIGHT_SECONDS).contains(gap)), lands, flags)
    });
    frame!(for (player, skill, lost, row, gap, lands, [chained, steady, unwarned]) in rows => {
        player: player, skill: skill, level: row.level, cause: row.cause, is_hit: row.kind == Kind::Damage,
        damage: row.value.abs(), health_lost: lost, until_next: gap.unwrap_or(f64::NAN), lands: lands,
        chained: chained, steady: steady, unwarned: unwarned,
    })
}

/// Whether it follows straight on another, whether it then keeps a steady beat, and whether it had no fair tell.
fn judge_hit(plan: &Plan<'_>, hit: &Row, before: &[&Row], has_tells: bool) -> [Option<bool>; 3] {
    let limits = &plan.settings.thresholds;
    let mut hits = before.iter().rev().filter(|row| row.kind == Kind::Damage);
    let (previous, earlier) = (hits.next(), hits.next());
    let gap = previous.map_or(f64::MAX, |previous| hit.time - previous.time);
    let ticks = previous.zip(earlier).filter(|(one, other)| one.cause == other.cause);
    let beat = ticks.map(|(one, other)| (one.cause == hit.cause, one.time - other.time));
    // Poison that ticks all the while would make every other hit look chained.
    let amid_ticks = beat.is_some_and(|(is_own, beat)| !is_own && beat <= limits.chain_seconds);
    let chained = gap <= limits.chain_seconds && !amid_ticks;
    let steady = beat.is_some_and(|(is_own, beat)| is_own && (beat - gap).abs() <= 0.02 + 0.1 * beat);
    // The slack is for clocks that count in whole milliseconds.
    let fair = limits.warning_shortest - 1e-3..=limits.warning_longest + 1e-3;
    let warns =
        |row: &&Row| row.kind == Kind::Telegraph && row.cause == hit.cause && fair.contains(&(hit.time - row.time));
    [Some(chained), chained.then_some(steady), has_tells.then(|| !before.iter().any(warns))]
}

pub fn table(plan: &Plan<'_>, sums: &Sums) -> Vec<Threat> {
    let threat = |(cause, hits): (Id, Ratio)| {
        let mean = |figure| sums.get(figure, [cause]).value().filter(|mean| *mean > 0.0);
        let hit_rate = sums.under(&TELLS_THAT_HIT, [cause]).into_iter().map(|(_, band)| band).sum::<Ratio>().rate();
        // With no tells, the gap is between hits, and every one of those hit.
        let hits_per_second = mean(&ATTACK_GAP).map(|gap| hit_rate.map_or(1.0, |rate| rate.value) / gap);
        let hits_per_second = hits_per_second.filter(|rate| *rate > 0.0);
        let hits_until_death = mean(&HEALTH_LOST).map(|lost| (1.0 / lost - 0.01).ceil());
        Threat {
            cause: cause_name(plan, cause),
            hits: hits.bottom() as u64,
            hit_rate,
            mean_damage: mean(&DAMAGE),
            damage_per_second: mean(&DAMAGE).zip(hits_per_second).map(|(damage, rate)| damage * rate),
            hits_until_death,
            seconds_until_death: hits_until_death.zip(hits_per_second).map(|(hits, rate)| hits / rate),
        }
    };
    let mut threats: Vec<_> = sums.under(&HITS, []).into_iter().map(threat).collect();
    threats.sort_by_key(|threat| Reverse(threat.hits));
    threats
}
