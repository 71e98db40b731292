//! The time that players spend near each coarse cell.

use super::{Frame, Grid, tracer::REACH, walk::cell_index};

/// A longer silence is a pause, and no time spent in the level.
const LONGEST_STEP_SECONDS: f64 = 60.0;
const MOST_PIECES: f32 = 8.0;
/// Times are added up in these parts of a second.
const PER_SECOND: f64 = 50.0;

/// Shares the time between each two of a path's pixels out along the line between them.
#[inline]
pub fn add(grid: &mut Grid, frame: &Frame, path: impl Iterator<Item = ([f32; 2], f64)>) {
    let ((side, across, down), mut last) = (frame.cells(), None);
    for (to, time) in path {
        let Some((from, began)) = last.replace((to, time)) else { continue };
        if !(0.0..=LONGEST_STEP_SECONDS).contains(&(time - began)) {
            continue;
        }
        let length = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        let pieces = (length / side / (2 * REACH + 1) as f32 + 1.0).min(MOST_PIECES) as u32;
        let weight = ((time - began) * PER_SECOND / f64::from(pieces) + 0.5) as u32;
        for piece in 0..pieces {
            let along = (piece as f32 + 0.5) / pieces as f32;
            let cell = [0, 1].map(|axis| ((from[axis] + (to[axis] - from[axis]) * along) / side + 1.0) as i32 - 1);
            cell_index(cell, across, down).inspect(|cell| grid.add(*cell, weight, across * down));
        }
    }
}

/// In hundredths of a second: the time within reach of each cell, over the passes that came within reach of it.
pub fn per_pass(frame: &Frame, time: &Grid, near: &Grid) -> Grid {
    let (_, across, down) = frame.cells();
    let (mut within, mut grid) = (vec![0_u64; across * down], Grid::default());
    for (cell, weight) in time.entries() {
        let [x, y] = [cell % across, cell / across].map(|at| at as i32);
        let around = (-REACH..=REACH).flat_map(|dy| (-REACH..=REACH).map(move |dx| [x + dx, y + dy]));
        around.filter_map(|cell| cell_index(cell, across, down)).for_each(|cell| within[cell] += u64::from(weight));
    }
    let hundredths = |(time, passes): (u64, u32)| {
        if passes == 0 { 0 } else { (time as f64 * 100.0 / PER_SECOND / f64::from(passes)) as u32 }
    };
    grid.add_dense(&within.into_iter().zip(near.to_dense(across * down)).map(hundredths).collect::<Vec<_>>());
    grid
}
