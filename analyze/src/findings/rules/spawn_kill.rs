//! `spawn_kill`: players die before they have had a chance to act.

use super::*;

pub static SPAWN_DEATHS: Figure =
    Figure::by(&["level"], |frames| frames.derived(None, deaths)?.share_of(col("at_once")));
pub static SPOT: Figure = Figure::by(&["level", "column"], |frames| {
    frames.derived(None, deaths)?.filter(col("at_once")).means_of(&["x", "y", "z"])
});

fn deaths(frames: &Frames<'_>) -> DataFrame {
    let deaths = frames.counted_tries().into_iter().filter_map(|attempt| {
        let (level, death, spawn) =
            (frames.plan.level(attempt.level), frames.mapped_loss(attempt)?, attempt.opening()?);
        let is_timed = death.kind == Kind::Death && !level.doubts.deaths_at_spawn && death.time >= spawn.time;
        is_timed
            .then(|| (attempt, death.time - spawn.time, level.position(if death.is_placed() { death } else { spawn })))
    });
    let soon = frames.plan.settings.thresholds.spawn_kill_seconds;
    frame!(for (one, alive, [x, y, z]) in deaths => { player: one.player, level: one.level, at_once: alive <= soon, x: x, y: y, z: z })
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let (threshold, seconds) = (data.limits.spawn_kill_share, data.limits.spawn_kill_seconds);
    Candidates::at(data.levels_with(&SPAWN_DEATHS), |(level, deaths)| {
        let rate = deaths.rate().filter(|rate| rate.value >= threshold)?;
        let title =
            format!("{}: {} of deaths come within {seconds} s of a spawn.", data.title(level.id), percent(rate.value));
        let mean = data.mean_point(&SPOT, level.id);
        // With several spawns the mean is nowhere, so it is given only if deaths do gather there.
        let gathers_at = |point| data.places().find(|(_, at)| at.level == level.id && at.peak.outline.holds(point));
        let place = data.on_plane(level, mean).and_then(gathers_at);
        let candidate =
            Candidate::new(SpawnKill, title, format!("Move the spawn, or add a grace period of {seconds} s."))
                .on(level.id)
                .at(
                    place.and_then(|_| crate::figures::point(data.plan, level.id, mean)),
                    place.map(|(number, _)| number),
                )
                .support(deaths.p_above(threshold * 0.75), deaths.players)
                .costing(data.level_cost(level.id, deaths.touched))
                .fixed_when_lower(Metric::SpawnDeaths)
                .chart_of_shares("deaths just after a spawn");
        Some(candidate.figure("spawn_deaths", data.title(level.id), rate).band([0.0, threshold]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn only_deaths_just_after_a_spawn_count() {
        let said =
            |soon| title(SpawnKill, "", &[(soon, "start level=1; death +1"), (100 - soon, "start level=1; death +9")]);
        assert_eq!(said(60), "Level 1: 60% of deaths come within 2 s of a spawn.");
        assert_eq!(said(2), "");
    }
}
