//! Numbers and vectors written as text, in any locale.

use crate::{
    json::{Member, Value},
    settings::Decimal,
};

/// How to read `1,234` and `1.234`, the only forms that do not explain themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separators {
    /// Programs do not group thousands, so any lone separator is a decimal one.
    #[default]
    Ungrouped,
    Known(Decimal),
    /// A file that has not shown its habit yet. Points are in doubt only where commas are likely.
    Undecided {
        doubt_points: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Plain(f64),
    WithDecimalComma(f64),
    Ambiguous,
    Unreadable,
}

const GROUPERS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];

pub fn read(text: &str, separators: Separators) -> Number {
    let text = text.trim();
    let decimal = match (could_be_grouped(text), separators) {
        (Some(','), Separators::Undecided { .. }) | (Some('.'), Separators::Undecided { doubt_points: true }) => {
            return Number::Ambiguous;
        }
        (Some(_), Separators::Known(decimal)) => decimal,
        (Some(','), _) => Decimal::Comma,
        _ => match text.parse() {
            Ok(number) => return Number::Plain(number),
            Err(_) => proven_decimal(text).unwrap_or(Decimal::Point),
        },
    };
    let (point, grouper) = if decimal == Decimal::Comma { (',', '.') } else { ('.', ',') };
    let text = text.replace('\u{2212}', "-").replace(GROUPERS, &grouper.to_string());
    let (whole, fraction) = text.split_once(point).unwrap_or((&text, ""));
    if whole.split(grouper).skip(1).any(|group| group.len() != 3) {
        return Number::Unreadable;
    }
    match format!("{}.{fraction}", whole.replace(grouper, "")).parse() {
        Ok(number) if decimal == Decimal::Comma && !fraction.is_empty() => Number::WithDecimalComma(number),
        Ok(number) => Number::Plain(number),
        Err(_) => Number::Unreadable,
    }
}

/// The decimal separator that a number proves, such as the comma of `0,75` or the point of `1,234.5`.
pub fn proven_decimal(text: &str) -> Option<Decimal> {
    let numeric = |c: char| c.is_ascii_digit() || ".,-+eE\u{2212}".contains(c) || GROUPERS.contains(&c);
    if !text.chars().all(numeric) || could_be_grouped(text.trim()).is_some() {
        return None;
    }
    let last = text.chars().rev().find(|c| matches!(c, '.' | ','))?;
    let repeated = text.matches(last).count() > 1;
    Some(if (last == ',') != repeated { Decimal::Comma } else { Decimal::Point })
}

fn could_be_grouped(text: &str) -> Option<char> {
    let digits = text.trim_start_matches(['-', '+', '\u{2212}']).as_bytes();
    let (whole, [separator @ (b'.' | b','), rest @ ..]) = digits.split_at_checked(digits.len().checked_sub(4)?)? else {
        return None;
    };
    let grouped = matches!(whole.len(), 1..=3) && whole[0] != b'0' && whole.iter().chain(rest).all(u8::is_ascii_digit);
    grouped.then_some(char::from(*separator))
}

/// The components of a vector as JSON, or as a language or engine prints it.
pub fn components<'a>(value: &'a Value<'_>) -> Option<Vec<Value<'a>>> {
    let parts: Vec<Value<'a>> = match value {
        Value::Array(items) => items.clone(),
        Value::Object(members) => by_axis(members),
        Value::Text(text) => printed_components(text),
        Value::Number(_) => vec![value.clone()],
        Value::Null | Value::Bool(_) => return None,
    };
    (1..=3).contains(&parts.len()).then_some(parts)
}

/// An axis that is skipped, as `y` is in `{"x": 1, "z": 2}`, is blank text.
fn by_axis<'a>(members: &[Member<'a>]) -> Vec<Value<'a>> {
    let named = |axis: &str| members.iter().find(|(name, _)| name.trim_start_matches('_').eq_ignore_ascii_case(axis));
    let mut parts = ["x", "y", "z"].map(|axis| named(axis).map(|(_, value)| value.clone())).to_vec();
    parts.truncate(parts.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    parts.into_iter().map(|part| part.unwrap_or(Value::Text("".into()))).collect()
}

/// Such as `(1.5, 2.0)`, `(1,5, 2,0)`, `X=1 Y=2`, `{'x': 1, 'y': 2}`, `<Vector2(1, 2)>` or `Vec2 { x: 1.0, y: 2.0 }`.
fn printed_components(text: &str) -> Vec<Value<'_>> {
    // Where something else parts the numbers, a comma between digits belongs to its number.
    let inner = text.split_once(['(', '[', '{', '<']).map_or(text, |(_, inner)| inner);
    let has_decimal_commas = inner.trim_matches([' ', ')', ']', '}', '>']).contains([' ', ';', '|', '=', ':']);
    let is_apart = |letter: char| "()[]{}<>'\";|".contains(letter) || letter.is_whitespace();
    let (mut labelled, mut in_order, mut label) = (Vec::new(), Vec::new(), None);
    let mut rest = text;
    while let Some(start) = rest.find(|letter| !is_apart(letter) && !",:=".contains(letter)) {
        rest = &rest[start..];
        let ends_word = |(at, letter): &(usize, char)| match letter {
            ',' => !has_decimal_commas || !rest[at + 1..].starts_with(|next: char| next.is_ascii_digit()),
            _ => is_apart(*letter) || ":=".contains(*letter),
        };
        let word;
        (word, rest) = rest.split_at(rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at));
        let next = rest.trim_start_matches([' ', '\'', '"']).chars().next();
        let is_name = word.starts_with(|first: char| first.is_alphabetic() || first == '_');
        // C# and Java mark a float with a letter.
        let number = Value::Text(if is_name { word } else { word.trim_end_matches('f') }.into());
        match next {
            Some(':' | '=') => label = Some(word),
            // The name of a type, as in `Vector3(` or `np.float32(`.
            Some('(' | '[' | '{' | '<') if is_name => {}
            _ if label == Some("dtype") || word == "new" => {}
            _ => {
                labelled.extend(label.take().map(|label| (label.into(), number.clone())));
                in_order.push(number);
            }
        }
    }
    let axes = by_axis(&labelled);
    if axes.is_empty() { in_order } else { axes }
}
