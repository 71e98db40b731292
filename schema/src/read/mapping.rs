//! Which of a record's columns feed which field, by `[input]` first and by their names otherwise.

use std::borrow::Cow;

use super::{
    names::{Field, plain},
    wrappers::{self, unwrapped},
};
use crate::{
    json::{self, Member, Value},
    settings::Input,
};

/// JSON inside a cell is trusted no further than a request body.
pub(super) const CELL_DEPTH: usize = 32;

/// A record's members, sorted by what becomes of them.
pub struct Sorted<'r, 'a> {
    pub fields: [Option<&'r Value<'a>>; Field::COUNT],
    /// Which of those came from a column with some other name, which may mean something else.
    pub by_alias: [bool; Field::COUNT],
    /// Fields reached by a dotted path, whose columns stay in `rest`.
    pub nested: Vec<(Field, Value<'static>)>,
    pub tags: Vec<(&'r str, Cow<'r, Value<'a>>)>,
    pub rest: Vec<&'r Member<'a>>,
}

pub fn sort<'r, 'a>(input: &'r Input, record: &'r [Member<'a>]) -> Sorted<'r, 'a> {
    let mut sorted = Sorted {
        fields: [None; Field::COUNT],
        by_alias: [false; Field::COUNT],
        nested: Vec::new(),
        tags: Vec::new(),
        rest: Vec::new(),
    };
    let mut chosen: [Option<(usize, &Member<'a>)>; Field::COUNT] = [None; Field::COUNT];
    for member in record {
        let (name, value) = member;
        if let Some(tag) = tag_name(input, name) {
            sorted.tags.push((tag, Cow::Borrowed(value)));
            continue;
        }
        // An empty cell still claims its field, or the field would come from another column on that row.
        let unused = match field_for(input, name) {
            Some((field, rank)) => match &mut chosen[field as usize] {
                Some((best, _)) if *best <= rank => Some(member),
                slot => {
                    sorted.fields[field as usize] = Some(value).filter(|value| !value.is_absent());
                    sorted.by_alias[field as usize] = rank > 1;
                    slot.replace((rank, member)).map(|(_, beaten)| beaten)
                }
            },
            None => Some(member),
        };
        sorted.rest.extend(unused.filter(|(_, value)| !value.is_absent()));
    }
    for (ours, path) in input.fields.iter().filter(|(_, path)| !path.is_empty()) {
        match (Field::from_wire_name(ours), ours.strip_prefix("tags.")) {
            (Some(field), _) if chosen[field as usize].is_some() => {}
            (Some(field), _) => sorted.nested.extend(follow(record, path).map(|value| (field, value))),
            (None, Some(tag)) => sorted.tags.extend(follow(record, path).map(|value| (tag, Cow::Owned(value)))),
            (None, None) => {}
        }
    }
    for path in input.tags.iter().filter(|path| !record.iter().any(|(name, _)| same_column(name, path))) {
        let tag = path.rsplit('.').next().unwrap_or(path);
        sorted.tags.extend(follow(record, path).map(|value| (tag, Cow::Owned(value))));
    }
    sorted
}

/// The tag that a column holds, if it is one.
pub fn tag_name<'r>(input: &'r Input, column: &'r str) -> Option<&'r str> {
    let listed = || input.tags.iter().find(|tag| same_column(column, tag)).map(String::as_str);
    column.get(..5).filter(|start| start.eq_ignore_ascii_case("tags.")).map(|_| &column[5..]).or_else(listed)
}

/// The field that a column feeds, with its rank among rivals.
pub fn field_for(input: &Input, column: &str) -> Option<(Field, usize)> {
    let mapped = input.fields.iter().find(|(_, theirs)| !theirs.is_empty() && same_column(column, theirs));
    match mapped.and_then(|(ours, _)| Field::from_wire_name(ours)) {
        Some(field) => Some((field, 0)),
        None => Field::recognise(column).filter(|(field, _)| !input.fields.contains_key(field.wire_name())),
    }
}

pub fn same_column(one: &str, other: &str) -> bool {
    let letters = |name| str::bytes(name).filter(|byte| !b" _-$".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    if one.is_ascii() && other.is_ascii() { letters(one).eq(letters(other)) } else { plain(one) == plain(other) }
}

/// The value at a dotted path, through objects, arrays, lists of keys and values, and JSON inside text.
pub fn follow(members: &[Member<'_>], path: &str) -> Option<Value<'static>> {
    if let Some((_, value)) = members.iter().find(|(name, _)| same_column(name, path)) {
        return (!value.is_absent()).then(|| value.clone().into_owned());
    }
    path.match_indices('.').find_map(|(dot, _)| {
        let (_, value) = members.iter().find(|(name, _)| same_column(name, &path[..dot]))?;
        descend(value, &path[dot + 1..])
    })
}

fn descend(value: &Value<'_>, path: &str) -> Option<Value<'static>> {
    match value {
        Value::Object(members) => follow(members, path).or_else(|| match unwrapped(value) {
            inner if std::ptr::eq(inner, value) => None,
            inner => descend(inner, path),
        }),
        Value::Array(items) => {
            let (step, rest) = path.split_once('.').map_or((path, None), |(step, rest)| (step, Some(rest)));
            let by_key = || items.iter().filter_map(wrappers::pair).find(|(key, _)| same_column(key, step));
            let item = match step.parse::<usize>() {
                Ok(index) => items.get(index)?,
                Err(_) => by_key()?.1,
            };
            rest.map_or_else(|| Some(item.clone().into_owned()), |rest| descend(item, rest))
        }
        Value::Text(text) if text.starts_with(['{', '[']) => descend(&json::parse(text, CELL_DEPTH).ok()?, path),
        _ => None,
    }
}

/// Removes what `drop` names, before anything else sees the record.
pub fn remove(members: &mut Vec<Member<'_>>, path: &str) {
    members.retain(|(name, _)| !same_column(name, path));
    for (dot, _) in path.match_indices('.') {
        for (_, value) in members.iter_mut().filter(|(name, _)| same_column(name, &path[..dot])) {
            if let Value::Text(text) = value
                && let Ok(parsed) = json::parse(text, CELL_DEPTH).map(Value::into_owned)
            {
                *value = parsed;
            }
            if let Value::Object(inner) = value {
                remove(inner, &path[dot + 1..]);
            }
        }
    }
}
