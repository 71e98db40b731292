//! Threats, stats and choices, and what more logging would add.

use std::{cmp::Reverse, collections::BTreeMap};

use playheat_schema::{Kind, settings::Structure};

use super::cause_name;
use crate::{
    observe::{Measure, Summary},
    plan::Plan,
    report::{Choice, Stat, Threat},
    source::NONE,
    stats::{Rate, Ratio},
    words,
};

pub fn event_types(plan: &Plan<'_>, summary: &Summary) -> BTreeMap<String, u64> {
    let types = summary.tally.under(Measure::Events.on(NONE));
    types.map(|(key, events)| (plan.names.text(key.subject).to_owned(), events.bottom() as u64)).collect()
}

pub fn threats(plan: &Plan<'_>, summary: &Summary) -> Vec<Threat> {
    let tally = &summary.tally;
    let mut threats: Vec<_> = (tally.under(Measure::Damage.on(NONE)).filter(|(key, _)| key.detail == 1))
        .map(|(key, hits)| {
            let mean = |measure: Measure| tally.get(measure.of(key.subject)).value().filter(|mean| *mean > 0.0);
            let hit_rate =
                tally.details(Measure::TellsThatHit.of(key.subject)).map(|(_, band)| band).sum::<Ratio>().rate();
            // With no tells, the gap is between hits, and every one of those hit.
            let hits_per_second = mean(Measure::AttackGap)
                .map(|gap| hit_rate.map_or(1.0, |rate| rate.value) / gap)
                .filter(|rate| *rate > 0.0);
            let hits_until_death = mean(Measure::HealthLost).map(|lost| (1.0 / lost - 0.01).ceil());
            Threat {
                cause: cause_name(plan, key.subject),
                hits: hits.bottom() as u64,
                hit_rate,
                mean_damage: mean(Measure::Damage),
                damage_per_second: mean(Measure::Damage).zip(hits_per_second).map(|(damage, rate)| damage * rate),
                hits_until_death,
                seconds_until_death: hits_until_death.zip(hits_per_second).map(|(hits, rate)| hits / rate),
            }
        })
        .collect();
    threats.sort_by_key(|threat| Reverse(threat.hits));
    threats
}

pub fn stats(plan: &Plan<'_>, summary: &Summary) -> Vec<Stat> {
    let tally = &summary.tally;
    let players = tally.get(Measure::StatPoints.of(NONE).detail(1_u32)).players;
    let stats = tally.under(Measure::StatPoints.on(NONE)).filter(|(key, _)| key.detail == 0);
    let all_points: f64 = stats.clone().map(|(_, points)| points.top()).sum();
    let stat = |(key, points): (crate::observe::Key, Ratio)| {
        let stat = cause_name(plan, key.subject);
        let cap = plan.settings.stat_caps.get(&stat).copied();
        let at_cap = cap.zip(tally.histogram(key)).and_then(|(cap, totals)| Rate::of(totals.count_from(cap), players));
        Stat { stat, share_of_points: points.top() / all_points, cap, at_cap }
    };
    stats.filter(|_| all_points > 0.0).map(stat).collect()
}

/// The `choices` tags, and in an arena every tag, since kills per death mean something for each.
pub fn choices(plan: &Plan<'_>, summary: &Summary) -> Vec<Choice> {
    let (tally, arena) = (&summary.tally, plan.rules.structure == Structure::Arena);
    let with_kills = arena && plan.survey.kinds.contains(Kind::Kill);
    let picks = tally
        .under(if with_kills { Measure::KillsPerDeath } else { Measure::ChoiceWins }.on(NONE))
        .filter(|(key, _)| key.detail != NONE);
    let mut totals: BTreeMap<_, f64> = BTreeMap::new();
    picks.clone().for_each(|(key, ratio)| *totals.entry(key.subject).or_default() += ratio.bottom());
    let choice = |(key, ratio): (crate::observe::Key, Ratio)| {
        let of = |measure: Measure| tally.get(measure.of(key.subject).detail(key.detail));
        Choice {
            tag: plan.names.text(key.subject).to_owned(),
            value: plan.names.text(key.detail).to_owned(),
            players: ratio.players,
            pick_rate: ratio.bottom() / totals[&key.subject].max(1.0),
            win_rate: of(Measure::ChoiceWins).rate().filter(|_| !arena),
            kills_per_death: of(Measure::KillsPerDeath).mean(),
            seconds_to_kill: of(Measure::KillSeconds).value(),
        }
    };
    picks.take(500).map(choice).collect()
}

pub fn unlock(plan: &Plan<'_>) -> Option<String> {
    let lacks = |kind| !plan.survey.kinds.contains(kind);
    let unplaced = plan.survey.levels.values().all(|level| level.placed_deaths + level.placed_fails == 0);
    let arena = plan.rules.structure == Structure::Arena;
    let wishes = [
        (unplaced && lacks(Kind::Death), "`death` events with `x` and `y` for heat maps"),
        (unplaced && !lacks(Kind::Death), "`x` and `y` on deaths for heat maps"),
        (lacks(Kind::Position), "`position` samples for risk and traffic maps"),
        (lacks(Kind::Checkpoint) && !arena, "`checkpoint` for a funnel inside each level"),
        (lacks(Kind::Kill) && arena, "`kill` for weapon and class balance"),
        (lacks(Kind::Damage) || lacks(Kind::Telegraph), "`damage` and `telegraph` for the fairness audit"),
        (lacks(Kind::Resource) && !arena, "`resource` for the economy"),
    ];
    let wishes: Vec<_> = wishes.into_iter().filter(|(lacking, _)| *lacking).map(|(_, wish)| wish).take(3).collect();
    (!wishes.is_empty()).then(|| format!("To learn more, log {}.", words::list(&wishes)))
}
