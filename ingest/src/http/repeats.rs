//! Most of a batch is movement samples whose text differs from an earlier one's only in `seq`, `time` and position.
//! Those are recognised by their text, and kept as just their own numbers.

use playheat_schema::{
    Identity,
    json::{Member, Parser, Value},
    read::names::Field,
    time::{self, Micros},
};
use playheat_store::write::Stamp;

const MOST_PATTERNS: usize = 8;
const VARYING: [Field; 5] = [Field::Seq, Field::Time, Field::X, Field::Y, Field::Z];
/// Whole numbers of up to this many digits are exact as `f64`.
const EXACT_DIGITS: usize = 15;

pub enum Sent<'a> {
    Value(Value<'a>),
    Repeat(Repeat<'a>),
}

pub struct Repeat<'a> {
    /// How many events back the one that it repeats is.
    pub back: usize,
    pub text: &'a str,
    /// In the order of [`VARYING`]. NaN for those that it lacks.
    numbers: [f64; VARYING.len()],
}

/// An event's text, with gaps for its varying numbers.
struct Pattern<'a> {
    event: usize,
    /// The text before each gap, and the gap's place in [`VARYING`].
    pieces: Vec<(&'a [u8], usize)>,
    end: &'a [u8],
}

/// For a text that is one envelope, with `events` last. `None` if it is anything else, or is faulty.
pub fn envelope<'a>(text: &'a str, mut parser: Parser<'a>, most: usize) -> Option<(Vec<Member<'a>>, Vec<Sent<'a>>)> {
    let shared = parser.open_list("events")?;
    let (mut events, mut patterns) = (Vec::with_capacity(most.min(text.len() / 64)), Vec::<Pattern<'_>>::new());
    while events.len() < most && !parser.at_end() {
        let rest = &text[parser.offset()..];
        if let Some(repeat) = patterns.iter().rev().find_map(|pattern| pattern.repeat(rest, events.len())) {
            parser.skip_to(parser.offset() + repeat.text.len());
            events.push(Sent::Repeat(repeat));
        } else {
            let value = parser.list_item().ok()?;
            if let Some(pattern) = Pattern::of(&value, &rest[..rest.len() + parser.offset() - text.len()], events.len())
            {
                patterns.drain(..(patterns.len() + 1).saturating_sub(MOST_PATTERNS));
                patterns.push(pattern);
            }
            events.push(Sent::Value(value));
        }
        if !parser.eat(b',') {
            return (parser.eat(b']') && parser.eat(b'}') && parser.at_end()).then_some((shared, events));
        }
    }
    None
}

impl<'a> Pattern<'a> {
    /// Only for an event whose fields cannot stand in for one another: it has only wire names, each once.
    fn of(value: &Value<'a>, text: &'a str, event: usize) -> Option<Self> {
        let Value::Object(members) = value else { return None };
        let (mut pieces, mut seen, mut end) = (Vec::new(), 0_u32, 0);
        for (name, value) in members {
            let field = Field::from_wire_name(name).filter(|field| seen >> *field as u32 & 1 == 0)?;
            seen |= 1 << field as u32;
            if matches!(field, Field::Position | Field::Props | Field::SentAt) {
                return None;
            }
            if let (Some(gap), Value::Number(number)) = (VARYING.iter().position(|own| *own == field), value) {
                let start = number.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
                pieces.push((text.as_bytes().get(end..start)?, gap));
                end = start + number.len();
            }
        }
        let has_seq = pieces.iter().any(|(_, gap)| VARYING[*gap] == Field::Seq);
        has_seq.then_some(Self { event, pieces, end: text.as_bytes().get(end..)? })
    }

    #[inline]
    fn repeat(&self, text: &'a str, event: usize) -> Option<Repeat<'a>> {
        let (mut numbers, mut rest) = ([f64::NAN; VARYING.len()], text.as_bytes());
        for (piece, gap) in &self.pieces {
            (numbers[*gap], rest) = number(rest.strip_prefix(*piece)?)?;
        }
        let text = text.get(..text.len() - rest.strip_prefix(self.end)?.len())?;
        Some(Repeat { back: event - self.event, text, numbers })
    }
}

/// What `str::parse` makes of the plain number at the start of `bytes`, and what follows that.
#[inline]
fn number(bytes: &[u8]) -> Option<(f64, &[u8])> {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let mut whole = 0_i64;
    let mut past_digits = |mut at: usize| {
        while let Some(digit) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10) {
            (whole, at) = (whole.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
        }
        at
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let point = Some(past_digits(start)).filter(|point| *point > start)?;
    let end = if bytes.get(point) == Some(&b'.') { past_digits(point + 1) } else { point };
    if end - start > EXACT_DIGITS {
        return Some((str::from_utf8(&bytes[..end]).ok()?.parse().ok()?, &bytes[end..]));
    }
    // Both are exact, so the quotient is rounded once, as a parsed number is.
    let size = whole as f64 / POWERS[(end - point).saturating_sub(1)];
    Some((if start == 1 { -size } else { size }, &bytes[end..]))
}

impl Repeat<'_> {
    /// `original` must have needed no repair. `None` if this one's own numbers need the field reader.
    #[inline]
    pub fn stamp(&self, original: &Stamp, clock_offset: impl Fn(Option<Micros>) -> Option<Micros>) -> Option<Stamp> {
        let [seq, time, position @ ..] = self.numbers;
        let is_plain = (0.0..1e15).contains(&seq) && seq as i64 as f64 == seq;
        if !is_plain || position.iter().any(|axis| (*axis as f32).is_infinite()) {
            return None;
        }
        let time = if time.is_nan() { original.time } else { Some(time::from_number(time, None).ok()?) };
        let axis = |at: usize| if position[at].is_nan() { original.position[at] } else { Some(position[at] as f32) };
        Some(Stamp {
            original: original.original,
            identity: Identity::Seq(seq as i64),
            time,
            clock_offset: clock_offset(time),
            position: [0, 1, 2].map(axis),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn events_that_differ_only_in_their_numbers_are_repeats() {
        let text = r#"{"session":"s","events":[{"seq":0,"type":"a","x":1}, {"seq":1,"type":"b","x":2},
            {"seq":2,"type":"a","x":-3.5},{"seq":3,"type":"a","pos_x":4},{"seq":4,"type":"a","pos_x":4}]}"#;
        let (_, events) = envelope(text, Parser::new(text, 8), 5).unwrap();
        let back = |sent: &Sent<'_>| if let Sent::Repeat(repeat) = sent { repeat.back } else { 0 };
        assert_eq!(events.iter().map(back).collect::<Vec<_>>(), [0, 0, 2, 0, 0]);
        assert!(envelope(text, Parser::new(text, 8), 4).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_number_is_what_the_standard_parser_makes_of_it(text in r"-?[0-9]{1,17}(\.[0-9]{0,17})?") {
            let (followed, expected) = (format!("{text},"), text.parse::<f64>().unwrap());
            let (found, rest) = number(followed.as_bytes()).unwrap();
            prop_assert_eq!((found.to_bits(), rest), (expected.to_bits(), &b","[..]));
        }
    }
}
