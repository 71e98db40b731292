//! Summing for several selections at once.
//!
//! The first selection is the whole report, and the others are builds, versions or arms. Most players lie wholly
//! inside or outside each of those, so each player is observed once, into a summary that those selections share.

use std::collections::BTreeMap;

use super::{Seen, Summary, counts::TryTable};
use crate::{Result, filter::Selection, heat::passes::Tracer, plan::Plan, tries::History};

pub struct Sums<'a> {
    plan: &'a Plan<'a>,
    selections: &'a [Selection],
    /// By the selections that share it, a bit for each.
    shared: BTreeMap<u32, Summary>,
    tracer: Tracer,
}

impl<'a> Sums<'a> {
    pub fn new(plan: &'a Plan<'a>, selections: &'a [Selection]) -> Self {
        Self { plan, selections, shared: BTreeMap::new(), tracer: Tracer::default() }
    }

    pub fn add_part(&mut self, histories: &[History<'_>]) -> Result<()> {
        let (whole, mut tries) = (&self.selections[0], BTreeMap::<u32, TryTable>::new());
        for history in histories {
            let mut observe = |sharers: u32, seen: Seen<'_>| {
                self.shared.entry(sharers).or_default().add_player(
                    &seen,
                    tries.entry(sharers).or_default(),
                    &mut self.tracer,
                );
            };
            let (mut sharers, contexts) = (1, history.player.contexts());
            for (at, selection) in self.selections.iter().enumerate().skip(1) {
                if selection.sees_the_same(whole, &contexts, self.plan.names) {
                    sharers |= 1 << at;
                } else if !selection.sees_nothing(&contexts, self.plan.names) {
                    observe(1 << at, Seen::new(self.plan, selection, history));
                }
            }
            observe(sharers, Seen { is_whole: true, ..Seen::new(self.plan, whole, history) });
        }
        for (sharers, tries) in tries {
            let levels = &mut self.shared.entry(sharers).or_default().levels;
            tries
                .level_counts()?
                .into_iter()
                .for_each(|(level, counts)| levels.entry(level).or_default().merge(&counts));
        }
        Ok(())
    }

    pub fn by_selection(all: Vec<Self>, plan: &Plan<'_>, selections: usize) -> Vec<Summary> {
        let mut summaries = vec![Summary::default(); selections];
        for (sharers, summary) in all.into_iter().flat_map(|sums| sums.shared) {
            let totals: Vec<_> = summaries.iter_mut().enumerate().filter(|(at, _)| sharers >> at & 1 == 1).collect();
            let copies = std::iter::repeat_n(summary, totals.len());
            totals.into_iter().zip(copies).for_each(|((_, total), summary)| total.merge(summary, plan));
        }
        summaries
    }
}
