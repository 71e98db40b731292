//! Uploading a level's image, and lining it up with the events.

use axum::{
    body::Bytes,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use minijinja::context;
use playheat_analyze::report::MapKind;
use playheat_schema::settings::Anchor;
use playheat_store::Image;

use super::{Failure, filters::Filters, request::GameRequest, routes};
use crate::{templates::value, uploads, viewer};

pub const MOST_BYTES: usize = 20 << 20;
const LONGEST_NAME: usize = 2_000;

fn level(request: &GameRequest) -> Result<&str, Failure> {
    let name = request.parameter("level").filter(|name| name.len() <= LONGEST_NAME);
    name.ok_or_else(|| Failure::BadRequest("The address does not name a level.".into()))
}

fn uploaded(request: &GameRequest) -> Option<&Image> {
    request.images.iter().find(|image| Some(image.level.as_str()) == request.parameter("level"))
}

pub fn page(request: &GameRequest) -> Result<Response, Failure> {
    let (name, filters) = (level(request)?, Filters { bare: true, ..request.filters.clone() });
    let report = request.report(&filters)?;
    let level = report.levels.iter().find(|level| level.level == name && !level.maps.is_empty());
    let level = level.ok_or_else(|| {
        Failure::NoAnswer("This level has no events with a position to line an image up with.".into())
    })?;
    let (settings, image) = (request.file_settings.level(name), uploaded(request));
    let size = image.and_then(|image| crate::image_size(&uploads::path(request.dashboard.images.path(), image)).ok());
    let page = context! {
        level => name,
        level_page => level.page.as_str(),
        in_file => settings.image.is_some(),
        placed_in_file => settings.bounds.is_some() || settings.anchors.is_some(),
        query => Filters::default().query(&[("level", name)]),
        size => value(size),
        anchors => value(image.and_then(uploads::anchors).unwrap_or_default()),
        most_bytes => MOST_BYTES,
        viewer => value(viewer::describe(&level.maps, &[], |kind| matches!(kind, MapKind::Deaths | MapKind::Traffic))),
        bare => value(request.root(filters.query(&[]))),
    };
    request.page("dashboard/align.html", page)
}

pub async fn image(request: GameRequest) -> Result<Response, Failure> {
    let path = uploads::path(request.dashboard.images.path(), uploaded(&request).ok_or(Failure::NotFound)?);
    let bytes = tokio::fs::read(path).await?;
    Ok(routes::file(if bytes.starts_with(b"\x89PNG") { "png" } else { "jpg" }, bytes))
}

pub async fn upload(request: GameRequest, bytes: Bytes) -> Result<Response, Failure> {
    let (level, checked) = (level(&request)?, bytes.clone());
    request.dashboard.aside(move || uploads::check(&checked).map_err(Failure::BadRequest)).await?;
    request.dashboard.db().await?.put_image(&request.game, level, &bytes).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn remove(request: GameRequest) -> Result<Response, Failure> {
    request.dashboard.db().await?.remove_image(&request.game, level(&request)?).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn save_anchors(request: GameRequest, body: Bytes) -> Result<Response, Failure> {
    let refuse = |reason: &str| Failure::BadRequest(reason.to_owned());
    let anchors: Vec<Anchor> =
        serde_json::from_slice(&body).map_err(|_| refuse("Each point needs all four of its numbers."))?;
    if !Anchor::fix_a_picture(&anchors) {
        return Err(refuse("Pick two different points, or three that are not in a line."));
    }
    let text = serde_json::json!(anchors).to_string();
    match request.dashboard.db().await?.put_anchors(&request.game, level(&request)?, &text).await? {
        true => Ok(StatusCode::NO_CONTENT.into_response()),
        false => Err(refuse("Upload the level's image first.")),
    }
}
