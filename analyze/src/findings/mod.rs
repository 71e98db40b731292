//! From candidates to findings: which have support, how severe they are, and which share a root.

mod audit;
mod candidate;
mod case;
mod rules;

use std::collections::BTreeMap;

use candidate::{Candidate, Looked};
pub use case::Case;

use crate::{
    report::{AuditItem, Finding, Severity},
    stats::z_for,
};

const ALWAYS_LOW: [&str; 3] = ["no_rest", "improvement", "data_quality"];
/// These say that a level is hard. Another finding on the same level may say why.
const SYMPTOMS: [&str; 6] =
    ["regression", "too_hard", "difficulty_spike", "stuck_players", "unrewarded_risk", "level_pacing"];
/// These are their own story, wherever they are.
const STANDALONE: [&str; 7] =
    ["drop_off", "no_rest", "improvement", "experiment_result", "sample_mismatch", "data_quality", "too_easy"];
const MOST_LEADS: usize = 8;
/// A candidate that chance would give more often than this is not even a lead.
const LEAD_P: f64 = 0.15;
const SMALL_PLAYTEST: u64 = 100;

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub leads: Vec<Finding>,
    pub fairness: Vec<AuditItem>,
}

pub fn judge(case: &Case<'_>) -> Judged {
    let looked: Vec<(&str, Looked)> = rules::ALL.iter().map(|(name, rule)| (*name, rule(case))).collect();
    let looks: BTreeMap<&str, usize> = looked.iter().map(|(name, looked)| (*name, looked.looks)).collect();
    let rules_run = looks.values().filter(|looks| **looks > 0).count().max(1);
    let (mut findings, mut leads) = (Vec::new(), Vec::new());
    for (rule, Looked { looks, candidates }) in looked {
        // Bonferroni's correction: each rule gets an equal share of the false alarms, and splits it among its looks.
        // An experiment is a question that someone asked, so it has the whole rate, and splits it by itself.
        let p_needed = case.limits.false_alarm_rate
            / if rule == "experiment_result" { 1.0 } else { (rules_run * looks.max(1)) as f64 };
        // A small playtest has nothing but leads. A larger game would drown in those that chance throws up.
        let lead_p = if case.players < SMALL_PLAYTEST { LEAD_P } else { LEAD_P / (2 * looks) as f64 };
        for candidate in candidates.into_iter().filter(|candidate| !is_held_back(case, candidate)) {
            let players = candidate.players as f64;
            if candidate.p <= p_needed && players >= case.limits.min_players {
                findings.push(finding(case, candidate));
            } else if candidate.p <= lead_p && players >= 3.0 {
                let needed =
                    (players * (z_for(p_needed) / z_for(candidate.p)).powi(2)).max(case.limits.min_players) - players;
                let players_needed = Some(crate::words::rounded(needed.ceil().max(1.0), 2) as u64);
                leads.push((candidate.p, Finding { players_needed, ..finding(case, candidate) }));
            }
        }
    }
    let is_symptom = |finding: &Finding| SYMPTOMS.contains(&finding.kind);
    findings.sort_by_key(|f| (f.severity, std::cmp::Reverse((f.players_lost, f.players_affected)), is_symptom(f)));
    link(&mut findings);
    leads.sort_by(|one, other| one.0.total_cmp(&other.0));
    let leads: Vec<_> = leads.into_iter().map(|(_, lead)| lead).collect();
    let fairness = audit::audit(case, &looks, &findings, &leads);
    let explained = |lead: &Finding| lead.level.is_some() && findings.iter().any(|finding| finding.level == lead.level);
    Judged { leads: leads.into_iter().filter(|lead| !explained(lead)).take(MOST_LEADS).collect(), findings, fairness }
}

/// Where a column clearly holds the level, every place and rate of the one that is shown mixes several.
fn is_held_back(case: &Case<'_>, candidate: &Candidate) -> bool {
    let is_a_mixture = candidate.level.is_some_and(|level| case.plan.level(level).doubts.no_level);
    is_a_mixture && case.plan.remarks.named_as_level().is_some() && candidate.finding.kind != "data_quality"
}

fn finding(case: &Case<'_>, candidate: Candidate) -> Finding {
    let Candidate { mut finding, cost, p, players, level } = candidate;
    finding.severity = match finding.kind {
        kind if ALWAYS_LOW.contains(&kind) => Severity::Low,
        "regression" => Severity::High,
        _ if cost.lost >= case.limits.high_loss * cost.reach && cost.lost > 0.0 => Severity::High,
        _ if cost.affected >= case.limits.medium_reach * cost.reach => Severity::Medium,
        _ => Severity::Low,
    };
    (finding.players_lost, finding.players_affected) =
        (cost.lost.max(0.0).round() as u64, cost.affected.round() as u64);
    finding.level = level.map(|level| case.name(level).to_owned());
    finding.evidence.insert("players".into(), players.into());
    finding.evidence.insert("p_value".into(), p.into());
    finding
}

/// A level's symptoms go under its worst cause, and findings about one place or threat go under the worst of them.
fn link(findings: &mut [Finding]) {
    let linkable = |finding: &Finding| finding.level.is_some() && !STANDALONE.contains(&finding.kind);
    let is_symptom = |finding: &Finding| SYMPTOMS.contains(&finding.kind) && finding.place.is_none();
    let mut by_level: BTreeMap<Option<String>, Vec<usize>> = BTreeMap::new();
    for (at, finding) in findings.iter().enumerate().filter(|(_, finding)| linkable(finding)) {
        by_level.entry(finding.level.clone()).or_default().push(at);
    }
    for group in by_level.into_values() {
        let worst = findings[group[0]].severity;
        let causes = || group.iter().copied().filter(|at| !is_symptom(&findings[*at]));
        // Three deadly places on one hard level are not three faults: the whole level is.
        let hard_all_over = causes().filter(|at| findings[*at].kind == "death_hotspot").count() >= 3;
        let whole_level = group.iter().copied().find(|at| hard_all_over && is_symptom(&findings[*at]));
        let main = whole_level.or(causes().find(|at| findings[*at].severity == worst)).unwrap_or(group[0]);
        let roots: Vec<usize> = (group.iter())
            .map(|at| {
                let same = |other: &usize| {
                    let (one, other) = (&findings[*at], &findings[*other]);
                    if one.place.is_some() && other.place.is_some() {
                        one.place == other.place
                    } else {
                        one.subject.is_some() && one.subject == other.subject
                    }
                };
                // Where no one cause is as severe as the level's trouble, the causes are its parts.
                if is_symptom(&findings[*at]) || is_symptom(&findings[main]) {
                    main
                } else {
                    causes().find(same).unwrap_or(*at)
                }
            })
            .collect();
        for (at, root) in group.iter().zip(&roots) {
            let root = roots[group.iter().position(|other| other == root).unwrap_or(0)];
            findings[*at].part_of = Some(root).filter(|root| root != at);
        }
    }
    for at in 0..findings.len() {
        let mirrors = |other: &Finding| {
            other.kind == "dominant_choice" && other.evidence.get("tag") == findings[at].evidence.get("tag")
        };
        if findings[at].kind == "weak_choice" {
            findings[at].part_of = findings.iter().position(mirrors);
        }
    }
}
