//! Binning deaths and movement on every sheet that they fall on.

use playheat_schema::Kind;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::View;
use crate::{
    Result,
    columns::numbers,
    filter::Key,
    frames::{Frames, Part, col},
    heat::{Frame, Grid, Layer, Spot, passes::Movement, peaks::distance},
    plan::{Level, Plan, Sheet},
    source::Row,
    tries::Try,
};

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
    /// Deaths, each weighted by one over the passes that ran its risk.
    pub risk: Grid,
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
        self.risk.merge(other.risk, pixels);
        self.fails += other.fails;
        self.counted_tries += other.counted_tries;
        self.traced_tries += other.traced_tries;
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

type Sheets = FxHashMap<usize, SheetGrids>;

pub fn add_deaths(frames: &Frames<'_>, sheets: &mut Sheets) -> Result<()> {
    let plan = frames.plan;
    if plan.sheets.is_empty() {
        return Ok(());
    }
    let losses =
        frames.tries().filter(col("mapped").and(col("picked"))).select(["level", "died", "x", "y", "z"].map(col));
    let losses = losses.collect()?;
    let axis = |name| losses.column(name)?.f32().map(|axis| axis.into_no_null_iter());
    let points = axis("x")?.zip(axis("y")?).zip(axis("z")?).map(|((x, y), z)| [x, y, z]);
    for ((level, died), at) in numbers(&losses, "level")?.zip(losses.column("died")?.bool()?.iter()).zip(points) {
        let loss = Row { at, kind: if died == Some(true) { Kind::Death } else { Kind::Fail }, ..Row::BLANK };
        let level = plan.level(level);
        for &index in level.sheets.iter().filter(|index| plan.sheets[**index].holds(at)) {
            let grids = sheets.entry(index).or_default();
            grids.deaths.add_loss(&plan.sheets[index].frame, level.position(&loss));
            grids.fails += u64::from(loss.kind == Kind::Fail);
        }
    }
    Ok(())
}

pub fn add_tries(frames: &Frames<'_>, sheets: &mut Sheets) {
    let (plan, mut own_deaths) = (frames.plan, Vec::<(u32, usize, [f32; 2])>::new());
    for attempt in &frames.selected {
        let (level, counted) = (plan.level(attempt.level), plan.counts_for_findings(attempt));
        own_deaths.truncate(if own_deaths.last().is_some_and(|last| last.0 == attempt.player) {
            usize::MAX
        } else {
            0
        });
        for &index in &level.sheets {
            let (sheet, grids) = (&plan.sheets[index], sheets.entry(index).or_default());
            let (frame, pixels) = (&sheet.frame, sheet.frame.width * sheet.frame.height);
            grids.counted_tries += u64::from(counted);
            grids.traced_tries += u64::from(counted && attempt.sampled);
            if let Some(death) = frames.mapped_loss(attempt).filter(|death| sheet.holds(death.at)) {
                grids.killers.add(frame, death.from);
                if let Some(pixel) = frame.loss_pixel(level.position(death)).filter(|_| counted) {
                    let earlier = own_deaths.iter().rev().filter(|other| other.1 == index).take(300);
                    let repeats = earlier.filter(|other| distance(other.2, pixel) < 2.0 * frame.sigma()).count();
                    grids.counted_deaths.add(frame.index(pixel), 1, pixels);
                    grids.variance.add(frame.index(pixel), 2 * repeats as u32 + 1, pixels);
                    own_deaths.push((attempt.player, index, pixel));
                }
            }
            if attempt.quit {
                let mut points = attempt.rows.iter().rev().map(|row| level.position(row));
                let last_seen = points.find(|point| frame.spot(*point) != Spot::Unplaced).unwrap_or([f32::NAN; 3]);
                sheet.holds(last_seen).then(|| grids.quits.add(frame, last_seen));
            }
        }
    }
}

/// Of a release, it is enough to know whether it has samples.
pub fn add_events(frames: &Frames<'_>, session: &[Row], sheets: &mut Sheets, is_asked: bool) {
    let (plan, picks) = (frames.plan, is_asked && frames.selection.tests(Key::Type));
    for rows in session.chunk_by(|one, next| one.level == next.level) {
        let level = plan.level(rows[0].level);
        for (&index, sheet) in level.sheets.iter().map(|index| (index, &plan.sheets[*index])) {
            if !is_asked && sheets.get(&index).is_some_and(|grids| grids.samples.drawn > 0) {
                continue;
            }
            let on_sheet = rows.iter().filter(|row| sheet.holds(row.at) && frames.has(row));
            let mut samples = on_sheet.clone().filter(|row| row.kind == Kind::Position).peekable();
            if samples.peek().is_some() {
                let layer = &mut sheets.entry(index).or_default().samples;
                samples.for_each(|row| match sheet.frame.spot(row.at) {
                    Spot::Inside(_) => layer.drawn += 1,
                    _ => layer.add(&sheet.frame, row.at),
                });
            }
            for row in on_sheet.take_while(|_| picks).filter(|row| frames.selection.picks_event(row, plan.names)) {
                sheets.entry(index).or_default().picked.add(&sheet.frame, level.position(row));
            }
        }
    }
}

/// Tracing is slow, so a path is traced once for all the views that select it. By a bit for each view, and the sheet.
#[derive(Default)]
pub struct Paths(FxHashMap<(u32, usize), Movement>);

impl Paths {
    pub fn add(&mut self, plan: &Plan<'_>, part: &Part<'_>, selected: &[Vec<&Try<'_>>]) {
        let mut next: Vec<_> = selected.iter().map(|tries| tries.iter().peekable()).collect();
        for attempt in part.tries.iter().filter(|_| !plan.quick) {
            let has_it = next.iter_mut().map(|tries| tries.next_if(|own| std::ptr::eq(**own, attempt)).is_some());
            let (views, level) =
                (has_it.rev().fold(0, |bits, has| bits << 1 | u32::from(has)), plan.level(attempt.level));
            for &index in level.sheets.iter().filter(|_| views != 0 && attempt.sampled) {
                let (sheet, movement) = (&plan.sheets[index], self.0.entry((views, index)).or_default());
                let pixels = path(attempt, level, sheet).map(|sample| sample.0);
                movement.add(&sheet.frame, pixels, plan.counts_for_findings(attempt));
            }
        }
    }

    pub fn merge(&mut self, other: Self, plan: &Plan<'_>) {
        other
            .0
            .into_iter()
            .for_each(|(key, more)| self.0.entry(key).or_default().merge(more, &plan.sheets[key.1].frame));
    }

    pub fn share_out(mut self, plan: &Plan<'_>, views: &mut [View]) {
        self.0.par_iter_mut().for_each(|((_, sheet), movement)| movement.settle(&plan.sheets[*sheet].frame));
        for ((bits, sheet), mut movement) in self.0 {
            // Traffic and routes are drawn for the first view alone.
            let near = movement.near.clone();
            for (at, view) in views.iter_mut().enumerate().filter(|(at, _)| bits >> at & 1 == 1) {
                let mut share = if at == 0 { std::mem::take(&mut movement) } else { Movement::default() };
                share.near = near.clone();
                view.sheets.entry(sheet).or_default().movement.merge(share, &plan.sheets[sheet].frame);
            }
        }
    }
}
