//! The places that a level's page lists.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{Mapper, levels::named, point};
use crate::{playtest::Topic, report::Hotspot, source::Id, views::Views, words};

const MOST_ON_A_LEVEL: usize = 8;

/// The numbers of the places that stand out, and of any that a finding names. The deadliest come first.
pub fn listed(views: &Views, named_places: &BTreeSet<usize>) -> Vec<usize> {
    let (view, places) = (views.all(), &views.places.all);
    let is_shown = |number: &usize| places[*number].is_hazard || named_places.contains(number);
    let mut all: Vec<usize> =
        (0..places.len()).filter(is_shown).filter(|number| view.died_at(*number).is_some()).collect();
    // One that only the other release of a comparison has is no hotspot here.
    let stands_out = |number: usize| places[number].peak.stands_out || views.all().build.is_none();
    all.retain(|number| stands_out(*number) || named_places.contains(number));
    all.sort_by_cached_key(|number| (places[*number].level, Reverse(view.deaths_at(*number).bottom() as u64)));
    let levels = all.chunk_by(|one, next| places[*one].level == places[*next].level);
    let ranked = levels.flat_map(|level| level.iter().copied().enumerate());
    ranked.filter(|(rank, number)| *rank < MOST_ON_A_LEVEL || named_places.contains(number)).map(|one| one.1).collect()
}

impl Mapper<'_> {
    pub(super) fn hotspots(&self, level: Id) -> Vec<Hotspot> {
        let on_level = self.listed.iter().filter(|number| self.views.places.all[**number].level == level);
        on_level.filter_map(|number| self.hotspot(*number)).collect()
    }

    fn hotspot(&self, number: usize) -> Option<Hotspot> {
        let (plan, view, place) = (self.plan, self.views.all(), &self.views.places.all[number]);
        let (sheet, sums, deaths) = (&plan.sheets[place.sheet], view.died_at(number)?, view.deaths_at(number));
        let (causes, risk) = (named(plan, view.causes_at(number)), view.risk_at(number, place.sheet));
        let (frame, corners) = (&sheet.frame, place.peak.outline.corners());
        // A fall that ends below the picture is shown on its edge.
        let pixel = |point| {
            let [x, y] = frame.pixel_at(point);
            [x, if frame.is_strip() { 0.5 } else { y.min(frame.height as f32) }]
        };
        let centre = pixel(place.peak.centre);
        let lift = centre[1] - frame.pixel_at(place.peak.centre)[1];
        // A strip is one pixel high.
        let shown = |corner: &[f64; 2]| match frame.pixel_at(*corner) {
            [x, _] if frame.is_strip() => [x, 0.5 + 0.3 * corner[1].signum() as f32],
            [x, y] => [x, y + lift],
        };
        let digits = (plan.grounds[place.sheet].blob / 10.0).log10().floor() as i32;
        Some(Hotspot {
            at: point(plan, place.level, sums.centre())?,
            radius: words::rounded(place.peak.radius(), 3),
            outline: corners.iter().map(|corner| corner.map(|axis| words::to_place(axis, digits))).collect(),
            deaths: deaths.bottom() as u64,
            cause: causes.first()?.cause.clone(),
            share: deaths.bottom() / view.counts(place.level).mapped_losses as f64,
            players: deaths.players,
            quits: deaths.touched,
            risk: risk.map(|risk| risk.rate()),
            risk_per: if risk.is_some_and(|risk| risk.per_pass) { "pass" } else { "try" },
            causes,
            floor: sheet.floor.clone().map(|(name, _)| name),
            close_up: String::new(),
            watch: None,
            examples: view.playtest.examples(Topic::Place(number)),
            place: number,
            circle: (centre, (place.peak.radius() * frame.pixels_per_unit()) as f32),
            corners: corners.iter().map(shown).collect(),
            trails: sums.trails.entries().cloned().collect(),
        })
    }
}
