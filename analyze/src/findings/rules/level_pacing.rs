//! `level_pacing`: character levels come at the wrong pace, or one takes far longer than the last.

use playheat_tuning::Curve;

use super::*;
use crate::words::rounded;

/// The first level that is earned.
const FIRST: u32 = 2;
/// A longer pause between events is not play.
const LONGEST_PAUSE_SECONDS: f64 = 600.0;

pub static PACING: Figure =
    Figure::by(&["reached"], |frames| frames.derived(Kind::LevelUp, level_ups)?.mean_of(col("log")));

/// With the logarithm of the seconds played since the last.
fn level_ups(frames: &Frames<'_>) -> DataFrame {
    let mut rows = Vec::new();
    for (number, player) in (0_u32..).zip(frames.part.players) {
        let (mut played, mut reached) = (0.0, 1.0);
        for session in &player.sessions {
            let mut clock = f64::NAN;
            for row in &session.rows {
                played +=
                    Some(row.time - clock).filter(|gap| (0.0..LONGEST_PAUSE_SECONDS).contains(gap)).unwrap_or(0.0);
                clock = if row.time.is_nan() { clock } else { row.time };
                if row.kind == Kind::LevelUp && row.value > reached {
                    let counts = frames.selection.has_sender(player, session) && frames.has(row) && played > 0.0;
                    rows.extend((counts && row.value == reached + 1.0).then_some((number, row.value, played)));
                    (played, reached) = (0.0, row.value);
                }
            }
        }
    }
    frame!(for (player, reached, played) in rows => { player: player, reached: reached as u32, log: f64::ln(played) })
}

/// The sums are of logarithms, so that a player who idles for an hour does not move the mean.
fn seconds(logs: &Ratio) -> Rate {
    let mean = logs.mean().unwrap_or(Rate::exact(0.0));
    Rate { value: mean.value.exp(), low: mean.low.exp(), high: mean.high.exp(), n: mean.n }
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let levels: Vec<(u32, Ratio)> = data.under(&PACING, []).into_iter().filter(|(_, logs)| logs.players >= 3).collect();
    let jumps =
        Candidates::at(levels.windows(2).enumerate(), |(at, pair)| jump(data, pair[0], pair[1], levels.get(at + 2)));
    jumps.and(Candidates::at(data.plan.settings.pacing.seconds, |band| off_target(data, &levels, band)))
}

fn jump(
    data: &Evidence<'_>,
    (before, earlier): (u32, Ratio),
    (level, logs): (u32, Ratio),
    after: Option<&(u32, Ratio)>,
) -> Option<Candidate> {
    let threshold = data.limits.pacing_jump.ln();
    // The first level is often given away, which is no fault of the second.
    let gap = logs.mean_gap(&earlier).filter(|gap| gap.size >= threshold && before + 1 == level)?;
    if before == FIRST && after.is_none_or(|(_, next)| logs.mean_gap(next).is_none_or(|gap| gap.size < threshold / 2.0))
    {
        return None;
    }
    let (own, usual) = (seconds(&logs), seconds(&earlier));
    let title = format!(
        "Character level {level} takes {} s of play, {} times as long as level {before}.",
        number(own.value),
        number(gap.size.exp())
    );
    let scale = rounded((usual.value / own.value * 1.15).min(1.0), 2);
    let candidate =
        Candidate::new(LevelPacing, title, format!("Multiply the experience that it needs by about {scale}."))
            .about(level.to_string())
            .support(t_tail((gap.size - threshold / 2.0) / gap.variance.sqrt(), logs.players), logs.players)
            .costing(Cost::touching(earlier.players, data.players))
            .fixed_when(Metric::Pacing(level), AtMost(earlier.value()? + threshold))
            .knob(&format!("experience for level {level}"), Some(1.0), scale)
            .chart("seconds of play to reach it")
            .beside(format!("level {before}"), usual)
            .figure("seconds", format!("level {level}"), own);
    Some(candidate.beside(format!("level {}", level + 1), after.map(|(_, logs)| seconds(logs))))
}

fn off_target(data: &Evidence<'_>, levels: &[(u32, Ratio)], band: [f64; 2]) -> Option<Candidate> {
    let miss = |logs: &Ratio| (seconds(logs).value / seconds(logs).value.clamp(band[0], band[1])).ln().abs();
    let missing: Vec<_> = levels.iter().filter(|(_, logs)| miss(logs) > 0.1).collect();
    let p = |logs: &Ratio| t_tail(miss(logs) / logs.variance().sqrt(), logs.players);
    let (worst, logs) = **missing
        .iter()
        .min_by(|one, other| p(&one.1).total_cmp(&p(&other.1)).then(miss(&other.1).total_cmp(&miss(&one.1))))?;
    let (pacing, goal) = (&data.plan.settings.pacing, (band[0].max(1.0) * band[1]).sqrt());
    // Experience is earned at some rate on each level, so what a level needs scales with the time it should take.
    let now = Curve::exponential(FIRST, pacing.base.unwrap_or(1.0), pacing.factor.unwrap_or(1.0));
    let wanted: Vec<_> = levels
        .iter()
        .filter_map(|(level, logs)| Some((*level, now.at(*level).ok()? * goal / seconds(logs).value)))
        .collect();
    let (base, factor) =
        Curve::fit_exponential(FIRST, &wanted).map(|(base, factor)| (rounded(base, 3), rounded(factor, 3)))?;
    let advice = match pacing.base {
        Some(_) => {
            format!("An exponential curve with a base of {base} and a factor of {factor} would meet the target.")
        }
        None => format!("Multiply the curve's base by {base} and its factor by {factor}."),
    };
    let title = format!(
        "{} of {} character levels miss the target of {} to {} s of play; level {worst} takes {} s.",
        missing.len(),
        levels.len(),
        band[0],
        band[1],
        number(seconds(&logs).value)
    );
    let is_slow = seconds(&logs).value > band[1];
    let candidate = Candidate::new(LevelPacing, title, advice)
        .about(worst.to_string())
        .support(p(&logs) * levels.len() as f64, logs.players)
        .costing(Cost::touching(logs.players, data.players))
        .fixed_when(
            Metric::Pacing(worst),
            if is_slow { AtMost(band[1].ln() + 0.1) } else { AtLeast(band[0].ln() - 0.1) },
        )
        .knob("experience base", Some(pacing.base.unwrap_or(1.0)), base)
        .fact("factor", factor)
        .chart("seconds of play to reach it")
        .figure("seconds", format!("level {worst}"), seconds(&logs))
        .band(band);
    let others = levels.iter().filter(|(level, _)| *level != worst).take(5);
    Some(candidate.beside_all(others.map(|(level, logs)| (format!("level {level}"), seconds(logs)))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn a_long_pause_is_not_play() {
        let plays = |pause| {
            format!("start level=1; level_up value=2 +60; level_up value=3 +60; kill +{pause}; level_up value=4 +60")
        };
        let said = |pause: u32| title(LevelPacing, "", &[(30, &plays(pause)), (30, &plays(pause + 2))]);
        assert!(said(299).starts_with("Character level 4 takes 360 s of play, 6 times as long as level 3"));
        assert_eq!(said(3_000), "");
    }
}
