//! From candidates to findings: which have support, how severe they are, and which share a root.

mod audit;
mod candidate;
mod evidence;
mod kind;
pub mod nights;
mod rules;
mod story;

use std::{cmp::Reverse, collections::BTreeMap};

use candidate::{Candidate, Candidates};
pub use evidence::Evidence;
use kind::FindingKind::{self, *};
pub use nights::Followed;
pub use story::progress;

use crate::{
    frames::Figure,
    report::{AuditItem, Finding, Fixed, Severity},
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
    pub fixes: Vec<Fixed>,
    pub fairness: Vec<AuditItem>,
}

struct Weighed {
    looks: BTreeMap<FindingKind, usize>,
    findings: Vec<Candidate>,
    leads: Vec<Candidate>,
}

/// `earlier` is what the last nightly report followed, if this is one too.
pub fn judge(data: &Evidence<'_>, earlier: &[Followed]) -> Judged {
    let Weighed { looks, mut findings, mut leads } = weigh(data, |_| true);
    let (timeline, advised) = (data.views.timeline(), data.views.place_in_timeline(data.view));
    for view in timeline[..advised].iter().rev().filter(|view| view.players as f64 >= data.limits.min_players) {
        let is_of_one_release = |rule| !matches!(rule, Regression | ExperimentResult | SampleMismatch | DataQuality);
        let older = weigh(&data.of(view), is_of_one_release).findings;
        older.into_iter().for_each(|older| carry(data, &mut findings, older));
    }
    let fixes = if timeline.len() > 1 { take_out_fixed(data, &mut findings, earlier) } else { Vec::new() };
    findings.sort_by_key(|one| (rank(&one.finding), one.kind.is_symptom()));
    link(&mut findings);
    leads.sort_by(|one, other| one.p.total_cmp(&other.p));
    leads.retain(|lead| fixes.iter().all(|fix| !fix.followed.is(&lead.finding.followed)));
    let fairness = audit::audit(data, &looks, &findings, &leads);
    let is_told = |lead: &Candidate, found: &Candidate| {
        (lead.level.is_some() && found.level == lead.level) || found.finding.followed.is(&lead.finding.followed)
    };
    leads.retain(|lead| !findings.iter().any(|found| is_told(lead, found)));
    leads.truncate(MOST_LEADS);
    let [findings, leads] = [findings, leads].map(|all| all.into_iter().map(|one| one.finding).collect());
    Judged { findings, leads, fixes, fairness }
}

fn rank(finding: &Finding) -> impl Ord + use<> {
    (!finding.is_fault(), finding.severity, Reverse((finding.players_lost, finding.players_affected)))
}

fn weigh(data: &Evidence<'_>, runs: fn(FindingKind) -> bool) -> Weighed {
    let looked: Vec<_> =
        rules::ALL.iter().filter(|rule| runs(rule.0)).map(|(kind, rule, _)| (*kind, rule(data))).collect();
    let looks: BTreeMap<FindingKind, usize> = looked.iter().map(|(kind, looked)| (*kind, looked.looks)).collect();
    let rules_run = looks.values().filter(|looks| **looks > 0).count().max(1);
    let (mut findings, mut leads) = (Vec::new(), Vec::new());
    for (rule, Candidates { looks, candidates }) in looked {
        // Bonferroni's correction: each rule gets an equal share of the false alarms, and splits it among its looks.
        // An experiment is a question that someone asked, so it has the whole rate, and splits it by itself.
        let shares = if rule == ExperimentResult { 1 } else { rules_run * looks.max(1) };
        // A small playtest has nothing but leads. A larger game would drown in those that chance throws up.
        let lead_p = if data.players < SMALL_PLAYTEST { LEAD_P } else { LEAD_P / (2 * looks) as f64 };
        for mut candidate in candidates.into_iter().filter(|candidate| !is_held_back(data, candidate)) {
            let (players, p) = (candidate.players as f64, candidate.p);
            let p_needed =
                candidate.change.map_or(data.limits.false_alarm_rate / shares as f64, |change| change.p_needed);
            fill_in(data, &mut candidate);
            if p <= p_needed && players >= data.limits.min_players {
                findings.push(candidate);
            } else if p <= lead_p.max(p_needed) && players >= 3.0 {
                let to_tell = match candidate.change.filter(|_| p > p_needed) {
                    Some(change) => change.players_needed().0 as f64,
                    None => players * (z_for(p_needed) / z_for(p)).powi(2) - players,
                };
                let needed = to_tell.max(data.limits.min_players - players);
                candidate.finding.players_needed = Some(crate::words::rounded(needed.ceil().max(1.0), 2) as u64);
                leads.push(candidate);
            }
        }
    }
    Weighed { looks, findings, leads }
}

/// Adds an earlier release's finding. One that a later release has too keeps its rank until it is shown to change.
fn carry(data: &Evidence<'_>, findings: &mut Vec<Candidate>, mut older: Candidate) {
    let Some(progress) = progress(data.plan, data.views, &older.finding.followed, false) else { return };
    let Some(later) = findings.iter_mut().find(|later| later.finding.followed.is(&older.finding.followed)) else {
        if progress.has_moved {
            older.finding.severity = older.finding.severity.max(Severity::Medium);
        }
        return findings.push(older);
    };
    let (old, new) = (&mut older.finding, &mut later.finding);
    new.followed.found_in.splice(0..0, old.followed.found_in.clone());
    let costs = [(old.players_lost, new.players_lost), (old.players_affected, new.players_affected)];
    let is_far_costlier = costs.into_iter().any(|(old, new)| old > 2 * new + 10);
    if !progress.has_moved && (old.severity < new.severity || (old.severity == new.severity && is_far_costlier)) {
        (old.action, old.followed) = (new.action.clone(), new.followed.clone());
        *later = older;
    }
}

/// Gives each finding its story.
fn take_out_fixed(data: &Evidence<'_>, findings: &mut Vec<Candidate>, earlier: &[Followed]) -> Vec<Fixed> {
    let mut fixes = Vec::new();
    findings.retain_mut(|Candidate { finding, .. }| {
        let is_the_same =
            |known: &Followed| known.is(&finding.followed) && known.found_in.last() == finding.followed.found_in.last();
        let was_fixed = earlier.iter().any(|known| known.is_fixed && is_the_same(known));
        let Some(progress) = progress(data.plan, data.views, &finding.followed, was_fixed) else { return true };
        finding.story = Some(progress.story);
        fixes.extend(progress.is_fixed.then(|| finding.followed.fixed(finding.story.clone())));
        !progress.is_fixed
    });
    fixes
}

/// Where a column clearly holds the level, every place and rate of the one that is shown mixes several.
fn is_held_back(data: &Evidence<'_>, candidate: &Candidate) -> bool {
    let is_a_mixture = candidate.level.is_some_and(|level| data.plan.level(level).doubts.no_level);
    is_a_mixture && data.plan.remarks.named_as_level().is_some() && candidate.kind != DataQuality
}

fn fill_in(data: &Evidence<'_>, candidate: &mut Candidate) {
    let Candidate { kind, finding, cost, p, players, level, .. } = candidate;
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
    finding.about = match kind {
        Regression | Improvement => None,
        ExperimentResult | SampleMismatch | DataQuality => data.views.about(data.plan, data.views.all()),
        _ => data.views.about(data.plan, data.view),
    };
    candidate.finding.followed = data.followed(candidate);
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
