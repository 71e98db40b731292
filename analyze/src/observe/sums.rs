//! Summing for several selections at once.
//!
//! The first selection is the whole report, and the others are builds, versions or arms. Most players lie wholly
//! inside or outside each of those, so each player is observed once, into a summary that those selections share.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Seen, Summary};
use crate::{Result, filter::Selection, plan::Plan, tries::History};

pub struct Sums<'a> {
    plan: &'a Plan<'a>,
    selections: &'a [Selection],
    /// By the selections that share it, a bit for each.
    shared: BTreeMap<u32, Summary>,
}

impl<'a> Sums<'a> {
    pub fn new(plan: &'a Plan<'a>, selections: &'a [Selection]) -> Self {
        Self { plan, selections, shared: BTreeMap::new() }
    }

    pub fn add_player(&mut self, history: &History<'_>) -> Result<()> {
        let whole = &self.selections[0];
        let mut observe = |sharers: u32, seen: Seen<'_>| self.shared.entry(sharers).or_default().add_player(&seen);
        let (mut sharers, contexts) =
            (1, if self.selections.len() > 1 { history.player.contexts() } else { Vec::new() });
        for (at, selection) in self.selections.iter().enumerate().skip(1) {
            if selection.sees_the_same(whole, &contexts, self.plan.names) {
                sharers |= 1 << at;
            } else if !selection.sees_nothing(&contexts, self.plan.names) {
                observe(1 << at, Seen::new(self.plan, selection, history))?;
            }
        }
        observe(sharers, Seen { is_whole: true, ..Seen::new(self.plan, whole, history) })
    }

    pub fn by_selection(all: Vec<Self>, plan: &Plan<'_>, selections: usize) -> Result<Vec<Summary>> {
        let mut summaries = vec![Summary::default(); selections];
        let mut shared: BTreeMap<u32, Summary> = BTreeMap::new();
        for (sharers, mut summary) in all.into_iter().flat_map(|sums| sums.shared) {
            summary.count_levels()?;
            shared.entry(sharers).or_default().merge(summary, plan);
        }
        for (sharers, mut summary) in shared {
            summary.sheets.par_iter_mut().for_each(|(sheet, grids)| grids.movement.settle(&plan.sheets[*sheet].frame));
            // Routes are drawn for the whole report alone, and their counts are the bulk of a summary.
            let flows: Vec<_> = summary
                .sheets
                .iter_mut()
                .map(|(sheet, grids)| (*sheet, std::mem::take(&mut grids.movement.flow)))
                .collect();
            (1..selections)
                .filter(|at| sharers >> at & 1 == 1)
                .for_each(|at| summaries[at].merge(summary.clone(), plan));
            if sharers & 1 == 1 {
                flows
                    .into_iter()
                    .for_each(|(sheet, flow)| summary.sheets.entry(sheet).or_default().movement.flow = flow);
                summaries[0].merge(summary, plan);
            }
        }
        Ok(summaries)
    }
}
