//! The duplicate rule. Postgres and the file-only report both apply it from here, so they agree.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Code, Event, Problem, time::Micros};

/// The `seq` values seen in a session, as sorted half-open ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeqSet(Vec<(i64, i64)>);

impl SeqSet {
    pub fn from_ranges(ranges: Vec<(i64, i64)>) -> Self {
        Self(ranges)
    }

    pub fn ranges(&self) -> &[(i64, i64)] {
        &self.0
    }

    pub fn contains(&self, seq: i64) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 <= seq)).is_some_and(|range| range.0 <= seq)
    }

    /// Says whether `seq` was new. It must be below `i64::MAX`.
    pub fn insert(&mut self, seq: i64) -> bool {
        if let Some((_, high)) = self.0.last_mut().filter(|(_, high)| *high == seq) {
            *high += 1;
            return true;
        }
        let at = self.0.partition_point(|range| range.1 < seq);
        match self.0.get(at).copied() {
            Some((low, high)) if low <= seq && seq < high => return false,
            Some((_, high)) if high == seq => {
                let joins_next = self.0.get(at + 1).is_some_and(|next| next.0 == seq + 1);
                self.0[at].1 = if joins_next { self.0.remove(at + 1).1 } else { seq + 1 };
            }
            Some((low, _)) if low == seq + 1 => self.0[at].0 = seq,
            _ => self.0.insert(at, (seq, seq + 1)),
        }
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    New,
    Duplicate,
    /// The `seq` was seen, but on another event: a bug in the sender.
    SeqReused,
    Erased,
}

impl Verdict {
    pub fn problem(self) -> Option<Problem> {
        match self {
            Self::New | Self::Duplicate => None,
            Self::SeqReused => Some(Problem::new(
                Code::SeqReused,
                "this `seq` was already used for another event in this session; start a new session when `seq` restarts",
            )),
            Self::Erased => Some(Problem::new(Code::Erased, "this player or session was erased on request")),
        }
    }
}

/// What is remembered about a session's numbered events.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub seen: SeqSet,
    pub latest_time: Option<Micros>,
    pub first_hash: Option<i64>,
}

impl Ledger {
    /// Judges the event numbered `seq` and records it if new. `seen_elsewhere` is for sessions whose
    /// numbers are too scattered to keep as ranges.
    pub fn admit(&mut self, seq: i64, event: &Event, seen_elsewhere: bool) -> Verdict {
        let hash = (seq == 0).then(|| first_hash(event));
        if !seen_elsewhere && self.seen.insert(seq) {
            self.latest_time = self.latest_time.max(event.time);
            self.first_hash = self.first_hash.or(hash);
            return Verdict::New;
        }
        let other_start = hash.zip(self.first_hash).is_some_and(|(sent, stored)| sent != stored);
        if other_start || event.time > self.latest_time { Verdict::SeqReused } else { Verdict::Duplicate }
    }
}

/// Leaves out the clock correction, which differs on each retry. Stored data depends on this exact hash.
pub fn first_hash(event: &Event) -> i64 {
    let texts = [Some(&*event.type_name), event.level.as_deref(), event.name.as_deref(), event.cause.as_deref()];
    let seed = event.time.unwrap_or(0) as u64;
    let hash = texts.iter().fold(seed, |hash, text| xxh3_64_with_seed(text.unwrap_or_default().as_bytes(), hash));
    let place = event.position.map(|axis| axis.unwrap_or(0.0).to_le_bytes());
    xxh3_64_with_seed(place.as_flattened(), hash) as i64
}

/// Tells equal events in one batch or file apart, since each of them really happened.
#[derive(Default)]
pub struct Occurrences {
    // Two tables, because nearly every row of a large file occurs once and a set is half the size.
    once: FxHashSet<u64>,
    repeats: FxHashMap<u64, u64>,
}

impl Occurrences {
    pub fn number(&mut self, digest: u64) -> u64 {
        if self.once.insert(digest) {
            return digest;
        }
        let count = self.repeats.entry(digest).or_default();
        *count += 1;
        xxh3_64_with_seed(&count.to_le_bytes(), digest)
    }
}
