//! `no_rest`: difficulty climbs for several levels with no dip.

use super::{difficulty_spike::tries_per_win, *};

pub fn look(data: &Evidence<'_>) -> Candidates {
    let wins = |level: &Level| data.get(&FIRST_WINS, [level.id]);
    let tries = |level: &Level| tries_per_win(wins(level)).map_or(f64::NAN, |rate| rate.value);
    let (steps, step) = (data.limits.no_rest_levels.max(3.0) as usize, 1.0 + data.limits.no_rest_step);
    // Five levels, each harder than the last, make four steps among themselves.
    let climbs = data.row().chunk_by(|one, next| tries(next) >= step * tries(one)).filter(|climb| climb.len() >= steps);
    let candidates = climbs.filter_map(|climb| {
        let (first, middle, last) = (climb[0], climb[climb.len() / 2 + 1], climb[climb.len() - 1]);
        let title = format!(
            "{} to {}: {} levels running each get harder, from {} to {} tries per win, with no rest.",
            data.title(first.id),
            data.name(last.id),
            climb.len(),
            words::number(tries(first)),
            words::number(tries(last))
        );
        let reached = data.counts(middle.id).players;
        let candidate = Candidate::new(NoRest, title, format!("Put a recovery level before {}.", data.name(middle.id)))
            .on(middle.id)
            .support(wins(first).p_times_above(step.powi(steps as i32 - 1).sqrt(), &wins(last)), wins(last).players)
            .costing(Cost::touching(reached, reached))
            .fixed_when(Metric::Level(LevelRate::FirstWins), AtLeast(1.0 / (step * tries(climb[climb.len() / 2]))))
            .fact("levels", climb.iter().map(|level| &level.name).collect::<Vec<_>>())
            .chart("tries per win");
        let earlier = climb[..climb.len() - 1].iter().rev().take(6).rev();
        let candidate = candidate.beside_all(earlier.map(|level| (data.title(level.id), tries_per_win(wins(level)))));
        Some(candidate.figure("tries_per_win", data.title(last.id), tries_per_win(wins(last))?))
    });
    Candidates { looks: (data.row().len() + 1).saturating_sub(steps), candidates: candidates.collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{levels, title};

    #[test]
    fn one_easier_level_is_a_rest() {
        let said = |losses| title(NoRest, "", &[(60, &levels(losses))]);
        assert!(said(&[0, 1, 2, 3, 5]).contains("5 levels running each get harder, from 1 to 6 tries"));
        assert_eq!(said(&[0, 1, 0, 3, 5]), "");
    }
}
