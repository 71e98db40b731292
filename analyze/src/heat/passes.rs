//! Counting passes along the lines between movement samples, so that the rate of sampling does not matter.

use super::{Frame, Grid};

/// A pass counts for every cell this near to its line, across and down.
const REACH: i32 = 2;
const SIDE: i32 = 2 * REACH + 1;
/// Coming back counts as a new pass only after this many cells elsewhere.
const AWAY_CELLS: usize = 12;
/// The neighbours of a cell, clockwise from the right.
pub const STEPS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// Their places there, by `3 * (y + 1) + x + 1`.
const DIRECTIONS: [usize; 9] = [5, 6, 7, 4, 0, 0, 3, 2, 1];

/// A point of a path, in pixels, and its time in seconds.
pub type Sample = ([f32; 2], f64);

/// Counts by coarse cell. They are complete once [`Movement::settle`] has run.
#[derive(Clone, Debug, Default)]
pub struct Movement {
    /// Passes through the cell.
    pub through: Grid,
    /// Passes within reach of it.
    pub near: Grid,
    /// Steps out of it, for each of eight directions.
    pub flow: Grid,
    /// Like `flow`, for steps that do not come near their path's own tracks. Each brings the same cells within reach as
    /// any other from that cell in that direction, so those are counted once, at the end.
    onward: Grid,
}

/// Set, beside the others, when the offset is zero.
const SAME_CELL: u32 = 1 << 31;

/// The cells around one that are also within reach of a cell at `offset` from it, a bit for each, row by row.
#[inline]
fn within_reach_of([x, y]: [i32; 2]) -> u32 {
    const FAR: usize = 4 * REACH as usize + 1;
    static BY_OFFSET: [[u32; FAR + 1]; FAR + 1] = {
        let (mut table, mut at) = ([[0; FAR + 1]; FAR + 1], 0);
        while at < FAR * FAR * (SIDE * SIDE) as usize {
            let (x, y, bit) = (at % FAR, at / FAR % FAR, (at / FAR / FAR) as i32);
            let is_near =
                (bit % SIDE + REACH - x as i32).abs() <= REACH && (bit / SIDE + REACH - y as i32).abs() <= REACH;
            table[y][x] |= (is_near as u32) << bit;
            at += 1;
        }
        table[FAR / 2][FAR / 2] |= SAME_CELL;
        table
    };
    let [x, y] = [x, y].map(|offset| ((offset + 2 * REACH) as usize).min(FAR));
    BY_OFFSET[y][x]
}

impl Movement {
    pub fn merge(&mut self, other: Self, frame: &Frame) {
        let (_, across, down) = frame.cells();
        self.through.merge(other.through, across * down);
        self.near.merge(other.near, across * down);
        self.flow.merge(other.flow, across * down * STEPS.len());
        self.onward.merge(other.onward, across * down * STEPS.len());
    }

    pub fn settle(&mut self, frame: &Frame) {
        let ((_, across, down), onward) = (frame.cells(), std::mem::take(&mut self.onward));
        for (at, steps) in onward.entries() {
            let (from, [x, y]) = (at / STEPS.len(), STEPS[at % STEPS.len()]);
            let cell = [(from % across) as i32 + x, (from / across) as i32 + y];
            self.through.add(cell[1] as usize * across + cell[0] as usize, steps, across * down);
            self.add_near(cell, within_reach_of([-x, -y]), steps, [across, down]);
        }
        self.flow.merge(onward, across * down * STEPS.len());
    }

    /// For the cells within reach of `cell`, but for those that are `counted` already.
    fn add_near(&mut self, [x, y]: [i32; 2], counted: u32, passes: u32, [across, down]: [usize; 2]) {
        let mut fresh = within_reach_of([0, 0]) & !counted & !SAME_CELL;
        while fresh != 0 {
            let bit = fresh.trailing_zeros() as i32;
            if let Some(index) = cell_index([x + bit % SIDE - REACH, y + bit / SIDE - REACH], across, down) {
                self.near.add(index, passes, across * down);
            }
            fresh &= fresh - 1;
        }
    }

