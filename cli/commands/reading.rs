//! How files were read, in a few lines for a terminal. The report has it in full.

use playheat_analyze::words::count;
use playheat_schema::reading::{Column, EventName, Reading};

const MOST_LISTED: usize = 12;

pub fn lines(reading: &Reading) -> Vec<String> {
    let (fed, unread): (Vec<&Column>, Vec<&Column>) = reading.columns.iter().partition(|column| column.field.is_some());
    let (typed, untyped): (Vec<&EventName>, Vec<&EventName>) =
        reading.events.iter().partition(|name| name.type_name.is_some());
    let column = |column: &Column| read_as(&column.column, column.field.as_deref());
    let event =
        |name: &EventName| format!("{} ({})", read_as(&name.name, name.type_name.as_deref()), count(name.events));
    let lists: [(&str, Vec<String>); 4] = [
        ("Columns", fed.into_iter().map(column).collect()),
        ("Events", typed.into_iter().map(event).collect()),
        ("Unread columns", unread.into_iter().map(column).collect()),
        ("Events that are only counted", untyped.into_iter().map(event).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let mut lines: Vec<String> = lists.map(|(title, items)| format!("{title}: {}.", listed(&items))).collect();
    lines.extend(reading.notes.iter().cloned());
    let likely = reading.likely_mapping();
    lines
        .extend(likely.first().map(|_| "If these guesses are right, add them to [input] in playheat.toml:".to_owned()));
    lines.extend(likely.iter().map(|setting| format!("  {setting}")));
    lines
}

fn read_as(theirs: &str, ours: Option<&str>) -> String {
    ours.filter(|ours| *ours != theirs).map_or_else(|| theirs.to_owned(), |ours| format!("{theirs} as {ours}"))
}

fn listed(items: &[String]) -> String {
    match items.split_at_checked(MOST_LISTED).filter(|(_, rest)| rest.len() > 1) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => items.join(", "),
    }
}
