//! The quick way through the usual event: a flat object of numbers and of strings with no escapes.

use std::iter::once_with;

use super::{Member, Value};

/// Adds up to `most` members from `at` on. Returns where the next one begins, or else where the object ends and `true`.
#[inline(never)]
pub fn members<'a>(text: &'a str, mut at: usize, most: usize, members: &mut Vec<Member<'a>>) -> (usize, bool) {
    while members.len() < most
        && let Some((end, closed)) = member(text, at, members)
    {
        at = end;
        if closed {
            return (at, true);
        }
    }
    (at, false)
}

#[inline(always)]
fn member<'a>(text: &'a str, at: usize, members: &mut Vec<Member<'a>>) -> Option<(usize, bool)> {
    let bytes = text.as_bytes();
    // Python and Godot put one space after a comma or colon.
    let past_space = |at: usize| if bytes.get(at) == Some(&b' ') { at + 1 } else { at };
    let at = past_space(at);
    let name_end = string_end(bytes, at)?;
    let name = text.get(at + 1..name_end - 1)?;
    (bytes.get(name_end) == Some(&b':')).then_some(())?;
    let at = past_space(name_end + 1);
    let is_text = bytes.get(at) == Some(&b'"');
    let end = if is_text { string_end(bytes, at) } else { number_end(bytes, at) }?;
    let after = *bytes.get(end).filter(|byte| matches!(byte, b',' | b'}'))?;
    let value = if is_text { text.get(at + 1..end - 1) } else { text.get(at..end) }?.into();
    // Unlike `push`, this makes room first, so the member is written once and not copied.
    members.extend(once_with(|| (name.into(), if is_text { Value::Text(value) } else { Value::Number(value) })));
    Some((end + 1, after == b'}'))
}

#[inline(always)]
fn string_end(bytes: &[u8], at: usize) -> Option<usize> {
    (bytes.get(at) == Some(&b'"')).then_some(())?;
    let stop = first_from(bytes, at + 1, |byte| byte == b'"' || byte == b'\\')?;
    (bytes[stop] == b'"').then_some(stop + 1)
}

/// The end of digits with at most a sign and a point, which are quicker to see than to parse.
#[inline(always)]
pub fn number_end(bytes: &[u8], at: usize) -> Option<usize> {
    let past_digits = |from| first_from(bytes, from, |byte| !byte.is_ascii_digit());
    let start = at + usize::from(bytes.get(at) == Some(&b'-'));
    let mut end = past_digits(start).filter(|end| *end > start)?;
    if bytes[end] == b'.' {
        end = past_digits(end + 1)?;
    }
    matches!(bytes[end], b',' | b'}' | b']').then_some(end)
}

#[inline(always)]
fn first_from(bytes: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    while !wanted(*bytes.get(at)?) {
        at += 1;
    }
    Some(at)
}
