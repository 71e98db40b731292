//! Events gathered into packs, as a binary array of `event_packs` rows.

use playheat_schema::{Event, time::Micros};
use rustc_hash::FxHashMap;
use sqlx::{
    Encode, PgConnection, Postgres,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgTypeInfo, types::Oid},
};

use super::{Batch, names};
use crate::Result;

/// Postgres counts time from 2000.
pub const POSTGRES_EPOCH: Micros = 946_684_800_000_000;
const COLUMNS: i32 = 26;
const NULL: i32 = -1;
/// These keep a pack well inside a page, where it needs neither compression nor a second table.
const MOST_EVENTS: usize = 64;
const MOST_TEXT_BYTES: usize = 1_500;

/// Postgres's ids for a type, and for arrays of it.
#[derive(Clone, Copy)]
pub struct Type(i32, i32);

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

/// Rows to bind as one parameter. They must all arrive on one day.
pub struct Packs<'r> {
    pub rows: &'r [Row<'r>],
    pub first_arrival: Micros,
    pub row_type: Type,
}

impl sqlx::Type<Postgres> for Packs<'_> {
    /// The real type differs from one database to the next, so `produces` gives it.
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("_record")
    }
}

impl Encode<'_, Postgres> for Packs<'_> {
    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.row_type.1 as u32)))
    }

    fn encode_by_ref(&self, bytes: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let (packs, out) = (gather(self.rows), &mut Encoder(bytes));
        out.0.reserve(packs.len() * 400 + self.rows.len() * 80);
        out.array_header(self.row_type, packs.len());
        packs.iter().for_each(|pack| out.sized(|out| out.pack(pack, self.first_arrival)));
        Ok(IsNull::No)
    }
}

pub struct Row<'b> {
    pub batch: &'b Batch,
    pub event: &'b Event,
    pub ids: [Option<i32>; 5],
}

/// A row, and its place in the transaction's order of arrival.
type Placed<'r> = (i32, &'r Row<'r>);

impl Row<'_> {
    #[inline]
    fn has_rare_fields(&self) -> bool {
        let Event { value, from, health, duration, id, props, .. } = self.event;
        let is_inline = |(text, id): (Option<&str>, Option<i32>)| text.is_some() && id.is_none();
        (value.is_some() || from.iter().chain([health, duration]).any(Option::is_some))
            || (id.is_some() || props.is_some())
            || names::texts(self.event).into_iter().zip(self.ids).any(is_inline)
    }

    fn inline_names(&self) -> Option<String> {
        let texts = names::texts(self.event);
        let inline = |at: usize| texts[at].filter(|_| self.ids[at].is_none());
        (0..5).any(|at| inline(at).is_some()).then(|| serde_json::json!([0, 1, 2, 3, 4].map(inline)).to_string())
    }
}

