//! Loading a game from Postgres.

use playheat_schema::{Kind, event::calendar_date};
use playheat_store::{Db, Error, Game, read::Scope};
use rustc_hash::FxHashMap;

use super::{
    EventTable, Id, LONG_PAST, Row, TableBuilder,
    table::{Unsorted, point, seconds},
};

pub async fn load(db: &mut Db, game: &Game) -> Result<EventTable, Error> {
    let mut snapshot = db.snapshot(game).await?;
    let (repaired, rejected) = snapshot.problem_totals().await?;
    let mut builder = TableBuilder::default();
    let ids: FxHashMap<i32, Id> = snapshot.names.iter().map(|(id, text)| (*id, builder.intern(Some(text)))).collect();
    let scan = snapshot.packs(Scope::All, |pack| {
        let session = std::sync::Arc::new(playheat_schema::Session {
            key: pack.key,
            name: pack.session.into(),
            player: pack.player.map(Into::into),
        });
        for stored in &pack.rows {
            let inline = stored.texts_without_ids()?;
            let mut id = |at: usize| match stored.name_ids[at] {
                Some(id) => ids.get(&id).copied().ok_or(Error::Damaged("an event refers to a missing name")),
                None => Ok(builder.intern(inline[at].as_deref())),
            };
            let row = Row {
                time: seconds(stored.time),
                date: calendar_date(stored.time, stored.clock_offset, (!pack.imported).then_some(stored.arrived_at))
                    .unwrap_or(LONG_PAST),
                value: stored.value.unwrap_or(f64::NAN),
                kind: Kind::Custom,
                type_name: id(0)?,
                level: id(1)?,
                name: id(2)?,
                cause: id(3)?,
                context: id(4)?,
                at: point(stored.position),
                from: point(stored.from),
                health: stored.health.unwrap_or(f32::NAN),
                duration: stored.duration.unwrap_or(f32::NAN),
            };
            builder.add(&session, Unsorted { row, seq: stored.seq, arrival: stored.arrived_at });
        }
        Ok(())
    });
    scan.await?;
    Ok(builder.finish(repaired, rejected))
}

/// Every version that was pushed, oldest first.
pub async fn tunings(db: &mut Db, game: &Game) -> Result<std::sync::Arc<[playheat_tuning::Tuning]>, Error> {
    let parse = |stored: playheat_store::TuningFile| playheat_tuning::Tuning::parse(&stored.file, stored.version);
    let tunings = db.tunings(game, 0).await?.into_iter().map(parse).collect::<Result<_, _>>();
    tunings.map_err(|_| Error::Damaged("a tuning cannot be read; a newer playheat may have pushed it"))
}
