//! Removing a player, a session or a whole game.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use playheat_schema::event::hashed_key;
use rustc_hash::FxHashSet;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Postgres, Transaction};
use uuid::Uuid;

use crate::{Db, Game, Result, citus, locks};

/// Whose events a privacy request is about.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Player(&'a str),
    Session(&'a str),
}

impl<'a> Subject<'a> {
    /// The column of `sessions` and `rejects` that names the subject, and the name.
    pub(crate) fn column(self) -> (&'static str, &'a str) {
        match self {
            Self::Player(id) => ("player", id),
            Self::Session(id) => ("session", id),
        }
    }

    pub(crate) fn tombstone(self, game: &Game) -> Uuid {
        let (column, id) = self.column();
        hashed_key(&["erased", &game.name, column, id])
    }
}

pub(crate) fn game_tombstone(game: &Game) -> Uuid {
    hashed_key(&["removed", &game.id.to_string()])
}

/// Begins a transaction once every write under way has ended, and holds new ones back until it ends.
pub(crate) async fn hold_writers(connection: &mut PgConnection) -> Result<Transaction<'_, Postgres>> {
    let begin = format!("BEGIN; SELECT pg_advisory_xact_lock({})", locks::WRITES);
    Ok(connection.begin_with(AssertSqlSafe(begin)).await?)
}

/// The same, and with every write that has ended visible.
pub(crate) async fn without_writers(connection: &mut PgConnection) -> Result<Transaction<'_, Postgres>> {
    let mut transaction = hold_writers(connection).await?;
    citus::settle_commits(&mut transaction).await?;
    Ok(transaction)
}

/// Deletes the game's packs that match `condition`, takes them off its days, and returns how many events went.
/// Nothing may be adding such packs. Citus cannot size a row as it is deleted, so that is done first.
pub(crate) async fn delete_packs(connection: &mut PgConnection, game: &Game, condition: &str) -> Result<i64> {
    let packs = format!("playheat.event_packs p WHERE game = {} AND {condition}", game.id);
    let sizes = format!(
        "SELECT (arrived_at AT TIME ZONE 'UTC')::date, sum(events)::bigint, sum(pg_column_size(p.*))::bigint FROM {packs} GROUP BY 1"
    );
    let days: Vec<(NaiveDate, i64, i64)> =
        sqlx::query_as(AssertSqlSafe(sizes)).persistent(false).fetch_all(&mut *connection).await?;
    sqlx::raw_sql(AssertSqlSafe(format!("DELETE FROM {packs}"))).execute(&mut *connection).await?;
    for (day, events, bytes) in &days {
        let insert = sqlx::query("INSERT INTO playheat.changes (game, day, events, bytes) VALUES ($1, $2, $3, $4)");
        insert.bind(game.id).bind(day).bind(-events).bind(-bytes).execute(&mut *connection).await?;
    }
    Ok(days.iter().map(|(_, events, _)| events).sum())
}

/// A condition on packs, for where no parameter can be bound.
pub(crate) fn of_sessions(keys: &[Uuid]) -> String {
    format!("session_key = ANY('{{{}}}')", keys.iter().map(Uuid::to_string).collect::<Vec<_>>().join(","))
}

const COUNT_ERASURE: &str = "UPDATE playheat.instance SET erasures = erasures + 1";
const NAME_IDS: &str = "type_id || level_id || name_id || cause_id || context_id";

/// The names that the packs that match `condition` refer to.
pub(crate) async fn names_in(connection: &mut PgConnection, condition: &str) -> Result<Vec<i32>> {
    let select =
        format!("SELECT DISTINCT unnest(array_remove({NAME_IDS}, NULL)) FROM playheat.event_packs WHERE {condition}");
    Ok(sqlx::query_scalar(AssertSqlSafe(select)).persistent(false).fetch_all(connection).await?)
}

/// Those of `names` that no pack since a time refers to. Common ones are found at once, and rare ones cost one scan.
async fn unused(
    connection: &mut PgConnection,
    game: &Game,
    mut names: Vec<i32>,
    since: DateTime<Utc>,
) -> Result<Vec<i32>> {
    while !names.is_empty() {
        let select = format!(
            "SELECT DISTINCT unnest(array_remove(ids, NULL)) FROM (
                 SELECT {NAME_IDS} AS ids FROM playheat.event_packs
                 WHERE game = $1 AND arrived_at >= $3 AND ({NAME_IDS}) && $2 LIMIT 500) found"
        );
        let select = sqlx::query_scalar(AssertSqlSafe(select)).bind(game.id).bind(&names).bind(since);
        let used: FxHashSet<i32> = select.fetch_all(&mut *connection).await?.into_iter().collect();
        if used.is_empty() {
            break;
        }
        names.retain(|name| !used.contains(name));
    }
    Ok(names)
}

