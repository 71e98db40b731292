//! `long_replay`: getting back to where one died takes too long.

use super::*;
use crate::{figures, heat::shape::distance_to_leg, plan::Plan, source::Row, tries::Try};

/// How near, in blobs, counts as being back.
const BACK_WITHIN: f64 = 3.0;

pub static REPLAYS: Figure = Figure::by(&["level"], |frames| frames.derived(None, replays)?.share_of(col("long")));
pub static REPLAY_SECONDS: Figure =
    Figure::by(&["level"], |frames| frames.derived(None, replays)?.mean_of(col("seconds"))).histogram();
static LOG_SECONDS: Figure = Figure::by(&["level"], |frames| frames.derived(None, replays)?.mean_of(col("log")));
static HALFWAY: Figure = Figure::by(&["level", "column"], |frames| {
    frames.derived(None, replays)?.filter(col("long")).means_of(&["x", "y", "z"])
});
pub static FIGURES: [&Figure; 4] = [&REPLAYS, &LOG_SECONDS, &REPLAY_SECONDS, &HALFWAY];

fn replays(frames: &Frames<'_>) -> DataFrame {
    let (tries, long) = (frames.counted_tries(), frames.plan.settings.thresholds.replay_seconds);
    let retries = tries.windows(2).filter(|pair| pair[0].is_retried_by(pair[1]));
    frame!(for (one, (seconds, [x, y, z])) in retries.filter_map(|pair| Some((pair[0], way_back(frames.plan, pair[0], pair[1])?))) => {
        player: one.player, level: one.level, seconds: seconds, log: seconds.ln_1p(), long: seconds > long, x: x, y: y, z: z,
    })
}

/// How long `next` took to reach the place where `lost` ended, and where it was halfway there.
fn way_back<'r>(plan: &Plan<'_>, lost: &Try<'r>, next: &Try<'r>) -> Option<(f64, [f32; 3])> {
    let (level, death) = (plan.level(lost.level), lost.death()?);
    let ground = &plan.grounds[*level.sheets.first()?];
    let placed = |row: &'r Row| Some((ground.on_plane(level.position(row))?, row));
    // A fall ends where no survivor passes, so the moment before it counts as the place too.
    let last_moments = lost.rows.iter().rev().filter_map(placed).take_while(|(_, row)| death.time - row.time <= 1.25);
    let targets: Vec<_> = last_moments.map(|(at, _)| at).collect();
    let (mut way, began) = (next.rows.iter().filter_map(placed), next.opening()?.time);
    let (sampled, reach) = (next.rows.iter().any(|row| row.kind == Kind::Position), BACK_WITHIN * ground.blob);
    let mut last = way.next()?.0;
    let (_, arrival) = way.find(|(to, _)| {
        let from = if sampled { std::mem::replace(&mut last, *to) } else { *to };
        targets.iter().any(|target| distance_to_leg(*target, from, *to) <= reach)
    })?;
    let seconds = Some(arrival.time - began).filter(|seconds| *seconds >= 0.0)?;
    Some((seconds, next.rows.iter().filter(|row| row.time - began >= seconds / 2.0).find_map(placed)?.1.at))
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let threshold = data.limits.replay_seconds;
    let retried = data.levels_with(&REPLAYS).filter(|_| !data.is(Structure::Arena));
    Candidates::at(retried, |(level, replays)| {
        let rate = replays.rate().filter(|rate| rate.value > 0.5)?;
        let median = data.view.sums.histogram(&REPLAY_SECONDS, level.id)?.quantile(0.5)?;
        let title = format!(
            "{}: after a death it takes {} s to get back to the same place.",
            data.title(level.id),
            number(median)
        );
        let halfway = data.mean_point(&HALFWAY, level.id);
        let hard_part = hard_part_near(data, level, halfway);
        let (at, advice) = match hard_part.and_then(|number| data.place_point(number)) {
            Some(at) => (at, format!("Add a checkpoint just after {at}: saving after a hard part keeps the success.")),
            None => figures::point(data.plan, level.id, halfway)
                .map(|at| (at, format!("Add a checkpoint near {at}, halfway back.")))?,
        };
        // A few ways back that are all about as long say more than their count does.
        let logs = data.get(&LOG_SECONDS, [level.id]);
        let by_length = t_tail((logs.value()? - (0.75 * threshold).ln_1p()) / logs.variance().sqrt(), logs.players);
        let candidate = Candidate::new(LongReplay, title, advice)
            .on(level.id)
            .at(Some(at), hard_part)
            .support(2.0 * replays.p_above(0.4).min(by_length), replays.players)
            .costing(data.level_cost(level.id, replays.touched))
            .fixed_when(Metric::LongReplays, AtMost(0.5))
            .fact("median_seconds", median)
            .chart_of_shares(format!("ways back that take over {threshold} s"));
        Some(candidate.figure("long_replays", data.title(level.id), rate).band([0.0, 0.5]))
    })
}

fn hard_part_near(data: &Evidence<'_>, level: &Level, point: [Option<f64>; 3]) -> Option<usize> {
    let (point, ground) = (data.on_plane(level, point)?, &data.plan.grounds[level.sheets[0]]);
    let side = ground.width.max(ground.height) as f64 / ground.pixels_per_unit();
    let hazards = data.places().filter(|(_, place)| place.level == level.id && place.is_hazard);
    let nearest = hazards
        .map(|(number, place)| (distance(place.peak.centre, point), number))
        .min_by(|one, other| one.0.total_cmp(&other.0))?;
    (nearest.0 < side / 5.0).then_some(nearest.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn the_way_back_is_timed_from_the_start_to_the_place_of_death() {
        let way =
            |seconds| format!("start level=1 x=0 y=0; position x=40 y=10 +{seconds}; position x=80 y=20 +{seconds};");
        let said = |seconds| {
            title(LongReplay, "", &[(60, &format!("{0} death x=80 y=20 +1; {0} complete x=99 y=30", way(seconds)))])
        };
        assert_eq!(said(50), "Level 1: after a death it takes 100 s to get back to the same place.");
        assert_eq!(said(2), "");
    }
}
