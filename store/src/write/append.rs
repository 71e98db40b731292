//! The usual write, in one round trip: every event is numbered, and follows the last of its session.

use std::collections::BTreeMap;

use playheat_schema::{
    Session,
    ledger::{Ledger, Verdict},
};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Batch, packs::Packs, tombstones};
use crate::Result;

struct Offer<'b> {
    session: &'b Session,
    game: i32,
    ledger: Ledger,
}

pub struct Append<'b> {
    batches: &'b [&'b Batch],
    /// Sorted by key, because upserts in differing orders deadlock.
    offers: BTreeMap<Uuid, Offer<'b>>,
}

impl<'b> Append<'b> {
    /// `None` unless there is nothing to note about the batches, and each session's numbers are one run.
    pub fn of(batches: &'b [&'b Batch]) -> Option<Self> {
        if batches.iter().any(|batch| !batch.rejects.is_empty() || !batch.repairs.is_empty()) {
            return None;
        }
        let mut offers = BTreeMap::new();
        for batch in batches {
            for run in batch.events.chunk_by(|one, next| one.session.key == next.session.key) {
                let (session, game) = (&*run[0].session, batch.game.id);
                let offer =
                    offers.entry(session.key).or_insert_with(|| Offer { session, game, ledger: Ledger::default() });
                for event in run {
                    (offer.ledger.admit(event.seq()?, event, false) == Verdict::New).then_some(())?;
                }
            }
        }
        let unbroken = offers.values().all(|offer| offer.ledger.seen.ranges().len() == 1);
        (unbroken && !offers.is_empty()).then_some(Self { batches, offers })
    }

    /// Says whether every event was new and is committed. Otherwise nothing has changed.
    pub async fn commit(&self, connection: &mut PgConnection, erasures: i64, packs: Packs<'_>) -> Result<bool> {
        let call = sqlx::query_scalar("SELECT playheat.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)")
            .bind(erasures)
            .bind(if erasures > 0 { tombstones::possible(self.batches) } else { Vec::new() })
            .bind(self.column(|offer| offer.session.key))
            .bind(self.column(|offer| offer.game))
            .bind(self.column(|offer| &*offer.session.name))
            .bind(self.column(|offer| offer.session.player.as_deref()))
            .bind(self.column(|offer| offer.ledger.seen.ranges()[0].0))
            .bind(self.column(|offer| offer.ledger.seen.ranges()[0].1))
            .bind(self.column(|offer| offer.ledger.latest_time))
            .bind(self.column(|offer| offer.ledger.first_hash))
            .bind(packs);
        // The row comes before the commit. Only reading to the end of the reply waits for that too.
        Ok(call.fetch_all(connection).await?.pop().unwrap_or(false))
    }

    fn column<T>(&self, of: impl Fn(&Offer<'b>) -> T) -> Vec<T> {
        self.offers.values().map(of).collect()
    }
}
