//! `unwarned_threat`: a threat that has a tell often hits without it.

use super::*;

pub static UNWARNED_HITS: Figure = Figure::by(&["cause"], |frames| threats::hits(frames)?.mean_of(col("unwarned")));

pub fn look(data: &Evidence<'_>) -> Candidates {
    let (shortest, longest) = (data.limits.warning_shortest, data.limits.warning_longest);
    Candidates::at(data.under(&UNWARNED_HITS, []), |(cause, hits)| {
        let rate = hits.rate().filter(|rate| rate.value >= data.limits.unwarned_share)?;
        let (level, cost) = data.threat_cost(cause, hits.touched);
        let (name, share, most) = (data.cause(cause), percent(rate.value), data.limits.unwarned_share);
        let title = format!("{share} of hits by {name} have no tell {shortest} to {longest} s before them.");
        let advice = format!("Give every attack its tell, at least {shortest} s long.");
        let candidate = Candidate::new(UnwarnedThreat, title, advice).support(hits.p_above(most * 0.75), hits.players);
        let candidate = candidate.chart_of_shares("hits with no warning").figure("unwarned_hits", &name, rate);
        let candidate = candidate.fixed_when(Metric::UnwarnedHits(data.name(cause).into()), AtMost(most));
        Some(candidate.band([0.0, most]).on(level).about(name).costing(cost))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_tell_must_come_neither_too_late_nor_too_early() {
        let said = |seconds| {
            title(
                UnwarnedThreat,
                "",
                &[(60, &format!("start level=1; telegraph cause=bat; damage cause=bat +{seconds}; complete"))],
            )
        };
        assert_eq!(
            [0.05, 1.0, 60.0].map(|seconds| said(seconds).starts_with("100% of hits by bat have no tell")),
            [true, false, true]
        );
    }
}
