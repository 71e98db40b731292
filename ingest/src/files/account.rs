//! Keeping the [`Reading`] of one file as its rows go by.

use std::hash::{Hash, Hasher};

use playheat_schema::{
    Kind,
    json::Member,
    read::{
        mapping::{field_for, follow, tag_name},
        names::Field,
    },
    reading::{self, EventName, MOST_NAMES, Reading},
    settings::Input,
};
use rustc_hash::{FxHashMap, FxHasher};

use super::{columns::Sample, fit::Fit, outcomes::likely_type};

/// Rows of JSON may each have other columns, so what is remembered of them is bounded.
const MOST_SHAPES: usize = 10_000;

pub struct Account {
    pub reading: Reading,
    /// For each list of column names that has been met, where the event's name is in it.
    shapes: FxHashMap<u64, Option<usize>>,
    /// Mapped paths that no row has had yet, each with its field.
    unmet: Vec<(String, String)>,
    /// Columns that are listed by their contents, or that are read as outcomes.
    listed_otherwise: Vec<String>,
    events: FxHashMap<String, (Option<String>, u64)>,
}

impl Account {
    pub fn new(fit: &Fit, sample: &Sample<'_>) -> Self {
        let (mut reading, outcomes) = (Reading::default(), &fit.outcomes);
        reading.files = 1;
        outcomes.columns().for_each(|(path, field)| reading.add_column(fed(path, field)));
        let has = |field| fit.has(field, sample);
        for column in fit.free(sample) {
            let is_wanted = |field: &Field| match field {
                Field::Position | Field::X | Field::Y | Field::Z => !has(Field::Position) && !has(Field::X),
                Field::Session | Field::Player | Field::Level | Field::Time | Field::Cause => !has(*field),
                _ => false,
            };
            let likely = column.suggests().filter(is_wanted).filter(|_| sample.values(column).next().is_some());
            let likely = likely.map(|field| field.wire_name().to_owned());
            reading.add_column(reading::Column { column: column.path.clone(), field: None, likely });
        }
        let fields = fit.input.fields.iter().map(|(field, path)| (path.clone(), field.clone()));
        let tags = fit.input.tags.iter().map(|path| (path.clone(), tag_field(path)));
        let opened = sample.columns.iter().filter(|column| column.is_opened).map(|column| column.path.as_str());
        Self {
            reading,
            shapes: FxHashMap::default(),
            unmet: fields.chain(tags).filter(|(path, _)| !path.is_empty()).collect(),
            listed_otherwise: opened.chain(outcomes.columns().map(|(path, _)| path)).map(str::to_owned).collect(),
            events: FxHashMap::default(),
        }
    }

    /// Notes a row's columns, and says which of them has the event's name.
    pub fn add_row(&mut self, row: &[Member<'_>], input: &Input) -> Option<usize> {
        let mut hasher = FxHasher::default();
        row.iter().for_each(|(name, _)| name.hash(&mut hasher));
        let shape = hasher.finish();
        let type_column = self.shapes.get(&shape).copied().unwrap_or_else(|| self.add_shape(shape, row, input));
        for (path, field) in self.unmet.extract_if(.., |(path, _)| follow(row, path).is_some()) {
            self.reading.add_column(fed(&path, &field));
        }
        type_column
    }

    fn add_shape(&mut self, shape: u64, row: &[Member<'_>], input: &Input) -> Option<usize> {
        let rivals: Vec<_> =
            row.iter().map(|(name, _)| field_for(input, name).filter(|_| tag_name(input, name).is_none())).collect();
        let winner = |field: Field| {
            let ranked = rivals
                .iter()
                .enumerate()
                .filter_map(|(at, rival)| Some((rival.filter(|rival| rival.0 == field)?.1, at)));
            ranked.min().map(|(_, at)| at)
        };
        for (at, (name, _)) in
            row.iter().enumerate().filter(|(_, (name, _))| !self.listed_otherwise.iter().any(|other| other == name))
        {
            let field = rivals[at].map(|(field, _)| field).filter(|field| winner(*field) == Some(at));
            let field = tag_name(input, name)
                .map(|tag| format!("tags.{tag}"))
                .or(field.map(|field| field.wire_name().to_owned()));
            self.unmet.retain(|(_, mapped)| Some(mapped) != field.as_ref());
            self.reading.add_column(reading::Column { column: name.to_string(), field, likely: None });
        }
        if self.shapes.len() < MOST_SHAPES {
            self.shapes.insert(shape, winner(Field::Type));
        }
        winner(Field::Type)
    }

    /// `ours` is the type that it is stored under, and `is_mapped` whether the user chose that.
    pub fn add_events(&mut self, theirs: &str, ours: &str, is_mapped: impl FnOnce() -> bool, events: u64) {
        if let Some((_, total)) = self.events.get_mut(theirs) {
            *total += events;
            return;
        }
        let ours = (Kind::of(ours) != Kind::Custom || is_mapped()).then(|| ours.to_owned());
        if ours.is_some() || self.events.len() < MOST_NAMES {
            self.events.insert(theirs.to_owned(), (ours, events));
        }
    }

    pub fn finish(mut self) -> Reading {
        let mut events: Vec<_> = self.events.into_iter().collect();
        events.sort();
        for (name, (type_name, events)) in events {
            let likely = likely_type(&name).filter(|_| type_name.is_none()).map(str::to_owned);
            self.reading.add_events(EventName { name, type_name, likely, events });
        }
        self.reading
    }
}

/// A tag from inside a column is named by the end of its path.
fn tag_field(path: &str) -> String {
    format!("tags.{}", path.rsplit('.').next().unwrap_or(path))
}

fn fed(path: &str, field: &str) -> reading::Column {
    reading::Column { column: path.to_owned(), field: Some(field.to_owned()), likely: None }
}
