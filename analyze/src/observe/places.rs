//! The third pass, for what needs the merged summary first: each deadly place's own figures, the risk of each
//! death, and how tries went against their level's usual rate.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    Measure, Seen, Summary, Tally,
    grids::{Sample, Sampling, path},
};
use crate::{
    filter::Selection,
    heat::{
        Frame, Grid, RISK_UNIT, Spot,
        peaks::{self, Peak, distance},
        walk::{cell_index, walk},
    },
    plan::Plan,
    source::{Id, NONE, Row},
    stats::{Rate, nearest},
    tries::{History, Try},
};

/// A death ran its risk where the player was in this long before it. For a fall, that is the jump, not the pit.
const APPROACH_SECONDS: f64 = 1.25;
/// Every place is taken to have had this many more safe passes, which steadies those that had few.
const PRIOR_PASSES: f64 = 10.0;
const TRAIL_SECONDS: f64 = 3.0;
const TRAILS_KEPT: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub level: Id,
    pub sheet: usize,
    pub peak: Peak,
    /// It stood out in a baseline that the report otherwise leaves out.
    pub was_hotspot: bool,
}

/// Every place where deaths gather, whether or not it stands out. A place's number is its index.
pub struct Places {
    pub all: Vec<Place>,
    by_sheet: FxHashMap<usize, std::ops::Range<usize>>,
}

impl Places {
    pub fn find(plan: &Plan<'_>, summary: &Summary, baseline: Option<&Summary>) -> Self {
        use rayon::prelude::*;
        let sheets: Vec<_> =
            plan.levels.iter().flat_map(|level| level.sheets.iter().map(|sheet| (level.id, *sheet))).collect();
        let on_sheet = |&(level, sheet): &(Id, usize)| {
            let [now, before] = [Some(summary), baseline].map(|summary| {
                let grids = summary
                    .and_then(|summary| summary.sheets.get(&sheet))
                    .filter(|_| plan.sheets[sheet].has_places && !plan.quick);
                grids.map_or_else(Vec::new, |grids| peaks::find(&plan.sheets[sheet].frame, &grids.counted_deaths))
            });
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
        self.by_sheet
            .get(&sheet)?
            .clone()
            .filter(|at| is_near(at) && away(at) <= 1.0)
            .min_by(|one, other| away(one).total_cmp(&away(other)))
    }
}

/// The last seconds before one death, in the sheet's pixels.
#[derive(Clone, Debug)]
pub struct Trail {
    pub path: Vec<[f32; 2]>,
    pub death: [f32; 2],
    pub killer: Option<[f32; 2]>,
}

#[derive(Default)]
pub struct PlaceSample {
    /// Those with the least hashes: a fair sample that does not depend on the order of parts.
    pub trails: BTreeMap<u64, Trail>,
    least_dropped: Option<u64>,
    /// Weighted sums of each coordinate, and of the weights, in millionths.
    sums: [(i128, i128); 3],
}

impl PlaceSample {
    fn trim(&mut self) {
        while self.trails.len() > TRAILS_KEPT {
            self.least_dropped = self.trails.pop_last().map(|(lot, _)| lot);
        }
    }

