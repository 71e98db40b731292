//! Where a level's image lies in the world.

use std::path::PathBuf;

use playheat_schema::settings::{Anchor, Bounds};

/// Points that were picked by hand can tilt an upright picture by this slope.
const BY_HAND: f64 = 0.08;

/// Maps `[a, b]` to `origin + a * across + b * up`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    origin: [f64; 2],
    across: [f64; 2],
    up: [f64; 2],
}

impl Affine {
    /// Scales about zero, then moves zero to `origin`.
    pub fn zoom(scale: f64, origin: [f64; 2]) -> Self {
        Self { origin, across: [scale, 0.0], up: [0.0, scale] }
    }

    /// From the world to the pixels of a picture whose edges are `bounds`.
    pub fn from_bounds(bounds: Bounds, [width, height]: [f64; 2]) -> Self {
        let (x, y) = (width / (bounds.right - bounds.left), height / (bounds.bottom - bounds.top));
        Self { origin: [-bounds.left * x, -bounds.top * y], across: [x, 0.0], up: [0.0, y] }
    }

    /// Three anchors fix everything. Two leave open whether the picture is mirrored: `y_down` says, or else
    /// whichever leaves the picture upright, or else the world's second axis points up.
    pub fn from_anchors(anchors: &[Anchor], y_down: Option<bool>) -> Self {
        let step =
            |to: &Anchor, point: fn(&Anchor) -> [f64; 2]| [0, 1].map(|axis| point(to)[axis] - point(&anchors[0])[axis]);
        let (world, pixel) = (step(&anchors[1], |a| a.world), step(&anchors[1], |a| a.pixel));
        let fit = |other_world, other_pixel| {
            let from_world = Self { origin: anchors[0].world, across: world, up: other_world }.inverse();
            from_world.then(&Self { origin: anchors[0].pixel, across: pixel, up: other_pixel })
        };
        if let Some(third) = anchors.get(2) {
            return fit(step(third, |a| a.world), step(third, |a| a.pixel));
        }
        let [down, up] = [1.0, -1.0].map(|hand| fit([-world[1], world[0]], [-pixel[1] * hand, pixel[0] * hand]));
        if y_down.unwrap_or(down.is_within(BY_HAND) && !up.is_within(2.0 * BY_HAND)) { down } else { up }
    }

    #[inline]
    pub fn apply(&self, [a, b]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + a * self.across[axis] + b * self.up[axis])
    }

    pub fn inverse(&self) -> Self {
        let area = self.across[0] * self.up[1] - self.across[1] * self.up[0];
        let (across, up) = ([self.up[1] / area, -self.across[1] / area], [-self.up[0] / area, self.across[0] / area]);
        Self { origin: Self { origin: [0.0; 2], across, up }.apply(self.origin.map(|axis| -axis)), across, up }
    }

    /// This mapping followed by `next`.
    pub fn then(&self, next: &Self) -> Self {
        let turn = Self { origin: [0.0; 2], ..*next };
        Self { origin: next.apply(self.origin), across: turn.apply(self.across), up: turn.apply(self.up) }
    }

    /// Whether the axes stay horizontal and vertical, flipped or not.
    pub fn is_upright(&self) -> bool {
        self.is_within(0.01)
    }

    /// Whether each coordinate of a result depends on only that coordinate of the point.
    pub fn is_separable(&self) -> bool {
        self.is_within(1e-9)
    }

    fn is_within(&self, slope: f64) -> bool {
        self.across[1].abs() < slope * self.across[0].abs() && self.up[0].abs() < slope * self.up[1].abs()
    }

    /// How long one unit is afterwards, on average over directions.
    pub fn scale(&self) -> f64 {
        (self.across[0] * self.up[1] - self.across[1] * self.up[0]).abs().sqrt()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub path: PathBuf,
    pub size: [f64; 2],
    pub pixel_from_world: Affine,
}

impl Placement {
    /// The least bounds that hold the image, the same way up where it is upright.
    pub fn bounds(&self) -> Bounds {
        let ([width, height], world_from_pixel) = (self.size, self.pixel_from_world.inverse());
        let corners =
            [[0.0, 0.0], [width, height], [width, 0.0], [0.0, height]].map(|corner| world_from_pixel.apply(corner));
        let range = |axis: usize| {
            corners.iter().fold([f64::MAX, f64::MIN], |[low, high], c| [low.min(c[axis]), high.max(c[axis])])
        };
        let ([mut left, mut right], [mut bottom, mut top]) = (range(0), range(1));
        if self.pixel_from_world.is_within(BY_HAND) && corners[0][0] > corners[1][0] {
            (left, right) = (right, left);
        }
        if self.pixel_from_world.is_within(BY_HAND) && corners[0][1] < corners[1][1] {
            (top, bottom) = (bottom, top);
        }
        Bounds { left, right, top, bottom }
    }
}
