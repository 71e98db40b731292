//! A row for a whole level that was played, with a count of its deaths, as the tries that it stands for.

use playheat_schema::{Code, Event, Identity, Kind, Problem, event::calendar_date, json::Value};

const MOST_DEATHS: f64 = 10_000.0;

/// The events that lead up to a row's own outcome. Where and when the deaths came is not known.
pub fn before(outcome: &Event, count: Option<Value<'_>>, digest: u64) -> Result<Vec<Event>, Problem> {
    let count = count.unwrap_or(Value::Number("0".into()));
    let deaths = count.as_str().and_then(|count| count.trim().parse::<f64>().ok());
    let Some(deaths) = deaths.filter(|deaths| deaths.fract() == 0.0 && (0.0..=MOST_DEATHS).contains(deaths)) else {
        let shown = count.to_json();
        let shown = playheat_schema::problem::excerpt(&shown, 60);
        return Err(Problem::new(
            Code::BadField,
            format!("a count of deaths must be a whole number from 0 to 10,000, not {shown}"),
        ));
    };
    if deaths == 0.0 && outcome.kind() == Kind::Complete {
        return Ok(Vec::new());
    }
    let start = Event {
        type_name: "start".into(),
        id: None,
        name: None,
        cause: None,
        position: [None; 3],
        from: [None; 3],
        value: None,
        health: None,
        duration: None,
        props: None,
        ..outcome.clone()
    };
    // With a time, each would pass for a repeat of the last. They keep the row's date, and their place after the start.
    let date = calendar_date(outcome.time, outcome.clock_offset, None);
    let death = Event { type_name: "death".into(), time: None, clock_offset: date, ..start.clone() };
    let events = [start].into_iter().chain(std::iter::repeat_n(death, deaths as usize));
    let known =
        |(event, number): (Event, u64)| Event { identity: Identity::Content(digest.wrapping_add(number)), ..event };
    Ok(events.zip(1..).map(known).collect())
}
