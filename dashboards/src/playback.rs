//! The pages that play tries back: a tester's, and the examples of a finding or a hotspot.

use std::collections::BTreeSet;

use minijinja::{Value, context};
use playheat_analyze::{
    report::{MapKind, Playback, Report, Tester, TesterSession},
    words,
};

use crate::{
    folder::slug,
    templates::{encoded, value},
    viewer,
};

pub const SCRIPT: (&str, &str) = ("playback.js", include_str!("../assets/playback.js"));

/// Each page of examples, with its title.
fn examples(report: &Report) -> impl Iterator<Item = (&str, String, &[Playback])> {
    let findings = report.findings.iter().chain(&report.leads);
    let findings = findings.filter_map(|one| Some((one.watch.as_deref()?, one.title.clone(), &one.examples[..])));
    let hotspots = report.levels.iter().flat_map(|level| (1..).zip(&level.hotspots).map(move |spot| (level, spot)));
    let hotspots = hotspots.filter_map(|(level, (number, spot))| {
        let title = format!("{}: hotspot {number}, at {}", words::level(&level.level), spot.at);
        Some((spot.watch.as_deref()?, title, &spot.examples[..]))
    });
    findings.chain(hotspots)
}

pub fn paths(report: &Report) -> impl Iterator<Item = &str> {
    examples(report).map(|page| page.0).chain(report.testers.iter().map(|tester| tester.page.as_str()))
}

/// The levels whose backdrops those pages show.
pub fn levels(report: &Report) -> BTreeSet<&str> {
    let played = report.testers.iter().flat_map(|tester| &tester.levels).map(|level| level.level.as_str());
    played.chain(examples(report).map(|page| page.2[0].level.as_str())).collect()
}

/// The template and its values, if the path is one of these pages.
pub fn page(report: &Report, path: &str) -> Option<(&'static str, Value)> {
    if let Some(tester) = report.testers.iter().find(|tester| tester.page == path) {
        return Some(("tester.html", of_tester(report, tester)));
    }
    let (_, title, tries) = examples(report).find(|page| page.0 == path)?;
    let example = |attempt: &Playback| {
        let page = report.testers.iter().find(|tester| tester.player == attempt.player).map(|tester| &tester.page);
        // The dashboard has a page for any player, under a filter that leaves only them.
        let filtered = format!("testers/{}.html?{}={}", slug(&attempt.player), attempt.key, encoded(&attempt.player));
        context! { attempt => described(attempt), page => value(page), filtered }
    };
    let maps = maps(report, |level| level == tries[0].level, None);
    Some(("watch.html", context! { title, maps, tries => tries.iter().map(example).collect::<Value>() }))
}

fn described(attempt: &Playback) -> Value {
    let points =
        attempt.points.iter().map(|[seconds, x, y]| format!("{seconds},{x},{y}")).collect::<Vec<_>>().join(" ");
    context! { about => value(Playback { points: Vec::new(), ..attempt.clone() }), points }
}

/// What each level's tries are drawn on, with the notes of one player or of all.
fn maps(report: &Report, is_shown: impl Fn(&str) -> bool, player: Option<&str>) -> Value {
    let levels = report.levels.iter().filter(|level| is_shown(&level.level));
    let maps = levels.filter_map(|level| {
        let map = level.maps.get(&MapKind::Deaths)?;
        let notes =
            level.notes.iter().filter(|note| note.pixel.is_some() && player.is_none_or(|player| player == note.player));
        Some(context! {
            level => level.level.as_str(),
            page => level.page.as_str(),
            size => value(viewer::size(&map.sheet.frame)),
            rows => map.sheet.frame.height,
            backdrop => viewer::backdrop_path(map),
            heat => map.layer.as_str(),
            notes => value(notes.collect::<Vec<_>>()),
        })
    });
    maps.collect()
}

fn of_tester(report: &Report, tester: &Tester) -> Value {
    let session = |session: &TesterSession| {
        let tries =
            session.tries.iter().map(|attempt| ((attempt.number, 0), context! { attempt => described(attempt) }));
        let notes = session.notes.iter().map(|note| ((note.after_try, 1), context! { note => value(note) }));
        let mut steps: Vec<_> = tries.chain(notes).collect();
        steps.sort_by_key(|step| step.0);
        let (steps, seconds): (Value, f64) =
            (steps.into_iter().map(|step| step.1).collect(), session.tries.iter().map(|one| one.seconds).sum());
        context! { began => value(&session.began), unlisted => session.unlisted, seconds, steps }
    };
    context! {
        tester => value(tester),
        sessions => tester.sessions.iter().map(session).collect::<Value>(),
        maps => maps(report, |level| tester.levels.iter().any(|played| played.level == level), Some(&tester.player)),
    }
}
