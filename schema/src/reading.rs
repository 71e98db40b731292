//! How files were read, so that a user can check it. It holds names and counts, and nothing about any player.

use serde::{Deserialize, Serialize};

/// Past this many columns, or event names, the rest are not listed.
pub const MOST_NAMES: usize = 200;
const MOST_NOTES: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reading {
    pub files: u64,
    pub columns: Vec<Column>,
    pub events: Vec<EventName>,
    /// What was decided for a whole file, such as its encoding.
    pub notes: Vec<String>,
    /// What may have been misread.
    pub warnings: Vec<String>,
    /// Rows of a spreadsheet that another of its sheets has too.
    pub duplicate_rows: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Column {
    /// Its name, or its dotted path.
    pub column: String,
    /// `None` if it is only kept in `props`.
    pub field: Option<String>,
    /// For an unread column, a field that has no column and that this one's name suggests.
    pub likely: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct EventName {
    pub name: String,
    /// `None` if it is only counted under its own name.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// For an unread name, the type that it suggests.
    pub likely: Option<String>,
    pub events: u64,
}

impl Reading {
    pub fn add_column(&mut self, new: Column) {
        let is_known = |old: &Column| old.column == new.column && (old.field == new.field || new.field.is_none());
        if (self.columns.len() < MOST_NAMES || new.field.is_some()) && !self.columns.iter().any(is_known) {
            self.columns.retain(|old| old.column != new.column || old.field.is_some());
            self.columns.push(new);
        }
    }

    pub fn add_events(&mut self, new: EventName) {
        let room = self.events.len() < MOST_NAMES || new.type_name.is_some();
        match self.events.iter_mut().find(|old| (&old.name, &old.type_name) == (&new.name, &new.type_name)) {
            Some(old) => old.events += new.events,
            None if room => self.events.push(new),
            None => {}
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        add_once(&mut self.notes, note.into());
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        add_once(&mut self.warnings, warning.into());
    }

    pub fn merge(&mut self, other: Self) {
        self.files += other.files;
        self.duplicate_rows += other.duplicate_rows;
        other.columns.into_iter().for_each(|column| self.add_column(column));
        other.events.into_iter().for_each(|name| self.add_events(name));
        other.notes.into_iter().for_each(|note| self.note(note));
        other.warnings.into_iter().for_each(|warning| self.warn(warning));
        self.events.sort_by(|one, other| (other.events, &one.name).cmp(&(one.events, &other.name)));
    }

    /// Lines for `[input]` that would read what is likely to matter.
    pub fn likely_mapping(&self) -> Vec<String> {
        let mut fields: Vec<(&str, &str)> = Vec::new();
        for column in &self.columns {
            let is_free = |field: &&str| fields.iter().all(|(taken, _)| taken != field);
            fields.extend(column.likely.as_deref().filter(is_free).map(|field| (field, column.column.as_str())));
        }
        let fields = fields.into_iter().map(|(field, column)| format!("{field} = {}", quoted(column)));
        let types = self.events.iter().filter_map(|name| Some((quoted(&name.name), quoted(name.likely.as_ref()?))));
        let types = types.map(|(theirs, ours)| format!("{theirs} = {ours}"));
        let tables: [(&str, Vec<String>); 2] = [("fields", fields.collect()), ("types", types.collect())];
        let filled = tables.into_iter().filter(|(_, entries)| !entries.is_empty());
        filled.map(|(key, entries)| format!("{key} = {{ {} }}", entries.join(", "))).collect()
    }
}

fn add_once(sentences: &mut Vec<String>, sentence: String) {
    if sentences.len() < MOST_NOTES && !sentences.contains(&sentence) {
        sentences.push(sentence);
    }
}

/// As a string of TOML or jq. JSON's escapes are theirs too, and keep the text on one line.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}
