//! The level table, by polars: each player's totals are grouped by level.

use polars::prelude::{Column, DataFrame, DataType, Expr, IntoLazy, PolarsResult, col, len, lit};
use rustc_hash::FxHashMap;

use super::Seen;
use crate::{source::Id, stats::Ratio, tries::Outcome};

/// Enough to make the cost of a query small, and few enough to stay in the processor's cache.
const MOST_ROWS: usize = 16_000;
/// Each counts tries.
const FLAGS: [&str; 9] =
    ["tries", "wins", "losses", "deaths", "mapped_losses", "quits", "retried", "went_on", "settled"];

macro_rules! level_counts {
    ($($(#[$doc:meta])* $name:ident = $per_level:expr,)*) => {
        #[derive(Clone, Copy, Debug, Default)]
        pub struct LevelCounts {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl LevelCounts {
            pub fn merge(&mut self, other: &Self) {
                $(self.$name += other.$name;)*
            }

            fn aggregates() -> Vec<Expr> {
                vec![$($per_level.cast(DataType::UInt64).alias(stringify!($name)),)*]
            }

            fn read(table: &DataFrame) -> PolarsResult<Vec<Self>> {
                let mut rows = vec![Self::default(); table.height()];
                $(for (row, count) in rows.iter_mut().zip(table.column(stringify!($name))?.u64()?.into_no_null_iter()) {
                    row.$name = count;
                })*
                Ok(rows)
            }
        }
    };
}

fn players_with(column: &str) -> Expr {
    col(column).gt(lit(0_u64)).cast(DataType::UInt64).sum()
}

level_counts! {
    players = len(),
    completed = players_with("wins"),
    /// Players with a try that is over.
    finishers = players_with("tries"),
    retried = players_with("retried"),
    went_on = players_with("went_on"),
    /// Winners who went on or are gone.
    settled = players_with("settled"),
    quits = col("quits").sum(),
    tries = col("tries").sum(),
    wins = col("wins").sum(),
    losses = col("losses").sum(),
    deaths = col("deaths").sum(),
    /// Deaths, and fails that have a place.
    mapped_losses = col("mapped_losses").sum(),
    wins_squared = (col("wins") * col("wins")).sum(),
    wins_by_tries = (col("wins") * col("tries")).sum(),
    tries_squared = (col("tries") * col("tries")).sum(),
}

impl LevelCounts {
    /// What to call the things on its map of deaths.
    pub fn loss_noun(&self) -> &'static str {
        if self.mapped_losses > self.deaths { "loss" } else { "death" }
    }

    pub fn win_ratio(&self) -> Ratio {
        Ratio::from_sums(
            self.finishers,
            self.completed,
            [self.wins, self.tries, self.wins_squared, self.wins_by_tries, self.tries_squared],
        )
    }
}

/// One row for each player on each level.
#[derive(Clone, Default)]
pub struct PlayerTable {
    levels: Vec<Id>,
    tries: [Vec<u64>; FLAGS.len()],
}

impl PlayerTable {
    pub fn add_player(&mut self, seen: &Seen<'_>) {
        let mut tries = seen.tries.clone();
        tries.sort_by_key(|attempt| attempt.level);
        for tries in tries.chunk_by(|one, next| one.level == next.level) {
            let mut totals = [0; FLAGS.len()];
            for attempt in tries {
                let first_win = attempt.won() && !attempt.replay;
                let flags: [bool; FLAGS.len()] = [
                    attempt.is_over(),
                    attempt.won(),
                    attempt.outcome == Outcome::Loss,
                    seen.death(attempt).is_some(),
                    seen.mapped_loss(attempt).is_some(),
                    attempt.quit,
                    attempt.earlier > 0 && !attempt.replay,
                    attempt.went_on,
                    attempt.went_on || (first_win && seen.history.gone),
                ];
                totals.iter_mut().zip(flags).for_each(|(total, flag)| *total += u64::from(flag));
            }
            self.levels.push(tries[0].level);
            self.tries.iter_mut().zip(totals).for_each(|(column, total)| column.push(total));
        }
    }

    pub fn is_full(&self) -> bool {
        self.levels.len() >= MOST_ROWS
    }

    pub fn level_counts(self) -> PolarsResult<FxHashMap<Id, LevelCounts>> {
        let (height, levels) = (self.levels.len(), Column::new("level".into(), self.levels));
        let tries = FLAGS.into_iter().zip(self.tries).map(|(name, values)| Column::new(name.into(), values));
        let table = DataFrame::new(height, [levels].into_iter().chain(tries).collect())?
            .lazy()
            .group_by([col("level")])
            .agg(LevelCounts::aggregates())
            .collect()?;
        Ok(table.column("level")?.u32()?.into_no_null_iter().zip(LevelCounts::read(&table)?).collect())
    }
}
