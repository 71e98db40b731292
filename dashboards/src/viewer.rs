//! What the dashboard's map viewer needs to know: a sheet's layers and hotspots, and the counts under the pointer.

use std::collections::BTreeMap;

use playheat_analyze::{
    heat::{Frame, Heat},
    report::{Hotspot, Map, MapKind, Maps, Note},
    words,
};
use serde::Serialize;

use crate::{
    picture::{Coloured, legend},
    text::{MapText, map_text},
};

/// A strip is one pixel high as numbers. It is shown this many times as wide as high.
const STRIP_SHAPE: usize = 10;
const MOST_PINS: usize = 20;

#[derive(Serialize)]
pub struct Viewer<'r> {
    size: [usize; 2],
    /// Left, right, top and bottom.
    bounds: [f64; 4],
    axes: Vec<&'static str>,
    backdrop: String,
    layers: Vec<Layer<'r>>,
    spots: Vec<Spot<'r>>,
    /// Each with its number among the level's notes, and its place in percents.
    pins: Vec<(usize, [f32; 2])>,
}

impl Viewer<'_> {
    pub fn opening_on(mut self, first: MapKind) -> Self {
        self.layers.sort_by_key(|layer| layer.kind != first);
        self
    }

    pub fn with_notes(self, frame: &Frame, notes: &[Note]) -> Self {
        let pins = (1..).zip(notes).filter_map(|(number, note)| Some((number, percents(frame, note.pixel?))));
        Self { pins: pins.take(MOST_PINS).collect(), ..self }
    }
}

fn percents(frame: &Frame, [x, y]: [f32; 2]) -> [f32; 2] {
    [x / frame.width as f32, y / frame.height as f32].map(|share| (1e4 * share).round() / 100.0)
}

/// How large a map is shown.
pub fn size(frame: &Frame) -> [usize; 2] {
    [frame.width, if frame.is_strip() { frame.width / STRIP_SHAPE } else { frame.height }]
}

#[derive(Serialize)]
struct Layer<'r> {
    kind: MapKind,
    text: MapText,
    png: &'r str,
    layer: &'r str,
    counts: String,
}

#[derive(Serialize)]
struct Spot<'r> {
    number: usize,
    /// The centre and the outline's corners, in percents of the map.
    place: [f32; 2],
    corners: Vec<[f32; 2]>,
    deaths: u64,
    cause: &'r str,
}

pub fn counts_path(map: &Map) -> String {
    map.png.replace(".png", "-counts.json")
}

pub fn backdrop_path(map: &Map) -> String {
    map.png.replace(".png", "-backdrop.png")
}

/// `hotspots` are with their numbers.
pub fn describe<'r>(
    maps: &'r Maps,
    hotspots: &[(usize, &'r Hotspot)],
    shown: impl Fn(MapKind) -> bool,
) -> Option<Viewer<'r>> {
    let deaths = maps.get(&MapKind::Deaths)?;
    let (frame, bounds) = (&deaths.sheet.frame, deaths.bounds);
    let layer = |(kind, map): (&MapKind, &'r Map)| Layer {
        kind: *kind,
        text: map_text(*kind, map),
        png: &map.png,
        layer: &map.layer,
        counts: counts_path(map),
    };
    let spot = |(number, hotspot): &(usize, &'r Hotspot)| {
        let percents = |pixel| percents(frame, pixel);
        let (place, corners) = (percents(hotspot.circle.0), hotspot.corners.iter().copied().map(percents).collect());
        Spot { number: *number, place, corners, deaths: hotspot.deaths, cause: &hotspot.cause }
    };
    Some(Viewer {
        size: size(frame),
        pins: Vec::new(),
        bounds: [bounds.left, bounds.right, bounds.top, bounds.bottom],
        axes: Frame::axes(frame.plane).map(|axis| ["x", "y", "z"][axis])[..2 - usize::from(frame.is_strip())].to_vec(),
        backdrop: backdrop_path(deaths),
        layers: maps.iter().filter(|(kind, _)| shown(**kind)).map(layer).collect(),
        spots: hotspots.iter().map(spot).collect(),
    })
}

/// A layer's legend, and its value in squares of about one blob: the exact count where it is of events, else the highest.
pub fn counts(kind: MapKind, map: &Map, heat: &Coloured) -> String {
    let (frame, text) = (&map.sheet.frame, map_text(kind, map));
    let side = (2.0 * frame.sigma()).round().max(6.0) as usize;
    let across = frame.width.div_ceil(side);
    let mut values: BTreeMap<usize, f64> = BTreeMap::new();
    if let Heat::Events(grid) = &map.heat {
        for (pixel, events) in grid.entries() {
            *values.entry(pixel / frame.width / side * across + pixel % frame.width / side).or_default() +=
                f64::from(events);
        }
    } else {
        // A hazard may be narrower than a square, and its figure is the one that matters.
        for (pixel, value) in heat.field.values.iter().enumerate().filter(|(_, value)| value.abs() >= 0.005) {
            let highest = values.entry(pixel / frame.width / side * across + pixel % frame.width / side).or_default();
            *highest = if f64::from(value.abs()) > highest.abs() { f64::from(*value) } else { *highest };
        }
        values.values_mut().for_each(|value| *value = words::rounded(*value, 2));
    }
    let unit = format!("{}{}", text.unit, if heat.per_tries { ", per 100 tries" } else { "" });
    let colour = |step: usize| format!("#{:08x}", u32::from_be_bytes(heat.palette[step]));
    let counts = serde_json::json!({
        "noun": matches!(map.heat, Heat::Events(_)).then_some(text.noun),
        "unit": unit,
        "cell": [side as f64 / frame.width as f64, (side as f64 / frame.height as f64).min(1.0)],
        "across": across,
        "values": values,
        "colours": (0..=255).step_by(15).map(colour).collect::<Vec<_>>(),
        "ticks": legend::ticks(&heat.scale, 0.14),
    });
    counts.to_string()
}
