//! `resource_imbalance`: players gain far more or less of something than they spend.

use super::*;
use crate::frames::{Expr, when};

/// No one player's resources or drops count past this many events.
pub const MOST_EVENTS: u32 = 2_000;

pub static ECONOMY: Figure = Figure::by(&["name"], flows);
static FLOW: Figure = Figure::by(&["name", "cause"], flows);
pub static FIGURES: [&Figure; 2] = [&ECONOMY, &FLOW];

/// Gained over spent.
pub fn flows(frames: &Frames<'_>) -> Option<LazyFrame> {
    let events = frames
        .derived(Kind::Resource, |frames| frames.events(|row| row.kind == Kind::Resource && !row.value.is_nan()))?;
    let positive = |value: Expr| when(value.clone().gt(lit(0.0))).then(value).otherwise(lit(0.0));
    events.filter(col("nth").lt(lit(MOST_EVENTS))).ratio_of(positive(col("value")), positive(lit(0.0) - col("value")))
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let band = [data.limits.resource_lowest, data.limits.resource_highest];
    let flows = data.under(&ECONOMY, []).into_iter().filter(|(_, flow)| flow.bottom() > 0.0 && flow.top() > 0.0);
    Candidates::at(flows, |(resource, flow)| {
        let ratio = flow.mean().filter(|ratio| !(band[0]..=band[1]).contains(&ratio.value))?;
        let largest = |side: fn(&Ratio) -> f64| {
            let share = |(cause, sums)| (data.cause(cause), side(&sums) / side(&flow));
            let mut causes: Vec<_> = data.under(&FLOW, [resource]).into_iter().map(share).collect();
            causes.retain(|(_, share)| *share > 0.0);
            causes.sort_by(|one, other| other.1.total_cmp(&one.1));
            causes.truncate(5);
            causes
        };
        let (sources, sinks) = (largest(Ratio::top), largest(Ratio::bottom));
        let listed = |causes: &[(String, f64)]| {
            words::list(
                &causes.iter().map(|(cause, share)| format!("{cause} ({})", percent(*share))).collect::<Vec<_>>(),
            )
        };
        let name = data.cause(resource);
        let title = format!(
            "Players gain {} times the {name} that they spend. It comes from {} and goes to {}.",
            number(ratio.value),
            listed(&sources),
            listed(&sinks)
        );
        let steady = words::rounded(1.0 / ratio.value, 2);
        let advice = format!("For a steady state, multiply gains by {steady}, or prices by {}.", number(ratio.value));
        let null = ratio.value.clamp(band[0], band[1]).sqrt();
        let candidate = Candidate::new(ResourceImbalance, title, advice)
            .about(&name)
            .support(
                2.0 * t_tail((ratio.value / null).ln().abs() * ratio.value / flow.variance().sqrt(), flow.players),
                flow.players,
            )
            .costing(Cost::touching(flow.players, data.players))
            .knob(&format!("{name} gain"), Some(1.0), steady)
            .fixed_when(
                Metric::Economy(data.name(resource).into()),
                if ratio.value > band[1] { AtMost(band[1]) } else { AtLeast(band[0]) },
            )
            .fact("sources", sources)
            .fact("sinks", sinks)
            .chart("gained over spent");
        Some(candidate.figure("gained_over_spent", name, ratio).band(band))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn gains_are_set_against_what_is_spent() {
        let plays = |gain| {
            format!(
                "start level=1; resource name=gold cause=chest value={gain}; resource name=gold cause=shop value=-10"
            )
        };
        let said = |gain: u32| title(ResourceImbalance, "", &[(30, &plays(gain - 1)), (30, &plays(gain + 1))]);
        assert_eq!(
            said(50),
            "Players gain 5 times the gold that they spend. It comes from chest (100%) and goes to shop (100%)."
        );
        assert_eq!(said(10), "");
    }
}
