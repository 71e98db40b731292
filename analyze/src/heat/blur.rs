//! A separable Gaussian blur. Both passes are sums of scaled stretches of rows, which compilers vectorise.

use rayon::prelude::*;

/// The kernel ends here, in standard deviations, where it has fallen to 0.2% of its peak.
const REACH: f32 = 3.5;
/// Most of a map is empty, and is skipped by blocks of this many pixels. One block's sums fit in registers.
const BLOCK: usize = 32;
const BAND_ROWS: usize = 64;

/// Spreads each weight into a blob whose peak is that weight, so a value reads as "events about here".
/// `weights` are with their pixels, in order.
pub fn blur(weights: &[(u32, u32)], [width, height]: [usize; 2], sigma: f32) -> Vec<f32> {
    let radius = (REACH * sigma).ceil() as usize;
    let kernel: Vec<f32> =
        (0..=2 * radius).map(|at| (-0.5 * ((at as f32 - radius as f32) / sigma).powi(2)).exp()).collect();
    let start_of = |y: usize| weights.partition_point(|(pixel, _)| (*pixel as usize) < y * width);
    let across = |y: usize| blur_row(&weights[start_of(y)..start_of(y + 1)], y * width, width, &kernel);
    let rows: Vec<_> = (0..height).into_par_iter().with_min_len(BAND_ROWS).map(across).collect();
    let mut columns: Vec<Vec<(usize, &[f32; BLOCK])>> = vec![Vec::new(); width.div_ceil(BLOCK)];
    for (y, blocks) in rows.iter().enumerate() {
        blocks.iter().for_each(|(column, block)| columns[*column].push((y, block)));
    }
    let mut blurred = vec![0.0; width * height];
    blurred.par_chunks_mut(width * BAND_ROWS).enumerate().for_each(|(band, rows)| {
        for (column, mut blocks) in columns.iter().map(Vec::as_slice).enumerate() {
            for (y, row) in (band * BAND_ROWS..).zip(rows.chunks_mut(width)) {
                while blocks.first().is_some_and(|(own, _)| own + radius < y) {
                    blocks = &blocks[1..];
                }
                if blocks.first().is_some_and(|(own, _)| *own <= y + radius) {
                    let mut sums = [0.0; BLOCK];
                    let near = blocks.iter().map_while(|(own, block)| Some((block, kernel.get(own + radius - y)?)));
                    near.for_each(|(block, factor)| add_scaled(&mut sums, *block, *factor));
                    row[column * BLOCK..].iter_mut().zip(sums).for_each(|(value, sum)| *value = sum);
                }
            }
        }
    });
    blurred
}

/// The blocks within reach of a weight, with their numbers. The row begins at the pixel `first`.
fn blur_row(weights: &[(u32, u32)], first: usize, width: usize, kernel: &[f32]) -> Vec<(usize, [f32; BLOCK])> {
    let (radius, blocks, mut lit) = (kernel.len() / 2, width.div_ceil(BLOCK), Vec::new());
    let mut padded = vec![0.0; if weights.is_empty() { 0 } else { blocks * BLOCK + 2 * radius }];
    for (x, weight) in weights.iter().map(|(pixel, weight)| (*pixel as usize - first, *weight as f32)) {
        add_scaled(&mut padded[x..], kernel, weight);
        let from = lit.last().map_or(0, |last| last + 1).max(x.saturating_sub(radius) / BLOCK);
        lit.extend(from..((x + radius) / BLOCK + 1).min(blocks));
    }
    let blocks = padded.get(radius..).unwrap_or_default().as_chunks::<BLOCK>().0;
    lit.into_iter().map(|number| (number, blocks[number])).collect()
}

#[inline]
fn add_scaled(out: &mut [f32], values: &[f32], factor: f32) {
    out.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value);
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn every_pixel_is_the_sum_of_the_blobs_within_reach() {
        let mut dice = StdRng::seed_from_u64(1);
        for _ in 0..60 {
            let [width, height] = [0, 1].map(|_| dice.random_range(1..150_usize));
            let (sigma, mut grid) = (dice.random_range(0.5..14.0_f32), crate::heat::Grid::default());
            let mut expected = vec![0.0; width * height];
            let along = |one: usize, other: usize| match one.abs_diff(other) as f32 {
                apart if apart > (REACH * sigma).ceil() => 0.0,
                apart => (-0.5 * (apart / sigma).powi(2)).exp(),
            };
            for _ in 0..dice.random_range(0..8) {
                let at = dice.random_range(0..expected.len());
                grid.add(at, 3, expected.len());
                for (other, value) in expected.iter_mut().enumerate() {
                    *value += 3.0 * along(at % width, other % width) * along(at / width, other / width);
                }
            }
            let is_close = |(found, expected): (f32, f32)| (found - expected).abs() <= 1e-4 * expected;
            assert!(
                blur(&grid.totals(), [width, height], sigma).into_iter().zip(expected).all(is_close),
                "{width} by {height}"
            );
        }
    }
}
