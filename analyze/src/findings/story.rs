//! A finding's own figure from release to release, and whether that shows it to be fixed.

use serde::{Deserialize, Serialize};

use super::{Followed, rules::Metric};
use crate::{
    plan::Plan,
    report::{Step, Story},
    source::NONE,
    verdict::{Estimate, places::rest_agrees},
    views::{View, Views},
    words,
};

/// One-sided. It is asked every night, and of every release since.
const FIXED_AT: f64 = 0.004;
/// Enough to say that it has moved, and to call it fixed if its whole interval is on the right side of its goal.
const MOVED_AT: f64 = 0.025;
/// What was once called fixed stays so, unless the evidence fades further than chance would make it.
const STILL_FIXED_AT: f64 = 0.2;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

/// What to measure, and where it would no longer be a fault.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Gauge {
    pub metric: Metric,
    /// Several are averaged.
    pub levels: Vec<String>,
    pub goal: Goal,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Measured {
    pub own: Estimate,
    rest: Option<Estimate>,
}

impl Measured {
    fn pooled(all: &[Option<Self>]) -> Option<Self> {
        let all = all.iter().flatten();
        Some(Self {
            own: Estimate::pooled(all.clone().map(|one| one.own))?,
            rest: Estimate::pooled(all.filter_map(|one| one.rest)),
        })
    }
}

impl Goal {
    /// The finding was made on the earlier figure as it stood, so only the later one's pending players count.
    fn p_nearer(self, before: &Estimate, after: &Estimate) -> f64 {
        match self {
            Self::AtLeast(_) => after.p_above(&before.settled()),
            Self::AtMost(_) => before.p_above(after),
        }
    }

    /// By how much a figure is on the right side: at the worse end of its interval, as it is, and at the better end.
    pub fn margins(self, estimate: &Estimate) -> [f64; 3] {
        let (least, most) = (estimate.rate(), estimate.at_most().rate());
        match self {
            Self::AtLeast(goal) => [least.low, least.value, least.high].map(|value| value - goal),
            Self::AtMost(goal) => [most.high, most.value, most.low].map(|value| goal - value),
        }
    }
}

impl Gauge {
    pub fn read(&self, plan: &Plan<'_>, views: &Views, view: &View) -> Option<Measured> {
        let mut levels: Vec<_> = self.levels.iter().map(|level| plan.names.id(level)).collect::<Option<_>>()?;
        levels.extend(self.levels.is_empty().then_some(NONE));
        let own = Estimate::average(levels.iter().map(|level| self.metric.read(plan, views, view, *level)))?;
        let rest = levels.iter().map(|level| self.metric.against_the_rest(plan, views, view, *level));
        Some(Measured { own, rest: Estimate::average(rest) })
    }
}

/// The releases from `from` on, against what came before.
struct Split {
    before: Measured,
    after: Measured,
    from: usize,
    p: f64,
}

pub struct Progress {
    pub is_fixed: bool,
    pub has_moved: bool,
    pub story: Story,
}

struct Course<'a> {
    plan: &'a Plan<'a>,
    followed: &'a Followed,
    gauge: &'a Gauge,
    labels: Vec<Option<String>>,
    measured: Vec<Option<Measured>>,
    /// The last release in which it was found, if that is still among them.
    found: Option<usize>,
    /// Its figure when it was found, if that was measured as today's are.
    first: Option<Measured>,
}

pub fn progress(plan: &Plan<'_>, views: &Views, followed: &Followed, was_fixed: bool) -> Option<Progress> {
    let (gauge, timeline) = (followed.gauge.as_ref()?, views.timeline());
    let labels: Vec<_> = timeline.iter().map(|view| view.label(plan)).collect();
    let course = Course {
        found: labels.iter().position(|label| label.is_some() && label.as_ref() == followed.found_in.last()),
        measured: timeline.iter().map(|view| gauge.read(plan, views, view)).collect(),
        first: followed.first.filter(|_| followed.settings == plan.fingerprint),
        plan,
        followed,
        gauge,
        labels,
    };
    let mut splits = course.splits();
    splits.sort_by(|one, other| one.p.total_cmp(&other.p));
    let fix = splits.iter().find(|split| course.is_fix(split, was_fixed));
    let moved = splits.first().filter(|split| split.p <= MOVED_AT / splits.len() as f64);
    let story = course.story(fix, moved, moved.or(splits.iter().min_by_key(|split| split.from)));
    Some(Progress { is_fixed: fix.is_some(), has_moved: moved.is_some(), story })
}

