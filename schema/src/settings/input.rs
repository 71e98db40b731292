//! `[input]`: how to read files that are not recognised by themselves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Label, nearest};
use crate::{
    read::names::Field,
    time::{DateOrder, TimeUnit},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Each line of text is a record, as a string.
    Lines,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// Without it, the content decides.
    pub format: Option<Format>,
    /// A program that turns each record into rows.
    pub jq: Option<String>,
    pub tags: Vec<String>,
    pub drop: Vec<String>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    pub scale: BTreeMap<String, f64>,
    pub time_unit: Option<TimeUnit>,
    pub columns: Vec<String>,
    pub columns_by_type: BTreeMap<String, Vec<String>>,
    pub fields: BTreeMap<String, String>,
    pub types: BTreeMap<String, String>,
    pub defaults: BTreeMap<String, Label>,
}

impl Input {
    pub(super) fn check(&self) -> Result<(), String> {
        let fields = self.fields.keys().map(|name| ("fields", name));
        let named = fields.chain(self.scale.keys().map(|name| ("scale", name)));
        for (table, name) in named.chain(self.defaults.keys().map(|name| ("defaults", name))) {
            if Field::from_wire_name(name).is_none() && !name.starts_with("tags.") {
                let known = nearest(name, Field::all().map(Field::wire_name)).unwrap_or_default();
                return Err(format!("[input] {table}: unknown key `{name}`; did you mean `{known}`?"));
            }
        }
        match self.scale.iter().find(|(_, factor)| !factor.is_normal()) {
            Some((name, _)) => Err(format!("[input] scale: `{name}` must be a number other than 0")),
            None => Ok(()),
        }
    }

    /// The settings in force as text, which changes only when they do, even as later releases add keys.
    pub fn fingerprint(&self) -> String {
        let mut value = serde_json::to_value(self).expect("settings always serialise");
        if let Some(keys) = value.as_object_mut() {
            keys.retain(|_, value| !matches!(value.to_string().as_str(), "null" | "[]" | "{}"));
            keys.sort_keys();
        }
        value.to_string()
    }
}
