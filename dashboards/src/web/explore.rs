//! The report's own files, each made when it is asked for, and the parts of its maps that a viewer needs.

use axum::response::Response;
use playheat_analyze::report::{Map, MapKind, Report};

use super::{Failure, compare, routes, visit::Visit};
use crate::{
    layer,
    pages::Pages,
    picture::Coloured,
    pictures::{self, Sheet},
    text, viewer,
};

pub fn file(visit: &Visit) -> Result<Response, Failure> {
    let (path, report) = (visit.path.as_str(), visit.report(&visit.question)?);
    let bytes = if path.ends_with(".html") {
        let page = Pages::new(&report).render(path, visit.root(visit.question.query(&[])), visit.frame())?;
        let unplayed = || Failure::NoAnswer("Nobody played this level within these filters.".into());
        page.ok_or_else(|| if path.starts_with("levels/") { unplayed() } else { Failure::NotFound })?.into_bytes()
    } else if let Some(text) = text::FILES.into_iter().find(|(name, _)| *name == path) {
        text.1(&report).into_bytes()
    } else {
        pictures::sheets(&report)
            .find_map(|sheet| picture(visit, &report, &sheet).transpose())
            .ok_or(Failure::NotFound)??
    };
    Ok(routes::file(path, bytes))
}

/// `None` if the path is none of this sheet's.
fn picture(visit: &Visit, report: &Report, sheet: &Sheet<'_>) -> Result<Option<Vec<u8>>, Failure> {
    let path = visit.path.as_str();
    for (kind, map) in sheet.maps {
        if path == map.layer {
            let heat = coloured(visit, report, *kind, map)?;
            return Ok(Some(layer::encode(&heat.field, &heat.scale, &heat.palette)?));
        } else if path == viewer::counts_path(map) {
            return Ok(Some(viewer::counts(*kind, map, &coloured(visit, report, *kind, map)?).into_bytes()));
        } else if path == viewer::backdrop_path(map) {
            return Ok(Some(crate::picture::backdrop(map)?));
        }
    }
    let mut found = None;
    sheet.draw(&|name| name == path, &mut Vec::new(), &mut |_, bytes| {
        found = Some(bytes);
        Ok(())
    })?;
    Ok(found)
}

/// Beside another build, both are drawn per 100 tries on one scale, or the more played would look the deadlier.
fn coloured(visit: &Visit, report: &Report, kind: MapKind, map: &Map) -> Result<Coloured, Failure> {
    let [Some(before), Some(after), Some(beside)] = ["before", "after", "beside"].map(|name| visit.parameter(name))
    else {
        return Ok(Coloured::of(kind, map));
    };
    let other = visit.report(&compare::sides(&visit.question, [before, after])[usize::from(beside == after)])?;
    let [own, other] = [report, &other].map(|report| {
        report
            .levels
            .iter()
            .find_map(|level| Some((level.maps.get(&kind).filter(|twin| twin.png == map.png)?, level.tries)))
    });
    Ok(own.map_or_else(|| Coloured::of(kind, map), |own| Coloured::beside(kind, own, other)))
}
