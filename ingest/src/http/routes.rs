//! The routes, and the headers that let a web build call them from any origin.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::{FutureExt, TryFutureExt, future::Either};
use hyper::{
    body::Incoming,
    service::{Service as _, service_fn},
};
use hyper_util::service::TowerToHyperService;

use super::{Dialect, Refusal, Service, events, listener::Routes, tuning};

const OPENAPI: &str = include_str!("openapi.json");

pub fn public(service: Arc<Service>) -> impl Routes {
    let router = TowerToHyperService::new(router(service.clone()));
    service_fn(move |request: Request<Incoming>| {
        // Nearly every request is this one, so it is spared the router's allocations.
        let response = if request.method() == Method::POST && request.uri().path() == "/v1/events" {
            Either::Left(events::handle(service.clone(), Dialect::Native, request.map(Body::new)).map(Ok))
        } else {
            Either::Right(router.call(request))
        };
        response.map_ok(allow_any_origin)
    })
}

fn router(service: Arc<Service>) -> Router {
    let events = |dialect| {
        post(move |State(service), request: Request| events::handle(service, dialect, request)).options(preflight)
    };
    Router::new()
        .route("/v1/events", events(Dialect::Native))
        .route("/v1/tuning", get(tuning::handle).options(preflight))
        .route("/batch", events(Dialect::PostHogBatch))
        .route("/batch/", events(Dialect::PostHogBatch))
        .route("/i/v1/analytics/events", events(Dialect::PostHogV1))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)))
        .fallback(async || Refusal::NotFound)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .with_state(service)
}

/// Each reply closes its connection, so that no sender stays here once the service is up.
pub fn waiting() -> impl Routes {
    let close = [(header::CONNECTION, "close")];
    let unavailable = (close.clone(), Refusal::Unavailable);
    let router = Router::new().route("/healthz", get((close, "ok\n"))).fallback(unavailable);
    TowerToHyperService::new(router.layer(middleware::map_response(async |response| allow_any_origin(response))))
}

pub fn metrics(service: Arc<Service>) -> impl Routes {
    let text = async |State(service): State<Arc<Service>>| {
        service.metrics.bytes_in_flight.set(service.budget.used() as i64);
        service.metrics.database_up.set(service.keys.database_is_up().into());
        ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], service.metrics.text())
    };
    TowerToHyperService::new(Router::new().route("/metrics", get(text)).with_state(service))
}

async fn ready(State(service): State<Arc<Service>>) -> Result<&'static str, Refusal> {
    let answered = tokio::time::timeout(std::time::Duration::from_secs(2), service.keys.reload()).await.is_ok();
    if answered && service.keys.database_is_up() { Ok("ready\n") } else { Err(Refusal::Unavailable) }
}

/// The asked headers are echoed, because `*` does not cover `authorization`.
async fn preflight(asked: HeaderMap) -> Response {
    let mut allowed = HeaderMap::new();
    allowed.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST"));
    allowed.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("86400"));
    allowed.insert(header::VARY, HeaderValue::from_static("access-control-request-headers"));
    if let Some(headers) = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        allowed.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, headers.clone());
    }
    (StatusCode::NO_CONTENT, allowed).into_response()
}

fn allow_any_origin(mut response: Response) -> Response {
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    response.headers_mut().insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("retry-after, etag"));
    response
}
