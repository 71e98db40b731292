//! A player who gets an id during a session. What they did before is stored under that session with no player.

use std::sync::Arc;

use playheat_schema::placeholder::is_placeholder;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A player's id, unless it is a placeholder.
#[inline]
pub fn real(player: Option<&str>) -> Option<&str> {
    player.filter(|id| !is_placeholder(id))
}

/// By the key of each session with no player: its owner until then, and the named session's key and player.
pub struct SignIns(FxHashMap<i64, (u64, i64, Arc<str>)>);

impl SignIns {
    /// From sessions' keys, names and players. With several players under one name it is a match, and the rest
    /// belongs to none of them.
    pub fn among<'s>(sessions: impl Iterator<Item = (i64, &'s str, Option<&'s str>)>) -> Self {
        let (mut unnamed, mut named) = (Vec::new(), FxHashMap::default());
        for (key, session, player) in sessions.filter(|(_, session, _)| !is_placeholder(session)) {
            match real(player) {
                Some(id) => drop(named.entry(session).and_modify(|only| *only = None).or_insert(Some((key, id)))),
                None => unnamed.push((key, session)),
            }
        }
        let joined = |(key, session): (i64, &str)| {
            let (named_key, player) = (*named.get(session)?)?;
            Some((key, (xxh3_64(session.as_bytes()), named_key, player.into())))
        };
        Self(unnamed.into_iter().filter_map(joined).collect())
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// For those of these sessions that were signed in to: the owner that each had, and the key that it takes.
    pub fn of(&self, keys: &[i64]) -> Vec<(u64, i64)> {
        keys.iter().filter_map(|key| self.0.get(key)).map(|(owner, key, _)| (*owner, *key)).collect()
    }

    /// The player and key that a session's events belong under.
    pub fn resolve<'s>(&'s self, player: Option<&'s str>, key: i64) -> (Option<&'s str>, i64) {
        self.0.get(&key).map_or((player, key), |(_, key, player)| (Some(player), *key))
    }
}
