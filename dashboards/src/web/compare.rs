//! Two builds, or tuning versions, side by side.

use axum::response::Response;
use minijinja::{Value, context};
use playheat_analyze::report::{Level, MapKind, Report};
use playheat_tuning::VERSION_TAG;

use super::{Failure, filters::Filters, request::GameRequest};
use crate::{card::Card, templates::value, viewer};

const LISTED_LEVELS: usize = 200;

fn named<'r>(report: &'r Report, name: &str) -> Option<&'r Level> {
    report.levels.iter().find(|level| level.level == name)
}

/// The filters of each side.
pub fn sides(filters: &Filters, [before, after]: [&str; 2]) -> [Filters; 2] {
    let mut open = Filters { build: None, ..filters.clone() };
    open.tags.remove(VERSION_TAG);
    [open.of_release(before, None), open.of_release(after, Some(before))]
}

pub fn page(request: &GameRequest) -> Result<Response, Failure> {
    let any_build = Filters { build: None, baseline: None, ..request.filters.clone() };
    let [before, after] = match [request.parameter("before"), request.parameter("after")] {
        [Some(before), Some(after)] => [before, after].map(str::to_owned),
        _ => {
            let report = request.report(&any_build)?;
            let versions = report.tuning.baseline.filter(|version| *version > 0).zip(report.tuning.newest);
            let versions =
                versions.map(|pair| <[u32; 2]>::from(pair).map(|version| format!("{VERSION_TAG}={version}")));
            let lone =
                || Failure::NoAnswer("There are not two builds to compare yet. Send `build` with your events.".into());
            report
                .builds
                .baseline
                .clone()
                .zip(report.builds.newest.clone())
                .map(Into::into)
                .or(versions)
                .ok_or_else(lone)?
        }
    };
    let side_filters = sides(&any_build, [&before, &after]);
    let (old, new) = (request.report(&side_filters[0])?, request.report(&side_filters[1])?);
    let changes: Vec<_> =
        new.findings.iter().filter(|finding| ["regression", "improvement"].contains(&finding.kind)).collect();
    let deadliest = new.levels.iter().max_by_key(|level| level.deaths).map(|level| level.level.as_str());
    let shown =
        request.parameter("level").or(changes.iter().find_map(|finding| finding.level.as_deref())).or(deadliest);
    let shown = shown.unwrap_or_default();

    let side = |report: &Report, filters: &Filters, build: &str, beside: &str| {
        let level = named(report, shown);
        let map = level.map(|level| viewer::describe(&level.maps, &[], |kind| kind != MapKind::Change));
        let root = request.root(filters.query(&[("before", &before), ("after", &after), ("beside", beside)]));
        context! { build, level => value(level), viewer => value(map), root => value(root) }
    };
    let row = |level: &Level| {
        let query = any_build.query(&[("before", &before), ("after", &after), ("level", &level.level)]);
        context! { query, before => value(named(&old, &level.level)), after => value(level) }
    };
    let change = named(&new, shown).filter(|level| level.maps.contains_key(&MapKind::Change));
    let page = context! {
        level => shown,
        sides => Value::from_iter([side(&old, &side_filters[0], &before, &after), side(&new, &side_filters[1], &after, &before)]),
        change => value(change.map(|level| viewer::describe(&level.maps, &[], |kind| kind == MapKind::Change))),
        newer => value(request.root(side_filters[1].query(&[]))),
        cards => value(changes.iter().map(|finding| Card::new(&new, finding)).collect::<Vec<_>>()),
        levels => new.levels.iter().map(|level| level.level.as_str()).collect::<Value>(),
        rows => new.levels.iter().take(LISTED_LEVELS).map(row).collect::<Value>(),
    };
    request.page("dashboard/compare.html", page)
}
