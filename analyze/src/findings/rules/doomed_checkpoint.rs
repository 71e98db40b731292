//! `doomed_checkpoint`: a checkpoint saves players who are too hurt to win.

use super::*;

pub static WINS_FROM: Figure =
    Figure::by(&["nearly_dead", "level", "checkpoint"], |frames| frames.derived(None, starts)?.share_of(col("won")));

/// The tries that say what health they began with, and the checkpoint that they began from.
fn starts(frames: &Frames<'_>) -> DataFrame {
    let (mut saved, mut rows, any) = (None, Vec::new(), frames.plan.survey.kinds.contains(Kind::Checkpoint));
    for attempt in frames.counted_tries() {
        let here = (attempt.player, attempt.level);
        if let Some(opening) = attempt.opening() {
            saved = saved.filter(|(at, _)| *at == here && attempt.first().kind != Kind::Start);
            let health = [opening.health, attempt.first().health].into_iter().find(|health| !health.is_nan());
            rows.extend(health.map(|health| (attempt, saved.map_or(NONE, |(_, name)| name), f64::from(health))));
        }
        let last = any.then(|| attempt.rows.iter().rfind(|row| row.kind == Kind::Checkpoint)).flatten();
        saved = last.map(|checkpoint| (here, checkpoint.name)).or(saved);
    }
    frame!(for (attempt, checkpoint, health) in rows => {
        player: attempt.player, level: attempt.level, checkpoint: checkpoint, won: attempt.won(),
        nearly_dead: health < frames.plan.settings.thresholds.doomed_health,
    })
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let from = |level: Id| data.under(&WINS_FROM, [0, level]).into_iter().map(move |start| (level, start));
    Candidates::at(data.levels.iter().flat_map(|level| from(level.id)), |(id, (checkpoint, healthy))| {
        let hurt = data.get(&WINS_FROM, [1, id, checkpoint]);
        let (doomed, others) = (hurt.rate()?, healthy.rate()?);
        if doomed.value >= data.limits.doomed_ratio * others.value {
            return None;
        }
        let name = if checkpoint == NONE { "the start" } else { data.name(checkpoint) };
        let (level, health) = (data.title(id), percent(data.limits.doomed_health));
        let title = format!(
            "{level}: tries from {name} that begin under {health} health win {} of the time, against {} for the rest.",
            percent(doomed.value),
            percent(others.value)
        );
        let candidate =
            Candidate::new(DoomedCheckpoint, title, "Restore health there, or move it back from the fight.")
                .on(id)
                .about(name)
                .support(healthy.p_times_above(data.limits.doomed_ratio.sqrt().recip(), &hurt), hurt.players)
                .costing(data.level_cost(id, hurt.players))
                .fixed_when_lower(Metric::DoomedStarts(data.name(checkpoint).into()))
                .chart_of_shares("win rate");
        Some(candidate.figure("win_rate", format!("under {health} health"), doomed).beside("the rest", others))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_try_is_from_the_last_checkpoint_before_its_spawn() {
        let from =
            |health, end| format!("start level=1 health=1; checkpoint name=gate; death; spawn health={health}; {end}");
        let said = |end| title(DoomedCheckpoint, "", &[(60, &from(1.0, "complete")), (60, &from(0.1, end))]);
        assert!(said("death").starts_with("Level 1: tries from gate that begin under"));
        assert_eq!(said("complete"), "");
    }
}
