//! Sessions that were signed in to. A file holds whole players, so their first events go to that player's file.

use std::{collections::BTreeMap, sync::Arc};

use chrono::NaiveDate;
use playheat_store::{Day, read::StoredSession};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::source::sign_ins;

/// The named session's player and key, and the day on which the unnamed one last had an event.
type Named = (Arc<str>, u128, NaiveDate);

/// By the key of each session with no player.
pub struct SignIns(BTreeMap<u128, Named>);

impl SignIns {
    pub fn among(sessions: &[StoredSession]) -> Self {
        let pairs = sign_ins::find(sessions.iter().map(|one| (one.name.as_str(), one.player.as_deref())));
        let entry = |(unnamed, named): (usize, usize)| {
            let (unnamed, named) = (&sessions[unnamed], &sessions[named]);
            Some((unnamed.key.as_u128(), (named.player.as_deref()?.into(), named.key.as_u128(), unnamed.last_day)))
        };
        Self(pairs.into_iter().filter_map(entry).collect())
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// Those of about that day, so that a sign-in leaves the cache of other days as it is.
    pub fn on(&self, day: &Day) -> Self {
        let is_near = |(_, named): &(&u128, &Named)| (named.2 - day.day).num_days().abs() <= 1;
        Self(self.0.iter().filter(is_near).map(|(key, named)| (*key, named.clone())).collect())
    }

    /// 0 if there are none.
    pub fn digest(&self) -> u64 {
        self.0.iter().fold(0, |digest, (unnamed, named)| xxh3_64_with_seed(&(unnamed ^ named.1).to_le_bytes(), digest))
    }

    /// The player and key that a session's events belong under.
    pub fn resolve<'s>(&'s self, player: Option<&'s str>, key: u128) -> (Option<&'s str>, u128) {
        self.0.get(&key).map_or((player, key), |(player, key, _)| (Some(player), *key))
    }
}
