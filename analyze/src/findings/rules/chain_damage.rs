//! `chain_damage`: one hit leads straight into the next.

use super::*;

pub static CHAINED_HITS: Figure = Figure::by(&["cause"], |frames| threats::hits(frames)?.mean_of(col("chained")));
static CHAINED_BY_LEVEL: Figure =
    Figure::by(&["level", "cause"], |frames| threats::hits(frames)?.mean_of(col("chained")));
static STEADY_HITS: Figure = Figure::by(&["cause"], |frames| threats::hits(frames)?.mean_of(col("steady")));
pub static FIGURES: [&Figure; 3] = [&CHAINED_HITS, &CHAINED_BY_LEVEL, &STEADY_HITS];

/// With this share of its chained hits on a steady beat, a cause is damage over time, as lava is.
const STEADY_SHARE: f64 = 0.45;

impl Evidence<'_> {
    /// The one level that a threat mostly hits on, if there is one, and what the threat costs.
    pub fn threat_cost(&self, cause: Id, affected: u64) -> (Option<Id>, Cost) {
        let hits = |level: Id| self.get(&CHAINED_BY_LEVEL, [level, cause]).bottom();
        let met: Vec<Id> = self.levels.iter().map(|level| level.id).filter(|level| hits(*level) > 0.0).collect();
        let last_deaths = |level: &Id| self.get(&quit_point::LAST_DEATHS_BY_LEVEL, [*level, cause]).touched;
        let lost = met.iter().map(|level| self.part_cost(*level, last_deaths(level), 0).lost).sum();
        let reach = met.iter().map(|level| self.counts(*level).players).max().unwrap_or(self.players);
        let everywhere: f64 = met.iter().map(|level| hits(*level)).sum();
        let mostly_on = met.into_iter().find(|level| hits(*level) >= 0.8 * everywhere);
        (mostly_on, Cost { lost, ..Cost::touching(affected, reach) })
    }
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let (threshold, seconds) = (data.limits.chain_share, data.limits.chain_seconds);
    Candidates::at(data.under(&CHAINED_HITS, []), |(cause, hits)| {
        let steady = data.get(&STEADY_HITS, [cause]).value()? >= STEADY_SHARE;
        let rate = hits.rate().filter(|rate| rate.value >= threshold && !steady)?;
        let ((level, cost), name) = (data.threat_cost(cause, hits.touched), data.cause(cause));
        let share = percent(rate.value);
        let title =
            format!("{share} of hits by {name} come within {seconds} s of the hit before, with no time to recover.");
        let advice = format!("Add invulnerability after a hit, for over {seconds} s.");
        let candidate = Candidate::new(ChainDamage, title, advice)
            .on(level)
            .about(&name)
            .support(hits.p_above(threshold * 0.75), hits.players)
            .costing(cost)
            .fixed_when(Metric::ChainedHits(data.name(cause).into()), AtMost(threshold))
            .chart_of_shares("hits that chain");
        Some(candidate.figure("chained_hits", name, rate).band([0.0, threshold]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_hit_chains_only_within_one_try() {
        let said = |between| {
            title(
                ChainDamage,
                "",
                &[(60, &format!("start level=1; damage cause=bat; {between} damage cause=bat +0.2; complete"))],
            )
        };
        assert!(said("").starts_with("50% of hits by bat come within"), "{}", said(""));
        assert_eq!(said("fail +0.01; start +0.01;"), "");
    }
}
