//! `difficulty_spike`: a level takes far more tries than its neighbours, or than its role allows.

use playheat_schema::settings::Role;

use super::*;

/// A level meant as a rest is at fault when it takes this many times the tries of the one before.
const NO_RELIEF_RATIO: f64 = 1.2;

pub(super) fn tries_per_win(wins: Ratio) -> Option<Rate> {
    // With no win at all, it takes at least as many tries as there were.
    let inverse = |share: f64| 1.0 / share.max(1.0 / (wins.bottom() + 1.0));
    wins.rate().map(|rate| Rate {
        value: inverse(rate.value),
        low: inverse(rate.high),
        high: inverse(rate.low),
        n: rate.n,
    })
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let main_path: Vec<&Level> =
        data.row().iter().copied().filter(|level| level.settings.role != Some(Role::Bonus)).collect();
    Candidates::at(1..main_path.len(), |at| {
        let level = main_path[at];
        let (neighbours, threshold) = match level.settings.role {
            Some(Role::SkillCheck) => return None,
            Some(Role::Recovery | Role::Introduces) => (vec![main_path[at - 1]], NO_RELIEF_RATIO),
            _ => (vec![main_path[at - 1], *main_path.get(at + 1)?], data.limits.spike_ratio),
        };
        let wins = |level: &Level| data.get(&FIRST_WINS, [level.id]);
        let own = tries_per_win(wins(level))?;
        let theirs: Vec<Rate> = neighbours.iter().map(|level| tries_per_win(wins(level))).collect::<Option<_>>()?;
        let hardest = theirs.iter().map(|rate| rate.value).fold(0.0, f64::max);
        if own.value < threshold * hardest {
            return None;
        }
        let against = match &theirs[..] {
            [before, after] => {
                format!("{} before it and {} after", words::number(before.value), words::number(after.value))
            }
            _ => format!("{} on the level before, which it should be easier than", words::number(hardest)),
        };
        let counts = data.counts(level.id);
        let title = format!(
            "{} is a spike: {} tries per win, against {against}{}.",
            data.title(level.id),
            words::number(own.value),
            data.leavers(level.id, counts.quits)
        );
        let p = neighbours
            .iter()
            .map(|other| wins(other).p_times_above(threshold.sqrt(), &wins(level)))
            .fold(0.0, f64::max);
        let candidate = Candidate::new(DifficultySpike, title, "Ease it, move it later, or teach its mechanic first.")
            .on(level.id)
            .support(p, wins(level).players)
            .costing(data.level_cost(level.id, counts.retried.max(counts.quits)))
            .fixed_when(Metric::Level(LevelRate::FirstWins), AtLeast(1.0 / (threshold * hardest)))
            .chart("tries per win")
            .beside(data.title(neighbours[0].id), theirs[0])
            .figure("tries_per_win", data.title(level.id), own)
            .beside(data.title(neighbours[neighbours.len() - 1].id), theirs.get(1).copied());
        Some(data.with_knob(candidate, level, 1.0 / own.value, (1.0 / hardest).min(0.9)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{levels, title};

    #[test]
    fn a_spike_is_harder_than_both_its_neighbours() {
        let said = |losses| title(DifficultySpike, "", &[(60, &levels(losses))]);
        assert_eq!(said(&[0, 5, 1]), "Level 2 is a spike: 6 tries per win, against 1 before it and 2 after.");
        assert_eq!(said(&[0, 5, 5]), "");
    }
}
