//! Times as engines and spreadsheets write them.

mod zones;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat};
use serde::{Deserialize, Serialize};

/// Microseconds since 1970, or since the game's own clock began.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
pub const HOUR: Micros = 3_600 * SECOND;
pub const DAY: Micros = 24 * HOUR;
/// The years 1 and 9999: what every database and calendar library can hold.
const READABLE: std::ops::RangeInclusive<Micros> = -62_135_596_800 * SECOND..=253_402_300_799 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Mdy,
    Dmy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    S,
    Ms,
    Us,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeError {
    Unreadable,
    /// Valid with the day first and with the month first, and not the same date.
    Ambiguous,
}

/// Under 10^8 seconds, a time is on the game's own clock.
pub fn is_calendar(time: Micros) -> bool {
    time >= 100_000_000 * SECOND
}

pub fn format(time: Micros) -> String {
    DateTime::from_timestamp_micros(time).unwrap_or_default().to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// The correction for a sender whose clock is over an hour off.
pub fn clock_offset(sent_at: Micros, received_at: Micros) -> Option<Micros> {
    Some(received_at - sent_at).filter(|offset| offset.abs() > HOUR)
}

/// Without a unit, the size decides between seconds, milliseconds, microseconds and nanoseconds.
#[inline]
pub fn from_number(number: f64, unit: Option<TimeUnit>) -> Result<Micros, TimeError> {
    let micros_per_unit = match (unit, number.abs()) {
        (Some(TimeUnit::S), _) | (None, ..1e11) => 1e6,
        (Some(TimeUnit::Ms), _) | (None, ..1e14) => 1e3,
        (Some(TimeUnit::Us), _) | (None, ..1e17) => 1.0,
        // .NET ticks land here, and would pass for nanoseconds in 1990.
        (None, ..1e18) => return Err(TimeError::Unreadable),
        (None, _) => 1e-3,
    };
    let micros = (number * micros_per_unit).round() as Micros;
    if number.is_finite() && READABLE.contains(&micros) { Ok(micros) } else { Err(TimeError::Unreadable) }
}

/// Reads a date with an optional time of day and zone. Without a zone it is UTC.
pub fn from_text(text: &str, order: Option<DateOrder>) -> Result<Micros, TimeError> {
    let text = text.trim();
    let micros = match DateTime::parse_from_rfc3339(text) {
        Ok(time) => time.timestamp_micros(),
        Err(_) => match (with_order(text, DateOrder::Mdy), with_order(text, DateOrder::Dmy), order) {
            (Some(time), _, Some(DateOrder::Mdy)) | (_, Some(time), Some(DateOrder::Dmy)) => time,
            (Some(one), Some(other), None) if one != other => return Err(TimeError::Ambiguous),
            (Some(time), _, None) | (_, Some(time), None) => time,
            _ => return Err(TimeError::Unreadable),
        },
    };
    if READABLE.contains(&micros) { Ok(micros) } else { Err(TimeError::Unreadable) }
}

/// The order that a date proves, such as `25/12/2025`.
pub fn proven_order(text: &str) -> Option<DateOrder> {
    match (with_order(text.trim(), DateOrder::Mdy), with_order(text.trim(), DateOrder::Dmy)) {
        (Some(_), None) => Some(DateOrder::Mdy),
        (None, Some(_)) => Some(DateOrder::Dmy),
        _ => None,
    }
}

fn with_order(text: &str, order: DateOrder) -> Option<Micros> {
    let (date, rest) = split_date(text, order)?;
    let rest = rest.trim_start_matches(['T', ' ', '-', ',', '_']).replace(['\u{202f}', '\u{a0}'], " ");
    let (clock, minutes_east) = zones::split(rest.trim_start_matches("at "))?;
    let time = if clock.is_empty() { NaiveTime::MIN } else { time_of_day(clock)? };
    Some(date.and_time(time).and_utc().timestamp_micros() - Micros::from(minutes_east) * 60 * SECOND)
}

fn time_of_day(clock: &str) -> Option<NaiveTime> {
    /// Before noon and after it. Some languages put these before the time.
    const HALVES: [[&str; 2]; 6] =
        [["am", "pm"], ["a.m.", "p.m."], ["a. m.", "p. m."], ["午前", "午後"], ["上午", "下午"], ["오전", "오후"]];
    let clock = clock.replace(',', ".").to_ascii_lowercase();
    let mut halves = HALVES.iter().flat_map(|names| names.iter().zip(["AM", "PM"]));
    let twelve_hour = halves.find_map(|(name, half)| {
        Some(format!("{} {half}", clock.strip_suffix(name).or(clock.strip_prefix(name))?.trim()))
    });
    let (clock, forms): (&str, &[&str]) = match &twelve_hour {
        Some(clock) => (clock, &["%I:%M:%S%.f %p", "%I:%M %p"]),
        None => (&clock, &["%H:%M:%S%.f", "%H:%M", "%H.%M.%S%.f", "%H.%M.%S:%3f"]),
    };
    forms.iter().find_map(|form| NaiveTime::parse_from_str(clock, form).ok())
}

fn split_date(text: &str, order: DateOrder) -> Option<(NaiveDate, &str)> {
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let forms: &[&str] = match (leading_digits, order) {
        (4, _) => &["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d"],
        (0, _) => &["%B %d, %Y", "%B %d %Y", "%a, %d %B %Y", "%a %B %d %Y"],
        (_, DateOrder::Mdy) => &["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%d %B %Y", "%d-%B-%Y"],
        (_, DateOrder::Dmy) => &["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y"],
    };
    let (form, (date, rest)) =
        forms.iter().find_map(|form| Some((form, NaiveDate::parse_and_remainder(text, form).ok()?)))?;
    if leading_digits != 4 && chrono::Datelike::year(&date) < 100 {
        return NaiveDate::parse_and_remainder(text, &form.replace("%Y", "%y")).ok();
    }
    Some((date, rest))
}
