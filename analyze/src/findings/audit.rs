//! The fairness audit. Missing events give `unknown`, never `pass`.

use std::collections::BTreeMap;

use playheat_schema::Kind;

use super::Case;
use crate::{
    observe::Measure,
    report::{AuditItem, Finding, Verdict},
    source::NONE,
    stats::{Ratio, upper_tail},
    words::{self, percent},
};

type Answer = (Verdict, String);

struct Audit<'a> {
    case: &'a Case<'a>,
    looks: &'a BTreeMap<&'a str, usize>,
    findings: &'a [Finding],
    leads: &'a [Finding],
}

pub fn audit(
    case: &Case<'_>,
    looks: &BTreeMap<&str, usize>,
    findings: &[Finding],
    leads: &[Finding],
) -> Vec<AuditItem> {
    let audit = Audit { case, looks, findings, leads };
    let answers = [
        ("Does challenge follow skill?", audit.follows_skill()),
        ("Can difficulty be adjusted?", audit.adjustable()),
        ("Is there rest between peaks?", audit.rest()),
        ("Is every threat signalled?", audit.signalled()),
        ("Can every hit be avoided?", audit.avoidable()),
        ("Is recovery quick?", audit.recovery()),
        ("Does reward grow with risk?", audit.by_rules(&["unrewarded_risk"], "Log `resource` with `name` and `value` when a reward is gained, on three levels or two routes at least.", || {
            format!("Of {} levels and routes, none is twice as deadly as its peers without paying more.", looks["unrewarded_risk"])
        })),
        ("Are two or more strategies viable?", audit.by_rules(&["dominant_choice"], "Tag events with the player's choice, such as `hero`, and list that tag under `choices`.", || {
            format!("None of the {} choices does clearly better than the rest.", looks["dominant_choice"])
        })),
    ];
    (1..)
        .zip(answers)
        .map(|(item, (question, (verdict, evidence)))| AuditItem { item, question, verdict, evidence })
        .collect()
}

fn unknown(evidence: impl Into<String>) -> Answer {
    (Verdict::Unknown, evidence.into())
}

