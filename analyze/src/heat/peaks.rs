//! The places where deaths gather, whether each stands out from what is around it, and its shape if it does.

use super::{
    Frame,
    relief::Relief,
    shape::{At, Shape, distance, mean},
};
use crate::stats::binomial_tail;

const MOST_PEAKS: usize = 60;
/// Of the wider blurs, which look for lines and zones.
const MOST_WIDE_PEAKS: usize = 8;
/// The radius of a place that has no shape of its own, in blobs.
const RADIUS: f64 = 2.5;
/// A peak must be this many times as high as the best ridge that leads away from it.
const LEAST_RISE: f64 = 1.5;
/// A line or a zone must have this many times the deaths of other ground, for the same play.
const LEAST_ODDS: f64 = 2.5;

#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub centre: At,
    /// The hazard itself, as closely as its deaths show it.
    pub footprint: Shape,
    /// With a margin. This is what is drawn, and what its deaths are counted in.
    pub outline: Shape,
    /// Chance would not pile this many deaths here, were they scattered along the paths nearby.
    pub stands_out: bool,
}

impl Peak {
    pub fn radius(&self) -> f64 {
        self.outline.corners().into_iter().map(|corner| distance(corner, self.centre)).fold(0.0, f64::max)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.outline.holds(other.centre) || other.outline.holds(self.centre)
    }
}

/// `trodden` has points at even steps along some paths, and is empty where movement is not sampled.
pub fn find(ground: &Frame, deaths: &[At], trodden: &[At]) -> Vec<Peak> {
    let mut peaks: Vec<Peak> = Vec::new();
    let fine = Relief::new(ground, 1.0, deaths, trodden);
    for &summit in &fine.summits {
        let centre = fine.place_of(summit);
        if fine.height(summit) < 1.5 || peaks.len() == MOST_PEAKS {
            break;
        }
        let is_taken =
            |higher: &Peak| distance(higher.centre, centre) < 3.5 * ground.blob || higher.outline.holds(centre);
        if !peaks.iter().any(is_taken) {
            let disc = Shape::around(&[centre]).widened(RADIUS * ground.blob);
            let plain = Peak { centre, footprint: disc, outline: disc, stands_out: false };
            peaks.push(hazard(&fine, summit, ground.blob).map_or(plain, |(peak, _)| peak));
        }
    }
    for wide in [2.0, 4.0].map(|blobs| Relief::new(ground, blobs, deaths, trodden)) {
        for (peak, background) in
            wide.summits.iter().take(MOST_WIDE_PEAKS).filter_map(|at| hazard(&wide, *at, ground.blob))
        {
            absorb(&mut peaks, peak, background, deaths);
        }
    }
    let hazards: Vec<Peak> = peaks.iter().copied().filter(|peak| peak.stands_out).collect();
    peaks.retain(|peak| peak.stands_out || hazards.iter().all(|hazard| !hazard.outline.holds(peak.centre)));
    peaks
}

/// A summit that stands out, and how many deaths the ground around it has to a unit of area.
fn hazard(relief: &Relief<'_>, summit: usize, blob: f64) -> Option<(Peak, f64)> {
    let (height, near) = (relief.height(summit), (8.0 * relief.sigma()).max(relief.side() / 4.0));
    let ridge_below = |far: f32, rise: f64, null: f64, budget: f64| {
        let ridge = relief.ridge_height(summit, far);
        // The ridge is measured over about twice the ground.
        let [own, all] =
            [height, height + 2.0 * ridge + 1.0].map(|height| f64::from(height * relief.deaths_per_height(summit)));
        let is_sure = binomial_tail(own, all, null / (null + 2.0)) < budget / relief.summits.len() as f64;
        (f64::from(height) >= rise * f64::from(ridge) && is_sure).then_some(ridge)
    };
    let top = relief.top(summit).filter(|top| is_more_than_ground(relief, summit, top));
    let (is_wide, far) = (relief.blob() > blob, top.as_ref().map(|top| 2.0 * relief.reach(summit, top)));
    // Over a long way, bends and narrows alone make the ground rise and fall, so a line or a zone must rise further.
    let broad = far
        .filter(|far| is_wide || *far > near)
        .map(|far| ridge_below(far.max(relief.side() / 4.0), LEAST_ODDS, LEAST_ODDS.sqrt(), 0.004));
    let ridge = broad.flatten().or_else(|| ridge_below(near, LEAST_RISE, 1.0, 0.02).filter(|_| !is_wide))?;
    let top = top.filter(|_| broad != Some(None)).unwrap_or_else(|| [summit].into_iter().collect());
    let mut own = relief.deaths_in(&relief.with_slopes(top, ridge + 0.1 * (height - ridge)));
    let rough = Shape::around(Some(&own).filter(|own| !own.is_empty())?).widened(blob / 2.0);
    let ring = rough.widened(4.0 * blob);
    let in_ring = relief.deaths.iter().filter(|death| ring.holds(**death) && !rough.holds(**death)).count();
    let background = (in_ring as f64 / (ring.area() - rough.area())).min(relief.density(ridge));
    let (footprint, centre) = (Shape::fitted(&mut own, background, blob / 20.0).widened(blob / 1e3), mean(&own));
    let (mut outline, fringe) = (footprint.widened(blob).with(centre, 2.0 * blob), footprint.widened(2.5 * blob));
    // Where hardly anything else kills, the deaths just outside are the hazard's too.
    let strays: Vec<_> =
        relief.deaths.iter().filter(|death| fringe.holds(**death) && !outline.holds(**death)).collect();
    if background * (fringe.area() - outline.area()) < 0.5 {
        outline = strays.into_iter().fold(outline, |outline, death| outline.with(*death, blob / 4.0));
    }
    Some((Peak { centre, footprint, outline, stands_out: true }, background))
}

/// A long or broad rise may be just the ground that the level is played on.
fn is_more_than_ground(relief: &Relief<'_>, summit: usize, top: &super::relief::Cells) -> bool {
    let Some(play) = relief.share_of_play(top) else { return relief.reach(summit, top) < relief.longest_side() / 3.0 };
    let deaths = relief.deaths_in(top).len() as f64 / relief.deaths.len() as f64;
    play < 0.5 && deaths * (1.0 - play) >= LEAST_ODDS * play * (1.0 - deaths)
}

/// Adds a line or a zone in place of the pieces of it that were found, unless it is only a blur of those.
fn absorb(peaks: &mut Vec<Peak>, wide: Peak, background: f64, deaths: &[At]) {
    let is_piece = |peak: &Peak| peak.stands_out && peak.overlaps(&wide);
    let own: Vec<At> = deaths.iter().copied().filter(|death| wide.footprint.holds(*death)).collect();
    let pieces: Vec<Shape> = peaks.iter().filter(|peak| is_piece(peak)).map(|peak| peak.outline).collect();
    let rest = own.iter().filter(|death| !pieces.iter().any(|piece| piece.holds(**death))).count() as f64;
    if rest < (0.15 * own.len() as f64).max(2.0 * background * wide.footprint.area() + 3.0) {
        return;
    }
    // A far deadlier spot inside a zone is a hazard of its own.
    let density = |shape: &Shape| own.iter().filter(|death| shape.holds(**death)).count() as f64 / shape.area();
    peaks.retain(|peak| !is_piece(peak) || density(&peak.outline) > 4.0 * density(&wide.outline));
    peaks.push(wide);
}
