//! `rewarded_death`: dying on purpose is the way to heal.

use super::*;

/// Under this much health, a player has a reason to want a fresh start.
const HURT: f32 = 0.6;
const RESET_SECONDS: f64 = 5.0;

pub static RESETS: Figure = Figure::by(&["hurt", "level", "checkpoint"], |frames| {
    frames.derived(Kind::Checkpoint, arrivals)?.share_of(col("reborn"))
});
static WINS_WHEN_HURT: Figure = Figure::by(&["reborn", "level", "checkpoint"], |frames| {
    frames.derived(Kind::Checkpoint, arrivals)?.filter(col("hurt")).share_of(col("won"))
});
pub static FIGURES: [&Figure; 2] = [&RESETS, &WINS_WHEN_HURT];

/// Arrivals at checkpoints. One is `reborn` if the player died in the open just after it, and came back healed.
fn arrivals(frames: &Frames<'_>) -> DataFrame {
    let (tries, mut rows) = (frames.counted_tries(), Vec::new());
    for (at, attempt) in tries.iter().enumerate() {
        let checkpoints = attempt.rows.iter().enumerate().filter(|(_, row)| row.kind == Kind::Checkpoint);
        for (index, checkpoint) in checkpoints.filter(|(_, row)| !row.health.is_nan()) {
            let in_the_open = attempt.death().is_some_and(|death| death.time - checkpoint.time <= RESET_SECONDS)
                && attempt.rows[index + 1..].iter().all(|row| !matches!(row.kind, Kind::Telegraph | Kind::Checkpoint));
            let hurt = checkpoint.health < HURT;
            let next = tries.get(at + 1).filter(|next| in_the_open && attempt.is_retried_by(next));
            let reborn =
                next.filter(|next| next.opening().is_some_and(|spawn| !hurt || spawn.health > checkpoint.health + 0.2));
            rows.push((attempt, checkpoint.name, hurt, reborn));
        }
    }
    frame!(for (attempt, checkpoint, hurt, reborn) in rows => {
        player: attempt.player, level: attempt.level, checkpoint: checkpoint, hurt: hurt, reborn: reborn.is_some(),
        won: reborn.unwrap_or(attempt).won(),
    })
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let on = |level: Id| data.under(&RESETS, [1, level]).into_iter().map(move |arrivals| (level, arrivals));
    Candidates::at(data.levels.iter().flat_map(|level| on(level.id)), |(level, (checkpoint, hurt))| {
        // A hazard just after the checkpoint kills the healthy too.
        let healthy = data.get(&RESETS, [0, level, checkpoint]);
        let by_chance = healthy.value().unwrap_or(0.0);
        let rate = hurt.rate().filter(|rate| rate.value >= data.limits.rewarded_death_share.max(2.0 * by_chance))?;
        let wins = |reborn: bool| data.get(&WINS_WHEN_HURT, [reborn.into(), level, checkpoint]).rate();
        let (reborn, pressed_on) = (wins(true)?, wins(false));
        if pressed_on.is_some_and(|pressed_on| reborn.value <= pressed_on.value) {
            return None;
        }
        let name = data.cause(checkpoint);
        let title = format!(
            "{}: {} of players who reach {name} hurt die in the open just after it, come back healed, and then win {} of the time{}.",
            data.title(level),
            percent(rate.value),
            percent(reborn.value),
            pressed_on
                .map_or_else(String::new, |rate| format!(", against {} for those who press on", percent(rate.value)))
        );
        let candidate = Candidate::new(
            RewardedDeath,
            title,
            "Restore less on a respawn, heal on arrival instead, or move the checkpoint back.",
        )
        .on(level)
        .about(name)
        .support(hurt.p_above((data.limits.rewarded_death_share / 2.0).max(1.5 * by_chance)), hurt.players)
        .costing(Cost::touching(hurt.touched, data.counts(level).players))
        .fixed_when_lower(Metric::Resets(data.name(checkpoint).into()))
        .chart_of_shares("arrivals that die in the open");
        Some(candidate.figure("reset_deaths", "hurt", rate).beside("healthy", healthy.rate()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_death_to_a_telegraphed_attack_is_not_on_purpose() {
        let plays = |attack| {
            format!("start level=1; checkpoint name=gate health=0.2; {attack} death +2; spawn health=1; complete")
        };
        assert!(
            title(RewardedDeath, "", &[(60, &plays(""))]).starts_with("Level 1: 100% of players who reach gate hurt")
        );
        assert_eq!(title(RewardedDeath, "", &[(60, &plays("telegraph cause=bat +1;"))]), "");
    }
}
