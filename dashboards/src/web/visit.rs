//! What every request about a game needs: the game, the filters, its reports, and the frame around its pages.

use std::{collections::BTreeMap, sync::Arc};

use axum::response::{Html, IntoResponse, Response};
use minijinja::{Value, context};
use playheat_analyze::report::Report;
use playheat_schema::{Settings, time};
use playheat_store::{Game, Image, Night};

use super::{
    Dashboard, Failure,
    desk::{Desk, Stamp},
    question::Question,
};
use crate::{
    folder::slug,
    templates::{self, Root, value},
    uploads,
};

pub struct Visit {
    pub dashboard: Arc<Dashboard>,
    pub game: Game,
    games: Vec<Game>,
    /// Within the game's own folder of URLs.
    pub path: String,
    /// Without the empty ones, which are a form's way of saying "any".
    pub parameters: BTreeMap<String, String>,
    pub question: Question,
    pub stamp: Stamp,
    pub images: Vec<Image>,
    pub nights: Vec<Night>,
    /// As the file has them, and with the uploaded images beneath.
    pub file_settings: Settings,
    settings: Settings,
    desk: Arc<Desk>,
    loaded_at: std::sync::OnceLock<Option<String>>,
}

pub fn home(game: &Game) -> String {
    format!("/games/{}/", slug(&game.name))
}

pub fn links_to(games: &[Game]) -> Value {
    games.iter().map(|game| context! { name => &*game.name, home => home(game) }).collect()
}

impl Visit {
    pub async fn begin(
        dashboard: Arc<Dashboard>,
        game_slug: &str,
        path: String,
        mut parameters: BTreeMap<String, String>,
    ) -> Result<Self, Failure> {
        parameters.retain(|_, value| !value.is_empty());
        if parameters.values().any(|value| value.contains('\0')) {
            return Err(Failure::BadRequest("The address has a NUL character in it.".into()));
        }
        let (question, mut db) = (Question::of(&parameters)?, dashboard.db().await?);
        let games = db.games().await?;
        let game = games.iter().find(|game| slug(&game.name) == game_slug).ok_or(Failure::NotFound)?.clone();
        let stamp = Stamp {
            erasures: db.erasures().await?,
            tuning_version: db.tuning_version(&game).await?,
            days: db.days(&game).await?,
        };
        let nights = if path.ends_with(".html") { db.nights(&game).await? } else { Vec::new() };
        let (file_settings, images) = ((dashboard.setup.settings)(&game.name), db.images(&game).await?);
        let mut settings = file_settings.clone();
        uploads::apply(&mut db, &game, &images, dashboard.images.path(), &mut settings).await?;
        let (desk, loaded_at) = (dashboard.desk(&game), Default::default());
        Ok(Self {
            dashboard,
            game,
            games,
            path,
            parameters,
            question,
            stamp,
            images,
            nights,
            file_settings,
            settings,
            desk,
            loaded_at,
        })
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// Blocks while it analyses.
    pub fn report(&self, question: &Question) -> Result<Arc<Report>, Failure> {
        let fresh = !self.path.starts_with("maps/") && self.loaded_at.get().is_none();
        let loaded = self.desk.events(&self.stamp, fresh)?;
        self.loaded_at.get_or_init(|| (loaded.stamp != self.stamp).then(|| time::format(loaded.now)));
        match question.bare {
            true => self.desk.report(&loaded, question, &self.file_settings, &[]),
            false => self.desk.report(&loaded, question, &self.settings, &self.images),
        }
    }

    pub fn root(&self, query: String) -> Root {
        Root { path: home(&self.game), query, live: true }
    }

    /// The bar and the filters at the top of each page.
    pub fn frame(&self) -> Value {
        let last_run = self.nights.iter().find(|night| night.ended_at.is_some());
        let shown = self.nights.iter().find(|night| night.folder.is_some());
        context! {
            game => &*self.game.name,
            games => links_to(&self.games),
            home => home(&self.game),
            path => self.path.as_str(),
            question => value(&self.question),
            query => self.question.query(&[]),
            facets => value(self.desk.facets()),
            behind => value(self.loaded_at.get().cloned().flatten()),
            failure => value(last_run.filter(|night| night.summary.is_none()).and_then(|night| night.problem.as_ref())),
            last_night => shown.map_or(Value::from(()), |night| super::nights::describe(night, &self.dashboard.setup.schedule)),
        }
    }

    /// A page that is not one of the report's.
    pub fn page(&self, template: &str, page: Value) -> Result<Response, Failure> {
        let root = value(self.root(self.question.query(&[])));
        let html =
            templates::render(template, context! { game => &*self.game.name, dashboard => self.frame(), root, page })?;
        Ok(Html(html).into_response())
    }
}
