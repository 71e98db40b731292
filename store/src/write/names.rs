//! Ids for repeated text, within a budget for each game.

use std::sync::{Arc, PoisonError, RwLock};

use playheat_schema::{Event, event::hashed_key};
use rustc_hash::FxHashMap;
use sqlx::PgConnection;

use super::{Batch, tombstones::Tombstones};
use crate::Result;

/// Past this, text is stored inside its event: nothing is lost, and endless distinct names cost no memory.
const BUDGET_BYTES: i64 = 8 << 20;
const BYTES_PER_NAME: i64 = 100;

/// Keyed by text from the internet, so it keeps the standard hasher, which resists crafted collisions.
#[derive(Default)]
struct GameNames {
    ids: std::collections::HashMap<Arc<str>, i32>,
    bytes: i64,
    newest_id: i32,
}

/// Ids that hold until the next erasure, which may delete names.
#[derive(Default)]
pub struct Names {
    /// How many there had been before any of these ids was read.
    pub erasures: i64,
    games: RwLock<FxHashMap<i32, GameNames>>,
}

/// The names that writers and requests share. They are replaced and never emptied, so that whoever is still at work
/// on the old ones cannot put a stale id among the new.
#[derive(Clone, Default)]
pub struct CurrentNames(Arc<RwLock<Arc<Names>>>);

impl CurrentNames {
    pub fn get(&self) -> Arc<Names> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn forget(&self, erasures: i64) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(Names { erasures, ..Names::default() });
    }
}

/// Type, level, name, cause and context.
#[inline]
pub fn texts(event: &Event) -> [Option<&str>; 5] {
    [
        Some(&event.type_name),
        event.level.as_deref(),
        event.name.as_deref(),
        event.cause.as_deref(),
        event.context.as_deref(),
    ]
}

impl GameNames {
    fn remember(&mut self, id: i32, text: String) {
        let bytes = text.len() as i64 + BYTES_PER_NAME;
        self.bytes += if self.ids.insert(text.into(), id).is_none() { bytes } else { 0 };
    }

    /// Each event's ids, and the texts that have none.
    fn look_up<'e>(&self, events: impl IntoIterator<Item = &'e Event>) -> (Vec<[Option<i32>; 5]>, Vec<&'e str>) {
        let mut missing = Vec::new();
        // Each field's last two texts, since a movement sample mostly follows an event of another type.
        let mut recent: [[(&str, Option<i32>); 2]; 5] = [[("", None); 2]; 5];
        let ids = events.into_iter().map(|event| {
            let texts = texts(event);
            std::array::from_fn(|at| {
                let (text, [last, earlier]) = (texts[at]?, &mut recent[at]);
                if !std::ptr::eq(last.0, text) && last.0 != text {
                    std::mem::swap(last, earlier);
                    if last.0 != text {
                        *last = (text, self.ids.get(text).copied());
                        missing.extend(last.1.is_none().then_some(text));
                    }
                }
                last.1
            })
        });
        (ids.collect(), missing)
    }
}

impl Names {
    /// `None` if any of the batch's texts has no id yet.
    pub fn known_ids(&self, batch: &Batch) -> Option<Vec<[Option<i32>; 5]>> {
        let games = self.games.read().unwrap_or_else(PoisonError::into_inner);
        let (ids, missing) = games.get(&batch.game.id)?.look_up(&batch.events);
        missing.is_empty().then_some(ids)
    }

    fn with<T>(&self, game: i32, work: impl FnOnce(&mut GameNames) -> T) -> T {
        work(self.games.write().unwrap_or_else(PoisonError::into_inner).entry(game).or_default())
    }

    /// Commits new names by itself, before the events' transaction, so writers never wait on each other's names.
    pub async fn ids(&self, connection: &mut PgConnection, batch: &Batch) -> Result<Vec<[Option<i32>; 5]>> {
        let game = batch.game.id;
        let ((ids, missing), bytes, newest_id) =
            self.with(game, |known| (known.look_up(&batch.events), known.bytes, known.newest_id));
        if missing.is_empty() || bytes >= BUDGET_BYTES {
            return Ok(ids);
        }
        // Other writers' names count against the budget too. One that commits out of order is found by its hash below.
        let select = "SELECT id, text FROM playheat.names WHERE game = $1 AND id > $2";
        for (id, text) in sqlx::query_as(select).bind(game).bind(newest_id).fetch_all(&mut *connection).await? {
            self.with(game, |known| {
                known.newest_id = known.newest_id.max(id);
                known.remember(id, text);
            });
        }
        // What an erased player sends again must not bring their tags back.
        let buried = Tombstones::among(connection, &[batch]).await?;
        let kept =
            |event: &&Event| !buried.cover(&batch.game, Some(&event.session.name), event.session.player.as_deref());
        let kept: Vec<_> = batch.events.iter().filter(kept).collect();
        let ((_, mut missing), mut bytes) = self.with(game, |known| (known.look_up(kept), known.bytes));
        // In one order everywhere, or two writers could deadlock.
        missing.sort_unstable();
        missing.dedup();
        missing.retain(|text| {
            let had_room = bytes < BUDGET_BYTES;
            bytes += text.len() as i64 + BYTES_PER_NAME;
            had_room
        });
        let hashes: Vec<_> = missing.iter().map(|text| hashed_key(&[text])).collect();
        let insert = "INSERT INTO playheat.names (game, hash, text) SELECT $1, * FROM unnest($2, $3)
                      WHERE EXISTS (SELECT FROM playheat.games WHERE id = $1) ON CONFLICT DO NOTHING";
        sqlx::query(insert).bind(game).bind(&hashes).bind(&missing).execute(&mut *connection).await?;
        let select = "SELECT id, text FROM playheat.names WHERE game = $1 AND hash = ANY($2)";
        let added: Vec<(i32, String)> = sqlx::query_as(select).bind(game).bind(&hashes).fetch_all(connection).await?;
        Ok(self.with(game, |known| {
            added.into_iter().for_each(|(id, text)| known.remember(id, text));
            known.look_up(&batch.events).0
        }))
    }
}
