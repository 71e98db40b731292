//! `too_hard` and `too_easy`: a level is outside its target.

use playheat_schema::settings::{Band, Structure};

use crate::{
    findings::{Candidate, Case, Looked, candidate::Cost},
    observe::Measure,
    plan::Level,
    stats::{Rate, Ratio, upper_tail},
    words::{self, percent},
};

/// A target missed by most of at least this many levels is one finding about the game.
const LEAST_LEVELS_FOR_GAME: usize = 4;

struct Metric {
    key: &'static str,
    label: &'static str,
    is_share: bool,
    /// Whether more of it means an easier level.
    eases: bool,
    read: fn(&Case<'_>, &Level) -> Option<(Ratio, Band)>,
}

const METRICS: [Metric; 5] = [
    Metric {
        key: "completion_rate",
        label: "completion rate",
        is_share: true,
        eases: true,
        read: |case, level| {
            Some((
                Ratio::of_players(case.counts(level.id).completed, case.counts(level.id).players),
                level.settings.targets.completion_rate?,
            ))
        },
    },
    Metric {
        key: "win_rate",
        label: "win rate",
        is_share: true,
        eases: true,
        read: |case, level| Some((case.tally.get(Measure::Wins.on(level.id)), level.settings.targets.win_rate?)),
    },
    Metric {
        key: "retry_rate",
        label: "retry rate",
        is_share: true,
        eases: false,
        read: |case, level| {
            Some((
                Ratio::of_players(case.counts(level.id).retried, case.counts(level.id).players),
                level.settings.targets.retry_rate?,
            ))
        },
    },
    Metric {
        key: "win_health",
        label: "health left after a win",
        is_share: true,
        eases: true,
        read: |case, level| Some((case.tally.get(Measure::WinHealth.on(level.id)), level.settings.targets.win_health?)),
    },
    Metric {
        key: "win_seconds",
        label: "time to win",
        is_share: false,
        eases: false,
        read: |case, level| {
            Some((case.tally.get(Measure::WinSeconds.on(level.id)), level.settings.targets.win_seconds?))
        },
    },
];

impl Metric {
    fn show(&self, value: f64) -> String {
        if self.is_share { percent(value) } else { format!("{} s", words::number(value)) }
    }

