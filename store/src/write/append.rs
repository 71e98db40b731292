//! The usual write, in one round trip: every event is numbered, and follows the last of its session.

use std::sync::Arc;

use playheat_schema::{Session, ledger::first_hash, time::Micros};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Stamp, Stamped,
    names::Names,
    packs::{self, Arriving, Original, Packs},
    tombstones,
};
use crate::Result;

/// An unbroken run of one session's numbers.
#[derive(Clone)]
struct Run {
    session: Arc<Session>,
    game: i32,
    first_seq: i64,
    next_seq: i64,
    latest_time: Option<Micros>,
    first_hash: Option<i64>,
}

/// All that a batch adds to the call. Its request works this out, so that Postgres does not wait for it.
pub struct Append {
    /// Whose ids the packs hold.
    names: Arc<Names>,
    runs: Vec<Run>,
    tombstones: Vec<Uuid>,
    pub packs: Packs,
}

impl Append {
    /// `None` unless there is nothing to note about the batch, its names are known, and each session's numbers are one run.
    pub fn of(stamped: &Stamped, names: Arc<Names>) -> Option<Self> {
        let batch = &stamped.originals;
        if batch.events.is_empty() || !batch.rejects.is_empty() || !batch.repairs.is_empty() {
            return None;
        }
        let runs = join(runs(stamped)?)?;
        let ids = names.known_ids(batch)?;
        let originals: Vec<_> =
            batch.events.iter().zip(ids).map(|(event, ids)| Original { batch, event, ids }).collect();
        let tombstones = if names.erasures > 0 { tombstones::possible(&[batch]) } else { Vec::new() };
        Some(Self { names, runs, tombstones, packs: Packs::of(&originals, &stamped.stamps) })
    }
}

fn runs(Stamped { originals, stamps }: &Stamped) -> Option<Vec<Run>> {
    let session = |stamp: &Stamp| &originals.events[stamp.original].session;
    let goes_on = |one: &Stamp, next: &Stamp| {
        one.identity.seq().map(|seq| seq + 1) == next.identity.seq() && session(one).key == session(next).key
    };
    let run = |run: &[Stamp]| {
        let first_seq = run[0].identity.seq()?;
        Some(Run {
            session: session(&run[0]).clone(),
            game: originals.game.id,
            first_seq,
            next_seq: first_seq + run.len() as i64,
            latest_time: run.iter().filter_map(|stamp| stamp.time).max(),
            first_hash: (first_seq == 0).then(|| first_hash(&run[0].on(&originals.events))),
        })
    };
    stamps.chunk_by(goes_on).map(run).collect()
}

/// One run for each session, or `None` if its runs overlap or leave a gap. Sorted by key, because upserts in
/// differing orders deadlock.
fn join(mut runs: Vec<Run>) -> Option<Vec<Run>> {
    runs.sort_unstable_by_key(|run| (run.session.key, run.first_seq));
    let mut unbroken = true;
    runs.dedup_by(|run, before| {
        let same_session = run.session.key == before.session.key;
        if same_session {
            unbroken &= before.next_seq == run.first_seq;
            (before.next_seq, before.latest_time) = (run.next_seq, before.latest_time.max(run.latest_time));
        }
        same_session
    });
    unbroken.then_some(runs)
}

/// Says whether every event was new and is committed. Otherwise nothing has changed.
pub async fn commit(
    connection: &mut PgConnection,
    appends: &[&Append],
    names: &Arc<Names>,
    row_type: packs::Type,
) -> Result<bool> {
    fn column<'r, T>(runs: &'r [Run], of: impl Fn(&'r Run) -> T) -> Vec<T> {
        runs.iter().map(of).collect()
    }
    let names_hold = appends.iter().all(|append| Arc::ptr_eq(&append.names, names));
    let runs = join(appends.iter().flat_map(|append| &append.runs).cloned().collect());
    let Some(runs) = &runs.filter(|_| names_hold) else { return Ok(false) };
    let call = sqlx::query_scalar("SELECT playheat.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)")
        .bind(names.erasures)
        .bind(appends.iter().flat_map(|append| &append.tombstones).copied().collect::<Vec<_>>())
        .bind(column(runs, |run| run.session.key))
        .bind(column(runs, |run| run.game))
        .bind(column(runs, |run| &*run.session.name))
        .bind(column(runs, |run| run.session.player.as_deref()))
        .bind(column(runs, |run| run.first_seq))
        .bind(column(runs, |run| run.next_seq))
        .bind(column(runs, |run| run.latest_time))
        .bind(column(runs, |run| run.first_hash))
        .bind(Arriving::now(appends.iter().map(|append| &append.packs).collect(), row_type));
    // The row comes before the commit. Only reading to the end of the reply waits for that too.
    Ok(call.fetch_all(connection).await?.pop().unwrap_or(false))
}
