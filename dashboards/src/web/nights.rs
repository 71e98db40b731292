//! Past nightly runs, and their reports.

use axum::{extract::Path, response::Response};
use chrono::{DateTime, Utc};
use minijinja::{Value, context};
use playheat_store::Night;

use super::{Failure, request::GameRequest, routes};
use crate::{
    folder,
    nightly::{game_folder, schedule::Schedule},
    templates::{self, value},
};

fn local(time: DateTime<Utc>, schedule: &Schedule) -> String {
    time.with_timezone(&schedule.time_zone).format("%a %F %R %Z").to_string()
}

pub fn describe(night: &Night, schedule: &Schedule) -> Value {
    context! {
        at => local(night.began_at, schedule),
        running => night.ended_at.is_none(),
        folder => value(&night.folder),
        summary => value(&night.summary),
        problem => value(&night.problem),
    }
}

pub async fn list(request: GameRequest) -> Result<Response, Failure> {
    let schedule = &request.dashboard.setup.schedule;
    let nights: Value = request.nights.iter().map(|night| describe(night, schedule)).collect();
    let next = schedule.next(Utc::now()).map(|next| local(next, schedule));
    request.page("dashboard/nights.html", context! { nights, next => value(next) })
}

/// Only a file that a report's own list names is read, so no path can lead anywhere else.
pub async fn kept_file(
    Path((_, name, file)): Path<(String, String, String)>,
    request: GameRequest,
) -> Result<Response, Failure> {
    let (name, file) = (name.as_str(), file.as_str());
    let nights = request.dashboard.db().await?.nights(&request.game).await?;
    let night = nights.iter().find(|night| night.folder.as_deref() == Some(name)).ok_or(Failure::NotFound)?;
    let report = game_folder(&request.dashboard.setup.reports, &request.game).join(name);
    let files = folder::listed_files(&report);
    if files.is_empty() {
        let message = "This report is not in this server's reports folder. Every replica needs the same one.";
        return Err(Failure::NoAnswer(message.into()));
    }
    let bytes = tokio::fs::read(report.join(files.get(file).ok_or(Failure::NotFound)?)).await?;
    if !file.ends_with(".html") {
        return Ok(routes::file(file, bytes));
    }
    let night = describe(night, &request.dashboard.setup.schedule);
    let bar = templates::render("dashboard/night_bar.html", context! { dashboard => request.frame(), night, file })?;
    Ok(routes::file(file, String::from_utf8_lossy(&bytes).replacen("<body>", &format!("<body>{bar}"), 1)))
}
