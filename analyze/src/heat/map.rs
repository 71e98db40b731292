//! What a map is made from. Its field is worked out when it is drawn, so a report of many levels stays small.

use super::{Field, Frame, Grid};
use crate::stats::z_for;

/// A risk grid counts in this fraction of a death per pass.
pub const RISK_UNIT: f64 = (1 << 30) as f64;
/// Marks ground that was passed safely, as against ground that nobody reached.
const PASSED_SAFELY: f32 = 1e-6;

/// One build or arm of a change map.
#[derive(Clone, Debug)]
pub struct Side {
    pub deaths: Grid,
    /// What each death adds to the variance: more, where the same player died before.
    pub variance: Grid,
    pub tries: f64,
}

#[derive(Clone, Debug)]
pub enum Heat {
    /// Events by pixel.
    Events(Grid),
    /// Passes by coarse cell.
    Traffic(Grid),
    /// Deaths by pixel, each weighted by one over the passes that ran its risk. The field is per 100 passes.
    Risk { weights: Grid, traffic: Grid },
    /// The field is deaths per 100 tries, after less before, and zero where chance could explain the difference.
    Change { before: Side, after: Side },
}

impl Heat {
    pub fn field(&self, frame: &Frame) -> Field {
        match self {
            Self::Events(grid) => Field::splat(frame, grid),
            Self::Traffic(grid) => Field::from_cells(frame, grid),
            Self::Risk { weights, traffic } => {
                let mut field = Field::splat(frame, weights);
                for (risk, passes) in field.values.iter_mut().zip(Field::from_cells(frame, traffic).values) {
                    *risk = if passes > 0.05 { (*risk * (100.0 / RISK_UNIT) as f32).max(PASSED_SAFELY) } else { 0.0 };
                }
                field
            }
            Self::Change { before, after } => change(frame, before, after),
        }
    }
}

fn change(frame: &Frame, before: &Side, after: &Side) -> Field {
    // A blob squared is a blob that is narrower by √2.
    let (pixels, mut variance) = (frame.width * frame.height, before.variance.clone());
    variance.merge(after.variance.clone(), pixels);
    let variance = Field::blurred(&variance, [frame.width, frame.height], frame.sigma() / 2_f32.sqrt());
    let (old, mut field) = (Field::splat(frame, &before.deaths), Field::splat(frame, &after.deaths));
    let lit = old.values.iter().zip(&field.values).filter(|(old, new)| *old + *new >= 1.0).count();
    let blob_pixels = if frame.is_strip() { frame.sigma() } else { frame.sigma().powi(2) };
    let z_needed = z_for(0.025 / f64::from(lit as f32 / blob_pixels).max(1.0)) as f32;
    let [per_old, per_new] = [before, after].map(|side| 1.0 / side.tries as f32);
    for ((value, old), variance) in field.values.iter_mut().zip(old.values).zip(variance.values) {
        let gap = *value * per_new - old * per_old;
        // Pooled, as if nothing had changed, and padded so that the fringe of a few deaths never passes.
        let noise = (variance + 1.0) * (per_old * per_new);
        *value = if gap * gap > z_needed * z_needed * noise { 100.0 * gap } else { 0.0 };
    }
    field
}
