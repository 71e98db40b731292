//! The last pass, for what needs the merged results first: each deadly place's own figures, and the risk of each death.

use std::collections::BTreeMap;

use polars::prelude::{DataFrame, IntoLazy};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    View,
    grids::{Sample, path},
};
use crate::{
    frames::{Figure, Frames, LazyFrame, Query, col, frame, lit},
    heat::{
        Frame, RISK_UNIT, Spot,
        peaks::{self, Peak, distance},
        walk::{cell_index, walk},
    },
    plan::Plan,
    report::Trail,
    source::{Id, Row},
    stats::{Rate, Ratio, nearest},
    tries::Try,
};

/// A death ran its risk where the player was in this long before it. For a fall, that is the jump, not the pit.
const APPROACH_SECONDS: f64 = 1.25;
/// Every place is taken to have had this many more safe passes, which steadies those that had few.
const PRIOR_PASSES: f64 = 10.0;
const TRAIL_SECONDS: f64 = 3.0;
const TRAILS_KEPT: usize = 40;

static DEATHS: Figure = Figure::by(&["place"], |frames| deaths(frames)?.share_of(col("quit")));
static CAUSES: Figure = Figure::by(&["place", "cause"], |frames| deaths(frames)?.share_of(lit(1.0)));
/// In millionths of a death per pass.
static RISK: Figure = Figure::by(&["place"], |frames| deaths(frames)?.mean_of(col("weight") * lit(1e6)));
pub static FIGURES: [&Figure; 3] = [&DEATHS, &CAUSES, &RISK];

pub fn deaths(frames: &Frames<'_>) -> Option<LazyFrame> {
    Some(frames.earlier.as_ref()?.1.clone().lazy())
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub level: Id,
    pub sheet: usize,
    pub peak: Peak,
    /// It stood out in a baseline that the report otherwise leaves out.
    pub was_hotspot: bool,
}

/// Every place where deaths gather, whether or not it stands out. A place's number is its index.
#[derive(Default)]
pub struct Places {
    pub all: Vec<Place>,
    by_sheet: FxHashMap<usize, std::ops::Range<usize>>,
}

impl Places {
    pub fn find(plan: &Plan<'_>, view: &View, baseline: Option<&View>) -> Self {
        let sheets: Vec<_> =
            plan.levels.iter().flat_map(|level| level.sheets.iter().map(|sheet| (level.id, *sheet))).collect();
        let on_sheet = |&(level, sheet): &(Id, usize)| {
            let [now, before] = [Some(view), baseline]
                .map(|view| {
                    let grids = view?.sheets.get(&sheet).filter(|_| plan.sheets[sheet].has_places && !plan.quick)?;
                    Some(peaks::find(&plan.sheets[sheet].frame, &grids.counted_deaths))
                })
                .map(Option::unwrap_or_default);
            let mut places: Vec<_> =
                now.into_iter().map(|peak| Place { level, sheet, peak, was_hotspot: false }).collect();
            for old in before.into_iter().filter(|peak| peak.stands_out) {
                match places.iter_mut().find(|place| distance(place.peak.centre, old.centre) < old.radius) {
                    Some(place) => place.was_hotspot = true,
                    None => {
                        places.push(Place { level, sheet, peak: Peak { stands_out: false, ..old }, was_hotspot: true })
                    }
                }
            }
            places
        };
        let all: Vec<Place> = sheets.par_iter().flat_map_iter(on_sheet).collect();
        let mut by_sheet: FxHashMap<usize, std::ops::Range<usize>> = FxHashMap::default();
        all.iter().enumerate().for_each(|(at, place)| by_sheet.entry(place.sheet).or_insert(at..at).end = at + 1);
        Self { all, by_sheet }
    }

    fn around(&self, sheet: usize, pixel: [f32; 2]) -> Option<usize> {
        let away = |at: &usize| distance(self.all[*at].peak.centre, pixel) / self.all[*at].peak.radius;
        let is_near = |at: &usize| (self.all[*at].peak.centre[0] - pixel[0]).abs() <= self.all[*at].peak.radius;
        let near = self.by_sheet.get(&sheet)?.clone().filter(|at| is_near(at) && away(at) <= 1.0);
        near.min_by(|one, other| away(one).total_cmp(&away(other)))
    }
}

