//! The places where deaths gather. They are found on each level's own ground, so framing its map does not move them.

mod gate;
mod passes;
mod sample;
mod tally;

pub use gate::Gate;
use passes::Lookout;
use playheat_schema::settings::Plane;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use sample::{Lottery, Sample, lot};
use serde::{Deserialize, Serialize};
pub use tally::{FIGURES, PlaceSums, Risk, Tally, deaths};

use super::View;
use crate::{
    heat::{
        Frame,
        peaks::{self, Peak},
        shape::{At, Shape, distance},
    },
    plan::Plan,
    source::Id,
};

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub level: Id,
    pub sheet: usize,
    pub peak: Peak,
    pub gate: Gate,
    /// It stands out among all the deaths, or among those of a release that is compared.
    pub is_hazard: bool,
}

/// A place as a nightly report keeps it, so that it can be measured when nobody dies there any more.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct KeptPlace {
    level: String,
    floor: Option<String>,
    plane: String,
    /// Its risk was measured per pass, and not per try.
    pub per_pass: bool,
    pub centre: At,
    pub outline: Shape,
    gate: Gate,
}

/// Every place where deaths gather, whether or not it stands out. A place's number is its index.
#[derive(Default)]
pub struct Places {
    pub all: Vec<Place>,
    /// With their sheets. They are numbered on from the others.
    kept: Vec<(KeptPlace, usize)>,
    lookouts: FxHashMap<usize, Lookout>,
}

fn floor_and_plane(plan: &Plan<'_>, sheet: usize) -> (Option<String>, String) {
    let (sheet, name) = (&plan.sheets[sheet], |plane: Plane| format!("{plane:?}").to_lowercase());
    (sheet.floor.clone().map(|(name, _)| name), name(sheet.frame.plane))
}

/// Points at even steps along the sampled paths.
fn trodden(sample: &Sample, ground: &Frame) -> Vec<At> {
    let legs = sample.paths.entries().flat_map(|path| path.points.windows(2));
    let (mut points, mut walked) = (Vec::new(), 0.0);
    for (from, to) in legs.map(|leg| (leg[0], leg[1])).filter(|(from, to)| !ground.is_teleport(*from, *to)) {
        let length = distance(from, to);
        while walked < length {
            points.push([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * walked / length));
            walked += (2.0 * ground.blob).max(length / 50.0);
        }
        walked -= length;
    }
    points
}

impl Places {
    /// `sides` are two releases that are compared: a hazard that only one has may be lost among all the deaths.
    pub fn find(plan: &Plan<'_>, all: &View, sides: &[&View], kept: &[&KeptPlace]) -> Self {
        let sheets = plan.levels.iter().flat_map(|level| level.sheets.iter().map(|sheet| (level.id, *sheet)));
        let sheets: Vec<_> = sheets.filter(|(_, sheet)| plan.sheets[*sheet].has_places && !plan.quick).collect();
        let on_sheet = |&(level, sheet): &(Id, usize)| {
            let (ground, mut places) = (&plan.grounds[sheet], Vec::<Place>::new());
            let Some(whole) = all.sheets.get(&sheet).map(|grids| &grids.sample) else { return places };
            let (trodden, paths) = (trodden(whole, ground), whole.paths.entries().collect::<Vec<_>>());
            for (at, view) in [&all].into_iter().chain(sides).enumerate() {
                let Some(deaths) = view.sheets.get(&sheet).map(|grids| grids.sample.deaths.entries()) else { continue };
                let points: Vec<At> = deaths.clone().map(|death| death.at).collect();
                for peak in peaks::find(ground, &points, &trodden).into_iter().filter(|peak| at == 0 || peak.stands_out)
                {
                    let is_known = |place: &&mut Place| place.is_hazard && place.peak.overlaps(&peak);
                    if at > 0 && places.iter_mut().find(is_known).is_some() {
                        continue;
                    }
                    places.retain(|place| at == 0 || !place.peak.overlaps(&peak));
                    let gate = Gate::of(&peak, ground.blob, deaths.clone(), &paths);
                    let (is_hazard, stands_out) = (peak.stands_out, peak.stands_out && at == 0);
                    places.push(Place { level, sheet, peak: Peak { stands_out, ..peak }, gate, is_hazard });
                }
            }
            places
        };
        let all: Vec<Place> = sheets.par_iter().flat_map_iter(on_sheet).collect();
        let sheet_of = |place: &&KeptPlace| {
            let is_it = |(level, sheet): &&(Id, usize)| {
                plan.names.text(*level) == place.level
                    && floor_and_plane(plan, *sheet) == (place.floor.clone(), place.plane.clone())
            };
            sheets.iter().find(is_it).map(|(_, sheet)| ((*place).clone(), *sheet))
        };
        let kept: Vec<_> = kept.iter().filter_map(sheet_of).collect();
        // Later deaths fall a little outside the edge that was fitted to the first ones.
        let kept_gates = kept.iter().map(|(place, sheet)| (*sheet, Gate { deadly: place.outline, ..place.gate }));
        let mut gates: FxHashMap<usize, Vec<(usize, Gate)>> = FxHashMap::default();
        for (number, (sheet, gate)) in all.iter().map(|place| (place.sheet, place.gate)).chain(kept_gates).enumerate() {
            gates.entry(sheet).or_default().push((number, gate));
        }
        let lookouts = gates.into_iter().map(|(sheet, gates)| (sheet, Lookout::new(&plan.grounds[sheet], gates)));
        Self { all, kept, lookouts: lookouts.collect() }
    }

    /// The smallest hotspot that holds a point, or else the nearest other place that does.
    fn around(&self, sheet: usize, point: At) -> Option<usize> {
        let numbers = self.lookouts.get(&sheet)?.numbers();
        let holding =
            numbers.filter(|number| self.all.get(*number).is_some_and(|place| place.peak.outline.holds(point)));
        let rank = |number: &usize| match &self.all[*number] {
            Place { is_hazard: true, peak, .. } => (0, peak.outline.area()),
            Place { peak, .. } => (1, distance(peak.centre, point)),
        };
        holding.min_by(|one, other| rank(one).partial_cmp(&rank(other)).unwrap_or(std::cmp::Ordering::Equal))
    }

    pub fn keep(&self, plan: &Plan<'_>, number: usize, per_pass: bool) -> KeptPlace {
        let (Place { level, sheet, peak, gate, .. }, text) = (self.all[number], |id| plan.names.text(id).to_owned());
        let (floor, plane) = floor_and_plane(plan, sheet);
        KeptPlace { level: text(level), floor, plane, per_pass, centre: peak.centre, outline: peak.outline, gate }
    }

    /// With its sheet.
    pub fn number_of(&self, plan: &Plan<'_>, place: &KeptPlace) -> Option<(usize, usize)> {
        let is_found =
            |number: &usize| self.all[*number].gate == place.gate && self.keep(plan, *number, place.per_pass) == *place;
        let found = (0..self.all.len()).find(is_found).map(|number| (number, self.all[number].sheet));
        let kept =
            || self.kept.iter().position(|kept| kept.0 == *place).map(|at| (self.all.len() + at, self.kept[at].1));
        found.or_else(kept)
    }
}

impl KeptPlace {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.floor == other.floor && (self.outline.holds(other.centre) || other.outline.holds(self.centre))
    }
}
