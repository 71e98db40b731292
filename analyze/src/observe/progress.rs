//! Wins, losses and deaths.

use playheat_schema::{Kind, settings::Structure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Measure, Seen, Tally, Where};
use crate::{
    source::{Id, NONE},
    tries::{Outcome, Try},
};

/// Winning times are shown for this many of a player's tries.
const TRY_NUMBERS: u32 = 10;

pub fn outcomes(seen: &Seen<'_>, tally: &mut Tally) {
    for attempt in seen.counted() {
        let level = attempt.level;
        tally.count(Measure::Wins.on(level), attempt.won());
        tally.count(Measure::Losses.on(level), attempt.outcome == Outcome::Loss);
        if let Some(route) = seen.plan.route_tag.map(|tag| seen.tag(attempt, tag)).filter(|route| *route != NONE) {
            tally.count(Measure::Losses.on(level).of(route), attempt.outcome == Outcome::Loss);
        }
        if !attempt.replay {
            tally.count(Measure::FirstWins.on(level), attempt.won());
        }
        if let Some(seconds) = attempt.seconds().filter(|_| attempt.won()) {
            tally.count(Measure::WinSeconds.on(level), seconds);
            tally.note(Measure::WinSeconds.on(level), seconds);
            if attempt.earlier < TRY_NUMBERS {
                tally.count(Measure::WinSeconds.on(level).detail(attempt.earlier + 1), seconds);
            }
        }
        if attempt.won() && !attempt.last().health.is_nan() {
            tally.count(Measure::WinHealth.on(level), attempt.last().health);
        }
    }
    for first_win in seen.tries.iter().filter(|attempt| attempt.won() && !attempt.replay) {
        tally.count(Measure::TriesToWin.on(first_win.level), first_win.earlier + 1);
    }
    if let Some(tag) = seen.plan.difficulty_tag {
        for pair in seen.tries.windows(2).filter(|pair| pair[1].losses_before == 3 && pair[0].level == pair[1].level) {
            let [before, after] = [pair[0], pair[1]].map(|attempt| seen.plan.names.text(seen.tag(attempt, tag)));
            if let Some((before, after)) = hardness(before).zip(hardness(after)) {
                tally.count(Measure::EasedAfterLosses.on(NONE), after < before);
            }
        }
    }
}

/// A `difficulty` tag as a number, where it is one or is a usual name.
fn hardness(setting: &str) -> Option<f64> {
    let named = ["story", "easy", "normal", "medium", "hard", "expert"]
        .iter()
        .position(|name| name.eq_ignore_ascii_case(setting));
    setting.parse().ok().or(named.map(|rank| rank as f64))
}

/// What is true of a player on a level as a whole.
pub fn by_level(seen: &Seen<'_>, tally: &mut Tally) {
    let mut tries = seen.tries.clone();
    tries.sort_by_key(|attempt| attempt.level);
    for tries in tries.chunk_by(|one, next| one.level == next.level) {
        let level = seen.plan.level(tries[0].level);
        if tries.iter().any(|attempt| !attempt.replay && attempt.losses_before >= 2 && attempt.outcome == Outcome::Loss)
        {
            tally.count(Measure::StuckLeft.on(level.id), tries.iter().any(|attempt| attempt.quit));
        }
        if let Some(qualify) = level.settings.qualify {
            let chances = || tries.iter().filter(|attempt| attempt.earlier < qualify.tries);
            let best = chances()
                .filter(|attempt| attempt.won())
                .map(|win| win.seconds().unwrap_or(0.0))
                .min_by(f64::total_cmp);
            let in_time = best.is_some_and(|best| level.settings.time_limit.is_none_or(|limit| best <= limit));
            let had_chance = in_time
                || seen.history.gone
                || chances().filter(|attempt| attempt.is_over()).count() as u32 == qualify.tries;
            if had_chance && chances().next().is_some() {
                tally.count(Measure::Qualified.on(level.id), in_time);
                best.into_iter().for_each(|best| tally.note(Measure::Qualified.on(level.id), best));
            }
        }
    }
}

/// Success on levels that have a knob, by what it was set to. A player completes under the setting that they began with.
pub fn steering(seen: &Seen<'_>, tally: &mut Tally) {
    let mut completions: FxHashMap<Id, (Id, bool)> = FxHashMap::default();
    for attempt in seen.tries.iter().filter(|_| seen.is_whole) {
        let level = seen.plan.level(attempt.level);
        let Some(variant) = level.settings.knob.as_ref().and_then(|_| seen.plan.tunings.variant_of(attempt)) else {
            continue;
        };
        if level.settings.targets.win_rate.is_none() {
            completions.entry(level.id).or_insert((variant, false)).1 |= attempt.won();
        } else if attempt.is_over() && seen.plan.counts_for_findings(attempt) {
            tally.count(Measure::Steered.on(level.id).of(variant), attempt.won());
        }
    }
    completions
        .into_iter()
        .for_each(|(level, (variant, won))| tally.count(Measure::Steered.on(level).of(variant), won));
}