#[derive(Default)]
pub struct PlaceSample {
    /// Those with the least hashes: a fair sample that does not depend on the order of parts.
    pub trails: BTreeMap<u64, Trail>,
    /// Weighted sums of each coordinate, and of the weights, in millionths.
    sums: [(i128, i128); 3],
}

impl PlaceSample {
    pub fn merge(&mut self, other: Self) {
        self.sums = [0, 1, 2].map(|at| (self.sums[at].0 + other.sums[at].0, self.sums[at].1 + other.sums[at].1));
        other.trails.into_iter().for_each(|(lot, trail)| self.offer(lot, || trail));
    }

    fn offer(&mut self, lot: u64, trail: impl FnOnce() -> Trail) {
        if self.trails.len() < TRAILS_KEPT || self.trails.last_key_value().is_some_and(|(last, _)| lot < *last) {
            self.trails.insert(lot, trail());
            (self.trails.len() > TRAILS_KEPT).then(|| self.trails.pop_last());
        }
    }

    pub fn centre(&self) -> [Option<f64>; 3] {
        self.sums.map(|(sum, weight)| (weight > 0).then(|| sum as f64 / weight as f64))
    }
}

/// Deaths per pass through a place, or per try where movement is not sampled.
#[derive(Clone, Copy, Debug)]
pub struct Risk {
    pub rate: Rate,
    pub per_pass: bool,
    /// How many deaths by different players the place's are worth.
    pub even_deaths: f64,
}

pub struct Pass<'a> {
    plan: &'a Plan<'a>,
    view: &'a View,
    places: &'a Places,
    /// The passes near each coarse cell, for the sheets where enough tries were traced.
    passes: FxHashMap<usize, Vec<u32>>,
}

impl<'a> Pass<'a> {
    pub fn new(plan: &'a Plan<'a>, view: &'a View, places: &'a Places) -> Self {
        let sheets = view.sheets.iter();
        let traced =
            sheets.filter(|(_, grids)| grids.samples.drawn > 0 && grids.traced_tries * 20 >= grids.counted_tries);
        let passes = traced.map(|(sheet, grids)| {
            let (_, across, down) = plan.sheets[*sheet].frame.cells();
            (*sheet, grids.movement.near.to_dense(across * down))
        });
        Self { plan, view, places, passes: passes.collect() }
    }

    /// The deaths at deadly places. Their risk and their trails go into `more`.
    pub fn deaths(&self, frames: &Frames<'_>, more: &mut View) -> DataFrame {
        let mut rows = Vec::new();
        for (attempt, death) in frames.selected.iter().filter_map(|one| Some((one, frames.mapped_loss(one)?))) {
            let sheets = self.plan.level(attempt.level).sheets.iter();
            for &sheet in sheets.filter(|sheet| self.plan.sheets[**sheet].holds(death.at)) {
                rows.extend(self.add_death(attempt, death, sheet, more).map(|at| (attempt, death, at)));
            }
        }
        frame!(for (attempt, death, (place, weight)) in rows => {
            player: attempt.player, place: place as u32, cause: death.cause, quit: attempt.quit,
            counted: self.plan.counts_for_findings(attempt), weight: weight.unwrap_or(f64::NAN),
        })
    }

