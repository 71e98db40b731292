//! The filters in a URL.

use std::{collections::BTreeMap, sync::Arc};

use chrono::{Days, NaiveDate, NaiveTime};
use playheat_analyze::{Condition, Request};
use playheat_schema::time::Micros;
use playheat_tuning::{Tuning, VERSION_TAG};
use serde::Serialize;

use super::Failure;
use crate::templates::encoded;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Filters {
    /// UTC days, both included.
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub build: Option<String>,
    pub baseline: Option<String>,
    pub cause: Option<String>,
    pub tags: BTreeMap<String, String>,
    /// Leaves uploaded images out, so that one that lies wrongly cannot hide the events it is to be lined up with.
    pub bare: bool,
}

impl Filters {
    pub fn of(parameters: &BTreeMap<String, String>) -> Result<Self, Failure> {
        let text = |name: &str| parameters.get(name).cloned();
        let date = |name: &str| {
            let parse =
                |text: String| text.parse().ok().filter(|date| (1..=9_999).contains(&chrono::Datelike::year(date)));
            let unreadable = || Failure::BadRequest(format!("`{name}` must be a date such as 2026-03-01."));
            text(name).map(|text| parse(text).ok_or_else(unreadable)).transpose()
        };
        let tags =
            parameters.iter().filter_map(|(name, value)| Some((name.strip_prefix("tags.")?.to_owned(), value.clone())));
        Ok(Self {
            since: date("since")?,
            until: date("until")?,
            build: text("build"),
            baseline: text("baseline"),
            cause: text("cause"),
            tags: tags.collect(),
            bare: parameters.contains_key("bare"),
        })
    }

    /// The same filters, of one build, or of one version if `release` is like `tuning=3`.
    pub fn of_release(&self, release: &str, baseline: Option<&str>) -> Self {
        let mut filters = Self { baseline: baseline.map(str::to_owned), ..self.clone() };
        match release.split_once('=').filter(|(name, _)| *name == VERSION_TAG) {
            Some((name, version)) => drop(filters.tags.insert(name.to_owned(), version.to_owned())),
            None => filters.build = Some(release.to_owned()),
        }
        filters
    }

    /// With its `?`, unless it is empty.
    pub fn query(&self, more: &[(&str, &str)]) -> String {
        let [since, until] = [self.since, self.until].map(|date| date.map(|date| date.to_string()));
        let named = [
            ("since", &since),
            ("until", &until),
            ("build", &self.build),
            ("baseline", &self.baseline),
            ("cause", &self.cause),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
        let pairs = named.chain(self.bare.then_some(("bare", "1"))).chain(more.iter().copied());
        let pairs = pairs.map(|(name, value)| format!("{name}={}", encoded(value)));
        let tags = self.tags.iter().map(|(name, value)| format!("tags.{}={}", encoded(name), encoded(value)));
        let pairs: Vec<_> = pairs.chain(tags).collect();
        if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
    }

    pub fn request(&self, game: &str, now: Micros, tunings: Arc<[Tuning]>) -> Request {
        let start = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_micros();
        let tags = self.tags.iter().map(|(name, value)| Condition::exactly(format!("tags.{name}"), value));
        Request {
            game: game.to_owned(),
            now,
            tunings,
            quick: false,
            since: self.since.map(start),
            // An end in the future would count everyone who is playing now as gone.
            until: self.until.map(|day| start(day + Days::new(1))).filter(|end| *end < now),
            build: self.build.clone(),
            baseline: self.baseline.clone(),
            conditions: tags.chain(self.cause.iter().map(|cause| Condition::exactly("cause".into(), cause))).collect(),
        }
    }
}
