//! One kind of event on one frame.

use std::collections::BTreeMap;

use super::{Frame, Grid, Spot};

/// Marks at a map's edge are this many pixels apart at least.
const EDGE_STEP: f32 = 48.0;

/// Every event is drawn, outside or unplaced.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub grid: Grid,
    pub drawn: u64,
    pub unplaced: u64,
    /// Events beyond the frame, by the nearest pixel of its edge.
    pub outside: BTreeMap<[u32; 2], u64>,
}

impl Layer {
    pub fn add(&mut self, frame: &Frame, point: [f32; 3]) {
        match frame.spot(point) {
            Spot::Inside(pixel) => {
                self.drawn += 1;
                self.grid.add(frame.index(pixel), 1, frame.width * frame.height);
            }
            Spot::Outside([x, y]) => {
                let snap = |at: f32, size: usize| match at {
                    ..0.0 => 0,
                    _ if at > size as f32 => size as u32,
                    _ => ((((at / EDGE_STEP).floor() + 0.5) * EDGE_STEP) as u32).min(size as u32),
                };
                *self.outside.entry([snap(x, frame.width), snap(y, frame.height)]).or_default() += 1;
            }
            Spot::Unplaced => self.unplaced += 1,
        }
    }

    /// A fall that ends below the frame counts as outside, and heats the edge above it.
    pub fn add_loss(&mut self, frame: &Frame, point: [f32; 3]) {
        let placed = self.drawn;
        self.add(frame, point);
        if let Some(edge) = (self.drawn == placed).then(|| frame.loss_pixel(point)).flatten() {
            self.grid.add(frame.index(edge), 1, frame.width * frame.height);
        }
    }

    pub fn merge(&mut self, other: Self, pixels: usize) {
        self.grid.merge(other.grid, pixels);
        self.drawn += other.drawn;
        self.unplaced += other.unplaced;
        other.outside.into_iter().for_each(|(edge, events)| *self.outside.entry(edge).or_default() += events);
    }
}