impl Audit<'_> {
    fn enough(&self, players: u64) -> bool {
        players as f64 >= self.case.limits.min_players
    }

    fn too_few(&self, players: u64) -> Answer {
        unknown(format!("About {} more players needed.", self.case.limits.min_players as u64 - players))
    }

    /// Fails on any finding of these kinds. Passes only if every one of their rules had something to look at.
    fn by_rules(&self, kinds: &[&str], logging: &str, figure: impl FnOnce() -> String) -> Answer {
        let of_kind = |finding: &&Finding| kinds.contains(&finding.kind);
        let titles: Vec<_> =
            self.findings.iter().filter(of_kind).take(3).map(|finding| finding.title.as_str()).collect();
        if !titles.is_empty() {
            return (Verdict::Fail, titles.join(" "));
        }
        match self.leads.iter().find(of_kind) {
            Some(lead) => unknown(format!(
                "Unconfirmed: {} About {} more players needed.",
                lead.title,
                lead.players_needed.unwrap_or(0)
            )),
            None if kinds.iter().any(|kind| self.looks[kind] == 0) => unknown(logging),
            None if !self.enough(self.case.players) => self.too_few(self.case.players),
            None => (Verdict::Pass, figure()),
        }
    }

    fn follows_skill(&self) -> Answer {
        let edge = |losses: u32| self.case.detail.tally.get(Measure::EdgeAfterLosses.of(NONE).detail(losses));
        let eased = self.case.tally.get(Measure::EasedAfterLosses.on(NONE));
        if let Some(share) = eased.value().filter(|share| *share >= 0.5 && self.enough(eased.players)) {
            return (
                Verdict::Pass,
                format!("After three losses, `difficulty` is eased {} of the time.", percent(share)),
            );
        }
        let Some(gap) = edge(3).mean_gap(&edge(2)).filter(|_| self.case.plan.survey.kinds.contains(Kind::Complete))
        else {
            return unknown("Log `start`, `death` and `complete` for each try, and tag tries with `difficulty`.");
        };
        if !self.enough(edge(3).players) {
            return unknown(format!(
                "Only {} lost three times running; {} are needed.",
                words::plural(edge(3).players, "player"),
                self.case.limits.min_players
            ));
        }
        let [low, high] = gap.interval().map(|end| (100.0 * end).round());
        let figure = format!(
            "the try after three losses wins {:+.0} points ({low:+} to {high:+}) against the try after two",
            100.0 * gap.size
        );
        match self.case.plan.difficulty_tag {
            _ if upper_tail(gap.size / gap.variance.sqrt()) < 0.01 && gap.size >= self.case.limits.choice_points => {
                (Verdict::Pass, format!("Yes: {figure}."))
            }
            None if high >= 100.0 * self.case.limits.choice_points => {
                unknown(format!("Unclear: {figure}. Tag tries with `difficulty` to show any easing."))
            }
            _ => (Verdict::Fail, format!("Nothing eases off: {figure}.")),
        }
    }

    fn adjustable(&self) -> Answer {
        let Some(tag) = self.case.plan.difficulty_tag else { return unknown("Tag events with `difficulty`.") };
        let settings: Vec<_> =
            self.case.detail.tally.details(Measure::ChoiceEdge.of(tag)).filter(|(value, _)| *value != NONE).collect();
        let common = || settings.iter().filter(|(_, edge)| self.enough(edge.players));
        let by_edge = |one: &&(u32, Ratio), other: &&(u32, Ratio)| {
            one.1.value().unwrap_or(0.0).total_cmp(&other.1.value().unwrap_or(0.0))
        };
        let ends =
            common().max_by(by_edge).zip(common().min_by(by_edge)).filter(|(easiest, hardest)| easiest.0 != hardest.0);
        let Some((easiest, hardest, gap)) =
            ends.and_then(|(easiest, hardest)| Some((easiest.0, hardest.0, easiest.1.mean_gap(&hardest.1)?)))
        else {
            return match settings[..] {
                [(only, edge)] if self.enough(edge.players) => {
                    (Verdict::Fail, format!("Every try has `difficulty` {}.", self.case.name(only)))
                }
                _ => {
                    unknown(format!("Two settings of `difficulty` each need {} players.", self.case.limits.min_players))
                }
            };
        };
        let figure = format!(
            "On the same levels, {} wins {:.0} points more than {}.",
            self.case.name(easiest),
            100.0 * gap.size,
            self.case.name(hardest)
        );
        match gap.p_value() * ((settings.len() - 1) as f64) < 0.05 {
            true => (Verdict::Pass, figure),
            false if gap.interval()[1] < self.case.limits.choice_points => (Verdict::Fail, figure),
            false => unknown(format!("{figure} That could be chance; more players are needed.")),
        }
    }

    fn rest(&self) -> Answer {
        let (verdict, mut evidence) =
            self.by_rules(&["no_rest"], "This needs `start` and `complete` on a row of five levels or more.", || {
                format!("No {} levels running each get harder.", self.case.limits.no_rest_levels)
            });
        let minutes =
            self.case.tally.details(Measure::HitsByMinute.of(NONE)).filter(|(_, hits)| self.enough(hits.players));
        let hits: Vec<_> = minutes.filter_map(|(_, hits)| Some(format!("{:.1}", hits.value()?))).take(12).collect();
        if hits.len() > 1 {
            evidence += &format!(" Hits taken in each minute of a session: {}.", hits.join(", "));
        }
        (verdict, evidence)
    }

    fn worst(&self, measure: Measure) -> String {
        let shares = self.case.subjects(measure).filter_map(|(_, ratio)| ratio.value());
        percent(shares.fold(0.0, f64::max))
    }

    fn signalled(&self) -> Answer {
        let hurting = self
            .case
            .tally
            .under(Measure::Damage.on(NONE))
            .filter(|(key, _)| key.detail == 1)
            .map(|(key, _)| key.subject);
        let silent: Vec<_> = hurting
            .filter(|cause| !self.case.plan.survey.telegraphed.contains(cause))
            .take(12)
            .map(|cause| self.case.cause(cause))
            .collect();
        let (verdict, evidence) = self.by_rules(
            &["unwarned_threat"],
            "Log `telegraph` and `damage`, each with its `cause` and `time`.",
            || format!("At most {} of any threat's hits come with no tell.", self.worst(Measure::UnwarnedHits)),
        );
        (
            verdict,
            if silent.is_empty() {
                evidence
            } else {
                format!("{evidence} Never telegraphed: {}.", words::list(&silent))
            },
        )
    }

    fn avoidable(&self) -> Answer {
        self.by_rules(
            &["unavoidable_threat", "spawn_kill"],
            "Log `telegraph` and `damage` with `cause`, and `spawn` and `death` with `time`.",
            || {
                let at_spawn = self
                    .case
                    .levels_with(Measure::SpawnDeaths)
                    .map(|(_, deaths)| deaths)
                    .sum::<Ratio>()
                    .value()
                    .unwrap_or(0.0);
                format!(
                    "The best players dodge every threat, and {} of deaths come just after a spawn.",
                    percent(at_spawn)
                )
            },
        )
    }

    fn recovery(&self) -> Answer {
        let logging = "Log `damage` with `time`, `position` samples, and `health` on `start` and `spawn`.";
        self.by_rules(&["chain_damage", "long_replay", "doomed_checkpoint"], logging, || {
            let medians = self.case.levels.iter().filter_map(|level| self.case.tally.histogram(Measure::Replays.on(level.id))?.quantile(0.5));
            format!("The way back after a death takes {:.0} s on the slowest level, hits do not chain, and no checkpoint dooms.", medians.fold(0.0, f64::max))
        })
    }
}