pub fn deaths(seen: &Seen<'_>, tally: &mut Tally) {
    for attempt in seen.tries.iter().filter(|attempt| attempt.outcome == Outcome::Loss) {
        let death = attempt.last();
        if !death.is_listed_loss() || !seen.selection.picks_death(death, seen.plan.names) {
            continue;
        }
        tally.count(Measure::Deaths.on(attempt.level).of(death.cause), 1);
        if !seen.plan.counts_for_findings(attempt) || attempt.mapped_loss().is_none() {
            continue;
        }
        for key in [Measure::LastDeaths.on(attempt.level), Measure::LastDeaths.on(NONE)] {
            tally.count(key.of(death.cause).detail(1_u32), attempt.quit);
            tally.count(key, attempt.quit);
        }
        if death.kind != Kind::Death || seen.plan.level(attempt.level).doubts.deaths_at_spawn {
            continue;
        }
        if let Some((spawn, alive)) =
            attempt.opening().map(|spawn| (spawn, death.time - spawn.time)).filter(|(_, alive)| *alive >= 0.0)
        {
            let at_once = alive <= seen.plan.settings.thresholds.spawn_kill_seconds;
            tally.count(Measure::SpawnDeaths.on(attempt.level), at_once);
            if at_once {
                let level = seen.plan.level(attempt.level);
                tally.locate(
                    level.id,
                    Where::SpawnDeaths,
                    level.position(if death.is_placed() { death } else { spawn }),
                );
            }
        }
    }
}

/// The figures that only one structure has.
pub fn structure(seen: &Seen<'_>, tally: &mut Tally) {
    match seen.plan.rules.structure {
        Structure::Levels => {}
        Structure::Arena => {
            for (attempt, seconds) in seen.tries.iter().filter_map(|attempt| Some((attempt, attempt.seconds()?))) {
                tally.add(Measure::Lives.on(attempt.level), seen.death(attempt).is_some(), seconds / 60.0);
                if seen.death(attempt).is_some() {
                    tally.note(Measure::Lives.on(attempt.level), seconds);
                }
            }
        }
        Structure::World => {
            for visit in
                seen.tries.chunk_by(|one, next| one.level == next.level && std::ptr::eq(one.session, next.session))
            {
                tally.count(
                    Measure::Visits.on(visit[0].level),
                    visit.iter().filter_map(|attempt| seen.death(attempt)).count() as u32,
                );
            }
        }
        Structure::Runs => {
            let depth = |attempt: &Try<'_>| seen.plan.index_of(attempt.level);
            let runs = seen.tries.chunk_by(|one, next| one.outcome != Outcome::Loss && depth(next) > depth(one));
            for run in runs.filter(|run| run[run.len() - 1].is_over()) {
                // By depth and not by name, since a run may take one of several branches.
                for (index, level) in seen.plan.levels.iter().enumerate() {
                    tally.count(Measure::Survival.on(level.id), index <= depth(run[run.len() - 1]));
                }
            }
        }
    }
}

pub fn choices(seen: &Seen<'_>, tally: &mut Tally) {
    let (plan, names) = (seen.plan, seen.plan.names);
    for (tag, attempt) in plan.choices.iter().flat_map(|tag| seen.counted().map(move |attempt| (*tag, attempt))) {
        tally.count(Measure::ChoiceWins.of(tag).detail(seen.tag(attempt, tag)), attempt.won());
    }
    if !plan.survey.kinds.contains(Kind::Kill) {
        return;
    }
    for attempt in seen.counted() {
        let kills = || attempt.rows.iter().filter(|row| row.kind == Kind::Kill);
        let tags: FxHashSet<_> = [attempt.first(), attempt.last()]
            .iter()
            .flat_map(|row| &names.labels(row.context).tags)
            .map(|tag| tag.0)
            .collect();
        for tag in tags.into_iter().filter(|tag| plan.rules.structure == Structure::Arena || plan.choices.contains(tag))
        {
            let value = seen.tag(attempt, tag);
            tally.add(
                Measure::KillsPerDeath.of(tag).detail(value),
                kills().count() as u32,
                attempt.death().is_some().into(),
            );
            kills()
                .filter(|kill| !kill.duration.is_nan())
                .for_each(|kill| tally.count(Measure::KillSeconds.of(tag).detail(value), kill.duration));
        }
    }
}
