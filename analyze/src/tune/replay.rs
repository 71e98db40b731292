//! Dynamic difficulty, replayed over the recorded fights with the tuning that is in force now.

use playheat_schema::settings::Structure;
use playheat_tuning::{Dda, Fight};

use super::Tunings;
use crate::{
    observe::{Measure, Seen, Tally},
    plan::Plan,
    report::{Multipliers, Replay, ReplayLevel},
    source::NONE,
    stats::{Ratio, nearest},
    tries::Outcome,
};

const BINS_PER_UNIT: f64 = 10.0;

/// A level's own `dda_seconds` and `time_limit`.
pub fn level_seconds(tunings: &Tunings<'_>, level: &str) -> [Option<f64>; 2] {
    ["dda_seconds", "time_limit"].map(|knob| tunings.current()?.knob(&[], level, knob))
}

pub fn parameters(tunings: &Tunings<'_>) -> Dda {
    tunings.current().map(|tuning| tuning.values(&[], Some(&[])).dda).unwrap_or_default()
}

/// A fight is a won or lost try of known length. Its wave is its level's place in the order.
pub fn observe(seen: &Seen<'_>, tally: &mut Tally) {
    let (plan, dda) = (seen.plan, &seen.plan.dda);
    if !seen.is_whole || !matches!(plan.rules.structure, Structure::Levels | Structure::Runs) {
        return;
    }
    let (mut fights, mut selected) = (Vec::with_capacity(seen.history.tries.len()), seen.tries.iter().peekable());
    for attempt in &seen.history.tries {
        let is_selected = selected.next_if(|next| std::ptr::eq(**next, attempt)).is_some();
        let Some(seconds) = attempt.seconds().filter(|_| matches!(attempt.outcome, Outcome::Win | Outcome::Loss))
        else {
            continue;
        };
        let (wave, health) = (plan.index_of(attempt.level), f64::from(attempt.last().health));
        let effect = dda.effect(wave + 1);
        if is_selected && effect > 0.0 && !fights.is_empty() && plan.counts_for_findings(attempt) {
            let full = dda.multiplier(&fights);
            let felt = 1.0 + (full - 1.0) * effect;
            for (detail, amount) in (0_u32..).zip([felt, (full <= dda.min).into(), (full >= dda.max).into()]) {
                tally.count(Measure::Multiplier.on(attempt.level).detail(detail), amount);
                tally.count(Measure::Multiplier.on(NONE).detail(detail), amount);
            }
            tally.count(Measure::MultiplierBin.on(NONE).detail(nearest(felt * BINS_PER_UNIT) as u32), 1);
        }
        let [target, limit] = plan.levels[wave].dda_seconds;
        // A win that does not say how much health was left is taken to be on target.
        fights.push(Fight {
            won: attempt.won(),
            seconds,
            health: if health.is_nan() { dda.health } else { health },
            target,
            limit,
        });
    }
}

pub fn figures(plan: &Plan<'_>, tally: &Tally) -> Option<Replay> {
    let multipliers = |level| {
        let [felt, low, high]: [Ratio; 3] =
            [0_u32, 1, 2].map(|detail| tally.get(Measure::Multiplier.on(level).detail(detail)));
        Some(Multipliers { mean: felt.mean()?, at_min: low.rate()?, at_max: high.rate()? })
    };
    let all = multipliers(NONE)?;
    let share = |(bin, fights): (u32, Ratio)| [f64::from(bin) / BINS_PER_UNIT, fights.bottom() / all.mean.n as f64];
    let level = |level: &crate::plan::Level| {
        Some(ReplayLevel { level: level.name.clone(), multipliers: multipliers(level.id)? })
    };
    Some(Replay {
        min: plan.dda.min,
        max: plan.dda.max,
        shares: tally.details(Measure::MultiplierBin.on(NONE)).map(share).collect(),
        levels: plan.levels.iter().filter_map(level).collect(),
        multipliers: all,
    })
}
