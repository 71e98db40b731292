//! One pass over a source: parts are worked on side by side, and each thread keeps its own total.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{
    Result,
    filter::{Exclusion, Selection},
    plan::{Plan, Survey},
    source::{Player, Source},
    tries::{self, History},
};

/// Each holds a part and its own grids, so this bounds memory on a large machine.
const MOST_THREADS: usize = 4;

pub struct Fold<'s> {
    pub source: &'s dyn Source,
    pub exclusion: Exclusion,
}

impl Fold<'_> {
    /// Gives one total for each thread. They are plain threads, not rayon's: polars runs its own pool, and a rayon
    /// worker that waits on it takes up another part meanwhile, which would leave no bound on the parts in memory.
    fn over_players<T: Send>(
        &self,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &Player) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let (next, parts) = (AtomicUsize::new(0), self.source.part_count());
        let worker = || {
            let mut total = new();
            while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < parts) {
                self.source.each_player(index, &mut |player| {
                    self.exclusion.apply(player, self.source.names()).map_or(Ok(()), |player| add(&mut total, &player))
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

    pub fn survey(&self, selection: &Selection) -> Result<Survey> {
        let add = |survey: &mut Survey, player: &Player| {
            survey.add(player, selection, self.source.names());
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
        self.over_players(new, |total, player| add(total, &tries::history(player, &plan.rules)))
    }
}
