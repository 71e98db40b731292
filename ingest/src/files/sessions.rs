//! Giving each row of a file its session and player.

use std::sync::Arc;

use playheat_schema::{Event, Kind, Session, event::hashed_key, read::Draft};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SourceFile;

/// A session's name and its player.
type Sender = (Arc<str>, Option<Arc<str>>);

/// Whose session a row is in, when no row names it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unnamed {
    File,
    Row,
}

pub struct Sessions<'f> {
    file: &'f SourceFile,
    game: &'f str,
    /// `[input] defaults`, which apply only after carry-over.
    fallback: Draft,
    /// A program may give many files one player. On the game's own clock, each of those starts again from zero.
    is_by_program: bool,
    previous: Option<Sender>,
    session_of_player: FxHashMap<Arc<str>, Arc<str>>,
    with_a_level: FxHashSet<u128>,
    of_file: FxHashMap<Option<Arc<str>>, Arc<Session>>,
}

impl<'f> Sessions<'f> {
    pub fn new(file: &'f SourceFile, game: &'f str, fallback: Draft, is_by_program: bool) -> Self {
        let (session_of_player, with_a_level, of_file) = Default::default();
        Self { file, game, fallback, is_by_program, previous: None, session_of_player, with_a_level, of_file }
    }

    /// Fills in the session and player from earlier rows, and then from the defaults.
    pub fn carry(&mut self, draft: &mut Draft) {
        match (&draft.session, &draft.player) {
            (Some(session), player) => {
                if let Some(player) =
                    player.as_ref().filter(|player| self.session_of_player.get(*player) != Some(session))
                {
                    self.session_of_player.insert(player.clone(), session.clone());
                }
                self.previous = Some((session.clone(), player.clone()));
            }
            (None, Some(player)) => {
                let unowned = self.previous.as_ref().filter(|(_, player)| player.is_none()).map(|(session, _)| session);
                let session = self.session_of_player.get(player).or(unowned).or(self.fallback.session.as_ref());
                let is_on_own_clock = draft.time.is_some_and(|time| !playheat_schema::time::is_calendar(time));
                let as_player = Some(player).filter(|_| !(self.is_by_program && is_on_own_clock));
                draft.session = session.or(as_player).cloned();
            }
            (None, None) => {
                (draft.session, draft.player) =
                    self.previous.clone().map_or((None, None), |(session, player)| (Some(session), player));
            }
        }
        draft.player = draft.player.take().or_else(|| self.fallback.player.clone());
        draft.session = draft.session.take().or_else(|| self.fallback.session.clone());
    }

    pub fn name(&self, unnamed: Unnamed, digest: u64) -> Arc<str> {
        match unnamed {
            Unnamed::File => self.file.name.as_str().into(),
            Unnamed::Row => playheat_schema::event::lone_session_name(&self.file.name, digest).into(),
        }
    }

    /// Keys a session by the file's whole path, so that two testers' `log.csv` stay apart, and by its first row, for a
    /// log that is overwritten.
    pub fn key_by_file(&mut self, event: &mut Event, unnamed: Unnamed, digest: u64) {
        let Session { name, player, .. } = &*event.session;
        let key = || hashed_key(&["file", self.game, &self.file.absolute.to_string_lossy(), &digest.to_string()]);
        let session = || Arc::new(Session { key: key(), name: name.clone(), player: player.clone() });
        event.session = match unnamed {
            Unnamed::Row => session(),
            Unnamed::File => self.of_file.entry(player.clone()).or_insert_with(session).clone(),
        };
    }

    /// The default level serves a session until it names one.
    pub fn fill_level(&mut self, event: &mut Event) {
        let Some(level) = &self.fallback.level else { return };
        let session = event.session.key.as_u128();
        match &event.level {
            Some(_) if event.kind() == Kind::LevelUp => {}
            Some(_) => drop(self.with_a_level.insert(session)),
            None if !self.with_a_level.contains(&session) => event.level = Some(level.clone()),
            None => {}
        }
    }
}
