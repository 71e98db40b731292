//! `unavoidable_threat`: even the best players cannot dodge it.

use super::*;

pub fn look(data: &Evidence<'_>) -> Candidates {
    let threshold = data.limits.unavoidable_share;
    let met = data.plan.survey.telegraphed.iter().map(|cause| (*cause, data.under(&threats::TELLS_THAT_HIT, [*cause])));
    Candidates::at(met.filter(|(_, bands)| !bands.is_empty()), |(cause, bands)| {
        let everyone: Ratio = bands.iter().map(|(_, band)| *band).sum();
        let mut best = Ratio::default();
        for (_, band) in bands.iter().rev() {
            if 4 * best.players < everyone.players {
                best += *band;
            }
        }
        let (rate, overall) = (best.rate()?, everyone.rate()?);
        if rate.value.min(overall.value) < threshold {
            return None;
        }
        let ((level, cost), name) = (data.threat_cost(cause, everyone.touched), data.cause(cause));
        let title = format!("{} of attacks by {name} hit, even for the best quarter of players.", percent(rate.value));
        let candidate = Candidate::new(
            UnavoidableThreat,
            title,
            "Open a dodge window: a longer tell, a shorter reach, or a safe spot.",
        )
        .on(level)
        .about(name)
        .support(best.p_above(2.0 * threshold - 1.0), best.players)
        .costing(cost)
        .fixed_when(Metric::TellsThatHit(data.name(cause).into()), AtMost(threshold))
        .chart_of_shares("tells that end in a hit");
        Some(candidate.figure("hit_rate", "best quarter", rate).beside("everyone", overall).band([0.0, threshold]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_threat_that_the_best_players_dodge_is_fair() {
        let (hit, dodged) = (
            "start level=1; telegraph cause=bat; damage cause=bat +1; death",
            "start level=1; telegraph cause=bat; complete",
        );
        assert_eq!(
            title(UnavoidableThreat, "", &[(200, hit)]),
            "100% of attacks by bat hit, even for the best quarter of players."
        );
        assert_eq!(title(UnavoidableThreat, "", &[(150, hit), (50, dodged)]), "");
    }
}
