//! What a source noticed while it took its events in, which rows alone no longer show.

use std::collections::{BTreeMap, BTreeSet};

use playheat_schema::{
    event::calendar_date,
    json::{self, Value},
    read::names::suggests_level,
    reading::Reading,
    time::{DAY, Micros, SECOND},
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A local time with no zone can be up to 14 hours ahead.
const MOST_AHEAD: Micros = DAY;
/// No game's own clock runs this far below zero, so it is a year such as the Persian 1403.
const ANCIENT: Micros = -100_000_000 * SECOND;
const PROPS_LOOKED_AT: u64 = 2_000;
const MOST_PROPS: usize = 64;
const MOST_VALUES: usize = 50;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Remarks {
    pub(crate) wrong_dates: u64,
    /// Sessions that began with no player, and were joined to the one who signed in.
    pub(crate) sign_ins: u64,
    pub(crate) reading: Option<Reading>,
    any_level: bool,
    without_level: u64,
    /// Of events with no level: hashes of each prop's values, and whether any is text.
    props: BTreeMap<String, (BTreeSet<u64>, bool)>,
    props_looked_at: u64,
}

impl Remarks {
    /// An event's calendar date, unless its clock is wrong. A live event is then dated by its arrival.
    #[inline]
    pub(super) fn date(
        &mut self,
        time: Option<Micros>,
        offset: Option<Micros>,
        arrived: Micros,
        is_live: bool,
    ) -> Option<Micros> {
        let arrival = is_live.then_some(arrived);
        let date = calendar_date(time, offset, arrival);
        let is_wrong =
            date > Some(arrived + MOST_AHEAD) || (offset.is_none() && time.is_some_and(|time| time < ANCIENT));
        self.wrong_dates += u64::from(is_wrong);
        if is_wrong { arrival } else { date }
    }

    #[inline]
    pub(super) fn add_level(&mut self, has_level: bool, props: Option<&str>) {
        self.any_level |= has_level;
        self.without_level += u64::from(!has_level);
        if let Some(props) = props.filter(|_| !self.any_level && self.props_looked_at < PROPS_LOOKED_AT) {
            self.add_props(props);
        }
    }

    fn add_props(&mut self, props: &str) {
        self.props_looked_at += 1;
        let Ok(Value::Object(members)) = json::parse(props, 32) else { return };
        for (name, value) in &members {
            let Some(text) = value.as_str() else { continue };
            self.add_values(name, [xxh3_64(text.as_bytes())], text.parse::<f64>().is_err());
        }
    }

    fn add_values(&mut self, prop: &str, hashes: impl IntoIterator<Item = u64>, is_text: bool) {
        if self.props.len() < MOST_PROPS || self.props.contains_key(prop) {
            let (values, any_text) = self.props.entry(prop.to_owned()).or_default();
            let room = MOST_VALUES.saturating_sub(values.len());
            values.extend(hashes.into_iter().take(room));
            *any_text |= is_text;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.wrong_dates += other.wrong_dates;
        self.any_level |= other.any_level;
        self.without_level += other.without_level;
        for (prop, (values, is_text)) in &other.props {
            self.add_values(prop, values.iter().copied(), *is_text);
        }
    }

    pub(crate) fn has_no_levels(&self) -> bool {
        !self.any_level && self.without_level > 0
    }

    /// A column or prop that varies and is named as a level is.
    pub(crate) fn named_as_level(&self) -> Option<&str> {
        self.varying().map(|(prop, _)| prop).find(|prop| suggests_level(prop))
    }

    /// That one, or else one that a file's names suggest, or else the text that varies most without being an id.
    pub(crate) fn likely_level(&self) -> Option<&str> {
        let columns = self.reading.iter().flat_map(|reading| &reading.columns);
        let suggested =
            columns.filter(|column| column.likely.as_deref() == Some("level")).map(|column| &*column.column);
        let texts = self.varying().filter(|(_, (values, is_text))| *is_text && values.len() < MOST_VALUES);
        let most_varied = texts.max_by_key(|(_, (values, _))| values.len()).map(|(prop, _)| prop);
        self.named_as_level().into_iter().chain(suggested).chain(most_varied).next()
    }

    fn varying(&self) -> impl Iterator<Item = (&str, &(BTreeSet<u64>, bool))> {
        self.props.iter().filter(|(_, (values, _))| values.len() > 1).map(|(prop, seen)| (prop.as_str(), seen))
    }
}
