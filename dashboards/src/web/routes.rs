//! Which request goes where.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Query, State},
    http::{Method, StatusCode, header},
    middleware,
    response::{Html, IntoResponse, Redirect, Response},
    routing::{any, get},
};
use minijinja::{Value, context};

use super::{
    Dashboard, Failure, access, align, arrivals, compare, explore, nights,
    visit::{self, Visit},
};
use crate::templates;

const ASSETS: [(&str, &str); 5] = [
    ("dashboard.css", include_str!("../../assets/dashboard.css")),
    ("dashboard.js", include_str!("../../assets/dashboard.js")),
    ("viewer.js", include_str!("../../assets/viewer.js")),
    ("align.js", include_str!("../../assets/align.js")),
    ("address.js", include_str!("../../assets/address.js")),
];

pub fn all(dashboard: Arc<Dashboard>) -> Router {
    Router::new()
        .route("/", get(async |State(dashboard)| front(&dashboard).await.unwrap_or_else(failure_page)))
        .route("/assets/{name}", get(asset))
        .route("/games/{game}/", get(async |Path(_game): Path<String>| Redirect::to("index.html")))
        .route("/games/{game}/{*path}", any(about_a_game).layer(DefaultBodyLimit::max(align::MOST_BYTES)))
        .fallback(async || failure_page(Failure::NotFound))
        .layer(middleware::from_fn_with_state(dashboard.clone(), access::guard))
        // After the guard, so that a health check needs no password.
        .route("/healthz", get(async || "ok\n"))
        .with_state(dashboard)
}

/// With the media type that its name implies.
pub fn file(name: &str, bytes: impl Into<Bytes>) -> Response {
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("csv") => "text/csv; charset=utf-8",
        Some("json") => "application/json",
        Some("png") => "image/png",
        Some("jpg") => "image/jpeg",
        _ => "text/plain; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, media_type)], bytes.into()).into_response()
}

async fn asset(Path(name): Path<String>) -> Response {
    ASSETS
        .iter()
        .find(|asset| asset.0 == name)
        .map_or_else(|| failure_page(Failure::NotFound), |(_, text)| file(&name, *text))
}

async fn front(dashboard: &Arc<Dashboard>) -> Result<Response, Failure> {
    let games = dashboard.db().await?.games().await?;
    if let [only] = &games[..] {
        return Ok(Redirect::to(&(visit::home(only) + "index.html")).into_response());
    }
    plain_page(
        "dashboard/games.html",
        context! { games => visit::links_to(&games), ingest => dashboard.setup.ingest_url.as_str() },
    )
}

fn plain_page(template: &str, page: Value) -> Result<Response, Failure> {
    Ok(Html(templates::render(template, context! { dashboard => context! { game => () }, page })?).into_response())
}

fn failure_page(failure: Failure) -> Response {
    if let Failure::Internal(error) = &failure {
        tracing::error!(error, "a dashboard page failed");
    }
    let page = plain_page("dashboard/failure.html", context! { message => failure.to_string() });
    (failure.status(), page.unwrap_or_else(|_| failure.to_string().into_response())).into_response()
}

async fn about_a_game(
    State(dashboard): State<Arc<Dashboard>>,
    method: Method,
    Path((game, path)): Path<(String, String)>,
    Query(parameters): Query<BTreeMap<String, String>>,
    body: Bytes,
) -> Response {
    let is_page = path.ends_with(".html");
    let answer = async {
        let visit = Visit::begin(dashboard.clone(), &game, path, parameters).await?;
        match (method.as_str(), visit.path.as_str()) {
            ("PUT", "image") => align::upload(visit, body).await,
            ("DELETE", "image") => align::remove(visit).await,
            ("PUT", "anchors") => align::save_anchors(visit, &body).await,
            (method, _) if !["GET", "HEAD"].contains(&method) => Ok(StatusCode::METHOD_NOT_ALLOWED.into_response()),
            (_, "image") => align::image(visit).await,
            (_, "nights.html") => nights::list(&visit),
            (_, path) if path.starts_with("nights/") => nights::kept_file(visit).await,
            (_, "live.html") => arrivals::page(visit).await,
            _ if is_page && visit.stamp.days.is_empty() => arrivals::page(visit).await,
            _ => dashboard.aside(move || analysed(&visit)).await,
        }
    };
    match answer.await {
        Ok(response) => response,
        Err(failure) if is_page => failure_page(failure),
        Err(failure) => (failure.status(), failure.to_string()).into_response(),
    }
}

fn analysed(visit: &Visit) -> Result<Response, Failure> {
    let answer = match visit.path.as_str() {
        "compare.html" => compare::page(visit),
        "align.html" => align::page(visit),
        _ => explore::file(visit),
    };
    match answer {
        // The filters stay in view, so that the next question can be asked from here.
        Err(Failure::NoAnswer(message)) if visit.path.ends_with(".html") => {
            visit.page("dashboard/failure.html", context! { message, filters => true })
        }
        other => other,
    }
}
