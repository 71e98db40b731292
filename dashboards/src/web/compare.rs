//! Two builds, or tuning versions, side by side.

use axum::response::Response;
use minijinja::{Value, context};
use playheat_analyze::report::{ChangeVerdict, Level, LevelComparison, MapKind, Report};
use playheat_tuning::VERSION_TAG;

use super::{Failure, filters::Filters, request::GameRequest};
use crate::{card::Card, templates::value, viewer};

fn named<'r>(report: &'r Report, name: &str) -> Option<&'r Level> {
    report.levels.iter().find(|level| level.level == name)
}

/// The filters of each side.
pub fn sides(filters: &Filters, [before, after]: [&str; 2]) -> [Filters; 2] {
    [filters.of_release(Some(before), None), filters.of_release(Some(after), Some(before))]
}

pub fn page(request: &GameRequest) -> Result<Response, Failure> {
    let before = request.parameter("before").or(request.filters.baseline.as_deref());
    let chosen = request.filters.release().filter(|chosen| Some(chosen.as_str()) != before);
    let after = request.parameter("after").or(chosen.as_deref());
    let page = match pair(request, before, after).and_then(|[before, after]| compared(request, [&before, &after])) {
        Err(Failure::NoAnswer(message)) => {
            // Filters that match nothing at all are no fault of a build's.
            let message =
                request.report(&request.filters.of_any_release()).err().map_or(message, |none| none.to_string());
            context! { message, before => value(before), after => value(after), level => value(request.parameter("level")), levels => Value::from_iter([""; 0]) }
        }
        page => page?,
    };
    request.page("dashboard/compare.html", page)
}

/// What is not named is what a report would compare with the rest.
fn pair(request: &GameRequest, before: Option<&str>, after: Option<&str>) -> Result<[String; 2], Failure> {
    let is_version = |release: &str| release.split_once('=').is_some_and(|(name, _)| name == VERSION_TAG);
    let refused = |message: &str| Err(Failure::NoAnswer(message.into()));
    match before.zip(after) {
        Some((before, after)) if before == after => return refused("Choose two that differ."),
        Some((before, after)) if is_version(before) != is_version(after) => {
            return refused("Choose two builds, or two tuning versions.");
        }
        Some((before, after)) => return Ok([before, after].map(str::to_owned)),
        None => {}
    }
    let report = request.report(&request.filters.of_release(after, before))?;
    let builds = report.builds.baseline.clone().zip(report.builds.newest.clone()).map(<[String; 2]>::from);
    // The game's own tuning has no tag to pick its events by.
    let versions = report.tuning.baseline.filter(|version| *version > 0).zip(report.tuning.newest);
    let versions = versions.map(|pair| <[u32; 2]>::from(pair).map(|version| format!("{VERSION_TAG}={version}")));
    let found = before
        .or(after)
        .map_or(builds.clone().or(versions.clone()), |one| if is_version(one) { versions } else { builds });
    match (found, before, after) {
        (Some(pair), ..) => Ok(pair),
        (None, None, Some(oldest)) if request.parameter("after").is_none() => pair(request, Some(oldest), None),
        _ if report.facets.builds.len() < 2 && report.facets.tags.get(VERSION_TAG).is_none_or(|all| all.len() < 2) => {
            refused("There are not two builds to compare yet. Send `build` with your events.")
        }
        (None, _, Some(_)) => refused("Nothing older was played within these filters. Choose what to compare it with."),
        (None, Some(_), _) => refused("Nothing newer was played within these filters. Choose what to compare it with."),
        (None, ..) => refused("Only one build was played within these filters."),
    }
}

fn compared(request: &GameRequest, [before, after]: [&str; 2]) -> Result<Value, Failure> {
    let side_filters = sides(&request.filters, [before, after]);
    let (old, new) = (request.report(&side_filters[0])?, request.report(&side_filters[1])?);
    let changes: Vec<_> =
        new.findings.iter().filter(|finding| ["regression", "improvement"].contains(&finding.kind)).collect();
    let levels = new.comparison.iter().flat_map(|comparison| &comparison.levels);
    let moved = |level: &&LevelComparison| matches!(level.verdict, ChangeVerdict::Easier | ChangeVerdict::Harder);
    let shown = (request.parameter("level"))
        .or(changes.iter().find_map(|finding| finding.level.as_deref()))
        .or(levels.clone().find(moved).map(|level| level.level.as_str()))
        .or(new.levels.iter().max_by_key(|level| level.deaths).map(|level| level.level.as_str()))
        .unwrap_or_default();

    let side = |report: &Report, filters: &Filters, release: &str, beside: &str| {
        let level = named(report, shown);
        let map = level.map(|level| viewer::describe(&level.maps, &[], |kind| kind != MapKind::Change));
        let root = request.root(filters.query(&[("before", before), ("after", after), ("beside", beside)]));
        context! { release, level => value(level), viewer => value(map), root => value(root) }
    };
    let change = named(&new, shown).filter(|level| level.maps.contains_key(&MapKind::Change));
    Ok(context! {
        before,
        after,
        level => shown,
        levels => levels.clone().map(|level| level.level.as_str()).collect::<Value>(),
        verdict => value(levels.clone().find(|level| level.level == shown)),
        comparison => value(&new.comparison),
        link => request.filters.of_any_release().query(&[("before", before), ("after", after), ("level", "")]),
        structure => value(new.structure),
        warnings => value(&new.warnings),
        sides => Value::from_iter([side(&old, &side_filters[0], before, after), side(&new, &side_filters[1], after, before)]),
        change => value(change.map(|level| viewer::describe(&level.maps, &[], |kind| kind == MapKind::Change))),
        newer => value(request.root(side_filters[1].query(&[]))),
        cards => value(changes.iter().map(|finding| Card::new(&new, finding)).collect::<Vec<_>>()),
    })
}
