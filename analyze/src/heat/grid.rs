//! Whole-number weights by cell. They add exactly, so parts can be binned in any order.

const RUN: usize = 64;
const NO_RUN: u32 = u32::MAX;
/// Weights go into runs this many at a time, so that their cache misses overlap.
const MOST_WAITING: usize = 512;

/// Starts as a list, and turns into runs of cells that exist only where there is weight. So thousands of levels, quiet
/// or busy, cost little.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    listed: Vec<(u32, u32)>,
    /// Each run's place in `runs`.
    places: Vec<u32>,
    runs: Vec<[u32; RUN]>,
}

impl Grid {
    /// `cells` is the size of the whole grid.
    #[inline]
    pub fn add(&mut self, cell: usize, weight: u32, cells: usize) {
        self.listed.push((cell as u32, weight));
        if self.listed.len() >= if self.places.is_empty() { cells / 16 } else { MOST_WAITING } {
            self.take_in_listed(cells);
        }
    }

    fn take_in_listed(&mut self, cells: usize) {
        self.places.resize(cells.div_ceil(RUN), NO_RUN);
        for (cell, weight) in std::mem::replace(&mut self.listed, Vec::with_capacity(MOST_WAITING)) {
            let total = &mut self.run(cell as usize / RUN)[cell as usize % RUN];
            *total = total.saturating_add(weight);
        }
    }

    /// Adds a weight for every cell.
    pub(super) fn add_dense(&mut self, weights: &[u32]) {
        self.places.resize(weights.len().div_ceil(RUN), NO_RUN);
        for (number, run) in weights.chunks(RUN).enumerate() {
            if run.iter().fold(0, |bits, weight| bits | weight) != 0 {
                self.add_run(number, run);
            }
        }
    }

    fn add_run(&mut self, number: usize, weights: &[u32]) {
        self.run(number).iter_mut().zip(weights).for_each(|(total, weight)| *total = total.saturating_add(*weight));
    }

    #[inline]
    fn run(&mut self, number: usize) -> &mut [u32; RUN] {
        if self.places[number] == NO_RUN {
            self.places[number] = self.runs.len() as u32;
            self.runs.push([0; RUN]);
        }
        &mut self.runs[self.places[number] as usize]
    }

    /// With their numbers.
    fn each_run(&self) -> impl Iterator<Item = (usize, &[u32; RUN])> {
        self.places.iter().enumerate().filter_map(|(number, place)| Some((number, self.runs.get(*place as usize)?)))
    }

    pub fn merge(&mut self, mut other: Self, cells: usize) {
        if self.places.is_empty() {
            std::mem::swap(self, &mut other);
        }
        other.each_run().for_each(|(number, run)| self.add_run(number, run));
        other.listed.into_iter().for_each(|(cell, weight)| self.add(cell as usize, weight, cells));
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.listed.is_empty()
    }

    /// Cells with their weights. A cell may come more than once.
    pub fn entries(&self) -> impl Iterator<Item = (usize, u32)> {
        let in_runs =
            self.each_run().flat_map(|(number, run)| (number * RUN..).zip(*run)).filter(|(_, weight)| *weight > 0);
        in_runs.chain(self.listed.iter().map(|(cell, weight)| (*cell as usize, *weight)))
    }

    /// In order, each cell once.
    pub(super) fn totals(&self) -> Vec<(u32, u32)> {
        let mut totals = Vec::new();
        self.entries().for_each(|(cell, weight)| totals.push((cell as u32, weight)));
        totals.sort_by_key(|(cell, _)| *cell);
        totals.dedup_by(|(cell, weight), (kept, total)| {
            *total = total.saturating_add(if cell == kept { *weight } else { 0 });
            cell == kept
        });
        totals
    }

    pub fn to_dense(&self, cells: usize) -> Vec<u32> {
        let mut dense = vec![0; cells.next_multiple_of(RUN)];
        self.each_run().for_each(|(number, run)| dense[number * RUN..][..RUN].copy_from_slice(run));
        self.listed
            .iter()
            .for_each(|(cell, weight)| dense[*cell as usize] = dense[*cell as usize].saturating_add(*weight));
        dense.truncate(cells);
        dense
    }
}
