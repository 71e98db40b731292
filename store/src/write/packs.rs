//! Events gathered into packs, as a binary array of `event_packs` rows.

use std::sync::atomic::{AtomicI64, Ordering};

use chrono::Utc;
use playheat_schema::{
    Event,
    time::{DAY, Micros},
};
use rustc_hash::FxHashMap;
use sqlx::{
    Encode, PgConnection, Postgres,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgTypeInfo, types::Oid},
};

use super::{Batch, Stamp, names};
use crate::Result;

/// Postgres counts time from 2000.
pub const POSTGRES_EPOCH: Micros = 946_684_800_000_000;
const COLUMNS: i32 = 27;
const NULL: i32 = -1;
/// Past a pack's length and count of columns, and its first column's type and length.
const ARRIVAL_AT: usize = 16;
/// These keep a pack well inside a page, where it needs neither compression nor a second table.
const MOST_EVENTS: usize = 64;
const MOST_TEXT_BYTES: usize = 1_500;

/// Postgres's ids for a type, and for arrays of it.
#[derive(Clone, Copy)]
pub struct Type(i32, i32);

const BYTES: Type = Type(17, 1001);
const BIGINT: Type = Type(20, 1016);
const INTEGER: Type = Type(23, 1007);
const TEXT: Type = Type(25, 1009);
const REAL: Type = Type(700, 1021);
const DOUBLE: Type = Type(701, 1022);
const TIMESTAMP: Type = Type(1184, 1185);
const UUID: Type = Type(2950, 2951);
const JSONB: Type = Type(3802, 3807);

impl Type {
    pub async fn of_packs(connection: &mut PgConnection) -> Result<Self> {
        let select = "SELECT oid::int, typarray::int FROM pg_type WHERE oid = 'playheat.event_packs'::regtype";
        let (row, array) = sqlx::query_as(select).fetch_one(connection).await?;
        Ok(Self(row, array))
    }
}

/// Encoded packs that lack only their time of arrival.
pub struct Packs {
    bytes: Vec<u8>,
    /// Where each pack starts in `bytes`, and how many events came before its first.
    starts: Vec<(usize, i32)>,
    events: i64,
}

impl Packs {
    pub fn of(originals: &[Original<'_>], stamps: &[Stamp]) -> Self {
        let packs = gather(originals, stamps);
        let mut out = Encoder(Vec::with_capacity(packs.len() * 600 + stamps.len() * 40));
        let mut starts = Vec::with_capacity(packs.len());
        for pack in &packs {
            starts.push((out.0.len(), pack[0].place));
            out.sized(|out| out.pack(pack));
        }
        Self { bytes: out.0, starts, events: stamps.len() as i64 }
    }

    pub fn bytes_held(&self) -> usize {
        self.bytes.capacity()
    }
}

/// A transaction's packs, to bind as one parameter.
pub struct Arriving<'p> {
    packs: Vec<&'p Packs>,
    first_arrival: Micros,
    row_type: Type,
}

impl<'p> Arriving<'p> {
    pub fn now(packs: Vec<&'p Packs>, row_type: Type) -> Self {
        Self { first_arrival: reserve_arrivals(packs.iter().map(|packs| packs.events).sum()), packs, row_type }
    }
}

/// The first of `count` microseconds, all on one day, that no other event of this process has.
fn reserve_arrivals(count: i64) -> Micros {
    static NEXT_FREE: AtomicI64 = AtomicI64::new(0);
    let now = Utc::now().timestamp_micros();
    let first = |free: Micros| {
        let start = free.max(now);
        start.max((start + count) / DAY * DAY)
    };
    let (Ok(free) | Err(free)) =
        NEXT_FREE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| Some(first(free) + count));
    first(free)
}

impl sqlx::Type<Postgres> for Arriving<'_> {
    /// The real type differs from one database to the next, so `produces` gives it.
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("_record")
    }
}

