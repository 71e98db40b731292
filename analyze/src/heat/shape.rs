//! A convex patch of ground, on a level's plane and in the world's units.

use serde::{Deserialize, Serialize};

pub type At = [f64; 2];

const AXES: usize = 8;
type Spans = [[f64; 2]; AXES];

/// What lies between two lines across each of eight axes. The first axis runs along the patch, so a thin one is
/// held tightly at any angle.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(from = "(f64, Spans)", into = "(f64, Spans)")]
pub struct Shape {
    angle: f64,
    axes: [At; AXES],
    spans: Spans,
}

impl From<(f64, Spans)> for Shape {
    fn from((angle, spans): (f64, Spans)) -> Self {
        let axis = |at: usize| (angle + at as f64 * std::f64::consts::PI / AXES as f64).sin_cos();
        Self { angle, axes: std::array::from_fn(|at| [axis(at).1, axis(at).0]), spans }
    }
}

impl From<Shape> for (f64, Spans) {
    fn from(shape: Shape) -> Self {
        (shape.angle, shape.spans)
    }
}

#[inline]
fn dot(one: At, other: At) -> f64 {
    one[0] * other[0] + one[1] * other[1]
}

pub fn distance(one: At, other: At) -> f64 {
    ((one[0] - other[0]).powi(2) + (one[1] - other[1]).powi(2)).sqrt()
}

pub fn distance_to_leg(point: At, from: At, to: At) -> f64 {
    let (leg, offset) = ([to[0] - from[0], to[1] - from[1]], [point[0] - from[0], point[1] - from[1]]);
    let along = dot(leg, offset) / dot(leg, leg).max(f64::MIN_POSITIVE);
    distance(offset, leg.map(|axis| axis * along.clamp(0.0, 1.0)))
}

pub fn mean(points: &[At]) -> At {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
}

impl Shape {
    /// The least that holds the points, of which there is at least one.
    pub fn around(points: &[At]) -> Self {
        let centre = mean(points);
        let moment = |one: usize, other: usize| -> f64 {
            points.iter().map(|point| (point[one] - centre[one]) * (point[other] - centre[other])).sum()
        };
        let angle = (2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1)) / 2.0;
        points.iter().fold(Self::from((angle, [[f64::MAX, f64::MIN]; AXES])), |shape, point| shape.with(*point, 0.0))
    }

    /// Grown to take in a disc.
    pub fn with(mut self, centre: At, radius: f64) -> Self {
        for (axis, [low, high]) in self.axes.iter().zip(&mut self.spans) {
            (*low, *high) = (low.min(dot(*axis, centre) - radius), high.max(dot(*axis, centre) + radius));
        }
        self
    }

    pub fn widened(self, margin: f64) -> Self {
        Self { spans: self.spans.map(|[low, high]| [low - margin, high + margin]), ..self }
    }

    #[inline]
    pub fn holds(&self, point: At) -> bool {
        self.axes.iter().zip(self.spans).all(|(axis, [low, high])| (low..=high).contains(&dot(*axis, point)))
    }

    #[inline]
    pub fn meets_leg(&self, from: At, to: At) -> bool {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        self.axes.iter().zip(self.spans).all(|(axis, [low, high])| {
            let (start, end) = (dot(*axis, from), dot(*axis, to));
            if start != end {
                let [one, other] = [low, high].map(|edge| (edge - start) / (end - start));
                (enter, leave) = (enter.max(one.min(other)), leave.min(one.max(other)));
            }
            start.max(end) >= low && start.min(end) <= high && enter <= leave
        })
    }

    pub fn meets_path(&self, path: &[At]) -> bool {
        path.windows(2).any(|leg| self.meets_leg(leg[0], leg[1]))
    }

    pub fn corners(&self) -> Vec<At> {
        let ([along, across], [length, width]) =
            ([self.axes[0], self.axes[AXES / 2]], [self.spans[0], self.spans[AXES / 2]]);
        let corner = |[end, side]: [usize; 2]| [0, 1].map(|at| along[at] * length[end] + across[at] * width[side]);
        let mut corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(corner).to_vec();
        for at in (0..AXES).filter(|at| at % (AXES / 2) != 0) {
            let (axis, [low, high]) = (self.axes[at], self.spans[at]);
            corners = clipped(&corners, |point| dot(axis, point) - low);
            corners = clipped(&corners, |point| high - dot(axis, point));
        }
        corners
    }

    pub fn area(&self) -> f64 {
        let corners = self.corners();
        let from_first = |at: usize| [0, 1].map(|axis| corners[at][axis] - corners[0][axis]);
        let triangle =
            |at: usize| from_first(at - 1)[0] * from_first(at)[1] - from_first(at - 1)[1] * from_first(at)[0];
        (2..corners.len()).map(triangle).sum::<f64>().abs() / 2.0
    }

    /// The least and the most along each of the plane's own axes.
    pub fn bounds(&self) -> [[f64; 2]; 2] {
        let corners = self.corners();
        let span = |[low, high]: [f64; 2], at: f64| [low.min(at), high.max(at)];
        [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold([f64::MAX, f64::MIN], span))
    }

    /// The likeliest patch for points that lie thickly inside it, and at `background` to a unit of area around it.
    /// Leaves `points` with those inside. `grain` gives a line or a dot some area.
    pub fn fitted(points: &mut Vec<At>, background: f64, grain: f64) -> Self {
        for _ in 0..5 {
            let (mut shape, count) = (Self::around(points), points.len());
            let inside = count as f64 / shape.widened(grain).area();
            let outside = background.clamp(inside / 1e4, inside / 2.0);
            // Ground with fewer points than this is likelier to be outside than in.
            let density = (inside - outside) / (inside / outside).ln();
            for (axis, end) in (0..AXES).flat_map(|axis| [(axis, 0), (axis, 1)]) {
                shape = shape.peeled(points, [axis, end], density, grain);
                points.retain(|point| shape.holds(*point));
            }
            if points.len() == count {
                break;
            }
        }
        // The outermost of n points falls short of the true edge by about an nth of the width.
        let (shape, gaps) = (Self::around(points), (points.len() as f64 - 1.0).max(4.0));
        let spans = shape.spans.map(|[low, high]| [low - (high - low) / gaps, high + (high - low) / gaps]);
        Self { spans, ..shape }
    }

    /// With one edge moved in as far as it gives up more ground than points.
    fn peeled(self, points: &[At], [axis, end]: [usize; 2], density: f64, grain: f64) -> Self {
        let mut depths: Vec<f64> = points.iter().map(|point| dot(self.axes[axis], *point)).collect();
        depths.sort_unstable_by(|one, other| if end == 0 { one.total_cmp(other) } else { other.total_cmp(one) });
        let counts = std::iter::successors(Some(0), |count| Some(count + 1 + count / 8));
        let cuts = counts.take_while(|count| 2 * count < depths.len()).map(|count| {
            let mut cut = self;
            cut.spans[axis][end] = depths[count];
            (density * cut.widened(grain).area() + count as f64, cut)
        });
        cuts.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(self, |(_, cut)| cut)
    }
}

