//! The zone at the end of a time, as forms, browsers and consoles write it.

/// Minutes east of UTC. Where places share an abbreviation, it is the one that Google Forms means by it.
const ZONES: [(&[&str], i32); 21] = [
    (&["HST"], -600),
    (&["AKST"], -540),
    (&["PST", "AKDT"], -480),
    (&["MST", "PDT"], -420),
    (&["CST", "MDT"], -360),
    (&["EST", "CDT"], -300),
    (&["AST", "EDT"], -240),
    (&["ADT", "BRT"], -180),
    (&["UTC", "GMT", "Z", "WET"], 0),
    (&["CET", "BST", "WEST", "MEZ"], 60),
    (&["CEST", "EET", "MESZ", "SAST"], 120),
    (&["EEST", "MSK"], 180),
    (&["IST"], 330),
    (&["WIB", "ICT"], 420),
    (&["SGT", "HKT", "AWST"], 480),
    (&["JST", "KST"], 540),
    (&["ACST"], 570),
    (&["AEST"], 600),
    (&["AEDT"], 660),
    (&["NZST"], 720),
    (&["NZDT"], 780),
];

/// Splits a time of day from its zone, which is given in minutes east of UTC. With no zone that is 0.
pub fn split(text: &str) -> Option<(&str, i32)> {
    // A browser adds the zone's long name, in brackets.
    let text = text.strip_suffix(')').and_then(|text| text.split_once(" (")).map_or(text, |(text, _)| text).trim_end();
    let (text, offset) = match text.rfind(['+', '-']) {
        Some(sign) => (text[..sign].trim_end(), Some(minutes(&text[sign..])?)),
        None => (text, None),
    };
    let clock = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    Some(match ZONES.iter().find(|(names, _)| names.contains(&&text[clock.len()..])) {
        Some((_, named)) => (clock.trim_end(), offset.unwrap_or(*named)),
        None => (text, offset.unwrap_or(0)),
    })
}

/// Of `+5`, `-07`, `+5:30` or `-0700`.
fn minutes(offset: &str) -> Option<i32> {
    let (sign, digits) = offset.split_at(1);
    let joined = || digits.split_at_checked(2).filter(|_| digits.len() == 4);
    let (hours, minutes) = digits.split_once(':').or_else(joined).unwrap_or((digits, "0"));
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let total = i32::from(hours) * 60 + i32::from(minutes);
    (hours < 24 && minutes < 60).then_some(if sign == "-" { -total } else { total })
}