    /// `at_risk` is whether this path also counts in the denominator of risk.
    pub fn trace(&mut self, frame: &Frame, path: &[Sample], at_risk: bool) {
        const NOWHERE: [i32; 2] = [i32::MIN / 2; 2];
        let (_, across, down) = frame.cells();
        let (mut recent, mut clock) = ([NOWHERE; 16], AWAY_CELLS + 1);
        // When the path last moved each way along each axis, and last jumped or left the frame. Unless it has lately
        // done that or turned back, it cannot be near its own tracks.
        let (mut moved, mut broken) = ([[0; 3]; 2], 0);
        walk(frame, path, |cell| {
            let (from, index) = (recent[clock % recent.len()], cell_index(cell, across, down));
            clock += 1;
            recent[clock % recent.len()] = if index.is_some() { cell } else { NOWHERE };
            let behind = |[x, y]: [i32; 2]| within_reach_of([x - cell[0], y - cell[1]]);
            let tracks =
                || (1..AWAY_CELLS + 1).fold(0, |counted, back| counted | behind(recent[(clock - back) % recent.len()]));
            let step = [(cell[0] - from[0] + 1) as usize, (cell[1] - from[1] + 1) as usize];
            if index.is_some() && step[0] < 3 && step[1] < 3 {
                (moved[0][step[0]], moved[1][step[1]]) = (clock, clock);
                let turned = moved[0][0].min(moved[0][2]).max(moved[1][0].min(moved[1][2]));
                let at =
                    (from[1] as usize * across + from[0] as usize) * STEPS.len() + DIRECTIONS[3 * step[1] + step[0]];
                if at_risk && (clock > turned.max(broken) + AWAY_CELLS || tracks() == behind(from)) {
                    return self.onward.add(at, 1, across * down * STEPS.len());
                }
                self.flow.add(at, 1, across * down * STEPS.len());
            } else if clock > AWAY_CELLS + 2 {
                broken = clock;
            }
            if let Some((index, counted)) = index.map(|index| (index, tracks())) {
                if counted & SAME_CELL == 0 {
                    self.through.add(index, 1, across * down);
                }
                self.add_near(cell, if at_risk { counted } else { u32::MAX }, 1, [across, down]);
            }
        });
    }
}

/// Calls `visit` with each cell that the path enters, whether or not it is inside the frame.
#[inline]
pub fn walk(frame: &Frame, path: &[Sample], mut visit: impl FnMut([i32; 2])) {
    // In 65,536ths of a cell.
    const BITS: u32 = 16;
    let (side, across, down) = frame.cells();
    let (mut last, mut from) = ([i32::MIN; 2], None);
    for (pixel, _) in path {
        let to = pixel.map(|axis| ((axis / side).clamp(-1e6, 1e6) * (1 << BITS) as f32) as i64);
        let from = from.replace(to).unwrap_or(to);
        let length = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()) >> BITS;
        // Half the map in one sample is a teleport, not a walk.
        let steps = if length > across.max(down) as i64 / 2 { 1 } else { length + 1 };
        let stride = [0, 1].map(|axis| (to[axis] - from[axis]) / steps);
        for left in (0..steps).rev() {
            let cell = [0, 1].map(|axis| ((to[axis] - left * stride[axis]) >> BITS) as i32);
            if std::mem::replace(&mut last, cell) != cell {
                visit(cell);
            }
        }
    }
}

#[inline]
pub fn cell_index([x, y]: [i32; 2], across: usize, down: usize) -> Option<usize> {
    ((x as usize) < across && (y as usize) < down).then(|| y as usize * across + x as usize)
}

#[cfg(test)]
mod tests {
    use playheat_schema::settings::{Bounds, Plane};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn passes_are_those_that_remembering_every_cell_s_last_visit_would_count() {
        let frame = Frame::new(Plane::Xy, Bounds { left: 0.0, right: 100.0, top: 0.0, bottom: 100.0 }, 100, 2.0);
        let ((_, across, down), mut dice) = (frame.cells(), StdRng::seed_from_u64(1));
        let (mut movement, mut expected) = (Movement::default(), [0, 1].map(|_| vec![0; across * down]));
        for number in 0..600 {
            let (stride, mut at) = ([3.0, 12.0, 40.0, 90.0][number % 4], [50.0_f32; 2]);
            let step = |_| (at = at.map(|axis| axis + dice.random_range(-stride..stride)), (at, 0.0)).1;
            let path: Vec<Sample> = (0..12).map(step).collect();
            let at_risk = number % 5 > 0;
            movement.trace(&frame, &path, at_risk);
            let (mut visits, mut clock) = ([0, 1].map(|_| vec![0; across * down]), AWAY_CELLS);
            walk(&frame, &path, |[x, y]| {
                clock += 1;
                let reaches = [0, if at_risk { REACH } else { -1 }]
                    .into_iter()
                    .filter(|_| cell_index([x, y], across, down).is_some());
                for (grid, reach) in reaches.enumerate() {
                    let around = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [x + dx, y + dy]));
                    for index in around.filter_map(|cell| cell_index(cell, across, down)) {
                        expected[grid][index] +=
                            u32::from(clock - std::mem::replace(&mut visits[grid][index], clock) > AWAY_CELLS);
                    }
                }
            });
        }
        assert!(movement.onward.entries().count() > 1_000);
        movement.settle(&frame);
        assert!([movement.through, movement.near].map(|grid| grid.to_dense(across * down)) == expected);
    }
}
