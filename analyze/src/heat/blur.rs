//! A separable Gaussian blur. Both passes are sums of scaled stretches of rows, which compilers vectorise.

use rayon::prelude::*;

/// The kernel ends here, in standard deviations, where it has fallen to 0.2% of its peak.
const REACH: f32 = 3.5;
/// Most of a map is empty, and is skipped by blocks of this many pixels. One block's sums fit in registers.
const BLOCK: usize = 32;
const BAND_ROWS: usize = 64;

/// Spreads each weight into a blob whose peak is that weight, so a value reads as "events about here".
pub fn blur(weights: &[u32], width: usize, sigma: f32) -> Vec<f32> {
    let radius = (REACH * sigma).ceil() as usize;
    let kernel: Vec<f32> =
        (0..=2 * radius).map(|at| (-0.5 * ((at as f32 - radius as f32) / sigma).powi(2)).exp()).collect();
    let rows: Vec<_> = weights.par_chunks(width).with_min_len(BAND_ROWS).map(|row| blur_row(row, &kernel)).collect();
    let mut columns: Vec<Vec<(usize, &[f32; BLOCK])>> = vec![Vec::new(); width.div_ceil(BLOCK)];
    for (y, blocks) in rows.iter().enumerate() {
        blocks.iter().for_each(|(column, block)| columns[*column].push((y, block)));
    }
    let mut blurred = vec![0.0; weights.len()];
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

/// The blocks that are not all zero, with their numbers.
fn blur_row(weights: &[u32], kernel: &[f32]) -> Vec<(usize, [f32; BLOCK])> {
    let (radius, mut padded, mut lit) = (kernel.len() / 2, Vec::new(), Vec::new());
    for (number, block) in weights.chunks(BLOCK).enumerate() {
        if block.iter().fold(0, |bits, weight| bits | weight) == 0 {
            continue;
        }
        let (first, blocks) = (number * BLOCK, weights.len().div_ceil(BLOCK));
        padded.resize(blocks * BLOCK + 2 * radius, 0.0);
        for (at, weight) in block.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            add_scaled(&mut padded[first + at..], kernel, *weight as f32);
        }
        let from = lit.last().map_or(0, |last| last + 1).max(first.saturating_sub(radius) / BLOCK);
        lit.extend(from..(first + BLOCK + radius).div_ceil(BLOCK).min(blocks));
    }
    let blocks = padded.get(radius..).unwrap_or_default().as_chunks::<BLOCK>().0;
    lit.retain(|number| blocks[*number].iter().fold(0, |bits, value| bits | value.to_bits()) != 0);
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
            let (sigma, mut weights) = (dice.random_range(0.5..14.0_f32), vec![0; width * height]);
            let mut expected = vec![0.0; weights.len()];
            let along = |one: usize, other: usize| match one.abs_diff(other) as f32 {
                apart if apart > (REACH * sigma).ceil() => 0.0,
                apart => (-0.5 * (apart / sigma).powi(2)).exp(),
            };
            for _ in 0..dice.random_range(0..8) {
                let at = dice.random_range(0..weights.len());
                weights[at] += 3;
                for (other, value) in expected.iter_mut().enumerate() {
                    *value += 3.0 * along(at % width, other % width) * along(at / width, other / width);
                }
            }
            let is_close = |(found, expected): (f32, f32)| (found - expected).abs() <= 1e-4 * expected;
            assert!(blur(&weights, width, sigma).into_iter().zip(expected).all(is_close), "{width} by {height}");
        }
    }
}
