//! Storing batches so that each event is kept exactly once.

mod append;
mod ledger;
mod names;
pub(crate) mod packs;
pub(crate) mod partitions;
mod problems;
mod queue;
mod stamped;
mod tombstones;

use std::sync::Arc;

use append::Append;
use chrono::{Days, NaiveDate, Utc};
use names::CurrentNames;
use packs::{Arriving, Original, Packs};
use playheat_schema::{Code, Event, Identity, Problem, ledger::Verdict};
pub use queue::{Queue, QueueError};
use sqlx::Row;
pub use stamped::{Stamp, Stamped};
use tombstones::Tombstones;

use crate::{Db, Game, Result};

/// What one request, or one stretch of a file, brought.
#[derive(Clone, Debug)]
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

/// A batch, with as much of its writing done as needs no database.
pub struct Prepared {
    pub batch: Stamped,
    append: Option<Append>,
}

impl Prepared {
    /// On top of the batch's own.
    pub fn bytes_held(&self) -> usize {
        self.append.as_ref().map_or(0, |append| append.packs.bytes_held())
    }

    fn can_be_resent(&self) -> bool {
        self.batch.stamps.iter().all(|stamp| stamp.identity != Identity::Unknown)
    }
}

/// Writes on a connection of its own. After an error it must be dropped, which rolls back.
pub struct Writer {
    db: Db,
    names: CurrentNames,
    partitions_from: Option<NaiveDate>,
    pack_type: packs::Type,
}

type NameIds = Vec<Vec<[Option<i32>; 5]>>;

impl Writer {
    pub async fn new(db: Db) -> Result<Self> {
        Self::sharing(db, CurrentNames::default()).await
    }

    async fn sharing(mut db: Db, names: CurrentNames) -> Result<Self> {
        sqlx::raw_sql(crate::citus::KEEP_CONNECTIONS).execute(&mut db.connection).await?;
        let pack_type = packs::Type::of_packs(&mut db.connection).await?;
        // What answers now may be a standby or a backup that lacks the latest names.
        names.forget(0);
        Ok(Self { db, names, partitions_from: None, pack_type })
    }

    /// As [`Self::write`], but in one call if every batch allows it.
    async fn write_prepared(&mut self, prepared: &[&Prepared]) -> Result<Vec<Vec<Verdict>>> {
        self.ensure_partitions().await?;
        if let Some(appends) = prepared.iter().map(|each| each.append.as_ref()).collect::<Option<Vec<_>>>()
            && append::commit(&mut self.db.connection, &appends, &self.names.get(), self.pack_type).await?
        {
            return Ok(prepared.iter().map(|each| vec![Verdict::New; each.batch.stamps.len()]).collect());
        }
        let batches: Vec<_> = prepared.iter().map(|each| each.batch.in_full()).collect();
        self.write(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>()).await
    }

    /// Stores the batches in one transaction, and returns once it has committed.
    pub async fn write(&mut self, batches: &[&Batch]) -> Result<Vec<Vec<Verdict>>> {
        self.ensure_partitions().await?;
        let (ids, erasures) = self.begin(batches).await?;
        let connection = &mut self.db.connection;
        let buried = if erasures > 0 { Tombstones::among(connection, batches).await? } else { Tombstones::default() };
        let verdicts = ledger::judge(connection, batches, &buried).await?;
        let new = new_events(batches, &ids, &verdicts);
        if !new.is_empty() {
            let stamps: Vec<_> = new.iter().enumerate().map(|(at, original)| Stamp::of(at, original.event)).collect();
            let add = sqlx::query("SELECT playheat.add_packs($1)");
            add.bind(Arriving::now(vec![&Packs::of(&new, &stamps)], self.pack_type)).execute(&mut *connection).await?;
        }
        problems::record(connection, batches, &verdicts, &buried).await?;
        sqlx::raw_sql("COMMIT").execute(connection).await?;
        Ok(verdicts)
    }

    /// Begins a transaction in which the batches' ids hold, and also gives the count of erasures.
    async fn begin(&mut self, batches: &[&Batch]) -> Result<(NameIds, i64)> {
        let connection = &mut self.db.connection;
        loop {
            let (names, mut ids) = (self.names.get(), Vec::with_capacity(batches.len()));
            for batch in batches {
                ids.push(names.ids(connection, batch).await?);
            }
            let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT playheat.begin_writing()";
            let begun = sqlx::raw_sql(begin).fetch_all(&mut *connection).await?;
            let erasures = begun.last().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?;
            if erasures == names.erasures {
                return Ok((ids, erasures));
            }
            self.names.forget(erasures);
            sqlx::raw_sql("ROLLBACK").execute(&mut *connection).await?;
        }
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

fn new_events<'b>(batches: &[&'b Batch], ids: &NameIds, verdicts: &[Vec<Verdict>]) -> Vec<Original<'b>> {
    let mut events = Vec::with_capacity(verdicts.iter().map(Vec::len).sum());
    for ((batch, ids), verdicts) in batches.iter().zip(ids).zip(verdicts) {
        let new = batch.events.iter().zip(ids).zip(verdicts).filter(|(_, verdict)| **verdict == Verdict::New);
        events.extend(new.map(|((event, ids), _)| Original { batch, event, ids: *ids }));
    }
    events
}
