//! Small games for tests, written as scripts.

use playheat_schema::{
    Settings,
    json::{self, Value},
    read::{Draft, FieldReader},
};

use crate::{
    Request,
    report::Report,
    source::{EventTable, TableBuilder},
};

/// 2026-03-01, in seconds.
pub const BEGINS: i64 = 1_772_323_200;

/// Each script is played by so many players. It is events between semicolons: a type, then `field=value` for each field,
/// and `+2` if it comes 2 s after the last and not 10.
pub fn game(scripts: &[(u32, &str)]) -> EventTable {
    let mut reader = FieldReader::new("".into(), Default::default(), Default::default());
    let mut builder = TableBuilder::default();
    let players = scripts.iter().flat_map(|(players, script)| (0..*players).map(move |_| script));
    for (player, script) in players.enumerate() {
        let mut time = BEGINS as f64;
        for (seq, words) in script.split(';').filter(|words| !words.trim().is_empty()).enumerate() {
            let mut words = words.split_whitespace();
            let mut event = serde_json::json!({"player": format!("p{player}"), "session": format!("s{player}"), "seq": seq, "type": words.next()});
            time += words.clone().find_map(|word| word.strip_prefix('+')?.parse().ok()).unwrap_or(10.0);
            event["time"] = time.into();
            for (field, value) in words.filter_map(|word| word.split_once('=')) {
                *field.split('.').fold(&mut event, |object, key| &mut object[key]) =
                    value.parse().unwrap_or(value.into());
            }
            let text = event.to_string();
            let Ok(Value::Object(record)) = json::parse(&text, 8) else { panic!("{text} is no object") };
            builder.push(&reader.finish(&mut reader.read(&record, &Draft::default()).unwrap(), None).unwrap().0);
        }
    }
    builder.finish(0, 0)
}

/// A month later, when everyone is gone.
pub fn report(settings: &str, scripts: &[(u32, &str)]) -> Report {
    let request = Request { now: (BEGINS + 30 * 86_400) * 1_000_000, ..Request::default() };
    crate::analyze(&game(scripts), &Settings::parse(settings).unwrap(), &request, &|_| Err(String::new())).unwrap()
}

/// The title of the first finding of a kind, or nothing.
pub fn title(kind: impl Into<&'static str>, settings: &str, scripts: &[(u32, &str)]) -> String {
    let (kind, findings) = (kind.into(), report(settings, scripts).findings);
    findings.into_iter().find(|finding| finding.kind == kind).map(|finding| finding.title).unwrap_or_default()
}

/// Levels from 1, each lost so many times and then won.
pub fn levels(losses: &[usize]) -> String {
    let level = |(number, losses): (u32, &usize)| {
        format!("start level={number}; death;").repeat(*losses) + &format!("start level={number}; complete;")
    };
    (1..).zip(losses).map(level).collect()
}