impl Encode<'_, Postgres> for Arriving<'_> {
    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.row_type.1 as u32)))
    }

    fn encode_by_ref(&self, out: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        out.reserve(self.packs.iter().map(|packs| packs.bytes.len()).sum::<usize>() + 64);
        let length = self.packs.iter().map(|packs| packs.starts.len()).sum();
        out.extend_from_slice(array_header(self.row_type, length).as_flattened());
        let mut first_arrival = self.first_arrival - POSTGRES_EPOCH;
        for Packs { bytes, starts, events } in &self.packs {
            let before = out.len();
            out.extend_from_slice(bytes);
            for (start, place) in starts {
                let arrival = first_arrival + i64::from(*place);
                out[before + start + ARRIVAL_AT..][..8].copy_from_slice(&arrival.to_be_bytes());
            }
            first_arrival += events;
        }
        Ok(IsNull::No)
    }
}

/// One dimension, a flag that Postgres works out for itself, the elements' type, and the bounds.
fn array_header(Type(id, _): Type, length: usize) -> [[u8; 4]; 5] {
    [1, 0, id, length as i32, 1].map(i32::to_be_bytes)
}

/// All of an event but its [`Stamp`].
pub struct Original<'b> {
    pub batch: &'b Batch,
    pub event: &'b Event,
    pub ids: [Option<i32>; 5],
}

#[derive(Clone, Copy)]
struct Row<'r> {
    /// In the order of arrival.
    place: i32,
    original: &'r Original<'r>,
    stamp: &'r Stamp,
}

impl Original<'_> {
    /// Numbers are compared by their bits, so that -0 stays -0.
    fn is_like(&self, other: &Self) -> bool {
        let numbers = |Event { value, from: [x, y, z], health, duration, .. }: &Event| {
            (value.map(f64::to_bits), [x, y, z, health, duration].map(|number| number.map(f32::to_bits)))
        };
        let (one, another) = (self.event, other.event);
        self.ids == other.ids
            && numbers(one) == numbers(another)
            && (&one.id, &one.props, self.inline_texts()) == (&another.id, &another.props, other.inline_texts())
    }

    /// Those of the five names that have no id.
    fn inline_texts(&self) -> [Option<&str>; 5] {
        let texts = names::texts(self.event);
        std::array::from_fn(|at| texts[at].filter(|_| self.ids[at].is_none()))
    }

    fn inline_names(&self) -> Option<String> {
        let texts = self.inline_texts();
        texts.iter().any(Option::is_some).then(|| serde_json::json!(texts).to_string())
    }
}

/// The pack's distinct originals in order of first use, and each event's place among them.
fn templates<'r>(pack: &[Row<'r>]) -> (Vec<&'r Original<'r>>, Vec<u8>) {
    let mut templates: Vec<&Original<'_>> = Vec::new();
    let place = |&Row { original, .. }| {
        let same = templates.iter().position(|template| std::ptr::eq(*template, original));
        same.or_else(|| templates.iter().position(|template| template.is_like(original))).unwrap_or_else(|| {
            templates.push(original);
            templates.len() - 1
        }) as u8
    };
    let places = pack.iter().map(place).collect();
    (templates, places)
}

/// In the order of their first events.
fn gather<'r>(originals: &'r [Original<'r>], stamps: &'r [Stamp]) -> Vec<Vec<Row<'r>>> {
    let mut packs: Vec<(Vec<Row<'r>>, usize)> = Vec::new();
    let (mut open, mut places) = (FxHashMap::default(), 0..);
    let key = |stamp: &Stamp| {
        let Original { batch, event, .. } = &originals[stamp.original];
        (event.session.key.as_u128(), batch.import)
    };
    for run in stamps.chunk_by(|one, next| one.original == next.original || key(one) == key(next)) {
        let at = open.entry(key(&run[0])).or_insert(usize::MAX);
        for (stamp, place) in run.iter().zip(&mut places) {
            let original @ Original { event, .. } = &originals[stamp.original];
            let text = event.props.as_ref().map_or(0, String::len) + event.id.as_deref().map_or(0, str::len);
            if !packs.get(*at).is_some_and(|(pack, bytes)| pack.len() < MOST_EVENTS && bytes + text <= MOST_TEXT_BYTES)
            {
                *at = packs.len();
                packs.push((Vec::with_capacity(run.len().min(MOST_EVENTS)), 0));
            }
            packs[*at].0.push(Row { place, original, stamp });
            packs[*at].1 += text;
        }
    }
    packs.into_iter().map(|(pack, _)| pack).collect()
}

struct Encoder(Vec<u8>);

