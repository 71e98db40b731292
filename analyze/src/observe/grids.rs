//! Binning a player's deaths and movement on every sheet that they fall on.

use std::collections::BTreeMap;

use playheat_schema::Kind;
use rustc_hash::FxHashMap;

use super::Seen;
use crate::{
    heat::{Frame, Grid, Spot, passes::Movement, peaks::distance},
    plan::{Level, Sheet},
    source::{Row, Session},
    tries::Try,
};

/// Marks at a map's edge are this many pixels apart at least.
const EDGE_STEP: f32 = 48.0;

/// One kind of event on one sheet. Every event is drawn, outside or unplaced.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub grid: Grid,
    pub drawn: u64,
    pub unplaced: u64,
    /// Events beyond the frame, by the nearest pixel of its edge.
    pub outside: BTreeMap<[u32; 2], u64>,
}

impl Layer {
    fn add(&mut self, frame: &Frame, point: [f32; 3]) {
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
    fn add_loss(&mut self, frame: &Frame, point: [f32; 3]) {
        self.add(frame, point);
        if let (Spot::Outside(_), Some(edge)) = (frame.spot(point), frame.loss_pixel(point)) {
            self.grid.add(frame.index(edge), 1, frame.width * frame.height);
        }
    }

    fn merge(&mut self, other: Self, pixels: usize) {
        self.grid.merge(other.grid, pixels);
        self.drawn += other.drawn;
        self.unplaced += other.unplaced;
        other.outside.into_iter().for_each(|(edge, events)| *self.outside.entry(edge).or_default() += events);
    }
}

#[derive(Clone, Default)]
pub struct SheetGrids {
    pub deaths: Layer,
    /// How many of those are fails.
    pub fails: u64,
    pub quits: Layer,
    pub killers: Layer,
    /// The events that `--where type=...` asks for.
    pub picked: Layer,
    /// Movement samples are counted here, and drawn as the lines between them.
    pub samples: Layer,
    pub movement: Movement,
    /// The deaths and tries that findings look at, and what each death adds to the variance of a count.
    pub counted_deaths: Grid,
    pub variance: Grid,
    pub counted_tries: u64,
    pub traced_tries: u64,
}

impl SheetGrids {
    pub fn merge(&mut self, other: Self, frame: &Frame) {
        let pixels = frame.width * frame.height;
        self.deaths.merge(other.deaths, pixels);
        self.quits.merge(other.quits, pixels);
        self.killers.merge(other.killers, pixels);
        self.picked.merge(other.picked, pixels);
        self.samples.merge(other.samples, pixels);
        self.movement.merge(other.movement, frame);
        self.counted_deaths.merge(other.counted_deaths, pixels);
        self.variance.merge(other.variance, pixels);
        self.fails += other.fails;
        self.counted_tries += other.counted_tries;
        self.traced_tries += other.traced_tries;
    }
}

/// Remembers whether a session samples movement. A try too short to have a sample still has a path if it does.
#[derive(Default)]
pub struct Sampling<'s>(Option<(&'s Session, bool)>);

impl<'s> Sampling<'s> {
    pub fn covers(&mut self, attempt: &Try<'s>) -> bool {
        let known = self.0.filter(|(session, _)| std::ptr::eq(*session, attempt.session));
        let look =
            || (attempt.session, attempt.session.rows.iter().any(|row| row.kind == Kind::Position && row.is_placed()));
        self.0.insert(known.unwrap_or_else(look)).1
    }
}

/// A point of a path, in pixels, and its time in seconds.
pub type Sample = ([f32; 2], f64);

/// A try's way across a sheet. Only events that say where the player is count: a tell may carry its enemy's place.
#[inline]
pub fn path(attempt: &Try<'_>, level: &Level, sheet: &Sheet) -> impl DoubleEndedIterator<Item = Sample> {
    let is_player =
        |kind| matches!(kind, Kind::Position | Kind::Start | Kind::Spawn | Kind::Death | Kind::Fail | Kind::Complete);
    attempt.rows.iter().filter(move |row| is_player(row.kind) && row.level == level.id).filter_map(|row| {
        let point = Some(level.position(row)).filter(|point| sheet.holds(*point))?;
        Some((sheet.frame.spot(point).pixel()?, row.time))
    })
}

pub fn add_player(seen: &Seen<'_>, sheets: &mut FxHashMap<usize, SheetGrids>) {
    let plan = seen.plan;
    let mut sampling = Sampling::default();
    let mut own_deaths: FxHashMap<usize, Vec<[f32; 2]>> = FxHashMap::default();
    for attempt in &seen.tries {
        let (level, counted) = (plan.level(attempt.level), plan.counts_for_findings(attempt));
        for &index in &level.sheets {
            let (sheet, grids) = (&plan.sheets[index], sheets.entry(index).or_default());
            let frame = &sheet.frame;
            grids.counted_tries += u64::from(counted);
            if let Some(death) = seen.mapped_loss(attempt).filter(|death| sheet.holds(death.at)) {
                grids.deaths.add_loss(frame, level.position(death));
                grids.fails += u64::from(death.kind == Kind::Fail);
                if plan.quick {
                    continue;
                }
                grids.killers.add(frame, death.from);
                if let (true, Some(pixel)) = (counted, frame.loss_pixel(level.position(death))) {
                    let earlier = own_deaths.entry(index).or_default();
                    let repeats = earlier
                        .iter()
                        .rev()
                        .take(300)
                        .filter(|other| distance(**other, pixel) < 2.0 * frame.sigma())
                        .count();
                    grids.counted_deaths.add(frame.index(pixel), 1, frame.width * frame.height);
                    grids.variance.add(frame.index(pixel), 2 * repeats as u32 + 1, frame.width * frame.height);
                    earlier.push(pixel);
                }
            }
            if attempt.quit && !plan.quick {
                let last_seen = attempt
                    .rows
                    .iter()
                    .rev()
                    .map(|row| level.position(row))
                    .find(|point| frame.spot(*point) != Spot::Unplaced);
                Some(last_seen.unwrap_or([f32::NAN; 3]))
                    .filter(|point| sheet.holds(*point))
                    .into_iter()
                    .for_each(|point| grids.quits.add(frame, point));
            }
            if !plan.quick && sampling.covers(attempt) {
                grids.movement.add(frame, path(attempt, level, sheet).map(|sample| sample.0), counted);
                grids.traced_tries += u64::from(counted);
            }
        }
    }
    if plan.quick {
        return;
    }
    let is_sample = |row: &&Row| row.kind == Kind::Position && seen.selection.has_row(row, plan.names);
    let stretches = seen.sessions().flat_map(|session| session.rows.chunk_by(|one, next| one.level == next.level));
    for rows in stretches.filter(|rows| rows.iter().any(|row| is_sample(&row))) {
        for &index in &plan.level(rows[0].level).sheets {
            let (sheet, layer) = (&plan.sheets[index], &mut sheets.entry(index).or_default().samples);
            for row in rows.iter().filter(is_sample).filter(|row| sheet.holds(row.at)) {
                match sheet.frame.spot(row.at) {
                    Spot::Inside(_) => layer.drawn += 1,
                    _ => layer.add(&sheet.frame, row.at),
                }
            }
        }
    }
    if !seen.selection.asks_for_a_type() {
        return;
    }
    for row in seen.rows(|_| true).filter(|row| seen.selection.picks_event(row, plan.names)) {
        let level = plan.level(row.level);
        for &index in level.sheets.iter().filter(|index| plan.sheets[**index].holds(row.at)) {
            sheets.entry(index).or_default().picked.add(&plan.sheets[index].frame, level.position(row));
        }
    }
}
