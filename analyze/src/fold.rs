//! One pass over a source: parts are worked on side by side, and each thread keeps its own total.

use std::{
    borrow::Cow,
    sync::atomic::{AtomicUsize, Ordering},
};

use playheat_schema::{Kind, Settings};

use crate::{
    Result,
    filter::{Exclusion, Selection},
    mend,
    plan::{Plan, Survey},
    source::{Player, Row, Source},
    tries::{self, History},
};

/// Each holds a part and its own grids, so this bounds memory on a large machine.
const MOST_THREADS: usize = 4;

pub struct Fold<'s> {
    pub source: &'s dyn Source,
    pub exclusion: Exclusion,
    pub settings: &'s Settings,
}

/// In seconds.
pub fn repeat_within(settings: &Settings) -> f64 {
    settings.repeat_within.map_or(1.0, |within| within.as_secs_f64())
}

impl Fold<'_> {
    /// Gives one total for each thread. They are plain threads, not rayon's: polars runs its own pool, and a rayon
    /// worker that waits on it takes up another part meanwhile, which would leave no bound on the parts in memory.
    fn over_players<T: Send>(
        &self,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, Cow<'_, Player>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let (next, parts) = (AtomicUsize::new(0), self.source.part_count());
        let worker = || {
            let mut total = new();
            while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < parts) {
                self.source.each_player(index, &mut |player| {
                    self.prepared(player).map_or(Ok(()), |player| add(&mut total, player))
                })?;
            }
            Ok(total)
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..rayon::current_num_threads().min(MOST_THREADS).min(parts)).map(|_| scope.spawn(worker)).collect();
            workers
                .into_iter()
                .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// Without what is excluded. A death's repeats stay as events, but mean nothing.
    fn prepared<'p>(&self, player: &'p Player) -> Option<Cow<'p, Player>> {
        let mut player = self.exclusion.apply(player, self.source.names())?;
        let within = if player.is_nobody() { 0.0 } else { repeat_within(self.settings) };
        mend::apply(&mut player, |rows| mend::repeated_deaths(rows, within), |row| row.kind = Kind::Custom);
        Some(player)
    }

    pub fn survey(&self, selection: &Selection) -> Result<Survey> {
        let add = |survey: &mut Survey, player: Cow<'_, Player>| {
            survey.add(&player, selection, self.source.names());
            survey.add_mistakes(&player, self.source.names(), self.settings);
            Ok(())
        };
        let mut survey = Survey::default();
        self.over_players(Survey::default, add)?.into_iter().for_each(|more| survey.merge(more));
        Ok(survey)
    }

    pub fn over_tries<T: Send>(
        &self,
        plan: &Plan<'_>,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &History<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let any_at_spawn = plan.levels.iter().any(|level| level.doubts.deaths_at_spawn);
        let misplaced = |rows: &[Row]| {
            let mut deaths = mend::deaths_at_spawn(rows, self.settings.thresholds.spawn_kill_seconds);
            deaths.retain(|at| plan.level(rows[*at].level).doubts.deaths_at_spawn);
            deaths
        };
        self.over_players(new, |total, mut player| {
            if any_at_spawn {
                mend::apply(&mut player, misplaced, |row| row.at = [f32::NAN; 3]);
            }
            add(total, &tries::history(&player, &plan.rules))
        })
    }
}
