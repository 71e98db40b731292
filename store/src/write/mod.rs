//! Storing batches so that each event is kept exactly once.

mod append;
mod ledger;
mod names;
pub(crate) mod packs;
pub(crate) mod partitions;
mod problems;
mod queue;
mod tombstones;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use append::Append;
use chrono::{Days, NaiveDate, Utc};
use packs::Packs;
use playheat_schema::{
    Code, Event, Problem,
    ledger::Verdict,
    time::{DAY, Micros},
};
pub use queue::{Queue, QueueError};
use sqlx::Row;
use tombstones::Tombstones;

use crate::{Db, Game, Result};

/// What one request, or one stretch of a file, brought.
#[derive(Debug)]
pub struct Batch {
    pub game: Game,
    pub import: Option<i32>,
    pub events: Vec<Event>,
    /// Indexes into `events`, in order.
    pub repairs: Vec<(usize, Code)>,
    pub rejects: Vec<Reject>,
}

impl Batch {
    pub fn new(game: Game, import: Option<i32>) -> Self {
        Self { game, import, events: Vec::new(), repairs: Vec::new(), rejects: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Reject {
    pub problem: Problem,
    pub session: Option<Arc<str>>,
    pub player: Option<Arc<str>>,
    pub body: String,
}

impl Reject {
    pub const BODY_BYTES: usize = 2_048;
}

/// Writes on a connection of its own. After an error it must be dropped, which rolls back.
pub struct Writer {
    db: Db,
    names: names::Names,
    /// How many erasures there had been when `names` was last empty.
    erasures: i64,
    partitions_from: Option<NaiveDate>,
    pack_type: packs::Type,
}

type NameIds = Vec<Vec<[Option<i32>; 5]>>;

impl Writer {
    pub async fn new(mut db: Db) -> Result<Self> {
        sqlx::raw_sql(crate::citus::KEEP_CONNECTIONS).execute(&mut db.connection).await?;
        let pack_type = packs::Type::of_packs(&mut db.connection).await?;
        Ok(Self { db, names: names::Names::default(), erasures: 0, partitions_from: None, pack_type })
    }

    /// Stores the batches in one transaction, and returns once it has committed.
    pub async fn write(&mut self, batches: &[&Batch]) -> Result<Vec<Vec<Verdict>>> {
        self.ensure_partitions().await?;
        let mut ids = self.name_ids(batches).await?;
        if let Some(append) = Append::of(batches) {
            let all_new: Vec<_> = batches.iter().map(|batch| vec![Verdict::New; batch.events.len()]).collect();
            let rows = new_rows(batches, &ids, &all_new);
            let packs = self.packs(&rows);
            if append.commit(&mut self.db.connection, self.erasures, packs).await? {
                return Ok(all_new);
            }
        }
        while !self.begin().await? {
            ids = self.name_ids(batches).await?;
        }
        let connection = &mut self.db.connection;
        let buried =
            if self.erasures > 0 { Tombstones::among(connection, batches).await? } else { Tombstones::default() };
        let verdicts = ledger::judge(connection, batches, &buried).await?;
        let rows = new_rows(batches, &ids, &verdicts);
        if !rows.is_empty() {
            sqlx::query("SELECT playheat.add_packs($1)")
                .bind(self.packs(&rows))
                .execute(&mut self.db.connection)
                .await?;
        }
        problems::record(&mut self.db.connection, batches, &verdicts, &buried).await?;
        sqlx::raw_sql("COMMIT").execute(&mut self.db.connection).await?;
        Ok(verdicts)
    }

    async fn name_ids(&mut self, batches: &[&Batch]) -> Result<NameIds> {
        let mut ids = Vec::with_capacity(batches.len());
        for batch in batches {
            ids.push(self.names.ids(&mut self.db.connection, batch).await?);
        }
        Ok(ids)
    }

    /// Begins a transaction, unless an erasure may have removed names since their ids were found.
    async fn begin(&mut self) -> Result<bool> {
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT playheat.begin_writing()";
        let begun = sqlx::raw_sql(begin).fetch_all(&mut self.db.connection).await?;
        let erasures = begun.last().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?;
        let current = std::mem::replace(&mut self.erasures, erasures) == erasures;
        if !current {
            self.names = names::Names::default();
            sqlx::raw_sql("ROLLBACK").execute(&mut self.db.connection).await?;
        }
        Ok(current)
    }

    fn packs<'r>(&self, rows: &'r [packs::Row<'r>]) -> Packs<'r> {
        Packs { rows, first_arrival: reserve_arrivals(rows.len() as i64), row_type: self.pack_type }
    }

    /// Tomorrow's too, for the transaction that is under way at midnight.
    async fn ensure_partitions(&mut self) -> Result<()> {
        let today = Utc::now().date_naive();
        if self.partitions_from != Some(today) {
            partitions::ensure(&mut self.db.connection, today).await?;
            partitions::ensure(&mut self.db.connection, today + Days::new(1)).await?;
            self.partitions_from = Some(today);
        }
        Ok(())
    }
}

fn new_rows<'b>(batches: &[&'b Batch], ids: &NameIds, verdicts: &[Vec<Verdict>]) -> Vec<packs::Row<'b>> {
    let mut rows = Vec::with_capacity(verdicts.iter().map(Vec::len).sum());
    for ((batch, ids), verdicts) in batches.iter().zip(ids).zip(verdicts) {
        let new = batch.events.iter().zip(ids).zip(verdicts).filter(|(_, verdict)| **verdict == Verdict::New);
        rows.extend(new.map(|((event, ids), _)| packs::Row { batch, event, ids: *ids }));
    }
    rows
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
