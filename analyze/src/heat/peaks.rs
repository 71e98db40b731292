//! The places where deaths gather, whether each stands out from what is around it, and its shape if it does.

use super::{
    Frame,
    relief::{Cells, Relief},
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
            peaks.push(spot(&fine, summit, ground.blob).unwrap_or(plain));
        }
    }
    let spots: Vec<At> = peaks.iter().filter(|peak| peak.stands_out).map(|peak| peak.centre).collect();
    let wider = [2.0, 4.0].map(|blobs| Relief::new(ground, blobs, deaths, trodden));
    for (relief, most) in [(&fine, MOST_PEAKS), (&wider[0], MOST_WIDE_PEAKS), (&wider[1], MOST_WIDE_PEAKS)] {
        for (peak, background) in
            relief.summits.iter().take(most).filter_map(|at| line_or_zone(relief, *at, ground.blob))
        {
            absorb(&mut peaks, peak, background, deaths, &spots);
        }
    }
    let hazards: Vec<Peak> = peaks.iter().copied().filter(|peak| peak.stands_out).collect();
    peaks.retain(|peak| peak.stands_out || hazards.iter().all(|hazard| !hazard.outline.holds(peak.centre)));
    peaks
}

/// The height of the ridge that leads `far` from a summit, if the summit is `rise` times that, and surely `null` times.
fn ridge_below(relief: &Relief<'_>, summit: usize, far: f32, [rise, null, budget]: [f64; 3]) -> Option<f32> {
    let (height, ridge) = (relief.height(summit), relief.ridge_height(summit, far.max(relief.side() / 4.0)));
    // The ridge is measured over about twice the ground.
    let [own, all] =
        [height, height + 2.0 * ridge + 1.0].map(|height| f64::from(height * relief.deaths_per_height(summit)));
    let is_sure = binomial_tail(own, all, null / (null + 2.0)) < budget / relief.summits.len() as f64;
    (f64::from(height) >= rise * f64::from(ridge) && is_sure).then_some(ridge)
}

fn is_compact(relief: &Relief<'_>, summit: usize, top: &Cells) -> bool {
    2.0 * relief.reach(summit, top) <= (8.0 * relief.sigma()).max(relief.side() / 4.0)
}

fn spot(relief: &Relief<'_>, summit: usize, blob: f64) -> Option<Peak> {
    let ridge = ridge_below(relief, summit, 8.0 * relief.sigma(), [LEAST_RISE, 1.0, 0.02])?;
    let top =
        relief.top(summit).filter(|top| is_compact(relief, summit, top) && is_more_than_ground(relief, summit, top));
    let just_the_summit = || [summit].into_iter().collect();
    shaped(relief, top.unwrap_or_else(just_the_summit), [ridge, relief.height(summit)], blob).map(|(peak, _)| peak)
}

/// Over a long way, bends and narrows alone make the ground rise and fall, so these must rise further than a spot.
fn line_or_zone(relief: &Relief<'_>, summit: usize, blob: f64) -> Option<(Peak, f64)> {
    let top = relief.top(summit).filter(|top| relief.blob() > blob || !is_compact(relief, summit, top))?;
    let far = is_more_than_ground(relief, summit, &top).then(|| 2.0 * relief.reach(summit, &top))?;
    let ridge = ridge_below(relief, summit, far, [LEAST_ODDS, LEAST_ODDS.sqrt(), 0.004])?;
    shaped(relief, top, [ridge, relief.height(summit)], blob)
}

/// With how many deaths the ground around it has to a unit of area.
fn shaped(relief: &Relief<'_>, top: Cells, [ridge, height]: [f32; 2], blob: f64) -> Option<(Peak, f64)> {
    let core = relief.deaths_in(&top);
    let mut own = relief.deaths_in(&relief.with_slopes(top, ridge + 0.1 * (height - ridge)));
    let rough = Shape::around(Some(&own).filter(|own| !own.is_empty())?).widened(blob / 2.0);
    let ring = rough.widened(4.0 * blob);
    let in_ring = relief.deaths.iter().filter(|death| ring.holds(**death) && !rough.holds(**death)).count();
    let background = (in_ring as f64 / (ring.area() - rough.area())).min(relief.density(ridge));
    let (footprint, centre) = (
        Shape::fitted(&mut own, background, blob / 20.0).widened(blob / 1e3),
        mean(if core.is_empty() { &own } else { &core }),
    );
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
fn is_more_than_ground(relief: &Relief<'_>, summit: usize, top: &Cells) -> bool {
    let Some(play) = relief.share_of_play(top) else { return relief.reach(summit, top) < relief.longest_side() / 3.0 };
    let deaths = relief.deaths_in(top).len() as f64 / relief.deaths.len() as f64;
    play < 0.5 && deaths * (1.0 - play) >= LEAST_ODDS * play * (1.0 - deaths)
}

/// Adds a line or a zone in place of the pieces of it that were found, unless it is only a blur of those.
fn absorb(peaks: &mut Vec<Peak>, wide: Peak, background: f64, deaths: &[At], spots: &[At]) {
    // Ground with several spots of its own is where the level is played, and no one hazard.
    if spots.iter().filter(|spot| wide.footprint.holds(**spot)).count() > 1 {
        return;
    }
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
