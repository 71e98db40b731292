//! All that one person did.

use playheat_schema::time;
use serde::Serialize;

use super::{
    Note, Playback,
    playback::{name_of, seconds_of},
};
use crate::{
    figures::point,
    frames::Frames,
    report::Point,
    source::{LONG_PAST, Session},
    tries::Try,
};

/// Later ones are counted, and not played back.
const MOST_TRIES: usize = 500;

#[derive(Debug, Serialize)]
pub struct Tester {
    pub player: String,
    pub page: String,
    /// Spent in their tries.
    pub seconds: f64,
    pub levels: Vec<TesterLevel>,
    pub stopped: Stopped,
    /// They left for good without winning the level that they stopped on.
    pub gave_up: bool,
    #[serde(skip)]
    pub sessions: Vec<TesterSession>,
}

#[derive(Debug, Serialize)]
pub struct TesterLevel {
    pub level: String,
    pub tries: u64,
    pub won: bool,
    pub seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct Stopped {
    pub level: String,
    #[serde(flatten)]
    pub at: Point,
}

#[derive(Debug, Serialize)]
pub struct TesterSession {
    pub began: Option<String>,
    pub tries: Vec<Playback>,
    /// How many more it has.
    pub unlisted: usize,
    pub notes: Vec<Note>,
}

impl Tester {
    /// `tries` are all of one player's, and `notes` gives a session's.
    pub(super) fn of(frames: &Frames<'_>, tries: &[&Try<'_>], notes: impl Fn(&Session) -> Vec<Note>) -> Self {
        let (plan, player) = (frames.plan, &frames.part.players[tries[0].player as usize]);
        let mut by_level = tries.to_vec();
        by_level.sort_by_key(|attempt| plan.index_of(attempt.level));
        let level = |tries: &[&Try<'_>]| TesterLevel {
            level: plan.names.text(tries[0].level).to_owned(),
            tries: tries.iter().filter(|attempt| attempt.over).count() as u64,
            won: tries.iter().any(|attempt| attempt.won()),
            seconds: tries.iter().map(|attempt| seconds_of(attempt)).sum(),
        };
        let mut room = MOST_TRIES;
        let session = |session: &Session| {
            let own = tries.iter().filter(|attempt| std::ptr::eq(attempt.session, session));
            let listed: Vec<_> = own.clone().take(room).map(|attempt| Playback::of(frames, attempt)).collect();
            room -= listed.len();
            let began = Some(session.rows[0].date).filter(|date| *date != LONG_PAST).map(time::format);
            TesterSession { began, unlisted: own.count() - listed.len(), tries: listed, notes: notes(session) }
        };
        let mut sessions: Vec<_> = player.sessions.iter().map(session).collect();
        sessions.retain(|session| session.tries.len() + session.unlisted + session.notes.len() > 0);
        let last = tries.iter().rfind(|attempt| attempt.quit).unwrap_or(&tries[tries.len() - 1]);
        let mut places = last.rows.iter().rev().map(|row| plan.level(last.level).position(row));
        let at =
            places.find_map(|at| point(plan, last.level, at.map(|axis| Some(axis.into()).filter(|_| !axis.is_nan()))));
        Self {
            player: name_of(player, last.session).1.to_owned(),
            page: String::new(),
            seconds: tries.iter().map(|attempt| seconds_of(attempt)).sum(),
            levels: by_level.chunk_by(|one, next| one.level == next.level).map(level).collect(),
            stopped: Stopped { level: plan.names.text(last.level).to_owned(), at: at.unwrap_or_default() },
            gave_up: last.quit,
            sessions,
        }
    }
}
