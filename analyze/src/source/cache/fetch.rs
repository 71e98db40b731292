//! Copying one day from Postgres into the cache, in bounded memory.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Mutex, PoisonError},
};

use playheat_store::{
    Day,
    read::{Pack, Scope, Snapshot},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{CachedDay, FILE_EVENTS, Folder, Manifest, SignIns, bits_for, bucket_of, bucket_path, file};
use crate::{
    Error, Result,
    source::{
        Id, NONE, Remarks, Row,
        names::NamesBuilder,
        sessions::{Order, Unsorted},
    },
};

/// Packs wait in memory up to this, and then on disk.
const MOST_BYTES: usize = 64 << 20;
/// But the disk gets at least this much at a time.
const LEAST_SHARE: usize = 16 << 10;

/// One bucket's packs as Postgres sent them, each after its length.
#[derive(Clone, Default)]
struct Bucket {
    /// Where in the spill file the earlier ones are.
    spilled: Vec<(u64, usize)>,
    waiting: Vec<u8>,
}

struct Names {
    of_stored: FxHashMap<i32, Id>,
    all: Mutex<NamesBuilder>,
}

/// The ids that a file uses, and whether each is a context.
type Used = BTreeMap<Id, bool>;

pub async fn fetch(folder: &Folder, day: &Day, sign_ins: &SignIns, snapshot: &mut Snapshot<'_>) -> Result<CachedDay> {
    let path = folder.day(day, sign_ins);
    let failed = |error: io::Error| Error::Cache(format!("cannot write the cache {}: {error}", path.display()));
    let (draft, bits) = (folder.draft().map_err(failed)?, bits_for(day.events as u64, FILE_EVENTS));
    let (mut spill, mut spilled) = (tempfile::tempfile_in(&draft).map_err(failed)?, 0);
    let (mut buckets, share) = (vec![Bucket::default(); 1 << bits], (MOST_BYTES >> bits).max(LEAST_SHARE));
    let sort = snapshot.packs(Scope::ArrivedOn(day.day), |pack| {
        let (session, player, key) = Pack::sender(pack)?;
        let bucket = &mut buckets[bucket_of(sign_ins.resolve(player, key.as_u128()).0, session, bits)];
        if bucket.waiting.len() + pack.len() + 4 > share {
            spill.write_all(&bucket.waiting)?;
            bucket.spilled.push((spilled, bucket.waiting.len()));
            spilled += bucket.waiting.len() as u64;
            bucket.waiting.clear();
        }
        bucket.waiting.extend_from_slice(&(pack.len() as u32).to_le_bytes());
        bucket.waiting.extend_from_slice(pack);
        Ok(())
    });
    sort.await?;

    let mut all = NamesBuilder::default();
    let of_stored = snapshot.names.iter().map(|(id, text)| (*id, all.intern(Some(text)))).collect();
    let (names, spill) = (Names { of_stored, all: Mutex::new(all) }, Mutex::new(spill));
    let write = |(number, bucket): (usize, Bucket)| {
        let bytes = bucket.bytes(&spill).map_err(failed)?;
        let (sessions, used, remarks) = sessions_in(&bytes, &names, sign_ins)?;
        let file = file::encode(&sessions).map_err(|error| failed(io::Error::other(error)))?;
        fs::write(bucket_path(draft.path(), number), &file).map_err(failed)?;
        Ok((xxh3_64(&file), sessions.iter().map(|session| session.rows.len() as u64).sum::<u64>(), used, remarks))
    };
    let files = buckets.into_par_iter().enumerate().map(write).collect::<Result<Vec<_>>>()?;

    let mut used = Used::new();
    files.iter().flat_map(|file| &file.2).for_each(|(id, is_context)| *used.entry(*id).or_default() |= is_context);
    let texts = names.all.into_inner().unwrap_or_else(PoisonError::into_inner).texts;
    let mut remarks = Remarks::default();
    files.iter().for_each(|file| remarks.merge(&file.3));
    let manifest = Manifest {
        remarks,
        events: files.iter().map(|file| file.1).sum(),
        checksums: files.iter().map(|file| file.0).collect(),
        names: used.into_iter().map(|(id, is_context)| (id, texts[id as usize].to_string(), is_context)).collect(),
    };
    let lock = manifest.write(draft.path()).and_then(|lock| lock.lock_shared().map(|()| lock)).map_err(failed)?;
    Ok(CachedDay::new(day, publish(draft, &path, manifest.events == day.events as u64), manifest, lock))
}

/// A copy that is not what the day's revision stands for, as while a commit is in doubt on a cluster, serves only this
/// run. So does one that another run was quicker to make. Either stays a draft, and is swept away later.
fn publish(draft: tempfile::TempDir, path: &Path, is_complete: bool) -> std::path::PathBuf {
    let draft = draft.keep();
    if is_complete && fs::rename(&draft, path).is_ok() { path.to_owned() } else { draft }
}

impl Bucket {
    fn bytes(self, spill: &Mutex<fs::File>) -> io::Result<Vec<u8>> {
        let mut bytes =
            Vec::with_capacity(self.spilled.iter().map(|extent| extent.1).sum::<usize>() + self.waiting.len());
        let mut spill = spill.lock().unwrap_or_else(PoisonError::into_inner);
        for (start, length) in self.spilled {
            spill.seek(SeekFrom::Start(start))?;
            (&mut *spill).take(length as u64).read_to_end(&mut bytes)?;
        }
        bytes.extend(self.waiting);
        Ok(bytes)
    }
}

fn sessions_in(mut bytes: &[u8], names: &Names, sign_ins: &SignIns) -> Result<(Vec<Unsorted>, Used, Remarks)> {
    const RECENT: usize = 256;
    let (mut sessions, mut places, mut used) = (Vec::<Unsorted>::new(), FxHashMap::default(), Used::new());
    let mut remarks = Remarks::default();
    // For each field, stored ids that it has had lately, each with its own.
    let mut recent = [[(None, NONE); RECENT]; 5];
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let (tuple, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        let pack = Pack::decode(tuple)?;
        let (player, key) = sign_ins.resolve(pack.player, pack.key.as_u128());
        let place = *places.entry(key).or_insert_with(|| {
            sessions.push(Unsorted {
                key: key as i64,
                player: player.map(Into::into),
                name: pack.session.into(),
                rows: Vec::new(),
                order: Vec::new(),
            });
            sessions.len() - 1
        });
        let session = &mut sessions[place];
        session.rows.reserve(pack.rows.len());
        session.order.reserve(pack.rows.len());
        for stored in &pack.rows {
            let mut ids = [NONE; 5];
            for (field, id) in stored.name_ids.into_iter().enumerate() {
                let Some(id) = id else { continue };
                let (known, own) = &mut recent[field][id as usize % RECENT];
                if known.replace(id) != Some(id) {
                    let missing = playheat_store::Error::Damaged("an event refers to a missing name");
                    *own = *names.of_stored.get(&id).ok_or(missing)?;
                    *used.entry(*own).or_default() |= field == 4;
                }
                ids[field] = *own;
            }
            if stored.inline_names.is_some() {
                for (field, text) in stored.texts_without_ids()?.iter().enumerate().filter(|(_, text)| text.is_some()) {
                    ids[field] = names.all.lock().unwrap_or_else(PoisonError::into_inner).intern(text.as_deref());
                    *used.entry(ids[field]).or_default() |= field == 4;
                }
            }
            let date = remarks.date(stored.time, stored.clock_offset, stored.arrived_at, !pack.imported);
            remarks.add_level(ids[1] != NONE, stored.props);
            let row = Row::new(
                stored.time,
                date,
                stored.value,
                [stored.position, stored.from],
                [stored.health, stored.duration],
            );
            session.rows.push(row.with_ids(ids));
            session.order.push(Order { seq: stored.seq.unwrap_or(-1), arrival: stored.arrived_at });
        }
        bytes = rest;
    }
    Ok((sessions, used, remarks))
}
