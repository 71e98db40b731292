//! Ids that stand for no id, which many players then share.

/// In lower case. Unity gives `n/a` where a platform has no device id, and some Android phones share the long one.
pub const WORDS: [&str; 22] = [
    "n/a",
    "na",
    "nan",
    "nil",
    "none",
    "null",
    "(null)",
    "<null>",
    "undefined",
    "unknown",
    "<unknown>",
    "unset",
    "(not set)",
    "anonymous",
    "anon",
    "guest",
    "default",
    "[object object]",
    "9774d56d682e549c",
    "-1",
    "-",
    "?",
];

/// What any id of zeros holds. A lone `0` is some game's first player.
pub const ZEROS: &str = "00000000";

pub fn is_placeholder(id: &str) -> bool {
    let id = id.trim_matches(' ');
    let is_zeros = || id.contains(ZEROS) && id.bytes().all(|byte| b"0-{}".contains(&byte));
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(id)) || is_zeros()
}
