//! A spreadsheet counts days from 1900, and shows the bare number once a date has lost its format.

use playheat_schema::{reading::Reading, settings::Input, time::SECOND};

use super::{Fault, Item};

/// 2009 to 2064.
pub const DATES_AS_DAYS: std::ops::Range<f64> = 40_000.0..60_000.0;
/// Under three minutes in days, and less than a frame in seconds.
const SHORT_STEP: f64 = 0.002;

pub fn could_be_seconds(input: &Input) -> bool {
    input.time_unit.is_none() && !input.scale.contains_key("time")
}

pub fn refusal(line: u64, days: f64) -> Fault {
    let advice = "could be a date or seconds. Format its column as a date and save it again, or under [input] set \
                  `time_unit = \"s\"` for seconds, or `jq = '.time |= (tonumber - 25569) * 86400'` for dates, with your \
                  column in place of `time`";
    Fault::at(line, format!("the time {days} {advice}"))
}

/// Refuses times that all lie among such dates and move as dates would, and warns if they only lie there.
pub fn check(rows: &[Vec<Item>], input: &Input, reading: &mut Reading) -> Result<(), Fault> {
    let timed = rows.iter().flatten().filter_map(|item| match item {
        Item::Event { line, event, .. } => Some((*line, event.time? as f64 / SECOND as f64)),
        Item::Reject { .. } => None,
    });
    let Some((line, first)) = timed.clone().next().filter(|_| could_be_seconds(input)) else { return Ok(()) };
    if !timed.clone().all(|(_, time)| DATES_AS_DAYS.contains(&time)) {
        return Ok(());
    }
    let times: Vec<f64> = timed.map(|(_, time)| time).collect();
    let short_steps = times.windows(2).filter(|pair| (pair[1] - pair[0]).abs() < SHORT_STEP).count();
    if 2 * short_steps + 1 >= times.len() {
        return Err(refusal(line, first));
    }
    reading.warn(
        "Times between 40,000 and 60,000 were read as seconds. If they are a spreadsheet's dates, format their column as \
         dates and save it again. If they are seconds, set `time_unit = \"s\"` under [input].",
    );
    Ok(())
}
