//! A game in Postgres as a source. Days that have changed are copied into the cache, and parts are read from that.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use playheat_store::{Db, Game, TuningFile};
use playheat_tuning::Tuning;
use rayon::prelude::*;

use super::{
    Id, InputCounts, Names, Player, Remarks, Row, Source,
    cache::{self, CachedDay, Decoded, Folder, Piece, SignIns},
    names::NamesBuilder,
    sessions::{self, Sorted},
};
use crate::Result;

/// Up to this many events, parts stay in memory between passes. That is about 300 MB.
const MOST_KEPT: u64 = 3_000_000;
/// Small parts stay in the processor's cache. But a part reads a file from every day, so with many days a small one
/// would mostly read other parts' players.
const PART_EVENTS: std::ops::RangeInclusive<u64> = cache::FILE_EVENTS..=2_000_000;

pub struct Stored {
    names: Names,
    input: InputCounts,
    remarks: Remarks,
    /// Each with the ids in `names` of its own.
    days: Vec<(CachedDay, Vec<Id>)>,
    /// A part is the players whose hashes start with the same so many bits.
    bits: u32,
    kept: Vec<OnceLock<Vec<Player>>>,
    _folder: Folder,
}

/// Reads from Postgres only the days that `cache` lacks.
pub async fn load(db: &mut Db, game: &Game, cache: &Path) -> Result<Stored> {
    let folder = Folder::open(cache, db.uid().await?.simple(), game);
    let erasures = db.erasures().await?;
    let (mut cached, (repaired, rejected), remarks) = cached_days(db, game, &folder).await?;
    // An erasure that ran meanwhile could not sweep what was not yet written.
    if db.erasures().await? != erasures {
        cached = cached_days(db, game, &folder).await?.0;
    }
    cache::sweep(db, cache, None).await?;

    let mut builder = NamesBuilder::default();
    let ids: Vec<_> = cached.iter_mut().map(|day| day.take_names(&mut builder)).collect();
    let (names, new_ids) = builder.finish();
    let events: u64 = cached.iter().map(CachedDay::events).sum();
    let part_events = (cached.len() as u64 * cache::FILE_EVENTS).clamp(*PART_EVENTS.start(), *PART_EVENTS.end());
    let bits = cache::bits_for(events, part_events).max(1);
    Ok(Stored {
        names,
        input: InputCounts { read: events + rejected, repaired, rejected },
        remarks,
        days: cached
            .into_iter()
            .zip(ids)
            .map(|(day, ids)| (day, ids.into_iter().map(|id| new_ids[id as usize]).collect()))
            .collect(),
        bits,
        kept: (0..usize::from(events <= MOST_KEPT) << bits).map(|_| OnceLock::new()).collect(),
        _folder: folder,
    })
}

/// With how many events were repaired and rejected.
async fn cached_days(db: &mut Db, game: &Game, folder: &Folder) -> Result<(Vec<CachedDay>, (u64, u64), Remarks)> {
    let mut snapshot = db.snapshot(game).await?;
    let (problems, days) = (snapshot.problem_totals().await?, snapshot.days().await?);
    let (sign_ins, mut remarks) = (SignIns::among(&snapshot.sessions_with_namesakes().await?), Remarks::default());
    (remarks.sign_ins, remarks.reading) = (sign_ins.count(), snapshot.reading().await?);
    let found: Vec<_> = days.par_iter().map(|day| CachedDay::open(folder, day, &sign_ins.on(day))).collect();
    let mut cached = Vec::new();
    for (day, found) in days.iter().zip(found) {
        cached.push(match found {
            Some(found) => found,
            None => cache::fetch(folder, day, &sign_ins.on(day), &mut snapshot).await?,
        });
    }
    snapshot.close().await?;
    cached.iter().for_each(|day| remarks.merge(day.remarks()));
    Ok((cached, problems, remarks))
}

/// Every version that was pushed, oldest first.
pub async fn tunings(db: &mut Db, game: &Game) -> Result<Arc<[Tuning]>> {
    let parse = |stored: TuningFile| Tuning::parse(&stored.file, stored.version);
    let tunings = db.tunings(game, 0).await?.into_iter().map(parse).collect::<Result<_, _>>();
    Ok(tunings
        .map_err(|_| playheat_store::Error::Damaged("a tuning cannot be read; a newer playheat may have pushed it"))?)
}

impl Stored {
    fn read(&self, part: usize, visit: &mut dyn FnMut(&Player) -> Result<()>) -> Result<()> {
        let mut files = Vec::new();
        self.days.iter().try_for_each(|(day, ids)| day.read(part, self.bits, ids, &mut files))?;
        let mut pieces: Vec<_> = files.iter().flat_map(Decoded::pieces).collect();
        // A session that went on past midnight has a piece in each day.
        pieces.sort_by_key(|piece| (piece.owner(), piece.sender()));
        // Each player takes over the last one's memory, which is still in the processor's cache.
        let (mut spare, mut order) = (Vec::<Vec<Row>>::new(), Vec::new());
        for pieces in pieces.chunk_by(|one, next| one.owner() == next.owner()) {
            let session = |pieces: &[Piece<'_>]| {
                let mut rows = spare.pop().unwrap_or_default();
                rows.clear();
                order.clear();
                pieces.iter().for_each(|piece| piece.add_to(&mut rows, &mut order));
                let (player, name, _) = pieces[0].sender();
                Sorted::new(player.map(Arc::from), name.into(), rows, &order, &self.names)
            };
            let sessions = pieces.chunk_by(|one, next| one.sender() == next.sender()).map(session);
            for player in sessions::players(sessions.collect()) {
                visit(&player)?;
                spare.extend(player.sessions.into_iter().rev().map(|session| session.rows));
            }
        }
        Ok(())
    }
}

impl Source for Stored {
    fn names(&self) -> &Names {
        &self.names
    }

    fn input(&self) -> InputCounts {
        self.input
    }

    fn remarks(&self) -> Remarks {
        self.remarks.clone()
    }

    fn part_count(&self) -> usize {
        1 << self.bits
    }

    fn each_player(&self, part: usize, visit: &mut dyn FnMut(&Player) -> Result<()>) -> Result<()> {
        let Some(kept) = self.kept.get(part) else { return self.read(part, visit) };
        let mut fresh = Vec::new();
        if kept.get().is_none() {
            self.read(part, &mut |player| {
                fresh.push(player.clone());
                Ok(())
            })?;
        }
        kept.get_or_init(|| fresh).iter().try_for_each(visit)
    }
}
