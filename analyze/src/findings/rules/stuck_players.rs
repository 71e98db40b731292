//! `stuck_players`: many lose three times running, and then leave more often than they do elsewhere.

use super::*;

pub static STUCK_LEFT: Figure = Figure::by(&["level"], |frames| {
    let third_loss = col("lost").and(col("replay").not()).and(col("losses_before").gt_eq(lit(2)));
    let tries =
        frames.tries_in(Structure::Levels)?.with_column(third_loss.alias("stuck")).filter(col("stuck").or(col("quit")));
    let players = tries.group_by(["player", "level"]).agg([col("stuck").any(true), col("quit").any(true)]);
    players.filter(col("stuck")).share_of(col("quit"))
});

pub fn look(data: &Evidence<'_>) -> Candidates {
    let levels = data.levels_with(&STUCK_LEFT);
    let everywhere: Ratio = levels.clone().map(|(_, stuck)| stuck).sum();
    Candidates::at(levels, |(level, stuck)| {
        let elsewhere = Ratio::of_players(everywhere.touched - stuck.touched, everywhere.players - stuck.players);
        let share = stuck.players as f64 / data.counts(level.id).players as f64;
        let (here, usually) = (stuck.rate()?, elsewhere.rate()?);
        if share <= data.limits.stuck_share || here.value < data.limits.stuck_ratio * usually.value {
            return None;
        }
        let (name, [many, leave, others]) = (data.title(level.id), [share, here.value, usually.value].map(percent));
        let title = format!(
            "{name}: {many} of its players lose three times running, and {leave} of those leave for good, against {others} on other levels."
        );
        let candidate = Candidate::new(StuckPlayers, title, "Offer help, or an easier level, after the third loss.")
            .on(level.id)
            .support(stuck.p_times_above(data.limits.stuck_ratio.sqrt(), &elsewhere), stuck.players)
            .costing(data.part_cost(level.id, stuck.touched, stuck.players))
            .fixed_when_lower(Metric::StuckLeavers)
            .fact("stuck_share", share)
            .chart_of_shares("stuck players who leave");
        Some(candidate.figure("left", data.title(level.id), here).beside("other levels", usually))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{levels, title};

    #[test]
    fn it_takes_three_losses_running() {
        let leaves = |losses| levels(&[3]) + &"start level=2; death;".repeat(losses);
        let said = |losses| title(StuckPlayers, "", &[(80, &levels(&[3, 3, 3])), (80, &leaves(losses))]);
        assert!(said(3).starts_with("Level 2: 100% of its players lose three times running, and 50% of those leave"));
        assert_eq!(said(2), "");
    }
}