/// A tag or a cause can be personal too, so text that only the erased events had goes with them.
pub(crate) async fn forget_names(transaction: &mut PgConnection, game: &Game, names: Vec<i32>) -> Result<()> {
    // The long search runs beside the writers. They wait only for a second look at what they may have added meanwhile.
    let lately = Utc::now() - TimeDelta::hours(1);
    let names = unused(transaction, game, names, DateTime::UNIX_EPOCH).await?;
    let lock = format!("SELECT pg_advisory_xact_lock({}); {COUNT_ERASURE}", locks::WRITES);
    sqlx::raw_sql(AssertSqlSafe(lock)).execute(&mut *transaction).await?;
    if !names.is_empty() {
        let names = unused(transaction, game, names, lately).await?;
        sqlx::query("DELETE FROM playheat.names WHERE id = ANY($1)").bind(names).execute(transaction).await?;
    }
    Ok(())
}

impl Db {
    /// Rises with every erasure, in any game.
    pub async fn erasures(&mut self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT erasures FROM playheat.instance").fetch_one(&mut self.connection).await?)
    }

    /// Removes the subject's sessions whole, and returns how many sessions and events went.
    pub async fn erase(&mut self, game: &Game, subject: Subject<'_>) -> Result<(usize, i64)> {
        self.bury(game, subject.tombstone(game)).await?;
        let (column, id) = subject.column();
        let mut transaction = self.connection.begin_with(citus::BEGIN_BESIDE_WRITERS).await?;
        let sessions =
            format!("DELETE FROM playheat.sessions WHERE game = $1 AND {column} = $2 RETURNING key, session");
        let sessions: Vec<(Uuid, String)> =
            sqlx::query_as(AssertSqlSafe(sessions)).bind(game.id).bind(id).fetch_all(&mut *transaction).await?;
        let (keys, names): (Vec<_>, Vec<_>) = sessions.into_iter().unzip();
        let name_ids = names_in(&mut transaction, &of_sessions(&keys)).await?;
        let events = delete_packs(&mut transaction, game, &of_sessions(&keys)).await?;
        sqlx::query("DELETE FROM playheat.keyed WHERE session_key = ANY($1)")
            .bind(&keys)
            .execute(&mut *transaction)
            .await?;
        // An unreadable body names nobody for certain, so every reject that might be the subject's goes.
        let rejects = format!(
            "DELETE FROM playheat.rejects WHERE game = $1
             AND ({column} = $2 OR session = ANY($3) OR session IS NULL OR strpos(body, $2) > 0 OR strpos(message, $2) > 0)"
        );
        sqlx::query(AssertSqlSafe(rejects)).bind(game.id).bind(id).bind(&names).execute(&mut *transaction).await?;
        forget_names(&mut transaction, game, name_ids).await?;
        transaction.commit().await?;
        Ok((keys.len(), events))
    }

    /// Removes a game with its keys, events and rejects, and returns how many events went.
    pub async fn remove_game(&mut self, game: &Game) -> Result<i64> {
        let tombstone = game_tombstone(game);
        self.bury(game, tombstone).await?;
        let mut transaction = self.connection.begin_with(citus::BEGIN_BESIDE_WRITERS).await?;
        let events = delete_packs(&mut transaction, game, "true").await?;
        let id = game.id;
        let rest = format!(
            "DELETE FROM playheat.keyed k USING playheat.sessions s WHERE s.key = k.session_key AND s.game = {id};
             DELETE FROM playheat.sessions WHERE game = {id};
             DELETE FROM playheat.names WHERE game = {id};
             DELETE FROM playheat.rejects WHERE game = {id};
             DELETE FROM playheat.problem_counts WHERE game = {id};
             SELECT pg_advisory_xact_lock({});
             DELETE FROM playheat.changes WHERE game = {id};
             DELETE FROM playheat.tombstones WHERE game = {id} AND key <> '{tombstone}';
             DELETE FROM playheat.games WHERE id = {id}",
            locks::CHANGES
        );
        sqlx::raw_sql(AssertSqlSafe(rest)).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(events)
    }

    /// Once this returns, every writer sees the tombstone, so the slow deletes can run beside them.
    async fn bury(&mut self, game: &Game, tombstone: Uuid) -> Result<()> {
        let mut transaction = without_writers(&mut self.connection).await?;
        sqlx::raw_sql(COUNT_ERASURE).execute(&mut *transaction).await?;
        sqlx::query("INSERT INTO playheat.tombstones VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(tombstone)
            .bind(game.id)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}
