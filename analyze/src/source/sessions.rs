//! From a session's rows as they were stored to ordered sessions of whole players. Every source comes through here.

use std::sync::Arc;

use playheat_schema::time::SECOND;

use super::{NONE, Names, Player, Row, Session};

/// What decides a row's place in its session.
#[derive(Clone, Copy)]
pub struct Order {
    /// Negative if it has none.
    pub seq: i64,
    pub arrival: i64,
}

pub struct Unsorted {
    pub player: Option<Arc<str>>,
    pub name: Arc<str>,
    pub rows: Vec<Row>,
    pub order: Vec<Order>,
}

/// A session, with what decides its place among its player's.
pub struct Sorted(Option<Arc<str>>, i64, Session);

impl Sorted {
    /// By `seq` if all have one, else by time; ties keep the order of arrival. The rows' ids must be those of `names`.
    pub fn new(player: Option<Arc<str>>, name: Arc<str>, mut rows: Vec<Row>, order: &[Order], names: &Names) -> Self {
        let first_arrival = order.iter().map(|order| order.arrival).min().unwrap_or(0);
        if !order.is_sorted_by(|one, next| 0 <= one.seq && one.seq < next.seq) {
            let mut keys: Vec<(i64, usize)> = order.iter().map(|order| order.seq).zip(0..).collect();
            keys.sort_by_key(|(_, at)| order[*at].arrival);
            if order.iter().any(|order| order.seq < 0) {
                // An event with no time stays behind the one that it arrived after.
                let mut last = i64::MIN;
                for (key, at) in &mut keys {
                    last = if rows[*at].time.is_nan() { last } else { (rows[*at].time * SECOND as f64).round() as i64 };
                    *key = last;
                }
            }
            keys.sort_by_key(|(key, _)| *key);
            rows = keys.into_iter().map(|(_, at)| rows[at]).collect();
        }
        let mut level = names.default_level;
        for row in &mut rows {
            level = if row.level == NONE { level } else { row.level };
            (row.level, row.kind) = (level, names.kinds[row.type_name as usize]);
        }
        Self(player, first_arrival, Session { name, rows })
    }
}

pub fn players(mut sessions: Vec<Sorted>) -> Vec<Player> {
    sessions.sort_by(|one, other| (&one.0, one.2.rows[0].date, one.1).cmp(&(&other.0, other.2.rows[0].date, other.1)));
    let mut players: Vec<Player> = Vec::new();
    for Sorted(name, _, session) in sessions {
        match players.last_mut().filter(|last| name.is_some() && last.name == name) {
            Some(last) => last.sessions.push(session),
            None => players.push(Player { name, sessions: vec![session] }),
        }
    }
    players
}
