//! The nightly run: a dated report that is compared with the last, announced, and kept for a while.

pub mod schedule;
mod webhook;

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use playheat_analyze::{
    report::{Followed, Report, Status},
    words::plural,
};
use playheat_store::{Db, Game, Night, Turn};

use crate::{Result, folder, text::roots};

#[derive(clap::Args, Clone)]
#[group(id = "nightly-options")]
pub struct Options {
    /// The folder for nightly reports [default: reports, under PLAYHEAT_DATA_DIR]
    #[arg(long, env = "PLAYHEAT_REPORTS", value_name = "DIR")]
    pub reports: Option<PathBuf>,
    /// How many days back a nightly report looks
    #[arg(long, env = "PLAYHEAT_WINDOW_DAYS", default_value_t = 30, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub window_days: u16,
    /// How many nightly reports to keep for each game
    #[arg(long, env = "PLAYHEAT_KEEP_REPORTS", default_value_t = 14, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=365))]
    pub keep_reports: u16,
    /// A Slack or Discord webhook to post each night's summary to
    #[arg(long, env = "PLAYHEAT_WEBHOOK", hide_env_values = true, value_name = "URL", value_parser = web_address)]
    pub webhook: Option<String>,
    /// The dashboard's address as designers reach it, for the link in that post
    #[arg(long, env = "PLAYHEAT_DASHBOARD_URL", value_name = "URL", value_parser = web_address)]
    pub dashboard_url: Option<String>,
}

impl Options {
    /// These options but the folder, for a child process.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("PLAYHEAT_WINDOW_DAYS", self.window_days.to_string()),
            ("PLAYHEAT_KEEP_REPORTS", self.keep_reports.to_string()),
            ("PLAYHEAT_WEBHOOK", self.webhook.clone().unwrap_or_default()),
            ("PLAYHEAT_DASHBOARD_URL", self.dashboard_url.clone().unwrap_or_default()),
        ]
    }
}

/// Empty text is allowed, since that is what an unset variable becomes in a compose file.
fn web_address(text: &str) -> Result<String, &'static str> {
    let valid = text.is_empty() || text.starts_with("https://") || text.starts_with("http://");
    valid.then(|| text.to_owned()).ok_or("it must start with https:// or http://")
}

pub fn game_folder(reports: &Path, game: &Game) -> PathBuf {
    reports.join(folder::slug(&game.name))
}

fn headline(report: &Report) -> String {
    let count = |status| roots(report).filter(|finding| finding.status == Some(status)).count();
    let unverified = report.unverified.as_ref().map(Vec::len).filter(|count| *count > 0);
    format!(
        "{}. Findings: {} new, {} persisting, {} fixed{}.",
        plural(report.players, "player"),
        count(Status::New),
        count(Status::Persisting),
        report.fixed.as_ref().map_or(0, Vec::len),
        unverified.map_or_else(String::new, |count| format!(", {count} unverified"))
    )
}

/// A run that has the turn, and is on record as begun.
pub struct Run<'a> {
    game: &'a Game,
    options: &'a Options,
    home: PathBuf,
    night: Night,
    earlier: Vec<Night>,
    _turn: Turn,
}

impl<'a> Run<'a> {
    /// Waits for its turn. `None` if another replica has meanwhile done the run that was scheduled for `slot`.
    pub async fn begin(
        db: &mut Db,
        game: &'a Game,
        options: &'a Options,
        reports: &Path,
        slot: Option<DateTime<Utc>>,
    ) -> Result<Option<Self>> {
        let turn = db.address().take_nightly_turn().await?;
        if let Some(slot) = slot
            && !db.night_is_due(game, slot, Utc::now()).await?
        {
            return Ok(None);
        }
        let (earlier, night) = (db.nights(game).await?, db.begin_night(game, Utc::now()).await?);
        Ok(Some(Self { game, options, home: game_folder(reports, game), night, earlier, _turn: turn }))
    }

    fn name(&self) -> String {
        format!("{}-{}", self.night.began_at.format("%F"), self.night.id)
    }

    /// Where this run's report goes.
    pub fn folder(&self) -> PathBuf {
        self.home.join(self.name())
    }

    /// What the last report that is still there followed.
    pub fn followed(&self) -> Vec<Followed> {
        let folders = self.earlier.iter().filter_map(|night| night.folder.as_ref());
        let mut texts = folders.filter_map(|name| std::fs::read(self.home.join(name).join("report.json")).ok());
        texts.find_map(|text| Followed::from_report(&text)).unwrap_or_default()
    }

    #[deprecated = "give `followed` to `Analysis::nightly`, which also measures the findings that are gone"]
    pub fn mark(&self, report: &mut Report) {
        report.mark(&self.followed());
    }

    pub async fn finish(mut self, db: &mut Db, report: &Report) -> Result<()> {
        (self.night.folder, self.night.summary) = (Some(self.name()), Some(headline(report)));
        self.record(db).await?;
        let link = self.options.dashboard_url.as_deref().filter(|url| !url.is_empty()).map(|url| {
            format!(
                "{}/games/{}/nights/{}/index.html",
                url.trim_end_matches('/'),
                folder::slug(&self.game.name),
                self.name()
            )
        });
        let tidied = self.tidy(db).await.map_err(|error| format!("Older reports could not be removed: {error}."));
        let posted = webhook::post(self.options, &webhook::summary(report), link.as_deref()).await;
        self.night.problem = posted.and(tidied).err().inspect(|problem| tracing::warn!("{problem}"));
        self.record(db).await
    }

    /// A game that nobody played has not failed.
    pub async fn finish_empty(mut self, db: &mut Db) -> Result<()> {
        self.night.summary = Some("No events to report on.".into());
        self.record(db).await
    }

    pub async fn fail(mut self, db: &mut Db, problem: &str) -> Result<()> {
        self.night.problem = Some(problem.to_owned());
        // The post goes first, since the database may be what failed.
        webhook::post_failure(self.options, self.game, problem).await;
        self.record(db).await
    }

    async fn record(&mut self, db: &mut Db) -> Result<()> {
        self.night.ended_at = Some(Utc::now());
        Ok(db.update_night(&self.night).await?)
    }

    async fn tidy(&self, db: &mut Db) -> Result<()> {
        folder::point_latest(&self.home, &self.name())?;
        let with_reports = self.earlier.iter().filter_map(|night| Some((night, night.folder.as_ref()?)));
        for (night, name) in with_reports.skip(usize::from(self.options.keep_reports) - 1) {
            db.update_night(&Night { folder: None, ..night.clone() }).await?;
            folder::remove_report(&self.home.join(name))?;
        }
        Ok(db.trim_nights(self.game).await?)
    }
}