impl Encoder {
    /// In the table's order of columns.
    fn pack(&mut self, pack: &[Row<'_>]) {
        let Row { place: first, original: Original { batch, event, .. }, .. } = pack[0];
        self.integer(COLUMNS);
        self.field(TIMESTAMP, Some([0; 8]));
        self.field(UUID, Some(event.session.key.as_bytes()));
        for number in [Some(batch.game.id), batch.import, Some(pack.len() as i32)] {
            self.field(INTEGER, number.map(i32::to_be_bytes));
        }
        let interleaved = pack[pack.len() - 1].place - first >= pack.len() as i32;
        self.array(INTEGER, pack, |row| interleaved.then(|| (row.place - first).to_be_bytes()));
        let seq = |row: &Row<'_>| row.stamp.identity.seq();
        let counting_on = pack.windows(2).rev().take_while(|pair| seq(&pair[0]).map(|seq| seq + 1) == seq(&pair[1]));
        self.values(BIGINT, &pack[..pack.len() - counting_on.count()], |row| seq(&row).map(i64::to_be_bytes));
        self.array(BIGINT, pack, |row| row.stamp.time.map(i64::to_be_bytes));
        self.array(BIGINT, pack, |row| row.stamp.clock_offset.map(i64::to_be_bytes));
        for axis in 0..3 {
            self.array(REAL, pack, |row| row.stamp.position[axis].map(f32::to_be_bytes));
        }
        let (templates, of_events) = &templates(pack);
        self.field(BYTES, (1 < templates.len() && templates.len() < pack.len()).then_some(of_events));
        for at in 0..5 {
            self.array(INTEGER, templates, |each| each.ids[at].map(i32::to_be_bytes));
        }
        self.array(DOUBLE, templates, |each| each.event.value.map(f64::to_be_bytes));
        for axis in 0..3 {
            self.array(REAL, templates, |each| each.event.from[axis].map(f32::to_be_bytes));
        }
        self.array(REAL, templates, |each| each.event.health.map(f32::to_be_bytes));
        self.array(REAL, templates, |each| each.event.duration.map(f32::to_be_bytes));
        self.array(TEXT, templates, |each| each.event.id.as_deref());
        // Binary jsonb is its text after a version byte.
        let jsonb = |text: &str| format!("\x01{text}");
        self.array(JSONB, templates, |each| each.event.props.as_deref().map(jsonb));
        self.array(JSONB, templates, |each| each.inline_names().as_deref().map(jsonb));
    }

    #[inline]
    fn integer(&mut self, number: i32) {
        self.0.extend_from_slice(&number.to_be_bytes());
    }

    #[inline]
    fn value(&mut self, value: Option<impl AsRef<[u8]>>) {
        let Some(value) = value.as_ref().map(AsRef::as_ref) else { return self.integer(NULL) };
        self.integer(value.len() as i32);
        self.0.extend_from_slice(value);
    }

    fn field(&mut self, Type(id, _): Type, value: Option<impl AsRef<[u8]>>) {
        self.integer(id);
        self.value(value);
    }

    /// Puts the length of what `write` writes before it.
    fn sized(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        self.integer(0);
        write(self);
        let length = (self.0.len() - start - 4) as i32;
        self.0[start..start + 4].copy_from_slice(&length.to_be_bytes());
    }

    /// Leaves out the repeats of the last value.
    fn array<R: Copy, T>(&mut self, element: Type, rows: &[R], of: impl Fn(R) -> Option<T>)
    where
        T: AsRef<[u8]> + PartialEq,
    {
        let last = of(rows[rows.len() - 1]);
        let length = rows.iter().rposition(|row| of(*row) != last).map_or(1, |differs| differs + 2);
        self.values(element, &rows[..length], of);
    }

    fn values<R: Copy, T: AsRef<[u8]>>(&mut self, element: Type, rows: &[R], of: impl Fn(R) -> Option<T>) {
        self.integer(element.1);
        if rows.len() == 1 && of(rows[0]).is_none() {
            return self.integer(NULL);
        }
        self.sized(|out| {
            out.0.extend_from_slice(array_header(element, rows.len()).as_flattened());
            rows.iter().for_each(|row| out.value(of(*row)));
        });
    }
}
