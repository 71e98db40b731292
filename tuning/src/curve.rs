//! One piecewise curve type, for enemy health by wave as much as for experience by character level.

use std::num::NonZeroU32;

use serde::Deserialize;

use crate::file::Levels;

/// A stretch of a curve, which has exactly one of the five shapes. `n` is the number of steps past `origin`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Piece {
    /// The first level that it applies to.
    from: u32,
    #[serde(default)]
    origin: u32,
    /// `n` rises once in this many levels.
    every: Option<NonZeroU32>,
    /// One value for each level from the piece's first. The last holds after that.
    table: Option<Vec<f64>>,
    linear: Option<Linear>,
    power: Option<Power>,
    exponential: Option<Exponential>,
    logarithmic: Option<Logarithmic>,
}

macro_rules! shapes {
    ($($shape:ident($($field:ident),*) = |$n:ident| $value:expr;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $shape {
            $($field: f64,)*
        }

        impl $shape {
            fn at(self, $n: f64) -> f64 {
                let Self { $($field),* } = self;
                $value
            }
        }
    )*};
}

shapes! {
    Linear(base, slope) = |n| base + slope * n;
    Power(base, scale, exponent) = |n| base + scale * n.powf(exponent);
    Exponential(base, factor) = |n| base * factor.powf(n);
    Logarithmic(base, scale) = |n| base + scale * n.ln_1p();
}

impl Piece {
    /// By each shape that it has.
    fn values(&self, level: u32) -> impl Iterator<Item = f64> {
        let n = f64::from(level.saturating_sub(self.origin) / self.every.map_or(1, NonZeroU32::get));
        let listed = self.table.as_ref().and_then(|values| values.get((level - self.from) as usize).or(values.last()));
        let (linear, power) = (self.linear.map(|shape| shape.at(n)), self.power.map(|shape| shape.at(n)));
        let (exponential, logarithmic) =
            (self.exponential.map(|shape| shape.at(n)), self.logarithmic.map(|shape| shape.at(n)));
        [listed.copied(), linear, power, exponential, logarithmic].into_iter().flatten()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curve {
    pub(crate) levels: Option<Levels>,
    pieces: Vec<Piece>,
    floor: Option<f64>,
    cap: Option<f64>,
    /// Values are rounded to a multiple of this.
    step: Option<f64>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CurveError {
    #[error("has no piece that covers level {0}")]
    NotCovered(u32),
    #[error("has no finite value at level {0}")]
    NotFinite(u32),
    #[error("needs exactly one of table, linear, power, exponential and logarithmic in the piece from {0}")]
    Shape(u32),
    #[error("has two pieces from level {0}")]
    Twice(u32),
    #[error("needs a `step` above 0, and a `floor` that is not above its `cap`")]
    Limits,
}

impl Curve {
    fn range(&self) -> [f64; 2] {
        [self.floor.unwrap_or(f64::NEG_INFINITY), self.cap.unwrap_or(f64::INFINITY)]
    }

    pub(crate) fn check(&self) -> Result<(), CurveError> {
        for (at, piece) in self.pieces.iter().enumerate() {
            if piece.values(piece.from).count() != 1 {
                return Err(CurveError::Shape(piece.from));
            } else if self.pieces[..at].iter().any(|earlier| earlier.from == piece.from) {
                return Err(CurveError::Twice(piece.from));
            }
        }
        (self.range().is_sorted() && self.step.is_none_or(|step| step > 0.0)).then_some(()).ok_or(CurveError::Limits)
    }

    pub fn at(&self, level: u32) -> Result<f64, CurveError> {
        let covering = self.pieces.iter().filter(|piece| piece.from <= level).max_by_key(|piece| piece.from);
        let value = covering.and_then(|piece| piece.values(level).next()).ok_or(CurveError::NotCovered(level))?;
        let (stepped, [floor, cap]) = (self.step.map_or(value, |step| (value / step).round() * step), self.range());
        let bounded = Some(stepped.max(floor).min(cap)).filter(|bounded| bounded.is_finite() && !stepped.is_nan());
        // Twelve digits, so that three steps of 0.1 are 0.3.
        bounded.and_then(|value| format!("{value:.11e}").parse().ok()).ok_or(CurveError::NotFinite(level))
    }

    /// `base` at level `first`, and `factor` times more at each level after it.
    pub fn exponential(first: u32, base: f64, factor: f64) -> Self {
        let piece =
            Piece { from: first, exponential: Some(Exponential { base, factor }), origin: first, ..Piece::default() };
        Self { pieces: vec![piece], ..Self::default() }
    }

    /// The `base` at level `first` and the `factor` that fit positive values best, by least squares on their logarithms.
    pub fn fit_exponential(first: u32, points: &[(u32, f64)]) -> Option<(f64, f64)> {
        let logged: Vec<(f64, f64)> =
            points.iter().map(|(level, value)| (f64::from(*level) - f64::from(first), value.ln())).collect();
        let mean = |of: &dyn Fn(&(f64, f64)) -> f64| logged.iter().map(of).sum::<f64>() / logged.len() as f64;
        let (x, y) = (mean(&|point| point.0), mean(&|point| point.1));
        let spread = mean(&|point| (point.0 - x).powi(2));
        let slope = if spread > 0.0 { mean(&|point| (point.0 - x) * (point.1 - y)) / spread } else { 0.0 };
        Some(((y - slope * x).exp(), slope.exp())).filter(|(base, factor)| base.is_normal() && factor.is_normal())
    }
}
