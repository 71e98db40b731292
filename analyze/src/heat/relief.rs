//! Deaths blurred into hills, on a grid that is just fine enough to find their summits and the ways down from them.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Field, Frame, Grid, shape::At};

const CELLS_TO_A_BLOB: f64 = 2.0;

pub type Cells = FxHashSet<usize>;

pub struct Relief<'a> {
    pub deaths: &'a [At],
    /// Highest first.
    pub summits: Vec<usize>,
    frame: Frame,
    field: Field,
    variance: Field,
    /// The cell of each death, and of each point of play.
    cells: [Vec<usize>; 2],
}

impl<'a> Relief<'a> {
    /// Blurs by so many of the ground's `blobs`.
    pub fn new(ground: &Frame, blobs: f64, deaths: &'a [At], trodden: &[At]) -> Self {
        let (blob, pixels) = (blobs * ground.blob, ground.width * ground.height);
        let side = if ground.is_strip() { ground.width as f64 } else { (pixels as f64).sqrt() };
        let cells = (CELLS_TO_A_BLOB * side / ground.pixels_per_unit() / blob).clamp(8.0, 600.0);
        let frame = Frame::new(ground.plane, ground.bounds, cells as usize, blob);
        let cell = |point: &At| frame.index(frame.pixel_from_plane(*point).map(|axis| axis as f32));
        let cells = [deaths, trodden].map(|points| points.iter().map(cell).collect::<Vec<_>>());
        let (mut grid, size) = (Grid::default(), [frame.width, frame.height]);
        cells[0].iter().for_each(|cell| grid.add(*cell, 1, size[0] * size[1]));
        // A blob squared is narrower by √2, and its sum is a height's variance.
        let [field, variance] =
            [1.0, 2_f32.sqrt()].map(|narrower| Field::blurred(&grid, size, frame.sigma() / narrower));
        let mut relief = Self { deaths, summits: Vec::new(), frame, field, variance, cells };
        let is_summit = |at: &usize| {
            let height = relief.height(*at);
            height > 0.5 && relief.neighbours(*at).all(|next| (relief.height(next), next) < (height, *at))
        };
        let mut summits: Vec<usize> = (0..size[0] * size[1]).filter(is_summit).collect();
        summits.sort_by(|one, other| relief.height(*other).total_cmp(&relief.height(*one)));
        relief.summits = summits;
        relief
    }

    pub fn blob(&self) -> f64 {
        self.frame.blob
    }

    /// This and the sides are in cells.
    pub fn sigma(&self) -> f32 {
        self.frame.sigma()
    }

    pub fn side(&self) -> f32 {
        if self.frame.is_strip() { self.field.width as f32 / 2.0 } else { (self.field.values.len() as f32).sqrt() }
    }

    pub fn longest_side(&self) -> f32 {
        self.field.width.max(self.field.height) as f32
    }

    pub fn height(&self, cell: usize) -> f32 {
        self.field.values[cell]
    }

    pub fn deaths_per_height(&self, cell: usize) -> f32 {
        (self.height(cell) / self.variance.values[cell]).clamp(1.0, 2.0)
    }

    /// The deaths to a unit of area that make level ground this high.
    pub fn density(&self, height: f32) -> f64 {
        f64::from(height) / (std::f64::consts::TAU * self.blob().powi(2))
    }

    pub fn place_of(&self, cell: usize) -> At {
        self.frame.plane_from_pixel([cell % self.field.width, cell / self.field.width].map(|at| at as f64 + 0.5))
    }

    pub fn deaths_in(&self, cells: &Cells) -> Vec<At> {
        self.deaths.iter().zip(&self.cells[0]).filter_map(|(at, cell)| cells.contains(cell).then_some(*at)).collect()
    }

    pub fn share_of_play(&self, cells: &Cells) -> Option<f64> {
        let play = Some(&self.cells[1]).filter(|play| !play.is_empty())?;
        Some(play.iter().filter(|cell| cells.contains(cell)).count() as f64 / play.len() as f64)
    }

    fn apart(&self, one: usize, other: usize) -> f32 {
        let width = self.field.width;
        ((one % width).abs_diff(other % width) as f32).hypot((one / width).abs_diff(other / width) as f32)
    }

    pub fn reach(&self, summit: usize, cells: &Cells) -> f32 {
        cells.iter().map(|cell| self.apart(summit, *cell)).fold(0.0, f32::max)
    }

    fn neighbours(&self, at: usize) -> impl Iterator<Item = usize> + use<> {
        let (x, y, width) = (at % self.field.width, at / self.field.width, self.field.width);
        let rows = y.saturating_sub(1)..=(y + 1).min(self.field.height - 1);
        rows.flat_map(move |y| (x.saturating_sub(1)..=(x + 1).min(width - 1)).map(move |x| y * width + x))
            .filter(move |next| *next != at)
    }

    /// The ground around a summit that is at least half as high, unless that leads to a higher one.
    pub fn top(&self, summit: usize) -> Option<Cells> {
        let (mut cells, mut edge, height) = (Cells::from_iter([summit]), vec![summit], self.height(summit));
        while let Some(at) = edge.pop() {
            (self.height(at) <= height).then_some(())?;
            edge.extend(self.neighbours(at).filter(|next| self.height(*next) >= height / 2.0 && cells.insert(*next)));
        }
        Some(cells)
    }

    /// With all that lies downhill of them, as far down as `foot`.
    pub fn with_slopes(&self, mut cells: Cells, foot: f32) -> Cells {
        let mut edge: Vec<usize> = cells.iter().copied().collect();
        while let Some(at) = edge.pop() {
            let is_downhill = |next: &usize| (foot..=self.height(at)).contains(&self.height(*next));
            edge.extend(self.neighbours(at).filter(|next| is_downhill(next) && cells.insert(*next)));
        }
        cells
    }

    /// Floods outwards, highest ground first, until it meets higher ground (giving the saddle on the way) or gets
    /// `far` from the summit (giving the mean of the outer half of the way there). A corridor of evenly scattered
    /// deaths thus has a ridge as high as its peaks, however it bends.
    pub fn ridge_height(&self, summit: usize, far: f32) -> f32 {
        let mut came_from = FxHashMap::from_iter([(summit, summit)]);
        // Heights are never negative, so their bits order as they do.
        let mut edge = BinaryHeap::from([(self.height(summit).to_bits(), summit)]);
        let mut saddle = self.height(summit);
        while let Some((_, at)) = edge.pop().filter(|_| saddle > 0.0) {
            saddle = saddle.min(self.height(at));
            if self.height(at) > self.height(summit) {
                return saddle;
            }
            if self.apart(at, summit) >= far {
                let way = std::iter::successors(Some(at), |at| Some(came_from[at]));
                let way: Vec<f32> =
                    way.take_while(|at| self.apart(*at, summit) >= far / 2.0).map(|at| self.height(at)).collect();
                return (way.iter().sum::<f32>() / way.len() as f32).min(2.0 * saddle + 1.0);
            }
            for next in self.neighbours(at) {
                came_from.entry(next).or_insert_with(|| {
                    edge.push((self.height(next).to_bits(), next));
                    at
                });
            }
        }
        saddle
    }
}
