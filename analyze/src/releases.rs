//! Which builds and tuning versions a report advises on, and which it compares.

use playheat_tuning::VERSION_TAG;

use crate::{
    Condition, Error, Request, Result,
    filter::Key,
    plan::{Plan, order},
    source::{Id, NONE},
};

/// A timeline has the newest so many releases, and as many more of the most played.
const NEWEST_RELEASES: usize = 3;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Narrowing {
    pub build: Option<Id>,
    pub tag: Option<(Id, Id)>,
}

pub struct Choice {
    pub asked: Narrowing,
    pub advice: Narrowing,
    pub builds: Option<[Narrowing; 2]>,
    pub versions: Option<[Narrowing; 2]>,
    /// The pair that the report's `comparison` is of.
    pub compared: Option<[Narrowing; 2]>,
    /// For change maps: what changed last, or failing that, two arms.
    pub mapped: Option<[Narrowing; 2]>,
    /// The releases that findings are followed through, oldest first. Empty if there is only one.
    pub timeline: Vec<Narrowing>,
    pub warnings: Vec<String>,
}

/// Builds, or versions, oldest first and each with its players.
struct Releases {
    all: Vec<(Id, u64)>,
    /// Those that `--where` leaves.
    allowed: Vec<(Id, u64)>,
}

fn newest_with(among: &[(Id, u64)], players: f64) -> Option<Id> {
    among.iter().rfind(|release| release.1 as f64 >= players).map(|release| release.0)
}

impl Releases {
    fn new(all: Vec<(Id, u64)>, key: Key, plan: &Plan<'_>, request: &Request) -> Self {
        let on_this = request.conditions.iter().filter(|on| Key::named(&on.key, plan.names) == Some(key));
        let on_key = |negated| on_this.clone().filter(move |on| on.negated == negated);
        let allows = |(id, _): &(Id, u64)| {
            let matches = |condition: &Condition| condition.matches(plan.names.text(*id));
            !on_key(true).any(matches) && (on_key(false).next().is_none() || on_key(false).any(matches))
        };
        Self { allowed: all.iter().copied().filter(allows).collect(), all }
    }

    fn named(&self, plan: &Plan<'_>, text: &str, prefix: &str) -> Result<Id> {
        let all = self.all.iter().map(|release| (release.0, plan.names.text(release.0)));
        let known: Vec<_> = all.clone().rev().take(20).map(|(_, text)| format!("{prefix}{text}")).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        let found = all.into_iter().find(|release| release.1 == text).map(|release| release.0);
        found.ok_or_else(|| Error::UnknownBuild { build: format!("{prefix}{text}"), known })
    }

    /// The baseline and the newest.
    fn compared(&self, asked: Option<Id>, baseline: Option<Id>, plan: &Plan<'_>) -> [Option<Id>; 2] {
        let best =
            |among: &[(Id, u64)]| newest_with(among, plan.settings.thresholds.min_players).or(newest_with(among, 0.0));
        let is_oldest = |release: &Id| self.all[0].0 == *release;
        let newest = asked.or(best(&self.allowed).filter(|best| !is_oldest(best))).or(newest_with(&self.allowed, 0.0));
        let older = &self.all[..self.all.iter().position(|release| Some(release.0) == newest).unwrap_or(0)];
        [baseline.or(best(older)), newest]
    }

    /// `None` if there is only one, or none has enough players.
    fn advised(&self, plan: &Plan<'_>, noun: &str, warnings: &mut Vec<String>) -> Option<Id> {
        let (players, several) = (plan.settings.thresholds.build_players, self.allowed.len() > 1);
        let advised = newest_with(&self.allowed, players).filter(|_| several);
        if advised.is_none() && several {
            warnings.push(format!("No {noun} has {players} players yet, so advice is about all {noun}s together."));
        }
        advised
    }
}

fn pair([baseline, newest]: [Option<Id>; 2], narrowing: impl Fn(Id) -> Narrowing) -> Option<[Narrowing; 2]> {
    Some([baseline?, newest?].map(narrowing)).filter(|_| baseline != newest)
}

