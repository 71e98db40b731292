//! The rectangle of the world that a map shows, and its pixels.

use playheat_schema::settings::{Bounds, Plane};

use super::shape::At;

/// A very wide level gets more pixels along it, but no more than a graphics card takes as one texture.
const LONGEST_SIDE: f64 = 8_192.0;
const MOST_CELLS: f64 = 40_000.0;

/// Where a point falls, in pixels from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    Inside([f32; 2]),
    Outside([f32; 2]),
    Unplaced,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub plane: Plane,
    pub bounds: Bounds,
    pub width: usize,
    pub height: usize,
    /// The standard deviation of one event's blob, in world units.
    pub blob: f64,
    scale: [f64; 2],
    axes: [usize; 3],
    cells: (f32, usize, usize),
}

impl Frame {
    /// A frame of about `side` × `side` pixels, square in the world. A strip is one pixel high.
    pub fn new(plane: Plane, bounds: Bounds, side: usize, blob: f64) -> Self {
        let (across, down) = (bounds.right - bounds.left, bounds.bottom - bounds.top);
        let per_unit = (side as f64 / (across * down).abs().sqrt()).min(LONGEST_SIDE / across.abs().max(down.abs()));
        let pixels = |extent: f64| (extent.abs() * per_unit).round().max(1.0) as usize;
        let (width, height) = if plane == Plane::X { (side, 1) } else { (pixels(across), pixels(down)) };
        let scale = [width as f64 / across, height as f64 / down];
        let frame = Self { plane, bounds, width, height, blob, scale, axes: Self::axes(plane), cells: (1.0, 0, 0) };
        Self { cells: frame.fitted_cells(), ..frame }
    }

    /// The world axes that run across and up the map, and the one that is left out.
    pub fn axes(plane: Plane) -> [usize; 3] {
        match plane {
            Plane::Xy | Plane::X => [0, 1, 2],
            Plane::Xz => [0, 2, 1],
            Plane::Yz => [1, 2, 0],
            Plane::Yx => [1, 0, 2],
            Plane::Zx => [2, 0, 1],
            Plane::Zy => [2, 1, 0],
        }
    }

    pub fn is_strip(&self) -> bool {
        self.plane == Plane::X
    }

    #[inline]
    pub fn spot(&self, world: [f32; 3]) -> Spot {
        let [across, up, _] = self.axes;
        let [x, y] = self.pixel_from_plane([world[across].into(), world[up].into()]);
        let pixel = [x as f32, if self.is_strip() { 0.5 } else { y as f32 }];
        if (0.0..=self.width as f32).contains(&pixel[0]) && (0.0..=self.height as f32).contains(&pixel[1]) {
            Spot::Inside(pixel)
        } else if pixel[0].is_nan() || pixel[1].is_nan() {
            Spot::Unplaced
        } else {
            Spot::Outside(pixel.map(|axis| axis.clamp(-1e9, 1e9)))
        }
    }

    /// Where a loss is shown: in its place, or for a fall that ended below the frame, on the edge above it.
    #[inline]
    pub(crate) fn loss_pixel(&self, world: [f32; 3]) -> Option<[f32; 2]> {
        match self.spot(world) {
            Spot::Inside(pixel) => Some(pixel),
            Spot::Outside([x, y]) if y > self.height as f32 && (0.0..=self.width as f32).contains(&x) => {
                Some([x, self.height as f32])
            }
            _ => None,
        }
    }

    /// A point on the plane, unless it lacks a coordinate. A strip lies along zero.
    #[inline]
    pub(crate) fn on_plane(&self, world: [f32; 3]) -> Option<At> {
        let point = [world[self.axes[0]], if self.is_strip() { 0.0 } else { world[self.axes[1]] }];
        (!point[0].is_nan() && !point[1].is_nan()).then(|| point.map(f64::from))
    }

    /// Where a loss is shown, on the plane.
    #[inline]
    pub(crate) fn loss_point(&self, world: [f32; 3]) -> Option<At> {
        let (pixel, [across, up]) = (self.loss_pixel(world)?, self.on_plane(world)?);
        Some([across, if pixel[1] == self.height as f32 { self.bounds.bottom } else { up }])
    }

    #[inline]
    pub(crate) fn pixel_at(&self, point: At) -> [f32; 2] {
        self.pixel_from_plane(point).map(|axis| (axis as f32).clamp(-1e9, 1e9))
    }

    /// Half the map in one sample is no walk.
    #[inline]
    pub(crate) fn is_teleport(&self, from: At, to: At) -> bool {
        let pixels = [0, 1].map(|axis| ((to[axis] - from[axis]) * self.scale[axis]).abs());
        pixels[0].max(pixels[1]) > self.width.max(self.height) as f64 / 2.0
    }

    #[inline]
    pub fn pixel_from_plane(&self, [across, up]: [f64; 2]) -> [f64; 2] {
        [(across - self.bounds.left) * self.scale[0], (up - self.bounds.top) * self.scale[1]]
    }

    pub fn plane_from_pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.bounds.left + x / self.scale[0], self.bounds.top + y / self.scale[1]]
    }

    /// The index of the pixel that holds a point inside the frame. The far edges belong to the last pixels.
    #[inline]
    pub fn index(&self, [x, y]: [f32; 2]) -> usize {
        (y as usize).min(self.height - 1) * self.width + (x as usize).min(self.width - 1)
    }

    pub fn pixels_per_unit(&self) -> f64 {
        self.scale[0].abs()
    }

    /// The blob in pixels, within what can be drawn.
    pub fn sigma(&self) -> f32 {
        (self.blob * self.pixels_per_unit()).clamp(0.5, 200.0) as f32
    }

    /// The side in pixels of the coarse cells that movement is counted on, and how many there are across and down.
    #[inline]
    pub fn cells(&self) -> (f32, usize, usize) {
        self.cells
    }

    fn fitted_cells(&self) -> (f32, usize, usize) {
        let side = self.sigma().max(((self.width * self.height) as f64 / MOST_CELLS).sqrt() as f32).max(1.0);
        (side, (self.width as f32 / side) as usize + 1, (self.height as f32 / side) as usize + 1)
    }
}

impl Spot {
    pub fn pixel(self) -> Option<[f32; 2]> {
        match self {
            Self::Inside(pixel) | Self::Outside(pixel) => Some(pixel),
            Self::Unplaced => None,
        }
    }
}
