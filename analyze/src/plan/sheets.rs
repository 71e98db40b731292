//! The maps that a level gets: their frames, floors and images.

use std::path::Path;

use playheat_schema::settings::{Band, Bounds, LevelSettings, Plane, Ramp};

use super::extent::Extent;
use crate::heat::{Affine, Frame, Placement};

/// Looks up an image's width and height, or says why it cannot.
pub type ImageSize<'a> = &'a (dyn Fn(&Path) -> Result<[u32; 2], String> + Sync);

/// One surface that maps are drawn on: a level, one of its floors, or a whole world.
#[derive(Clone, Debug)]
pub struct Sheet {
    pub frame: Frame,
    pub floor: Option<(String, Band)>,
    pub image: Option<Placement>,
    pub ramp: Ramp,
    /// Whether hotspots are looked for here. A level with floors has them on its floors.
    pub has_places: bool,
}

impl Sheet {
    /// A height on the line between two floors belongs to the upper.
    #[inline]
    pub fn holds(&self, point: [f32; 3]) -> bool {
        let height = || f64::from(point[Frame::axes(self.frame.plane)[2]]);
        self.floor.as_ref().is_none_or(|(_, [low, high])| (*low..*high).contains(&height()))
    }
}

pub struct Drafting<'a> {
    pub name: &'a str,
    pub settings: &'a LevelSettings,
    pub extent: &'a Extent,
    pub deaths: u64,
    pub side: usize,
}

impl Drafting<'_> {
    /// The whole level's sheet, then its floors'. None if nothing in it has a position.
    pub fn sheets(&self, image_size: ImageSize<'_>, warnings: &mut Vec<String>) -> Vec<Sheet> {
        let Some(plane) = self.settings.plane.or(self.extent.plane()) else { return Vec::new() };
        let fitted = self.extent.bounds(plane, self.settings.y_down.unwrap_or(false));
        let image = self.image(fitted, image_size, warnings).filter(|_| plane != Plane::X);
        let Some(bounds) = self.settings.bounds.or(image.as_ref().map(Placement::bounds)).or(fitted) else {
            return Vec::new();
        };
        let blob = self.settings.blob.unwrap_or_else(|| self.default_blob(plane, bounds));
        let (frame, floors) = (Frame::new(plane, bounds, self.side, blob), self.floors(plane));
        let ramp = self.settings.ramp.unwrap_or_default();
        let whole = Sheet { frame, floor: None, image, ramp, has_places: floors.is_empty() };
        let floors = floors.into_iter().map(|floor| Sheet { floor: Some(floor), has_places: true, ..whole.clone() });
        [whole.clone()].into_iter().chain(floors).collect()
    }

    /// The frame that the events would get with no `bounds` and no image.
    pub fn ground(&self, shown: &Frame) -> Frame {
        let y_down = self.settings.y_down.unwrap_or(shown.bounds.top < shown.bounds.bottom);
        let bounds = self.extent.bounds(shown.plane, y_down).unwrap_or(shown.bounds);
        let blob = self.settings.blob.unwrap_or_else(|| self.default_blob(shown.plane, bounds));
        Frame::new(shown.plane, bounds, self.side, blob)
    }

    /// Shrinks with the sixth root of the count, as the best kernel width in two dimensions does.
    fn default_blob(&self, plane: Plane, bounds: Bounds) -> f64 {
        let across = (bounds.right - bounds.left).abs();
        let size = if plane == Plane::X { across / 2.0 } else { (across * (bounds.top - bounds.bottom).abs()).sqrt() };
        let blob = size * (0.04 * (self.deaths.max(1) as f64).powf(-1.0 / 6.0)).clamp(0.007, 0.022);
        crate::words::rounded(blob, 2)
    }

    fn floors(&self, plane: Plane) -> Vec<(String, Band)> {
        let mut floors: Vec<(String, Band)> = match &self.settings.floors {
            Some(floors) => floors.clone().into_iter().collect(),
            None if plane == Plane::X => Vec::new(),
            None => (1..).map(|number| format!("floor {number}")).zip(self.extent.floors(plane)).collect(),
        };
        floors.sort_by(|one, other| one.1[0].total_cmp(&other.1[0]));
        if let Some((_, [_, top])) = floors.last_mut() {
            *top = top.next_up();
        }
        floors
    }

    fn image(&self, fitted: Option<Bounds>, size_of: ImageSize<'_>, warnings: &mut Vec<String>) -> Option<Placement> {
        let (name, path) = (self.name, self.settings.image.as_ref()?);
        let mut warn = |problem: String| warnings.push(format!("Level {name}: {problem}"));
        let size = match size_of(path) {
            Ok(size) => size.map(f64::from),
            Err(reason) => {
                let path = path.display();
                warn(format!(
                    "cannot read the image {path} ({reason}), so its maps have none. Correct `image` in playheat.toml; paths are relative to that file."
                ));
                return None;
            }
        };
        let pixel_from_world = match (self.settings.bounds, &self.settings.anchors) {
            (Some(bounds), _) => Affine::from_bounds(bounds, size),
            (None, Some(anchors)) => Affine::from_anchors(anchors, self.settings.y_down),
            (None, None) => {
                let hint = fitted.map_or_else(String::new, |b| {
                    format!(
                        " Its events lie within left = {:.0}, right = {:.0}, top = {:.0}, bottom = {:.0}.",
                        b.left, b.right, b.top, b.bottom
                    )
                });
                warn(format!(
                    "its image is not shown, because nothing says where it lies. Add `bounds` or `anchors` in playheat.toml.{hint}"
                ));
                return None;
            }
        };
        Some(Placement { path: path.clone(), size, pixel_from_world })
    }
}

/// Rooms that each have their own coordinates pile up on one another; rooms of one world do not.
pub fn share_coordinates(rooms: &[Frame]) -> bool {
    let ranges = |frame: &Frame| {
        let Bounds { left, right, top, bottom } = frame.bounds;
        [[left.min(right), left.max(right)], [top.min(bottom), top.max(bottom)]]
    };
    let overlap = |one: &Frame, other: &Frame| {
        let axes = ranges(one).into_iter().zip(ranges(other));
        axes.map(|(one, other)| (one[1].min(other[1]) - one[0].max(other[0])).max(0.0)).product::<f64>()
    };
    let shared: f64 =
        rooms.iter().enumerate().flat_map(|(at, one)| rooms[..at].iter().map(move |other| overlap(one, other))).sum();
    let area: f64 = rooms.iter().map(|room| overlap(room, room)).sum();
    rooms.len() > 1 && rooms.iter().all(|room| room.plane == rooms[0].plane) && shared < 0.3 * area
}
