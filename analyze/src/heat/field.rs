//! A value for every pixel or cell of a map.

use super::{Frame, Grid, blur::blur};

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub width: usize,
    pub height: usize,
    /// Row by row from the top.
    pub values: Vec<f32>,
}

/// The pixels on either side of a place along an axis, and how far it is from the first to the second.
#[inline]
fn between(at: f32, size: usize) -> (usize, usize, f32) {
    let at = (at - 0.5).clamp(0.0, (size - 1) as f32);
    (at as usize, (at as usize + 1).min(size - 1), at - (at as usize) as f32)
}

impl Field {
    /// Every weight of a grid over `frame`'s pixels, as a blob whose peak is that weight.
    pub fn splat(frame: &Frame, grid: &Grid) -> Self {
        Self::blurred(grid, [frame.width, frame.height], frame.sigma())
    }

    pub(crate) fn blurred(grid: &Grid, [width, height]: [usize; 2], sigma: f32) -> Self {
        Self { width, height, values: blur(&grid.totals(), [width, height], sigma) }
    }

    /// Counts on `frame`'s coarse cells, smoothed out over its pixels.
    pub(crate) fn from_cells(frame: &Frame, counts: &Grid) -> Self {
        let (side, across, down) = frame.cells();
        let coarse = Self {
            width: across,
            height: down,
            values: counts.to_dense(across * down).iter().map(|n| *n as f32).collect(),
        };
        let centres = |pixels: usize| (0..pixels).map(move |at| (at as f32 + 0.5) / side);
        let mut values = vec![0.0; frame.width * frame.height];
        coarse
            .resample(centres(frame.width), centres(frame.height), |[x, y], value| values[y * frame.width + x] = value);
        Self { width: frame.width, height: frame.height, values }
    }

    /// What `sample` gives at every crossing of `columns` and `rows`, where that is inside the field and not zero.
    #[inline]
    pub fn resample(
        &self,
        columns: impl Iterator<Item = f32>,
        rows: impl Iterator<Item = f32>,
        mut visit: impl FnMut([usize; 2], f32),
    ) {
        let inside = |size: usize| {
            move |(number, at): (usize, f32)| (0.0..size as f32).contains(&at).then(|| (number, between(at, size)))
        };
        let columns: Vec<_> = columns.enumerate().filter_map(inside(self.width)).collect();
        let mut line = vec![0.0; self.width];
        for (y, (top, bottom, down)) in rows.enumerate().filter_map(inside(self.height)) {
            let [upper, lower] = [top, bottom].map(|row| &self.values[row * self.width..][..self.width]);
            line.iter_mut()
                .zip(upper.iter().zip(lower))
                .for_each(|(value, (upper, lower))| *value = upper * (1.0 - down) + lower * down);
            // Most of a map is empty, and a stretch can be seen to be so far faster than its pixels can be visited.
            for stretch in columns.chunks(32) {
                let ends = [stretch[0].1, stretch[stretch.len() - 1].1];
                if line[ends[0].0.min(ends[1].0)..=ends[0].1.max(ends[1].1)]
                    .iter()
                    .fold(0, |bits, value| bits | value.to_bits())
                    == 0
                {
                    continue;
                }
                for &(x, (left, right, across)) in stretch {
                    let value = line[left] * (1.0 - across) + line[right] * across;
                    if value != 0.0 {
                        visit([x, y], value);
                    }
                }
            }
        }
    }

    /// Bilinear, with each value at the centre of its pixel.
    #[inline]
    pub fn sample(&self, [x, y]: [f32; 2]) -> f32 {
        let ((left, right, across), (top, bottom, down)) = (between(x, self.width), between(y, self.height));
        let row = |y: usize| {
            self.values[y * self.width + left] * (1.0 - across) + self.values[y * self.width + right] * across
        };
        row(top) * (1.0 - down) + row(bottom) * down
    }

    /// The largest size of any value.
    pub fn peak(&self) -> f32 {
        // Side by side, so that it vectorises.
        let (larger, mut peaks) = (|one: f32, other: f32| if other > one { other } else { one }, [0.0; 16]);
        let (blocks, rest) = self.values.as_chunks::<16>();
        for block in blocks {
            peaks.iter_mut().zip(block).for_each(|(peak, value)| *peak = larger(*peak, value.abs()));
        }
        peaks.iter().chain(rest).fold(0.0, |peak, value| larger(peak, value.abs()))
    }
}
