//! The Parquet cache: a folder for each day of arrival and revision, with a file for each bucket of players.
//!
//! A day's folder appears whole and never changes. Anything in the cache can be deleted, and is then fetched again.

mod decoded;
mod fetch;
mod file;
mod folder;
mod sign_ins;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub use decoded::{Decoded, Piece};
pub use fetch::fetch;
pub use folder::{Folder, sweep};
use playheat_store::Day;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use sign_ins::SignIns;
use xxhash_rust::xxh3::xxh3_64;

use super::{Id, NONE, Remarks, names::NamesBuilder, sign_ins::real};
use crate::{Error, Result};

/// A day is split until its files have at most about this many events each.
pub const FILE_EVENTS: u64 = 24_000;
/// Only the last days still change, so only those are held against being swept. Each takes a file handle.
const DAYS_HELD: i64 = 32;
const MOST_BITS: u32 = 14;
/// A line with the checksum of the rest, which is a [`Manifest`].
const MANIFEST: &str = "manifest";

/// How many leading bits of a player's hash split `events` into shares of at most `share`.
pub fn bits_for(events: u64, share: u64) -> u32 {
    events.div_ceil(share).next_power_of_two().ilog2().min(MOST_BITS)
}

/// By the player, or by the session if it has none.
fn bucket_of(player: Option<&str>, session: &str, bits: u32) -> usize {
    xxh3_64(real(player).unwrap_or(session).as_bytes()).checked_shr(64 - bits).unwrap_or(0) as usize
}

#[derive(Deserialize, Serialize)]
struct Manifest {
    events: u64,
    /// Of each bucket's file.
    checksums: Vec<u64>,
    /// The ids that the files use, each with its text and whether it is a context.
    names: Vec<(Id, String, bool)>,
    remarks: Remarks,
}

pub struct CachedDay {
    path: PathBuf,
    manifest: Manifest,
    /// A shared lock, which keeps another run from sweeping the day away.
    _held: Option<fs::File>,
}

fn bucket_path(day: &Path, bucket: usize) -> PathBuf {
    day.join(format!("{bucket}.parquet"))
}

impl Manifest {
    fn write(&self, day: &Path) -> std::io::Result<fs::File> {
        let (text, path) = (serde_json::to_string(self)?, day.join(MANIFEST));
        fs::write(&path, format!("{}\n{text}", xxh3_64(text.as_bytes())))?;
        fs::File::open(path)
    }
}

impl CachedDay {
    fn new(day: &Day, path: PathBuf, manifest: Manifest, lock: fs::File) -> Self {
        let could_be_swept =
            (chrono::Utc::now().date_naive() - day.day).num_days() < DAYS_HELD || folder::is_draft(&path);
        Self { path, manifest, _held: could_be_swept.then_some(lock) }
    }

    /// `None` if it is absent, or damaged in any byte.
    pub fn open(folder: &Folder, day: &Day, sign_ins: &SignIns) -> Option<Self> {
        let path = folder.day(day, sign_ins);
        let checked = || {
            let held = fs::File::open(path.join(MANIFEST)).ok().filter(|file| file.lock_shared().is_ok())?;
            let text = std::io::read_to_string(&held).ok()?;
            let (_, text) = text.split_once('\n').filter(|(sum, text)| sum.parse() == Ok(xxh3_64(text.as_bytes())))?;
            let manifest: Manifest = serde_json::from_str(text).ok()?;
            let is_whole = |(bucket, sum): (usize, &u64)| {
                fs::read(bucket_path(&path, bucket)).is_ok_and(|bytes| xxh3_64(&bytes) == *sum)
            };
            manifest
                .checksums
                .par_iter()
                .enumerate()
                .all(is_whole)
                .then(|| Self::new(day, path.clone(), manifest, held))
        };
        let found = checked();
        if found.is_none() && path.exists() {
            tracing::warn!("The cache of {} is damaged, and is fetched again.", day.day);
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
        found
    }

    pub fn events(&self) -> u64 {
        self.manifest.events
    }

    pub fn remarks(&self) -> &Remarks {
        &self.manifest.remarks
    }

    /// By the day's own ids, those that `names` gave.
    pub fn take_names(&mut self, names: &mut NamesBuilder) -> Vec<Id> {
        let mut ids = vec![NONE; self.manifest.names.last().map_or(0, |name| name.0 as usize) + 1];
        for (own, text, is_context) in std::mem::take(&mut self.manifest.names) {
            ids[own as usize] = names.intern(Some(&text));
            names.contexts.extend(is_context.then_some(ids[own as usize]));
        }
        ids
    }

    /// Adds the sessions whose owners' hashes start with the `bits` bits of `part`.
    pub fn read<'i>(&self, part: usize, bits: u32, ids: &'i [Id], files: &mut Vec<Decoded<'i>>) -> Result<()> {
        let own_bits = self.manifest.checksums.len().ilog2();
        let first = (part << own_bits) >> bits;
        for path in (first..first + (1 << own_bits.saturating_sub(bits))).map(|bucket| bucket_path(&self.path, bucket))
        {
            let wanted =
                |entry: &file::Entry| own_bits >= bits || bucket_of(entry.player.as_deref(), &entry.name, bits) == part;
            let read = fs::read(&path).map_err(Into::into).and_then(|bytes| file::decode(bytes, wanted));
            let (numbers, sessions) = read.map_err(|error| {
                Error::Cache(format!("{} changed while it was in use ({error}); try again", path.display()))
            })?;
            files.push(Decoded { numbers, sessions, ids });
        }
        Ok(())
    }
}
