//! `drop_off`: players win a level and then do not come back.

use super::*;
use crate::figures::levels::is_last;

pub fn look(data: &Evidence<'_>) -> Candidates {
    let leaving = |level: &Level| {
        let counts = data.counts(level.id);
        Ratio::of_players(counts.settled - counts.went_on, counts.settled)
    };
    let levels: Vec<&Level> =
        data.row().iter().copied().filter(|level| !is_last(data.plan, level) && leaving(level).players > 0).collect();
    let shares: Vec<f64> = levels.iter().filter_map(|level| leaving(level).value()).collect();
    let usual = if shares.len() > 2 { median(shares) } else { shares.into_iter().reduce(f64::min) }.unwrap_or(0.0);
    Candidates::at(levels, |level| {
        let (left, target) = (leaving(level), level.settings.targets.continuation_rate?);
        let (share, allowed) = (left.value()?, 1.0 - target[0]);
        if share <= allowed + data.limits.target_margin || share < data.limits.drop_off_ratio * usual {
            return None;
        }
        let (name, winners, [these, typical]) =
            (data.title(level.id), count(left.players), [share, usual].map(percent));
        let title = format!(
            "{name}: {these} of its {winners} winners never play another level, against {typical} after the game's typical one."
        );
        let advice = "Look at what follows the win: a long wait, a paywall, a crash, or an unclear way on.";
        let candidate = Candidate::new(DropOff, title, advice)
            .on(level.id)
            .support(left.p_above(allowed.max(data.limits.drop_off_ratio.sqrt() * usual)), left.players)
            .costing(Cost { lost: (share - usual) * left.bottom(), ..Cost::touching(left.touched, left.players) })
            .fixed_when(
                Metric::Leavers,
                AtMost((allowed + data.limits.target_margin).max(data.limits.drop_off_ratio * usual)),
            )
            .chart_of_shares("winners who go on")
            .figure("continuation_rate", data.title(level.id), Rate::of(left.players - left.touched, left.players)?);
        Some(candidate.beside("typical level", Rate::exact(1.0 - usual)).band(target))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{levels, title};

    #[test]
    fn winning_the_last_level_is_no_drop_off() {
        let said = |stop_after| title(DropOff, "", &[(100, &levels(&[0; 4])), (100, &levels(&vec![0; stop_after]))]);
        assert!(said(2).starts_with("Level 2: 50% of its 200 winners never play another level"));
        assert_eq!(said(4), "");
    }
}
