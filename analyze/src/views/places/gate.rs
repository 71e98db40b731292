//! Who ran a place's risk. On open ground it is those who entered the hazard. On a narrow track it is all who came
//! along it, since those who clear a pit or jump a spike never touch the place where others die.

use serde::{Deserialize, Serialize};

use super::sample::{Death, Path};
use crate::heat::{
    peaks::Peak,
    shape::{At, Shape, distance, distance_to_leg, mean},
};

/// Of the paths within four times a track's reach, this share are on it. On open ground it is a quarter.
const ON_A_TRACK: f64 = 0.6;
/// A wider one must be little wider than its victims' own ways, or some would pass by without running the risk.
const ON_A_WIDE_TRACK: f64 = 0.85;
/// In blobs, on each side.
const WIDEST_TRACK: f64 = 6.0;
/// Where more than this share of passes end in death, the risk was run earlier.
const CERTAIN: f64 = 0.9;
/// Enough of a place's victims to say where they came from.
const MOST_VICTIMS: usize = 60;

/// Where a player was at four moments before a death, the latest first.
type Approach = [At; 4];

/// Deaths in `deadly`, over passes through `passed`, are a place's risk.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Gate {
    pub deadly: Shape,
    pub passed: Shape,
    /// A pass is over this far outside, so that a player on the edge does not make many.
    pub slack: f64,
}

impl Gate {
    pub fn of<'s>(peak: &Peak, blob: f64, deaths: impl Iterator<Item = &'s Death>, paths: &[&Path]) -> Self {
        let own = deaths.filter(|death| peak.outline.holds(death.at));
        let approach = |death: &Death| Some(death.before?.map(|point| point.map(f64::from)));
        let victims: Vec<Approach> = own.filter_map(approach).take(MOST_VICTIMS).collect();
        let widened = |passed| Self { deadly: peak.outline, passed, slack: blob };
        // `None` where death is all but certain.
        let passes = |gate: &Self| {
            let through: Vec<_> = paths.iter().filter(|path| gate.passed.meets_path(&path.points)).collect();
            let died = through.iter().filter(|path| path.death.is_some_and(|at| gate.deadly.holds(at))).count();
            Some(through.len()).filter(|passes| *passes == 0 || died as f64 <= CERTAIN * *passes as f64)
        };
        let track = |moment: usize| {
            let (point, reach) = track_among(&victims, moment, blob, paths)?;
            // A jump may arc out of the gate on its way from the track to the hazard, and is still one pass.
            let slack = distance(point, peak.centre).max(blob);
            let gate = Self { slack, ..widened(peak.outline.with(point, (2.5 * blob).max(1.5 * reach))) };
            Some((passes(&gate)?, gate))
        };
        let tight = Self { deadly: peak.footprint.widened(blob / 4.0), passed: peak.footprint, slack: blob };
        let on_a_track = [0, 1].into_iter().filter_map(track).max_by_key(|(passes, _)| *passes);
        (on_a_track.map(|(_, gate)| gate))
            .or_else(|| passes(&tight).map(|_| tight))
            .or_else(|| [2, 3].into_iter().find_map(track).map(|(_, gate)| gate))
            .unwrap_or_else(|| widened(peak.outline.widened(blob)))
    }
}

/// The middle of the track that victims were on at a moment, and its reach on each side, if all who come by keep to it.
fn track_among(victims: &[Approach], moment: usize, blob: f64, paths: &[&Path]) -> Option<(At, f64)> {
    let around = |centre: At, reach: f64| {
        victims.iter().map(move |before| before[moment]).filter(move |point| distance(centre, *point) <= reach)
    };
    let busiest = victims.iter().map(|before| before[moment]).max_by_key(|point| around(*point, blob).count())?;
    let off = |point: At, way: &[At]| {
        way.windows(2).map(|leg| distance_to_leg(point, leg[0], leg[1])).fold(f64::MAX, f64::min)
    };
    let keep_to = |point: At, reach: f64, share: f64| {
        let near: Vec<f64> =
            paths.iter().map(|path| off(point, &path.points)).filter(|off| *off <= 4.0 * reach).collect();
        (near.iter().filter(|off| **off <= reach).count() as f64 >= share * near.len() as f64).then_some((point, reach))
    };
    keep_to(busiest, blob, ON_A_TRACK).or_else(|| {
        let middle = mean(&around(busiest, 2.0 * WIDEST_TRACK * blob).collect::<Vec<_>>());
        let mut spread: Vec<f64> = victims.iter().map(|before| off(middle, before)).collect();
        spread.sort_by(f64::total_cmp);
        keep_to(
            middle,
            Some(spread[spread.len() * 19 / 20]).filter(|reach| *reach <= WIDEST_TRACK * blob)?,
            ON_A_WIDE_TRACK,
        )
    })
}
