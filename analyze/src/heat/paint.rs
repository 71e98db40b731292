//! A place's own figure, spread over its shape so that the blurred map reads that figure there.

use super::{Frame, Grid, RISK_UNIT, shape::Shape};

/// Adds weights to `grid` that blur to `share`, in [`RISK_UNIT`], all over the middle of `footprint`.
pub fn paint(grid: &mut Grid, frame: &Frame, footprint: &Shape, share: f64) {
    let (sigma, pixels) = (frame.sigma(), frame.width * frame.height);
    let patch = footprint.widened(f64::from(sigma) / frame.pixels_per_unit());
    let [across, up] = patch.bounds();
    let ends = [0, 1].map(|end| frame.pixel_at([across[end], up[end]]));
    let steps = |axis: usize| {
        let (low, high) = (ends[0][axis].min(ends[1][axis]), ends[0][axis].max(ends[1][axis]));
        let step = (sigma / 3.0).max((high - low) / 500.0);
        (0..).map(move |at| low + step * (at as f32 + 0.5)).take_while(move |at| *at < high)
    };
    let lattice = steps(1).flat_map(|y| steps(0).map(move |x| [x, y]));
    let inside = lattice.filter(|pixel| patch.holds(frame.plane_from_pixel(pixel.map(f64::from))));
    // A fall below the map is shown on its edge.
    let shown = inside.filter(|[x, y]| (0.0..frame.width as f32).contains(x) && (*y >= 0.0 || frame.is_strip()));
    let cells: Vec<usize> = shown.map(|pixel| frame.index(pixel)).collect();
    let place = |cell: &usize| [cell % frame.width, cell / frame.width].map(|at| at as f64);
    let middle = super::shape::mean(&cells.iter().map(place).collect::<Vec<_>>());
    let blob = |cell| (-0.5 * (super::shape::distance(place(cell), middle) / f64::from(sigma)).powi(2)).exp();
    let weight = (share * RISK_UNIT / cells.iter().map(blob).sum::<f64>()).round() as u32;
    cells.iter().for_each(|cell| grid.add(*cell, weight, pixels));
}