    fn target(&self, [low, high]: Band) -> String {
        match (self.is_share && high >= 1.0, low <= 0.0) {
            (true, _) => format!("at least {}", self.show(low)),
            (_, true) => format!("at most {}", self.show(high)),
            _ => format!("{} to {}", self.show(low), self.show(high)),
        }
    }
}

pub fn look(case: &Case<'_>) -> Looked {
    let mut looked = Looked::default();
    if !case.is(Structure::Levels) && !case.is(Structure::Runs) {
        return looked;
    }
    for metric in &METRICS {
        let targeted = case
            .levels
            .iter()
            .filter_map(|level| Some((*level, (metric.read)(case, level).filter(|(ratio, _)| ratio.bottom() > 0.0)?)));
        let mut misses = Looked::at(targeted, |(level, (ratio, band))| miss(case, metric, level, ratio, band));
        for kind in ["too_hard", "too_easy"] {
            merge_if_most(case, metric, kind, &mut misses);
        }
        // One finding a level, by its first metric that is clearly off.
        let said = |new: &Candidate| {
            looked
                .candidates
                .iter()
                .any(|old| (old.level, old.finding.kind) == (new.level, new.finding.kind) && old.p <= new.p.max(1e-6))
        };
        misses.candidates.retain(|candidate| !said(candidate));
        looked.candidates.retain(|old| {
            !misses.candidates.iter().any(|new| (old.level, old.finding.kind) == (new.level, new.finding.kind))
        });
        looked = looked.and(misses);
    }
    looked
}

fn miss(case: &Case<'_>, metric: &Metric, level: &Level, ratio: Ratio, band: Band) -> Option<Candidate> {
    let is_mean = matches!(metric.key, "win_health" | "win_seconds");
    let rate = if is_mean { ratio.mean()? } else { ratio.rate()? };
    let margin = case.limits.target_margin * if metric.is_share { 1.0 } else { band[1] };
    let below = rate.value < band[0] - margin;
    let edge = if below { band[0] } else { Some(band[1]).filter(|high| rate.value > high + margin)? };
    let hard = below == metric.eases;
    if !hard && case.plan.is_meant_to_be_easy(level) {
        return None;
    }
    let p = match (is_mean, below) {
        (true, _) => upper_tail((rate.value - edge).abs() / ratio.variance().sqrt()),
        (false, true) => ratio.p_below(edge),
        (false, false) => ratio.p_above(edge),
    };
    let counts = case.counts(level.id);
    let (kind, word, advice) = match hard {
        true => (
            "too_hard",
            "hard",
            "Ease it: fewer enemies or hazards before lower stats, which ripple through other fights.",
        ),
        false => (
            "too_easy",
            "easy",
            "Make it harder: more enemies or hazards before higher stats, which ripple through other fights.",
        ),
    };
    let leavers = if hard { case.leavers(level.id, counts.quits) } else { String::new() };
    let title = format!(
        "{} is too {word}: its {} is {}, against a target of {}{leavers}.",
        case.title(level.id),
        metric.label,
        metric.show(rate.value),
        metric.target(band)
    );
    let struggled = if is_mean { counts.players } else { counts.retried.max(counts.players - counts.completed) };
    let candidate = Candidate::new(kind, title, advice)
        .on(level.id)
        .support(p, ratio.players)
        .costing(if hard {
            case.level_cost(level.id, struggled)
        } else {
            Cost::touching(counts.completed, counts.players)
        })
        .figure(metric.key, case.title(level.id), rate)
        .band(band);
    let candidate =
        if metric.is_share { candidate.chart_of_shares(metric.label) } else { candidate.chart("seconds to win") };
    // The middle of a band, or a little inside one that is open at the far end.
    let goal = if below {
        f64::midpoint(band[0], band[1]).min(band[0] + 5.0 * margin)
    } else {
        f64::midpoint(band[0], band[1]).max(band[1] - 5.0 * margin)
    };
    // A level that misses its win rate the same way is steered by that, as the suggested tuning is.
    let misses = |(wins, [low, high]): &(Ratio, Band)| {
        wins.value().is_some_and(|rate| if hard { rate < *low } else { rate > *high })
    };
    if let Some((wins, band)) = (METRICS[1].read)(case, level).filter(misses) {
        return Some(case.by_response(candidate, level, case.steering.towards(level, &wins, band)));
    }
    Some(match (metric.is_share, metric.eases) {
        (false, _) => case.turn_knob(candidate, level, goal / rate.value),
        (true, true) if is_mean => case.with_knob(candidate, level, rate.value, goal),
        (true, true) => case.by_response(candidate, level, case.steering.towards(level, &ratio, band)),
        (true, false) => case.with_knob(candidate, level, 1.0 - rate.value, 1.0 - goal),
    })
}

fn merge_if_most(case: &Case<'_>, metric: &Metric, kind: &'static str, misses: &mut Looked) {
    let clear = |candidate: &Candidate| candidate.finding.kind == kind && candidate.p < 0.05;
    if misses.looks < LEAST_LEVELS_FOR_GAME
        || 2 * misses.candidates.iter().filter(|candidate| clear(candidate)).count() <= misses.looks
    {
        return;
    }
    let parts: Vec<Candidate> = misses.candidates.extract_if(.., |candidate| candidate.finding.kind == kind).collect();
    let figure = |part: &Candidate| part.finding.chart.bars[0].rate;
    let typical = crate::stats::median(parts.iter().map(|part| figure(part).value)).unwrap_or(0.0);
    let word = kind.replace('_', " ");
    let title = format!(
        "The whole game is {word} for its targets: {} of {} levels miss theirs for {}, typically at {}.",
        parts.len(),
        misses.looks,
        metric.label,
        metric.show(typical)
    );
    let advice =
        "Change something that all levels share, such as the player's health, or set [targets] that fit this game.";
    let most = |of: fn(&Candidate) -> f64| parts.iter().map(of).fold(0.0, f64::max);
    // Against the target, since what is usual in this game is the very thing at fault.
    let shortfall = |part: &Candidate| {
        part.finding.chart.band.map_or(0.0, |band| (band[0] - figure(part).value).max(0.0) * part.cost.reach)
    };
    let lost = if metric.key == "completion_rate" { parts.iter().map(shortfall).sum() } else { 0.0 };
    let merged = Candidate::new(kind, title, advice)
        .support(parts.iter().map(|part| part.p).fold(1.0, f64::min), most(|part| part.players as f64) as u64)
        .costing(Cost { lost, affected: most(|part| part.cost.affected), reach: most(|part| part.cost.reach) })
        .fact("levels", parts.iter().filter_map(|part| Some(case.name(part.level?))).collect::<Vec<_>>())
        .figure(metric.key, "typical", Rate::exact(typical));
    let merged = if metric.is_share { merged.chart_of_shares(metric.label) } else { merged.chart("seconds to win") };
    misses.candidates.push(
        parts
            .iter()
            .take(6)
            .fold(merged, |merged, part| merged.beside(&part.finding.chart.bars[0].label, figure(part))),
    );
}