/// The part of a polygon where `depth` is not negative.
fn clipped(corners: &[At], depth: impl Fn(At) -> f64) -> Vec<At> {
    let mut kept = Vec::with_capacity(corners.len() + 1);
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (start, end) = (depth(*from), depth(*to));
        kept.extend((start >= 0.0).then_some(*from));
        if start * end < 0.0 {
            kept.push([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * start / (start - end)));
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn a_leg_meets_a_shape_exactly_if_one_of_its_points_is_inside() {
        let mut dice = StdRng::seed_from_u64(1);
        let mut point = || [0, 1].map(|_| dice.random_range(-9.0..9.0));
        for _ in 0..500 {
            let (points, from, to) = ([point(), point(), point()], point(), point());
            let shape = Shape::around(&points).widened(0.2);
            let along = |step: i32| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(step) / 999.0);
            let meets = |shape: Shape| (0..1_000).any(|step| shape.holds(along(step)));
            assert!(points.iter().all(|point| shape.holds(*point)));
            assert!(if shape.meets_leg(from, to) { meets(shape.widened(0.05)) } else { !meets(shape) });
        }
    }

    #[test]
    fn a_slanting_strip_is_found_among_scattered_points() {
        let mut dice = StdRng::seed_from_u64(2);
        let mut points: Vec<At> = (0..90).map(|_| [0, 1].map(|_| dice.random_range(-15.0..15.0))).collect();
        for _ in 0..600 {
            let (along, across) = (dice.random_range(-10.0..10.0), dice.random_range(-1.0..1.0));
            points.push([0.8 * along - 0.6 * across, 0.6 * along + 0.8 * across]);
        }
        let area = Shape::fitted(&mut points, 0.1, 0.01).area();
        assert!((37.0..45.0).contains(&area) && points.len() > 590, "{area} {}", points.len());
    }
}
