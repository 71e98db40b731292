//! Each player's results, under the arm that they were first seen in.

use playheat_schema::time::DAY;
use rustc_hash::FxHashMap;

use super::{Measure, Seen, Tally};
use crate::source::{Id, LONG_PAST, NONE};

pub const RETENTION_DAYS: [u32; 2] = [1, 7];

pub fn arms(seen: &Seen<'_>, tally: &mut Tally) {
    let (plan, names) = (seen.plan, seen.plan.names);
    for &experiment in &plan.experiments {
        let mut arms = seen.rows(|_| true).map(|row| names.labels(row.context).tag(experiment));
        let Some(arm) = arms.find(|arm| *arm != NONE) else { continue };
        let key = |measure: Measure, level| measure.on(level).of(experiment).detail(arm);
        tally.count(key(Measure::ArmRetention, 0), 1);

        let mut first_wins: FxHashMap<Id, Option<Option<f64>>> = FxHashMap::default();
        for attempt in &seen.tries {
            let first_win = first_wins.entry(attempt.level).or_default();
            *first_win = first_win.or(attempt.won().then(|| attempt.seconds()));
        }
        for (level, first_win) in first_wins {
            if !plan.level(level).doubts.no_player {
                tally.count(key(Measure::ArmCompletion, level), first_win.is_some());
            }
            first_win
                .flatten()
                .into_iter()
                .for_each(|seconds| tally.count(key(Measure::ArmWinSeconds, level), seconds));
        }

        for (index, metric) in (0..).zip(&plan.settings.metrics) {
            let rows = seen.rows(|_| true).filter(|row| names.text(row.type_name) == metric);
            tally.count(
                key(Measure::ArmMetric, index),
                rows.map(|row| if row.value.is_nan() { 1.0 } else { row.value }).sum::<f64>(),
            );
        }

        let days =
            || seen.history.player.rows().filter(|row| row.date != LONG_PAST).map(|row| row.date.div_euclid(DAY));
        let Some(first_day) = days().min() else { continue };
        for after in RETENTION_DAYS {
            let day = first_day + i64::from(after);
            if (day + 1) * DAY <= plan.rules.end {
                tally.count(key(Measure::ArmRetention, after), days().any(|played| played == day));
            }
        }
    }
}
