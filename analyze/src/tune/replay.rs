//! Dynamic difficulty, replayed over the recorded fights with the tuning that is in force now.

use playheat_schema::{Kind, settings::Preset};
use playheat_tuning::{Dda, Fight};
use polars::prelude::DataFrame;

use crate::{
    frames::{Figure, Frames, LazyFrame, Query, Sums, col, frame, lit},
    plan::{Level, Plan},
    report::{Multipliers, Replay, ReplayLevel},
    stats::{Ratio, nearest},
    tries::Outcome,
};

const BINS_PER_UNIT: f64 = 10.0;

static OVERALL: Figure = Figure::by(&["column"], means);
static BY_LEVEL: Figure = Figure::by(&["column", "level"], means);
static BINS: Figure = Figure::by(&["bin"], |frames| frames.derived(None, fights)?.share_of(lit(1.0)));
static HEALTH_KNOWN: Figure = Figure::by(&[], |frames| frames.counted(col("won")).mean_of(col("health")));
pub static FIGURES: [&Figure; 4] = [&OVERALL, &BY_LEVEL, &BINS, &HEALTH_KNOWN];

fn means(frames: &Frames<'_>) -> Option<LazyFrame> {
    frames.derived(None, fights)?.means_of(&["multiplier", "at_min", "at_max"])
}

/// A fight is a won or lost try of known length. Its wave is its level's place in the order.
fn fights(frames: &Frames<'_>) -> DataFrame {
    let (plan, dda) = (frames.plan, &frames.plan.dda);
    let (mut rows, mut selected) = (Vec::new(), frames.selected.iter().peekable());
    for tries in frames.part.tries.chunk_by(|one, next| one.player == next.player).filter(|_| plan.is_winnable()) {
        let mut fights = Vec::with_capacity(tries.len());
        for attempt in tries {
            let is_selected = selected.next_if(|next| std::ptr::eq(**next, attempt)).is_some();
            let is_decided = matches!(attempt.outcome, Outcome::Win | Outcome::Loss);
            let Some(seconds) = attempt.seconds().filter(|_| is_decided) else { continue };
            let (wave, health) = (plan.index_of(attempt.level), f64::from(attempt.last().health));
            let (effect, [target, limit]) = (dda.effect(wave + 1), plan.levels[wave].dda_seconds);
            if is_selected && effect > 0.0 && !fights.is_empty() && plan.counts_for_findings(attempt) {
                let full = dda.multiplier(&fights);
                rows.push((attempt, full, 1.0 + (full - 1.0) * effect));
            }
            // A win that does not say how much health was left is taken to be on target.
            let health = if health.is_nan() { dda.health } else { health };
            fights.push(Fight { won: attempt.won(), seconds, health, target, limit });
        }
    }
    frame!(for (attempt, full, felt) in rows => {
        player: attempt.player, level: attempt.level, bin: nearest(felt * BINS_PER_UNIT) as u32,
        multiplier: felt, at_min: full <= dda.min, at_max: full >= dda.max,
    })
}

pub fn figures(plan: &Plan<'_>, sums: &Sums) -> Option<Replay> {
    let multipliers = |[felt, low, high]: [Ratio; 3]| {
        Some(Multipliers { mean: felt.mean()?, at_min: low.rate()?, at_max: high.rate()? })
    };
    let all = multipliers([0, 1, 2].map(|column| sums.get(&OVERALL, [column])))?;
    let share = |(bin, fights): (u32, Ratio)| [f64::from(bin) / BINS_PER_UNIT, fights.bottom() / all.mean.n as f64];
    let level = |level: &Level| {
        let multipliers = multipliers([0, 1, 2].map(|column| sums.get(&BY_LEVEL, [column, level.id])))?;
        Some(ReplayLevel { level: level.name.clone(), multipliers })
    };
    let (shares, levels) =
        (sums.under(&BINS, []).into_iter().map(share).collect(), plan.levels.iter().filter_map(level));
    let logs_fights = [Kind::Damage, Kind::Kill].into_iter().any(|kind| plan.survey.kinds.contains(kind));
    let is_meant = plan.settings.preset == Preset::Waves || plan.dda != Dda::default();
    let has_fights = logs_fights || is_meant || sums.get(&HEALTH_KNOWN, []).top() > 0.0;
    Some(Replay {
        min: plan.dda.min,
        max: plan.dda.max,
        has_fights,
        shares,
        levels: levels.collect(),
        multipliers: all,
    })
}
