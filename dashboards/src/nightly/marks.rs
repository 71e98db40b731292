//! Tonight's findings against those of the last report.

use playheat_analyze::{
    report::{Finding, Fixed, MapKind, Point, Report, Status},
    words::plural,
};
use serde::Deserialize;

use crate::text::roots;

/// Places this many blobs apart are different places.
const SAME_PLACE_BLOBS: f64 = 4.0;
/// A finding's absence says something only with half the players that it rested on, within these bounds.
const PLAYERS_NEEDED: std::ops::RangeInclusive<u64> = 20..=300;

/// The part of an earlier `report.json` that is needed.
#[derive(Default, Deserialize)]
pub struct Earlier {
    findings: Vec<Seen>,
}

#[derive(Deserialize)]
struct Seen {
    kind: String,
    level: Option<String>,
    subject: Option<String>,
    at: Option<Point>,
    title: String,
    part_of: Option<usize>,
    evidence: Evidence,
}

#[derive(Deserialize)]
struct Evidence {
    players: u64,
}

impl Seen {
    fn is(&self, finding: &Finding, report: &Report) -> bool {
        let near = |(one, other): (Point, Point)| {
            let level = report.levels.iter().find(|level| Some(&level.level) == self.level.as_ref());
            let blob = level.and_then(|level| level.maps.get(&MapKind::Deaths)).map_or(f64::MAX, |map| map.blob);
            let axes = [one.x.zip(other.x), one.y.zip(other.y), one.z.zip(other.z)];
            axes.into_iter().flatten().all(|(one, other)| (one - other).abs() / blob <= SAME_PLACE_BLOBS)
        };
        self.kind == finding.kind
            && self.level == finding.level
            // A place stays the same place when another cause takes the lead there.
            && self.at.zip(finding.at).filter(|_| finding.place.is_some()).map_or(self.subject == finding.subject, near)
    }
}

pub fn apply(report: &mut Report, earlier: &Earlier) {
    let known = |finding: &Finding| earlier.findings.iter().any(|seen| seen.is(finding, report));
    let known: Vec<bool> = report.findings.iter().map(known).collect();
    for (finding, known) in report.findings.iter_mut().zip(known) {
        finding.status = Some(if known { Status::Persisting } else { Status::New });
    }
    let is_fixed = |seen: &&Seen| {
        let levels = report.levels.iter().filter(|level| seen.level.as_ref().is_none_or(|name| *name == level.level));
        let needed = (seen.evidence.players / 2).clamp(*PLAYERS_NEEDED.start(), *PLAYERS_NEEDED.end());
        seen.part_of.is_none()
            && !["improvement", "experiment_result"].contains(&seen.kind.as_str())
            && levels.map(|level| level.judged_players).max() >= Some(needed)
            && !report.findings.iter().chain(&report.leads).any(|finding| seen.is(finding, report))
    };
    let fixed = earlier.findings.iter().filter(is_fixed).map(|seen| Fixed {
        kind: seen.kind.clone(),
        level: seen.level.clone(),
        subject: seen.subject.clone(),
        title: seen.title.clone(),
    });
    report.fixed = Some(fixed.collect());
}

pub fn headline(report: &Report) -> String {
    let count = |status| roots(report).filter(|finding| finding.status == Some(status)).count();
    format!(
        "{}. Findings: {} new, {} persisting, {} fixed.",
        plural(report.players, "player"),
        count(Status::New),
        count(Status::Persisting),
        report.fixed.as_ref().map_or(0, Vec::len)
    )
}