/// Each build that was asked for, under each tuning version that it was played with.
fn timeline(plan: &Plan<'_>, request: &Request, builds: &Releases, [asked, advice]: [Narrowing; 2]) -> Vec<Narrowing> {
    let builds: Vec<_> = match &builds.allowed[..] {
        several @ [_, _, ..] if asked.build.is_none() => {
            several.iter().map(|(id, players)| (Some(*id), *players)).collect()
        }
        _ => vec![(asked.build, 0)],
    };
    let releases = |(build, players): (Option<Id>, u64)| {
        let tag = plan.tunings.tag.unwrap_or(NONE);
        match &Releases::new(order::versions(&plan.survey, build, plan.names), Key::Tag(tag), plan, request).allowed[..]
        {
            [] => vec![(Narrowing { build, tag: None }, players)],
            some => some
                .iter()
                .map(|(version, players)| (Narrowing { build, tag: Some((tag, *version)) }, *players))
                .collect(),
        }
    };
    let mut all: Vec<_> = builds.into_iter().flat_map(releases).collect();
    while all.len() > 2 * NEWEST_RELEASES {
        let older = (0..all.len() - NEWEST_RELEASES).filter(|at| all[*at].0 != advice);
        all.remove(older.min_by_key(|at| all[*at].1).unwrap_or(0));
    }
    all.iter().filter(|_| all.len() > 1).map(|release| release.0).collect()
}

impl Choice {
    pub fn of(plan: &Plan<'_>, request: &Request) -> Result<Self> {
        let with_players = |build| (build, plan.survey.builds[&build].0);
        let builds = order::builds(&plan.survey, plan.names).into_iter().map(with_players).collect();
        let builds = Releases::new(builds, Key::Build, plan, request);
        let baseline_version =
            request.baseline.as_deref().and_then(|text| text.strip_prefix(VERSION_TAG)?.strip_prefix('='));
        let [asked, baseline] =
            [request.build.as_deref(), request.baseline.as_deref().filter(|_| baseline_version.is_none())]
                .map(|build| build.map(|build| builds.named(plan, build, "")).transpose());
        let (asked, baseline, mut warnings) = (asked?, baseline?, Vec::new());
        if plan.quick {
            let asked = Narrowing { build: asked, tag: None };
            let (builds, versions, compared, mapped, timeline) = Default::default();
            return Ok(Self { asked, advice: asked, builds, versions, compared, mapped, timeline, warnings });
        }
        let compared = builds.compared(asked, baseline, plan);
        if compared[0].is_some() && compared[0] == compared[1] {
            warnings.push("The baseline is the newest build, so choose another build to compare with it.".into());
        }
        let build = asked.or_else(|| builds.advised(plan, "build", &mut warnings));

        // Versions are told apart within the advised build, so that a change of build is not put down to them.
        let tag = plan.tunings.tag.unwrap_or(NONE);
        let versions = Releases::new(order::versions(&plan.survey, build, plan.names), Key::Tag(tag), plan, request);
        let of_version = |version| Narrowing { build, tag: Some((tag, version)) };
        let compares_versions = baseline_version.is_some();
        let baseline_version =
            baseline_version.map(|version| versions.named(plan, if version == "0" { "" } else { version }, "tuning="));
        let version_pair = pair(versions.compared(None, baseline_version.transpose()?, plan), of_version);
        // A build that is one of several is named with its version, even if it has only one.
        let only =
            versions.allowed.first().filter(|_| versions.allowed.len() == 1 && build != asked).map(|only| only.0);
        let version = versions.advised(plan, "tuning version", &mut warnings).or(only);
        let advice = version.map_or(Narrowing { build, tag: None }, of_version);

        let build_pair = pair(compared, |build| Narrowing { build: Some(build), tag: None });
        let arms = || {
            let pinned = |tag: &&Id| {
                request.conditions.iter().any(|on| Key::named(&on.key, plan.names) == Some(Key::Tag(**tag)))
            };
            plan.experiments.iter().filter(|tag| !pinned(tag)).find_map(|tag| match plan.arms(*tag)[..] {
                [control, other, ..] => {
                    Some([control, other].map(|arm| Narrowing { build: asked, tag: Some((*tag, arm)) }))
                }
                _ => None,
            })
        };
        let mapped = version_pair.filter(|_| baseline.is_none()).or(build_pair).or_else(arms);
        let asked = Narrowing { build: asked, tag: None };
        let compared = build_pair.filter(|_| !compares_versions).or(version_pair);
        let timeline = timeline(plan, request, &builds, [asked, advice]);
        Ok(Self { asked, advice, builds: build_pair, versions: version_pair, compared, mapped, timeline, warnings })
    }
}
