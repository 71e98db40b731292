//! The places where deaths gather, and whether each stands out from what is around it.

use std::collections::BinaryHeap;

use super::{Field, Frame, Grid};
use crate::stats::binomial_tail;

const MOST_PEAKS: usize = 60;
/// A place's least radius, in blobs.
const LEAST_RADIUS: f32 = 2.5;
/// A peak must be this many times as high as the best ridge that leads away from it.
const LEAST_RISE: f32 = 1.5;
const ALONE_RISE: f32 = 4.0;

/// In the frame's pixels.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub centre: [f32; 2],
    pub radius: f32,
    /// Chance would not pile this many deaths here, were they scattered along the paths nearby.
    pub stands_out: bool,
}

/// Highest first.
pub fn find(frame: &Frame, deaths: &Grid) -> Vec<Peak> {
    // Half a blob is fine enough for a blurred field, and far quicker than pixels.
    let step = (frame.sigma() / 2.0).floor().max(1.0) as usize;
    let (width, sigma) = (frame.width.div_ceil(step), frame.sigma() / step as f32);
    let (mut coarse, height) = (Grid::default(), frame.height.div_ceil(step));
    for (at, weight) in deaths.entries() {
        coarse.add(at / frame.width / step * width + at % frame.width / step, weight, width * height);
    }
    let field = Field::blurred(&coarse, [width, height], sigma);
    // A blob squared is narrower by √2, and its sum is a height's variance.
    let variance = Field::blurred(&coarse, [width, height], sigma / 2_f32.sqrt());
    let is_summit = |at: &usize| {
        field.values[*at] > 0.5
            && neighbours(&field, *at).all(|next| (field.values[next], next) < (field.values[*at], *at))
    };
    let mut summits: Vec<usize> = (0..field.values.len()).filter(is_summit).collect();
    summits.sort_by(|one, other| field.values[*other].total_cmp(&field.values[*one]));

    let side = if frame.is_strip() { field.width as f32 / 2.0 } else { (field.values.len() as f32).sqrt() };
    let far = (8.0 * sigma).max(side / 4.0);
    let mut peaks: Vec<Peak> = Vec::new();
    for &summit in &summits {
        let (height, centre) = (field.values[summit], [(summit % width) as f32 + 0.5, (summit / width) as f32 + 0.5]);
        let pixel = [centre[0] * step as f32, (centre[1] * step as f32).min(frame.height as f32 - 0.5)];
        if height < 1.5 || peaks.len() == MOST_PEAKS {
            break;
        }
        if peaks.iter().any(|higher| distance(higher.centre, pixel) < higher.radius.max(3.5 * frame.sigma())) {
            continue;
        }
        let ridge = ridge_height(&field, summit, far);
        // The ridge is measured over about twice the ground, so by chance the peak would have a third of their sum.
        let deaths_per_height = (height / variance.values[summit]).clamp(1.0, 2.0);
        let chance = binomial_tail(
            (deaths_per_height * height).into(),
            (deaths_per_height * (height + 2.0 * ridge + 1.0)).into(),
            1.0 / 3.0,
        );
        let stands_out = height >= LEAST_RISE * ridge && chance < 0.02 / summits.len() as f64;
        // Only a peak that stands alone has an edge to find. On busy ground, places of one size can be compared.
        let spread = if stands_out && height >= ALONE_RISE * ridge {
            2.0 * falloff(&field, centre, f32::midpoint(ridge, height), far)
        } else {
            0.0
        };
        peaks.push(Peak { centre: pixel, radius: spread.max(LEAST_RADIUS * sigma) * step as f32, stands_out });
    }
    peaks
}

pub fn distance(one: [f32; 2], other: [f32; 2]) -> f32 {
    ((one[0] - other[0]).powi(2) + (one[1] - other[1]).powi(2)).sqrt()
}

fn neighbours(field: &Field, at: usize) -> impl Iterator<Item = usize> {
    let (x, y, width) = (at % field.width, at / field.width, field.width);
    let rows = y.saturating_sub(1)..=(y + 1).min(field.height - 1);
    rows.flat_map(move |y| (x.saturating_sub(1)..=(x + 1).min(width - 1)).map(move |x| y * width + x))
        .filter(move |next| *next != at)
}

/// Floods outwards, highest ground first, until it meets higher ground (giving the saddle on the way) or gets
/// `far` from the summit (giving the mean of the outer half of the way there). A corridor of evenly scattered
/// deaths thus has a ridge as high as its peaks, however it bends.
fn ridge_height(field: &Field, summit: usize, far: f32) -> f32 {
    let place = |at: usize| [(at % field.width) as f32, (at / field.width) as f32];
    let mut came_from = rustc_hash::FxHashMap::from_iter([(summit, summit)]);
    // Heights are never negative, so their bits order as they do.
    let mut edge = BinaryHeap::from([(field.values[summit].to_bits(), summit)]);
    let mut saddle = field.values[summit];
    while let Some((_, at)) = edge.pop().filter(|_| saddle > 0.0) {
        saddle = saddle.min(field.values[at]);
        let outer = |at: &usize| distance(place(*at), place(summit)) >= far / 2.0;
        if field.values[at] > field.values[summit] {
            return saddle;
        }
        if distance(place(at), place(summit)) >= far {
            let way: Vec<f32> = std::iter::successors(Some(at), |at| Some(came_from[at]))
                .take_while(outer)
                .map(|at| field.values[at])
                .collect();
            return (way.iter().sum::<f32>() / way.len() as f32).min(2.0 * saddle + 1.0);
        }
        for next in neighbours(field, at) {
            came_from.entry(next).or_insert_with(|| {
                edge.push((field.values[next].to_bits(), next));
                at
            });
        }
    }
    saddle
}

/// The distance at which the field, averaged round a circle, falls to `level`.
fn falloff(field: &Field, centre: [f32; 2], level: f32, far: f32) -> f32 {
    let ring = |radius: f32| {
        let angles = (0..16).map(|step| step as f32 * std::f32::consts::TAU / 16.0);
        angles
            .map(|angle| field.sample([centre[0] + radius * angle.cos(), centre[1] + radius * angle.sin()]))
            .sum::<f32>()
            / 16.0
    };
    (1..).map(|radius| radius as f32 / 2.0).find(|radius| *radius >= far || ring(*radius) <= level).unwrap_or(far)
}
