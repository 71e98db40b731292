//! A player who gets an id during a session. What they did before is stored under that session with no player.

use playheat_schema::placeholder::is_placeholder;
use rustc_hash::FxHashMap;

/// A player's id, unless it is a placeholder.
#[inline]
pub fn real(player: Option<&str>) -> Option<&str> {
    player.filter(|id| !is_placeholder(id))
}

/// Pairs of indexes: a session with no player, and the one of its name that has one.
///
/// With several players under that name it is a match, and the rest belongs to none of them.
pub fn find<'s>(sessions: impl Iterator<Item = (&'s str, Option<&'s str>)>) -> Vec<(usize, usize)> {
    let (mut unnamed, mut named) = (Vec::new(), FxHashMap::default());
    for (at, (session, player)) in sessions.enumerate().filter(|(_, (session, _))| !is_placeholder(session)) {
        match real(player) {
            Some(_) => drop(named.entry(session).and_modify(|only| *only = None).or_insert(Some(at))),
            None => unnamed.push((at, session)),
        }
    }
    unnamed.into_iter().filter_map(|(at, session)| Some((at, (*named.get(session)?)?))).collect()
}