    pub fn centre(&self) -> [Option<f64>; 3] {
        self.sums.map(|(sum, weight)| (weight > 0).then(|| sum as f64 / weight as f64))
    }
}

#[derive(Default)]
pub struct Detail {
    pub tally: Tally,
    pub risk: FxHashMap<usize, Grid>,
    pub samples: FxHashMap<usize, PlaceSample>,
}

/// Deaths per pass through a place, or per try where movement is not sampled.
#[derive(Clone, Copy, Debug)]
pub struct Risk {
    pub rate: Rate,
    pub per_pass: bool,
    /// How many deaths by different players the place's are worth.
    pub even_deaths: f64,
}

/// The passes near each coarse cell, for the sheets whose tries were mostly traced.
pub fn passes_at_risk(plan: &Plan<'_>, summary: &Summary) -> FxHashMap<usize, Vec<u32>> {
    let traced = summary
        .sheets
        .iter()
        .filter(|(_, grids)| grids.samples.drawn > 0 && grids.traced_tries * 20 >= grids.counted_tries);
    let dense = |sheet: usize, grid: &Grid| {
        let (_, across, down) = plan.sheets[sheet].frame.cells();
        grid.to_dense(across * down)
    };
    traced.map(|(sheet, grids)| (*sheet, dense(*sheet, &grids.movement.near))).collect()
}

pub struct Pass<'a> {
    pub plan: &'a Plan<'a>,
    pub selection: &'a Selection,
    pub summary: &'a Summary,
    pub places: &'a Places,
    pub passes: &'a FxHashMap<usize, Vec<u32>>,
}

