//! Values that a database's export wraps in an object, to say what type they are.

use crate::json::Value;

/// MongoDB's Extended JSON, Google Analytics' parameters, and Firestore's documents.
const WRAPPERS: [&str; 18] = [
    "$oid",
    "$uuid",
    "$date",
    "$numberInt",
    "$numberLong",
    "$numberDouble",
    "$numberDecimal",
    "string_value",
    "int_value",
    "float_value",
    "double_value",
    "stringValue",
    "integerValue",
    "doubleValue",
    "booleanValue",
    "timestampValue",
    "mapValue",
    "fields",
];

/// The value inside any wrappers, such as the 5 of `{"$numberInt": "5"}`.
#[inline]
pub fn unwrapped<'v, 'a>(value: &'v Value<'a>) -> &'v Value<'a> {
    let Value::Object(members) = value else { return value };
    let mut present = members.iter().filter(|(_, inner)| !inner.is_absent());
    match (present.next(), present.next()) {
        (Some((name, inner)), None) if WRAPPERS.contains(&&**name) => unwrapped(inner),
        _ => value,
    }
}

/// The name and value of an item such as `{"key": "level", "value": 3}`, which some exports list in place of an object.
pub fn pair<'v, 'a>(item: &'v Value<'a>) -> Option<(&'v str, &'v Value<'a>)> {
    Some((item.get("key")?.as_str()?, item.get("value")?))
}

/// The Unix time of Firestore's `{"_seconds": 1, "_nanoseconds": 2}`.
pub fn split_seconds(value: &Value<'_>) -> Option<f64> {
    let part = |names: &[&str]| names.iter().find_map(|name| value.get(name)?.as_str()?.parse::<f64>().ok());
    Some(part(&["_seconds", "seconds"])? + part(&["_nanoseconds", "nanoseconds", "nanos"])? / 1e9)
}
