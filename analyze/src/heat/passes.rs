//! Counting passes along the lines between movement samples, so that the rate of sampling does not matter.

use super::{Frame, Grid, tracer};

/// Paths wait until a sheet has this many samples of them. Tracing them together keeps its counts in the processor's
/// cache.
const BATCH: usize = 16_000;
const END_OF_PATH: [f32; 2] = [f32::NAN; 2];

/// Counts by coarse cell. They are complete once [`Movement::settle`] has run.
#[derive(Clone, Debug, Default)]
pub struct Movement {
    /// Passes through the cell.
    pub through: Grid,
    /// Passes within reach of it.
    pub near: Grid,
    /// Steps out of it, for each of eight directions.
    pub flow: Grid,
    /// The paths that are not at risk, and those that are.
    waiting: [Vec<[f32; 2]>; 2],
}

impl Movement {
    /// `at_risk` is whether this path, in pixels, also counts in the denominator of risk.
    #[inline]
    pub fn add(&mut self, frame: &Frame, path: impl Iterator<Item = [f32; 2]>, at_risk: bool) {
        let waiting = &mut self.waiting[usize::from(at_risk)];
        path.for_each(|pixel| waiting.push(pixel));
        waiting.push(END_OF_PATH);
        if waiting.len() >= BATCH {
            self.trace(frame, at_risk);
        }
    }

    pub fn merge(&mut self, other: Self, frame: &Frame) {
        let (_, across, down) = frame.cells();
        self.through.merge(other.through, across * down);
        self.near.merge(other.near, across * down);
        self.flow.merge(other.flow, across * down * super::walk::STEPS.len());
        self.waiting.iter_mut().zip(other.waiting).for_each(|(waiting, more)| waiting.extend(more));
    }

    pub fn settle(&mut self, frame: &Frame) {
        [false, true].into_iter().for_each(|at_risk| self.trace(frame, at_risk));
        self.waiting = Default::default();
    }

    fn trace(&mut self, frame: &Frame, at_risk: bool) {
        let waiting = &mut self.waiting[usize::from(at_risk)];
        if waiting.is_empty() {
            return;
        }
        let counts = tracer::trace(frame, waiting.split(|pixel| pixel[0].is_nan()));
        waiting.clear();
        self.flow.add_dense(counts.steps.as_flattened());
        self.through.add_dense(&counts.through);
        if at_risk {
            self.near.add_dense(&counts.near);
        }
    }
}

#[cfg(test)]
mod tests {
    use playheat_schema::settings::{Bounds, Plane};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::heat::{
        tracer::{AWAY_CELLS, REACH},
        walk::{STEPS, cell_index, walk},
    };

    #[test]
    fn passes_are_those_that_remembering_every_cell_s_last_visit_would_count() {
        let frame = Frame::new(Plane::Xy, Bounds { left: 0.0, right: 100.0, top: 0.0, bottom: 100.0 }, 100, 1.6);
        let ((_, across, down), mut dice) = (frame.cells(), StdRng::seed_from_u64(1));
        let mut halves = [Movement::default(), Movement::default()];
        let (mut expected, mut flow) = ([0, 1].map(|_| vec![0; across * down]), vec![0; across * down * STEPS.len()]);
        for number in 0..4_000 {
            let stride = [1.0, 3.0, 12.0, 25.0, 40.0, 90.0][number % 6];
            // Some paths run along one axis, and some begin outside.
            let spread = [0, 1].map(|_| [1.0, 1.0, 0.2, 0.0][dice.random_range(0..4)]);
            let mut at = [0, 1].map(|_| dice.random_range(-5.0..105.0_f32));
            let mut moved =
                |at: f32, spread: f32| (at + spread * dice.random_range(-stride..stride)).clamp(-20.0, 120.0);
            let step = |_| (at = [0, 1].map(|axis| moved(at[axis], spread[axis])), at).1;
            let path: Vec<_> = (0..if number % 500 == 0 { 3_000 } else { 12 }).map(step).collect();
            let at_risk = number % 5 > 0;
            halves[number % 2].add(&frame, path.iter().copied(), at_risk);
            let (mut visits, mut clock, mut last) = ([0, 1].map(|_| vec![0; across * down]), AWAY_CELLS, [-9; 2]);
            walk(&frame, path.into_iter(), |[x, y]| {
                let from = std::mem::replace(&mut last, [x, y]);
                clock += 1;
                if cell_index([x, y], across, down).is_none() {
                    return;
                }
                let direction = STEPS.iter().position(|step| *step == [x - from[0], y - from[1]]);
                if let Some((from, direction)) = cell_index(from, across, down).zip(direction) {
                    flow[from * STEPS.len() + direction] += 1;
                }
                for (grid, reach) in [0, if at_risk { REACH } else { -1 }].into_iter().enumerate() {
                    let around = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [x + dx, y + dy]));
                    for index in around.filter_map(|cell| cell_index(cell, across, down)) {
                        expected[grid][index] +=
                            u32::from(clock - std::mem::replace(&mut visits[grid][index], clock) > AWAY_CELLS);
                    }
                }
            });
        }
        let [mut movement, other] = halves;
        assert!(!other.near.is_empty() && !other.waiting[1].is_empty());
        movement.merge(other, &frame);
        movement.settle(&frame);
        assert!([movement.through, movement.near].map(|grid| grid.to_dense(across * down)) == expected);
        assert!(movement.flow.to_dense(flow.len()) == flow);
    }
}