/// In the order of their first events.
fn gather<'r>(rows: &'r [Row<'r>]) -> Vec<Vec<Placed<'r>>> {
    let mut packs: Vec<(Vec<Placed<'r>>, usize)> = Vec::new();
    let mut open = FxHashMap::default();
    let (key, mut places) = (|row: &Row<'_>| (row.event.session.key.as_u128(), row.batch.import), 0..);
    for run in rows.chunk_by(|one, next| key(one) == key(next)) {
        let at = open.entry(key(&run[0])).or_insert(usize::MAX);
        for (row, place) in run.iter().zip(&mut places) {
            let text = row.event.props.as_ref().map_or(0, String::len) + row.event.id.as_deref().map_or(0, str::len);
            if !packs.get(*at).is_some_and(|(pack, bytes)| pack.len() < MOST_EVENTS && bytes + text <= MOST_TEXT_BYTES)
            {
                *at = packs.len();
                packs.push((Vec::with_capacity(run.len().min(MOST_EVENTS)), 0));
            }
            packs[*at].0.push((place, row));
            packs[*at].1 += text;
        }
    }
    packs.into_iter().map(|(pack, _)| pack).collect()
}

struct Encoder<'b>(&'b mut Vec<u8>);

impl Encoder<'_> {
    /// In the table's order of columns.
    fn pack(&mut self, pack: &[Placed<'_>], first_arrival: Micros) {
        let (first, Row { batch, event, .. }) = pack[0];
        self.integer(COLUMNS);
        self.field(TIMESTAMP, Some((first_arrival + i64::from(first) - POSTGRES_EPOCH).to_be_bytes()));
        self.field(UUID, Some(event.session.key.as_bytes()));
        for number in [Some(batch.game.id), batch.import, Some(pack.len() as i32)] {
            self.field(INTEGER, number.map(i32::to_be_bytes));
        }
        let interleaved = pack[pack.len() - 1].0 - first >= pack.len() as i32;
        self.array(INTEGER, pack, |(place, _)| interleaved.then(|| (place - first).to_be_bytes()));
        let counts_on = |pair: &[Placed<'_>]| pair[0].1.event.seq().map(|seq| seq + 1) == pair[1].1.event.seq();
        let seqs = &pack[..pack.len() - pack.windows(2).rev().take_while(|pair| counts_on(pair)).count()];
        self.values(BIGINT, seqs, |(_, row)| row.event.seq().map(i64::to_be_bytes));
        self.array(BIGINT, pack, |(_, row)| row.event.time.map(i64::to_be_bytes));
        self.array(BIGINT, pack, |(_, row)| row.event.clock_offset.map(i64::to_be_bytes));
        // One look shows that the rarer fields are all absent, and then any one row stands for the rest.
        let rare = if pack.iter().any(|(_, row)| row.has_rare_fields()) { pack } else { &pack[..1] };
        self.array(DOUBLE, rare, |(_, row)| row.event.value.map(f64::to_be_bytes));
        for at in 0..5 {
            self.array(INTEGER, pack, |(_, row)| row.ids[at].map(i32::to_be_bytes));
        }
        for axis in 0..3 {
            self.array(REAL, pack, |(_, row)| row.event.position[axis].map(f32::to_be_bytes));
        }
        for axis in 0..3 {
            self.array(REAL, rare, |(_, row)| row.event.from[axis].map(f32::to_be_bytes));
        }
        self.array(REAL, rare, |(_, row)| row.event.health.map(f32::to_be_bytes));
        self.array(REAL, rare, |(_, row)| row.event.duration.map(f32::to_be_bytes));
        self.array(TEXT, rare, |(_, row)| row.event.id.as_deref());
        // Binary jsonb is its text after a version byte.
        let jsonb = |text: &str| format!("\x01{text}");
        self.array(JSONB, rare, |(_, row)| row.event.props.as_deref().map(jsonb));
        self.array(JSONB, rare, |(_, row)| row.inline_names().as_deref().map(jsonb));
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

    /// One dimension, a flag that Postgres works out for itself, the elements' type, and the bounds.
    fn array_header(&mut self, Type(id, _): Type, length: usize) {
        self.0.extend_from_slice([1, 0, id, length as i32, 1].map(i32::to_be_bytes).as_flattened());
    }

    /// Leaves out the repeats of the last value.
    fn array<'r, T>(&mut self, element: Type, pack: &[Placed<'r>], of: impl Fn(Placed<'r>) -> Option<T>)
    where
        T: AsRef<[u8]> + PartialEq,
    {
        let last = of(pack[pack.len() - 1]);
        let length = pack.iter().rposition(|row| of(*row) != last).map_or(1, |differs| differs + 2);
        self.values(element, &pack[..length], of);
    }

    fn values<'r, T: AsRef<[u8]>>(&mut self, element: Type, rows: &[Placed<'r>], of: impl Fn(Placed<'r>) -> Option<T>) {
        self.integer(element.1);
        if rows.len() == 1 && of(rows[0]).is_none() {
            return self.integer(NULL);
        }
        self.sized(|out| {
            out.array_header(element, rows.len());
            rows.iter().for_each(|row| out.value(of(*row)));
        });
    }
}
