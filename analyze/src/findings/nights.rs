//! Following findings from night to night, until each is shown to be fixed.

use playheat_schema::time::{DAY, Micros};
use serde::{Deserialize, Serialize};

use super::{
    kind::FindingKind::*,
    story::{Gauge, Measured, Progress},
};
use crate::{
    report::{Fixed, Report, Status, Story, Unverified},
    views::places::KeptPlace,
};

/// A finding that has been neither seen nor fixed for this long is forgotten.
const FOLLOWED_FOR: Micros = 90 * DAY;

/// What one nightly report tells the next about a finding.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Followed {
    pub(super) kind: String,
    pub(super) level: Option<String>,
    pub(super) subject: Option<String>,
    pub(super) title: String,
    pub(super) gauge: Option<Gauge>,
    pub(super) first: Option<Measured>,
    /// The releases, oldest first.
    pub(super) found_in: Vec<String>,
    /// The fingerprint of the settings and filters that `first` was measured under.
    pub(super) settings: String,
    /// Of the whole report.
    pub(super) players: u64,
    /// When it was first found, and last.
    pub(super) found: Micros,
    pub(super) seen: Micros,
    pub(super) is_fixed: bool,
}

impl Followed {
    /// From a nightly `report.json`. One from before findings were followed has only their names.
    pub fn from_report(json: &[u8]) -> Option<Vec<Self>> {
        #[derive(Deserialize)]
        struct Earlier {
            followed: Option<Vec<Followed>>,
            findings: Vec<Followed>,
        }
        serde_json::from_slice(json).ok().map(|earlier: Earlier| earlier.followed.unwrap_or(earlier.findings))
    }

    pub(crate) fn place(&self) -> Option<&KeptPlace> {
        self.gauge.as_ref()?.metric.place()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        // A threat or a cause is given a level only while it is mostly on one.
        let may_roam =
            self.subject.is_some() && (self.level.is_none() || other.level.is_none()) && self.gauge.is_some();
        self.kind == other.kind
            && match self.place().zip(other.place()) {
                // A place stays the same place when another cause takes the lead there.
                Some((one, another)) => self.level == other.level && one.overlaps(another),
                None => self.subject == other.subject && (self.level == other.level || may_roam),
            }
    }

    /// As play from after a fix is mixed in, a figure fades. So the one that showed the fault most clearly is kept.
    fn renewed(&self, tonight: &Self) -> Self {
        let doubt = |one: &Self| Some(one.gauge.as_ref()?.goal.margins(&one.first?.own)[2]);
        let is_clearer = (&self.settings, self.found_in.last()) == (&tonight.settings, tonight.found_in.last())
            && doubt(self).zip(doubt(tonight)).is_some_and(|(own, other)| own < other);
        let mut found_in = self.found_in.clone();
        found_in.retain(|release| !tonight.found_in.contains(release));
        found_in.extend(tonight.found_in.iter().cloned());
        let found = if self.found == 0 { tonight.found } else { self.found };
        Self { found_in, found, seen: tonight.seen, ..(if is_clearer { self } else { tonight }).clone() }
    }

    pub(super) fn fixed(&self, story: Option<Story>) -> Fixed {
        let Self { kind, level, subject, title, .. } = self.clone();
        Fixed { kind, level, subject, title, story, followed: self.clone() }
    }
}

/// What the analysis knows of tonight, besides its report.
pub struct Tonight<'a> {
    pub now: Micros,
    pub settings: &'a str,
    pub progress: &'a dyn Fn(&Followed) -> Option<Progress>,
}

pub fn mark(report: &mut Report, earlier: &[Followed], tonight: &Tonight<'_>) {
    let (mut followed, mut fixed, mut unverified) = (Vec::new(), Vec::new(), Vec::new());
    for finding in &mut report.findings {
        let known = earlier.iter().find(|known| !known.is_fixed && known.is(&finding.followed));
        finding.status = Some(if known.is_some() { Status::Persisting } else { Status::New });
        followed.push(known.map_or_else(|| finding.followed.clone(), |known| known.renewed(&finding.followed)));
    }
    let is_no_fault = |kind: &str| [Improvement, ExperimentResult, SampleMismatch].map(<&str>::from).contains(&kind);
    for known in earlier.iter().filter(|known| !is_no_fault(&known.kind)) {
        let known = Followed { seen: if known.seen == 0 { tonight.now } else { known.seen }, ..known.clone() };
        if tonight.now - known.seen > FOLLOWED_FOR || followed.iter().any(|found: &Followed| found.is(&known)) {
            continue;
        }
        let (is_fixed, story, reason) = fate(report, &known, tonight);
        let Followed { kind, level, subject, title, .. } = known.clone();
        match (known.is_fixed, is_fixed) {
            (true, _) => {}
            (_, true) => fixed.push(known.fixed(story)),
            _ => unverified.push(Unverified { kind, level, subject, title, reason, story }),
        }
        report.fixes.retain(|fix| known.is_fixed || !fix.followed.is(&known));
        followed.push(Followed { is_fixed: known.is_fixed || is_fixed, ..known });
    }
    (report.fixed, report.unverified, report.followed) = (Some(fixed), Some(unverified), Some(followed));
}

/// Whether a finding that is gone is fixed, its story, and why not.
fn fate(report: &Report, known: &Followed, tonight: &Tonight<'_>) -> (bool, Option<Story>, String) {
    if let Some(Progress { is_fixed, story, .. }) = (tonight.progress)(known) {
        let reason = story.text.clone();
        return (is_fixed, Some(story), reason);
    }
    if let Some(fix) = report.fixes.iter().find(|fix| fix.followed.is(known)) {
        return (true, fix.story.clone(), String::new());
    }
    // A fault in the logging is a count and no estimate, so its absence is its measure.
    let reason = match known.kind == <&str>::from(DataQuality) {
        false => "No figure was kept for it that tonight's can be compared with.",
        true if known.settings != tonight.settings => {
            "It was found under other settings or filters than this report's."
        }
        true if 2 * report.players < known.players => "This report has too few players to show it.",
        true => return (true, None, String::new()),
    };
    (false, None, reason.to_owned())
}

impl Report {
    /// Marks findings against an earlier night's, by this report alone. `Analysis::nightly` also measures those that
    /// are gone.
    pub fn mark(&mut self, earlier: &[Followed]) {
        mark(
            self,
            earlier,
            &Tonight { now: chrono::Utc::now().timestamp_micros(), settings: "?", progress: &|_| None },
        );
    }
}