impl Pass<'_> {
    pub fn add_player(&self, history: &History<'_>, detail: &mut Detail) {
        let seen = Seen::new(self.plan, self.selection, history);
        let mut sampling = Sampling::default();
        for (attempt, death) in seen.tries.iter().filter_map(|attempt| Some((attempt, seen.mapped_loss(attempt)?))) {
            let sheets = &self.plan.level(attempt.level).sheets;
            for &sheet in sheets.iter().filter(|sheet| self.plan.sheets[**sheet].holds(death.at)) {
                self.add_death(attempt, death, sheet, sampling.covers(attempt), detail);
            }
        }
        self.add_edges(&seen, &mut detail.tally);
        detail.tally.end_player();
    }

    fn add_death(&self, attempt: &Try<'_>, death: &Row, sheet: usize, sampled: bool, detail: &mut Detail) {
        let (level, frame) = (self.plan.level(attempt.level), &self.plan.sheets[sheet].frame);
        let Some(pixel) = frame.loss_pixel(level.position(death)) else { return };
        let mut at = death.at;
        if matches!(frame.spot(at), Spot::Outside(_)) {
            at[Frame::axes(frame.plane)[1]] = frame.bounds.bottom as f32;
        }
        let (counted, place) = (self.plan.counts_for_findings(attempt), self.places.around(sheet, pixel));
        let way = |seconds| last_seconds(path(attempt, level, &self.plan.sheets[sheet]).filter(|_| sampled), seconds);
        let weight = match self.passes.get(&sheet).filter(|_| counted) {
            Some(passes) if sampled => {
                let weight = 1.0 / (f64::from(most_passes(frame, &way(APPROACH_SECONDS), passes)) + PRIOR_PASSES);
                detail.risk.entry(sheet).or_default().add(
                    frame.index(pixel),
                    nearest(weight * RISK_UNIT) as u32,
                    frame.width * frame.height,
                );
                Some(weight)
            }
            Some(_) => None,
            None => self.summary.sheets.get(&sheet).filter(|_| counted).map(|grids| 1.0 / grids.counted_tries as f64),
        };
        let Some(place) = place else { return };
        let key = |measure: Measure| measure.on(place as Id);
        detail.tally.count(key(Measure::PlaceDeaths).of(death.cause), 1);
        detail.tally.count(key(Measure::PlaceDeaths).detail(1_u32), attempt.quit);
        if let Some(weight) = weight {
            detail.tally.count(key(Measure::PlaceRisk), 1e6 * weight);
        }
        if !counted {
            return;
        }
        detail.tally.count(key(Measure::PlaceLastDeaths), attempt.quit);
        let sample = detail.samples.entry(place).or_default();
        let nearness = (-0.5
            * (2.5 * distance(pixel, self.places.all[place].peak.centre) / self.places.all[place].peak.radius).powi(2))
        .exp();
        let weight = nearest(f64::from(nearness) * 1e6);
        for ((sum, total), coordinate) in sample.sums.iter_mut().zip(at).filter(|(_, coordinate)| !coordinate.is_nan())
        {
            let weighted = weight as f64 * f64::from(coordinate).clamp(-1e18, 1e18);
            *sum += if weighted.abs() < 1e18 { nearest(weighted).into() } else { weighted as i128 };
            *total += i128::from(weight);
        }
        let seed = death.time.to_bits() ^ (u64::from(death.at[0].to_bits()) << 32) ^ u64::from(attempt.earlier);
        let lot = xxh3_64_with_seed(attempt.session.name.as_bytes(), seed);
        if sample.least_dropped.is_some_and(|dropped| dropped <= lot) {
            return;
        }
        let trail = Trail {
            path: way(TRAIL_SECONDS).iter().map(|sample| sample.0).collect(),
            death: pixel,
            killer: frame.spot(death.from).pixel(),
        };
        sample.trails.insert(lot, trail);
        sample.trim();
    }

    /// Comparing with each level's own rate keeps a hero who is picked for hard levels from looking weak.
    fn add_edges(&self, seen: &Seen<'_>, tally: &mut Tally) {
        let has_tags = !self.plan.choices.is_empty() || self.plan.difficulty_tag.is_some();
        for attempt in seen.counted().filter(|attempt| has_tags || (2..=3).contains(&attempt.losses_before)) {
            let edge = f64::from(attempt.won())
                - self.summary.tally.get(Measure::Wins.on(attempt.level)).value().unwrap_or(0.0);
            for &tag in self
                .plan
                .choices
                .iter()
                .chain(self.plan.difficulty_tag.iter().filter(|tag| !self.plan.choices.contains(tag)))
            {
                tally.count(Measure::ChoiceEdge.of(tag).detail(seen.tag(attempt, tag)), edge);
            }
            if (2..=3).contains(&attempt.losses_before) {
                tally.count(Measure::EdgeAfterLosses.of(NONE).detail(attempt.losses_before), edge);
            }
        }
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

impl Detail {
    pub fn merge(&mut self, other: Self, plan: &Plan<'_>) {
        self.tally.merge(other.tally);
        for (sheet, grid) in other.risk {
            self.risk
                .entry(sheet)
                .or_default()
                .merge(grid, plan.sheets[sheet].frame.width * plan.sheets[sheet].frame.height);
        }
        for (place, theirs) in other.samples {
            let sample = self.samples.entry(place).or_default();
            sample.sums = [0, 1, 2]
                .map(|axis| (sample.sums[axis].0 + theirs.sums[axis].0, sample.sums[axis].1 + theirs.sums[axis].1));
            sample.trails.extend(theirs.trails);
            sample.trim();
        }
    }

    /// Deaths by cause, most first.
    pub fn causes(&self, place: usize) -> Vec<(Id, u64)> {
        let by_cause = self.tally.under(Measure::PlaceDeaths.on(place as Id)).filter(|(key, _)| key.detail == 0);
        let mut causes: Vec<_> = by_cause.map(|(key, deaths)| (key.subject, deaths.bottom() as u64)).collect();
        causes.sort_by_key(|(_, deaths)| std::cmp::Reverse(*deaths));
        causes
    }

    /// Last deaths / deaths, however many one player has.
    pub fn deaths(&self, place: usize) -> crate::stats::Ratio {
        self.tally.get(Measure::PlaceDeaths.on(place as Id).detail(1_u32))
    }

    pub fn risk_at(&self, number: usize, place: &Place) -> Option<Risk> {
        let sums = self.tally.get(Measure::PlaceRisk.on(number as Id));
        let (value, even_deaths) = (Some((sums.top() / 1e6).min(1.0)).filter(|risk| *risk > 0.0)?, sums.even_players());
        let rate = Rate::worth(value, even_deaths / value, (sums.bottom() / value).round() as u64);
        Some(Risk { rate, per_pass: self.risk.contains_key(&place.sheet), even_deaths })
    }
}