impl Course<'_> {
    fn splits(&self) -> Vec<Split> {
        let (start, count) = (self.found.unwrap_or(0), self.measured.len());
        let live = (start + 1..count).map(|from| (Measured::pooled(&self.measured[start..from]), from));
        // A game may change without a new build, so with nothing later, a release is set against its own past.
        let since = self.found.map_or(0, |found| (found + 1).min(count - 1));
        let kept = (since..count).map(|from| (self.first, from)).filter(|_| self.followed.seen != self.plan.end);
        let split = |(before, from): (Option<Measured>, usize)| {
            let (before, after) = (before?, Measured::pooled(&self.measured[from..])?);
            Some(Split { before, after, from, p: self.gauge.goal.p_nearer(&before.own, &after.own) })
        };
        live.chain(kept).filter_map(split).collect()
    }

    fn is_fix(&self, Split { before, after, from, p }: &Split, was_fixed: bool) -> bool {
        let [at_worst, as_it_is, at_best] = self.gauge.goal.margins(&after.own).map(|margin| margin >= 0.0);
        let is_shown = (*p <= FIXED_AT && as_it_is) || (*p <= MOVED_AT && at_worst);
        let is_back = |at: usize| {
            let sides = Measured::pooled(&self.measured[*from..at]).zip(Measured::pooled(&self.measured[at..]));
            sides.is_some_and(|(fixed, later)| {
                self.gauge.goal.margins(&later.own.settled())[1] < 0.0
                    && self.gauge.goal.p_nearer(&later.own.at_most(), &fixed.own) <= MOVED_AT
            })
        };
        ((is_shown && rest_agrees(before.rest, after.rest)) || (was_fixed && *p <= STILL_FIXED_AT && at_best))
            && !(from + 1..self.measured.len()).any(is_back)
    }

    fn story(&self, fix: Option<&Split>, moved: Option<&Split>, nearest: Option<&Split>) -> Story {
        let shown = |measured: &Measured| self.gauge.metric.shown(self.plan, &measured.own);
        let step = |release: String, measured: Option<Measured>, mark| Step {
            release,
            value: measured.map(|measured| shown(&measured).0),
            players: measured.map_or(0, |measured| measured.own.players),
            is_off: measured.is_some_and(|measured| self.gauge.goal.margins(&measured.own)[1] < 0.0),
            mark,
        };
        let is_past =
            self.followed.seen != self.plan.end && self.found.is_none_or(|found| found + 1 == self.labels.len());
        let past = self.first.filter(|_| is_past).map(|first| step("when found".into(), Some(first), Some("found")));
        let releases = self.labels.iter().zip(&self.measured).enumerate().map(|(at, (label, measured))| {
            let is_found = label.as_ref().is_some_and(|label| self.followed.found_in.contains(label));
            let changed = fix.or(moved).filter(|split| split.from == at).map(|_| "changed");
            step(label.clone().unwrap_or("now".into()), *measured, changed.or(is_found.then_some("found")))
        });
        Story {
            figure: self.gauge.metric.label(self.plan),
            is_share: self.measured.iter().chain([&self.followed.first]).flatten().any(|one| shown(one).1),
            steps: past.into_iter().chain(releases).collect(),
            text: self.text(fix.or(nearest), fix.is_some(), moved.is_some()),
        }
    }

    fn text(&self, split: Option<&Split>, is_fixed: bool, has_moved: bool) -> String {
        let day = playheat_schema::time::format(self.followed.found);
        let found = match self.followed.found_in.first() {
            Some(release) => format!("Found in {release}"),
            None if self.followed.found == self.plan.end => "Found in all releases together".to_owned(),
            None => format!("Found on {}", day.split('T').next().unwrap_or_default()),
        };
        let (newest, figure) = (self.labels.len() - 1, self.gauge.metric.label(self.plan));
        let Some(Split { before, after, from, .. }) = split else {
            return match &self.labels[newest] {
                _ if self.followed.settings != self.plan.fingerprint => {
                    format!(
                        "{found}, under other settings or filters than this report's, so the figures cannot be compared."
                    )
                }
                _ if self.found == Some(newest) && self.followed.seen == self.plan.end => {
                    match &self.followed.found_in[..] {
                        [_, .., last] => format!("{found}, and still there in {last}."),
                        _ => format!("{found}."),
                    }
                }
                Some(release) => format!("{found}. Nothing in {release} measures it yet."),
                None => format!("{found}. Nothing in this report measures it."),
            };
        };
        let [was, is] = [before, after].map(|side| match self.gauge.metric.shown(self.plan, &side.own) {
            (rate, true) => words::percent(rate.value),
            (rate, false) => words::number(rate.value),
        });
        let players = words::plural(after.own.players, "player");
        let release = self.labels[*from].as_ref().filter(|_| self.found != Some(*from));
        let [changed, since] =
            [", changed in", " since"].map(|words| release.map_or(String::new(), |to| format!("{words} {to}")));
        match (is_fixed, has_moved) {
            (true, _) => format!("{found}{changed}, and confirmed by {players}: {figure} went from {was} to {is}."),
            (_, true) => format!(
                "{found}. It is better{since}, but not shown to be fixed: {figure} went from {was} to {is} over {players}."
            ),
            _ => {
                let waiting = if after.own.pending > 0.0 { ", some of whom are neither done nor gone" } else { "" };
                format!(
                    "{found}. No improvement{since} is confirmed: {figure} went from {was} to {is} over {players}{waiting}."
                )
            }
        }
    }
}
