//! A game's tuning files, by version. None is ever changed.

use chrono::{DateTime, Utc};

use crate::{Db, Error, Game, Result};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct TuningFile {
    #[sqlx(try_from = "i32")]
    pub version: u32,
    pub pushed_at: DateTime<Utc>,
    pub note: String,
    pub file: String,
}

impl Db {
    /// From version `first` on, oldest first.
    pub async fn tunings(&mut self, game: &Game, first: u32) -> Result<Vec<TuningFile>> {
        let select = "SELECT version, pushed_at, note, file FROM playheat.tunings WHERE game = $1 AND version >= $2 ORDER BY version";
        Ok(sqlx::query_as(select).bind(game.id).bind(i64::from(first)).fetch_all(&mut self.connection).await?)
    }

    /// 0 if none has been pushed.
    pub async fn tuning_version(&mut self, game: &Game) -> Result<u32> {
        let select = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM playheat.tunings WHERE game = $1");
        Ok(select.bind(game.id).fetch_one(&mut self.connection).await.map(i32::unsigned_abs)?)
    }

    /// Fails if someone else has pushed that version meanwhile.
    pub async fn push_tuning(&mut self, game: &Game, version: u32, file: &str, note: &str) -> Result<()> {
        let insert =
            "INSERT INTO playheat.tunings (game, version, note, file) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        let insert = sqlx::query(insert).bind(game.id).bind(i64::from(version)).bind(note).bind(file);
        if insert.execute(&mut self.connection).await?.rows_affected() == 0 {
            Err(Error::TuningPushedMeanwhile)
        } else {
            Ok(())
        }
    }
}
