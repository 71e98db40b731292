//! From candidates to findings: which have support, how severe they are, and which share a root.

mod audit;
mod candidate;
mod evidence;
mod kind;
mod rules;

use std::{cmp::Reverse, collections::BTreeMap};

use candidate::{Candidate, Candidates};
pub use evidence::Evidence;
use kind::FindingKind::{self, *};

use crate::{
    frames::Figure,
    report::{AuditItem, Finding, Severity},
    stats::z_for,
};

const MOST_LEADS: usize = 8;
/// A candidate that chance would give more often than this is not even a lead.
const LEAD_P: f64 = 0.15;
const SMALL_PLAYTEST: u64 = 100;

/// The figures that need others' results first.
pub static LATER: [&Figure; 3] = [&rules::CHOICE_EDGE, &rules::LAST_DEATHS_BY_PLACE, &audit::EDGE_AFTER_LOSSES];

pub fn figures() -> Vec<&'static Figure> {
    rules::ALL.iter().flat_map(|rule| rule.2).chain(&audit::FIGURES).copied().collect()
}

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub leads: Vec<Finding>,
    pub fairness: Vec<AuditItem>,
}

pub fn judge(data: &Evidence<'_>) -> Judged {
    let looked: Vec<_> = rules::ALL.iter().map(|(kind, rule, _)| (*kind, rule(data))).collect();
    let looks: BTreeMap<FindingKind, usize> = looked.iter().map(|(kind, looked)| (*kind, looked.looks)).collect();
    let rules_run = looks.values().filter(|looks| **looks > 0).count().max(1);
    let (mut findings, mut leads) = (Vec::new(), Vec::new());
    for (rule, Candidates { looks, candidates }) in looked {
        // Bonferroni's correction: each rule gets an equal share of the false alarms, and splits it among its looks.
        // An experiment is a question that someone asked, so it has the whole rate, and splits it by itself.
        let shares = if rule == ExperimentResult { 1 } else { rules_run * looks.max(1) };
        let p_needed = data.limits.false_alarm_rate / shares as f64;
        // A small playtest has nothing but leads. A larger game would drown in those that chance throws up.
        let lead_p = if data.players < SMALL_PLAYTEST { LEAD_P } else { LEAD_P / (2 * looks) as f64 };
        for mut candidate in candidates.into_iter().filter(|candidate| !is_held_back(data, candidate)) {
            let (players, p) = (candidate.players as f64, candidate.p);
            fill_in(data, &mut candidate);
            if p <= p_needed && players >= data.limits.min_players {
                findings.push(candidate);
            } else if p <= lead_p && players >= 3.0 {
                let needed = (players * (z_for(p_needed) / z_for(p)).powi(2)).max(data.limits.min_players) - players;
                candidate.finding.players_needed = Some(crate::words::rounded(needed.ceil().max(1.0), 2) as u64);
                leads.push(candidate);
            }
        }
    }
    let cost = |finding: &Finding| (finding.severity, Reverse((finding.players_lost, finding.players_affected)));
    findings.sort_by_key(|one| (cost(&one.finding), one.kind.is_symptom()));
    link(&mut findings);
    leads.sort_by(|one, other| one.p.total_cmp(&other.p));
    let fairness = audit::audit(data, &looks, &findings, &leads);
    leads.retain(|lead| lead.level.is_none() || findings.iter().all(|finding| finding.level != lead.level));
    leads.truncate(MOST_LEADS);
    let [findings, leads] = [findings, leads].map(|all| all.into_iter().map(|one| one.finding).collect());
    Judged { findings, leads, fairness }
}

/// Where a column clearly holds the level, every place and rate of the one that is shown mixes several.
fn is_held_back(data: &Evidence<'_>, candidate: &Candidate) -> bool {
    let is_a_mixture = candidate.level.is_some_and(|level| data.plan.level(level).doubts.no_level);
    is_a_mixture && data.plan.remarks.named_as_level().is_some() && candidate.kind != DataQuality
}

fn fill_in(data: &Evidence<'_>, Candidate { kind, finding, cost, p, players, level }: &mut Candidate) {
    finding.severity = match kind {
        NoRest | Improvement | DataQuality => Severity::Low,
        Regression => Severity::High,
        _ if cost.lost >= data.limits.high_loss * cost.reach && cost.lost > 0.0 => Severity::High,
        _ if cost.affected >= data.limits.medium_reach * cost.reach => Severity::Medium,
        _ => Severity::Low,
    };
    [finding.players_lost, finding.players_affected] = [cost.lost, cost.affected].map(|players| players.round() as u64);
    finding.level = level.map(|level| data.name(level).to_owned());
    finding.evidence.extend([("players".into(), (*players).into()), ("p_value".into(), (*p).into())]);
}

/// A level's symptoms go under its worst cause, and findings about one place or threat go under the worst of them.
fn link(all: &mut [Candidate]) {
    let is_symptom = |one: &Candidate| one.kind.is_symptom() && one.finding.place.is_none();
    let share_a_root = |one: &Finding, other: &Finding| match (one.place, other.place) {
        (Some(place), Some(other)) => place == other,
        _ => one.subject.is_some() && one.subject == other.subject,
    };
    let mut by_level: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (at, one) in all.iter().enumerate().filter(|(_, one)| one.level.is_some() && !one.kind.stands_alone()) {
        by_level.entry(one.level).or_default().push(at);
    }
    for group in by_level.into_values() {
        let worst = all[group[0]].finding.severity;
        let causes = || group.iter().copied().filter(|at| !is_symptom(&all[*at]));
        // Three deadly places on one hard level are not three faults: the whole level is.
        let hard_all_over = causes().filter(|at| all[*at].kind == DeathHotspot).count() >= 3;
        let whole_level = group.iter().copied().find(|at| hard_all_over && is_symptom(&all[*at]));
        let main = whole_level.or(causes().find(|at| all[*at].finding.severity == worst)).unwrap_or(group[0]);
        // Where no one cause is as severe as the level's trouble, the causes are its parts.
        let root = |at: usize| match is_symptom(&all[at]) || is_symptom(&all[main]) {
            true => main,
            false => causes().find(|other| share_a_root(&all[at].finding, &all[*other].finding)).unwrap_or(at),
        };
        let roots: Vec<_> = group.iter().map(|at| (*at, root(root(*at)))).collect();
        roots.into_iter().for_each(|(at, root)| all[at].finding.part_of = (root != at).then_some(root));
    }
    for at in 0..all.len() {
        let tag = |one: &Candidate| one.finding.evidence.get("tag").cloned();
        if all[at].kind == WeakChoice {
            all[at].finding.part_of =
                all.iter().position(|one| one.kind == DominantChoice && tag(one) == tag(&all[at]));
        }
    }
}