    /// Gives its place, and the share of a death per pass or try that it stands for.
    fn add_death(&self, attempt: &Try<'_>, death: &Row, index: usize, more: &mut View) -> Option<(usize, Option<f64>)> {
        let (level, sheet) = (self.plan.level(attempt.level), &self.plan.sheets[index]);
        let (frame, counted) = (&sheet.frame, self.plan.counts_for_findings(attempt));
        let pixel = frame.loss_pixel(level.position(death))?;
        let way = |seconds| last_seconds(path(attempt, level, sheet).filter(|_| attempt.sampled), seconds);
        let weight = match self.passes.get(&index).filter(|_| counted) {
            Some(passes) if attempt.sampled => {
                let weight = 1.0 / (f64::from(most_passes(frame, &way(APPROACH_SECONDS), passes)) + PRIOR_PASSES);
                let risk = &mut more.sheets.entry(index).or_default().risk;
                risk.add(frame.index(pixel), nearest(weight * RISK_UNIT) as u32, frame.width * frame.height);
                Some(weight)
            }
            Some(_) => None,
            None => self.view.sheets.get(&index).filter(|_| counted).map(|grids| 1.0 / grids.counted_tries as f64),
        };
        let place = self.places.around(index, pixel)?;
        if !counted {
            return Some((place, weight));
        }
        let (sample, peak, mut at) = (more.samples.entry(place).or_default(), self.places.all[place].peak, death.at);
        if matches!(frame.spot(at), Spot::Outside(_)) {
            at[Frame::axes(frame.plane)[1]] = frame.bounds.bottom as f32;
        }
        let nearness =
            nearest(f64::from((-0.5 * (2.5 * distance(pixel, peak.centre) / peak.radius).powi(2)).exp()) * 1e6);
        for ((sum, total), coordinate) in sample.sums.iter_mut().zip(at).filter(|(_, axis)| !axis.is_nan()) {
            let weighted = nearness as f64 * f64::from(coordinate).clamp(-1e18, 1e18);
            *sum += if weighted.abs() < 1e18 { nearest(weighted).into() } else { weighted as i128 };
            *total += i128::from(nearness);
        }
        let seed = death.time.to_bits() ^ (u64::from(death.at[0].to_bits()) << 32) ^ u64::from(attempt.earlier);
        sample.offer(xxh3_64_with_seed(attempt.session.name.as_bytes(), seed), || {
            let path = way(TRAIL_SECONDS).iter().map(|sample| sample.0).collect();
            Trail { path, death: pixel, killer: frame.spot(death.from).pixel() }
        });
        Some((place, weight))
    }
}

/// The end of a path, from exactly `seconds` before it. Without times, its last leg.
fn last_seconds(path: impl DoubleEndedIterator<Item = Sample>, seconds: f64) -> Vec<Sample> {
    let mut tail: Vec<Sample> = Vec::new();
    let is_within = |tail: &[Sample]| tail.len() == 1 || tail[0].1 - tail[tail.len() - 1].1 < seconds;
    for sample in path.rev() {
        tail.push(sample);
        if !is_within(&tail) {
            break;
        }
    }
    tail.reverse();
    if let ([(from, early), (to, late), ..], Some(&(_, end))) = (&tail[..], tail.last())
        && end - early > seconds
    {
        let share = ((end - seconds - early) / (late - early)).clamp(0.0, 1.0) as f32;
        tail[0].0 = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
    }
    tail
}

fn most_passes(frame: &Frame, approach: &[Sample], passes: &[u32]) -> u32 {
    let ((_, across, down), mut most) = (frame.cells(), 1);
    walk(frame, approach.iter().map(|sample| sample.0), |cell| {
        most = cell_index(cell, across, down).map_or(most, |index| most.max(passes[index]))
    });
    most
}

impl View {
    /// Deaths by cause, most first.
    pub fn causes_at(&self, place: usize) -> Vec<(Id, Ratio)> {
        let mut causes = self.sums.under(&CAUSES, [place as Id]);
        causes.sort_by_key(|(_, deaths)| std::cmp::Reverse(deaths.bottom() as u64));
        causes
    }

    /// Last deaths / deaths, however many one player has.
    pub fn deaths_at(&self, place: usize) -> Ratio {
        self.sums.get(&DEATHS, [place as Id])
    }

    pub fn has_risk_per_pass(&self, sheet: usize) -> bool {
        self.sheets.get(&sheet).is_some_and(|grids| !grids.risk.is_empty())
    }

    pub fn risk_at(&self, number: usize, place: &Place) -> Option<Risk> {
        let sums = self.sums.get(&RISK, [number as Id]);
        let (value, even_deaths) = (Some((sums.top() / 1e6).min(1.0)).filter(|risk| *risk > 0.0)?, sums.even_players());
        let rate = Rate::worth(value, even_deaths / value, (sums.bottom() / value).round() as u64);
        Some(Risk { rate, per_pass: self.has_risk_per_pass(place.sheet), even_deaths })
    }
}
