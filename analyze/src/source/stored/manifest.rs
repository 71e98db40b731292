//! What a cached segment says of itself. It is written last, so a segment without one is not yet whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use playheat_schema::time::Micros;
use playheat_store::Day;
use serde::{Deserialize, Serialize};

use super::folder::entries;
use crate::{
    Error, Result, checked,
    source::{Id, NONE, Remarks, names::NamesBuilder, segments::Segment, sign_ins::SignIns},
};

pub const MANIFEST: &str = "manifest";
/// The keys of its sessions that have no player. Only a game with sign-ins needs them.
const UNNAMED: &str = "unnamed";

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    /// The arrivals that it covers.
    pub from: Micros,
    pub until: Micros,
    /// The day's revision and the count of erasures, when it was fetched.
    pub revision: i64,
    pub erasures: i64,
    pub events: u64,
    pub checksums: Vec<u64>,
    /// The ids that the files use, each with its text and whether it is a context.
    pub names: Vec<(Id, String, bool)>,
    pub remarks: Remarks,
    /// Its sessions that were signed in to: the owner that each had, and the key that it took.
    pub sign_ins: Vec<(u64, i64)>,
}

pub struct Cached {
    pub folder: PathBuf,
    pub manifest: Manifest,
    _lock: fs::File,
}

impl Cached {
    pub fn create(folder: PathBuf, manifest: &Manifest, unnamed: &[i64]) -> Result<Self> {
        checked::write(&folder.join(UNNAMED), &unnamed)?;
        checked::write(&folder.join(MANIFEST), manifest)?;
        Self::open(folder).ok_or_else(|| Error::Cache("the cache was deleted while it was written".into()))
    }

    pub fn open(folder: PathBuf) -> Option<Self> {
        let _lock = fs::File::open(folder.join(MANIFEST)).ok().filter(|file| file.lock_shared().is_ok())?;
        let manifest = checked::read(&folder.join(MANIFEST));
        if manifest.is_none() {
            tracing::warn!("The cache {} is damaged, and is fetched again.", folder.display());
        }
        Some(Self { manifest: manifest?, folder, _lock })
    }

    /// Whether its sessions still belong to the players that they were put under.
    fn has_same(&self, sign_ins: &SignIns) -> bool {
        let unnamed: Option<Vec<i64>> =
            if sign_ins.count() == 0 { Some(Vec::new()) } else { checked::read(&self.folder.join(UNNAMED)) };
        unnamed.is_some_and(|keys| sign_ins.of(&keys) == self.manifest.sign_ins)
    }

    /// With the ids that `names` gives.
    pub fn segment(&mut self, names: &mut NamesBuilder) -> Segment {
        let manifest = &mut self.manifest;
        let mut ids = vec![NONE; manifest.names.last().map_or(0, |name| name.0 as usize) + 1];
        for (own, text, is_context) in std::mem::take(&mut manifest.names) {
            ids[own as usize] = names.intern(Some(&text));
            names.contexts.extend(is_context.then_some(ids[own as usize]));
        }
        let (checksums, former_owners) =
            (manifest.checksums.clone(), manifest.sign_ins.iter().map(|one| one.0).collect());
        Segment { folder: self.folder.clone(), events: manifest.events, checksums, ids, former_owners }
    }
}

/// The segments that follow on from the start of the day. There are none if events may have been taken from it.
pub fn chain(folder: &Path, day: &Day, erasures: i64, sign_ins: &SignIns) -> Vec<Cached> {
    let mut found: Vec<Cached> = entries(folder).filter_map(|(_, path)| Cached::open(path)).collect();
    found.sort_by_key(|one| (one.manifest.from, std::cmp::Reverse((one.manifest.until, one.manifest.events))));
    let mut chain: Vec<Cached> = Vec::new();
    for one in found {
        if one.manifest.from == chain.last().map_or(Micros::MIN, |last| last.manifest.until) && one.has_same(sign_ins) {
            chain.push(one);
        }
    }
    let is_sound = |last: &Cached| last.manifest.erasures == erasures || last.manifest.revision == day.revision;
    if chain.last().is_some_and(is_sound) { chain } else { Vec::new() }
}
