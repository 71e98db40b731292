//! Where a player went over the same ground again and again, with nothing to fight or pick up.

use playheat_schema::{Kind, settings::Structure};

use crate::{
    heat::shape::{At, distance},
    plan::Plan,
    source::Row,
    tries::Try,
};

/// A stride is what a player covers in this long at their best speed, but at most this part of the level.
const STRIDE_SECONDS: f64 = 0.4;
const LONGEST_STRIDE: f64 = 0.025;
/// Standing still between two strides counts for no more than this.
const SLOWEST_STRIDE_SECONDS: f64 = 3.0;
const STRIDES_REMEMBERED: usize = 256;
/// After a fight or a find, this long is spent on that.
const BUSY_SECONDS: f64 = 8.0;
/// One spell of wandering lies within this many strides of its middle.
const SPELL_STRIDES: f64 = 12.0;

pub struct Wander<'r> {
    pub seconds: f64,
    /// The sample nearest to its middle.
    pub row: &'r Row,
    pub centre: At,
    /// It lasted to the try's end.
    pub ends_try: bool,
}

/// A try's longest spell, if that lasts `lost_seconds`.
pub fn find<'r>(plan: &Plan<'_>, attempt: &Try<'r>) -> Option<Wander<'r>> {
    let (least, end) = (plan.settings.thresholds.lost_seconds, attempt.last().time);
    (attempt.sampled && plan.structure != Structure::Arena && end - attempt.first().time >= least).then_some(())?;
    let ground = &plan.grounds[*plan.level(attempt.level).sheets.first()?];
    let (mut samples, mut busy_until) = (Vec::new(), f64::MIN);
    for row in attempt.rows {
        match row.kind {
            Kind::Position => samples.extend(ground.on_plane(row.at).map(|at| (at, row, row.time < busy_until))),
            Kind::Damage | Kind::Telegraph | Kind::Kill | Kind::Resource | Kind::Drop => {
                busy_until = row.time + BUSY_SECONDS
            }
            _ => {}
        }
    }
    // Over several samples, so that a position's jitter is no speed.
    let speed =
        |steps: &[(At, &Row, bool)]| distance(steps[0].0, steps[4].0) / (steps[4].1.time - steps[0].1.time).max(0.1);
    let length = ground.width.max(ground.height) as f64 / ground.pixels_per_unit();
    let stride = (STRIDE_SECONDS * samples.windows(5).map(speed).fold(0.0, f64::max))
        .clamp(LONGEST_STRIDE * length / 8.0, LONGEST_STRIDE * length);
    samples.dedup_by(|next, last| distance(next.0, last.0) < stride);

    let retread = |at: usize| {
        let (point, row, is_busy) = samples[at];
        let earlier = &samples[at.saturating_sub(STRIDES_REMEMBERED)..at - 1];
        // Coming back the way that one came is not being lost, but a third time is.
        let visits = earlier.chunk_by(|one, next| distance(one.0, point) < stride && distance(next.0, point) < stride);
        let is_known = !is_busy && visits.filter(|visit| distance(visit[0].0, point) < stride).nth(1).is_some();
        is_known.then(|| (point, row, (row.time - samples[at - 1].1.time).clamp(0.0, SLOWEST_STRIDE_SECONDS)))
    };
    let steps: Vec<_> = (1..samples.len()).filter_map(retread).filter(|step| !step.2.is_nan()).collect();
    let spell = |middle: At| steps.iter().filter(move |step| distance(step.0, middle) <= SPELL_STRIDES * stride);
    let seconds = |middle: At| spell(middle).map(|step| step.2).sum::<f64>();
    let middles = steps.iter().step_by(1 + steps.len() / 32).map(|step| (seconds(step.0), step.0));
    let (seconds, middle) =
        middles.max_by(|one, other| one.0.total_cmp(&other.0)).filter(|longest| longest.0 >= least)?;
    let centre = [0, 1].map(|axis| spell(middle).map(|step| step.0[axis] * step.2).sum::<f64>() / seconds);
    let nearest = spell(middle).min_by(|one, other| distance(one.0, centre).total_cmp(&distance(other.0, centre)))?;
    let ends_try = distance(samples.last()?.0, middle) <= SPELL_STRIDES * stride;
    Some(Wander { seconds, row: nearest.1, centre, ends_try })
}
