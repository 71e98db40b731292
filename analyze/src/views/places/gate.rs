//! Who ran a place's risk. On open ground it is those who entered the hazard. On a narrow track it is all who came
//! along it, since those who clear a pit or jump a spike never touch the place where others die.

use serde::{Deserialize, Serialize};

use super::sample::{Death, Path};
use crate::heat::{
    peaks::Peak,
    shape::{At, Shape, distance, distance_to_leg},
};

/// Of the paths within four blobs of a point on a track, this share are within one. On open ground it is a quarter.
const ON_A_TRACK: f64 = 0.6;
/// Where more than this share of passes end in death, the risk was run earlier.
const CERTAIN: f64 = 0.9;
/// Enough of a place's victims to say where they came from.
const MOST_VICTIMS: usize = 60;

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
        let victims: Vec<_> = own.filter_map(|death| death.before).take(MOST_VICTIMS).collect();
        let widened = |passed| Self { deadly: peak.outline, passed, slack: blob };
        // `None` where death is all but certain.
        let passes = |gate: &Self| {
            let through: Vec<_> = paths.iter().filter(|path| gate.passed.meets_path(&path.points)).collect();
            let died = through.iter().filter(|path| path.death.is_some_and(|at| gate.deadly.holds(at))).count();
            Some(through.len()).filter(|passes| *passes == 0 || died as f64 <= CERTAIN * *passes as f64)
        };
        let track = |moment: usize| {
            let before: Vec<At> = victims.iter().map(|before| before[moment].map(f64::from)).collect();
            let gate = widened(peak.outline.with(track_among(&before, blob, paths)?, 2.5 * blob));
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

/// The point that most of `points` are near, if the paths there keep to one track.
fn track_among(points: &[At], blob: f64, paths: &[&Path]) -> Option<At> {
    let company = |point: &&At| points.iter().filter(|other| distance(**point, **other) <= blob).count();
    let point = *points.iter().max_by_key(company)?;
    let nearest = |path: &&Path| {
        path.points.windows(2).map(|leg| distance_to_leg(point, leg[0], leg[1])).fold(f64::MAX, f64::min) / blob
    };
    let near: Vec<f64> = paths.iter().map(nearest).filter(|blobs| *blobs <= 4.0).collect();
    let on_it = near.iter().filter(|blobs| **blobs <= 1.0).count() as f64;
    (on_it >= ON_A_TRACK * near.len() as f64).then_some(point)
}
