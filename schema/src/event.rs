//! One thing that happened in a game, after its fields have been read.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::time::{Micros, is_calendar};

/// The event types that the analysis understands. Any other is `Custom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Start,
    Spawn,
    Checkpoint,
    Position,
    Telegraph,
    Damage,
    Death,
    Fail,
    Complete,
    Quit,
    SessionEnd,
    Kill,
    LevelUp,
    Stat,
    Resource,
    Drop,
    Custom,
}

const KINDS: [(&str, Kind); 16] = [
    ("position", Kind::Position),
    ("death", Kind::Death),
    ("start", Kind::Start),
    ("spawn", Kind::Spawn),
    ("checkpoint", Kind::Checkpoint),
    ("telegraph", Kind::Telegraph),
    ("damage", Kind::Damage),
    ("fail", Kind::Fail),
    ("complete", Kind::Complete),
    ("quit", Kind::Quit),
    ("session_end", Kind::SessionEnd),
    ("kill", Kind::Kill),
    ("level_up", Kind::LevelUp),
    ("stat", Kind::Stat),
    ("resource", Kind::Resource),
    ("drop", Kind::Drop),
];

impl Kind {
    pub fn of(type_name: &str) -> Self {
        KINDS.iter().find(|(name, _)| *name == type_name).map_or(Self::Custom, |(_, kind)| *kind)
    }

    /// `None` for `Custom`, whose name is the sender's.
    pub fn name(self) -> Option<&'static str> {
        KINDS.iter().find(|(_, kind)| *kind == self).map(|(name, _)| *name)
    }

    pub fn is_outcome(self) -> bool {
        matches!(self, Self::Death | Self::Fail | Self::Complete)
    }
}

/// A session is the pair of its name and its player, so one match's log can hold many players.
#[derive(Debug, PartialEq, Eq)]
pub struct Session {
    pub key: Uuid,
    pub name: Arc<str>,
    pub player: Option<Arc<str>>,
}

impl Session {
    pub fn new(game: &str, name: Arc<str>, player: Option<Arc<str>>) -> Self {
        let key = hashed_key(&["session", game, &name, player.as_deref().unwrap_or_default()]);
        Self { key, name, player }
    }
}

/// The session of a file's row that names no session or player, and is not part of one.
pub fn lone_session_name(file: &str, digest: u64) -> String {
    format!("{file}#{digest:016x}")
}

/// Whether [`lone_session_name`] gave this.
pub fn is_lone_session(name: &str) -> bool {
    name.rsplit_once('#')
        .is_some_and(|(_, digest)| digest.len() == 16 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A key that stands for `parts` and does not reveal them. Stored data depends on this exact hash.
pub fn hashed_key(parts: &[&str]) -> Uuid {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part.as_bytes());
    }
    let mut key = [0; 16];
    key.copy_from_slice(&hasher.finalize()[..16]);
    Uuid::from_bytes(key)
}

/// The labels that many events share, stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<Arc<str>, Arc<str>>,
}

impl Context {
    /// Equal contexts give equal text; an empty one gives none.
    pub fn to_text(&self) -> Option<Arc<str>> {
        (*self != Self::default()).then(|| serde_json::to_string(self).expect("text maps always serialise").into())
    }

    pub fn from_text(text: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(text)
    }
}

/// How a second copy of an event is recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Seq(i64),
    /// A hash of the event as sent, and of its count among equal events in its batch or file.
    Content(u64),
    Unknown,
}

impl Identity {
    #[inline]
    pub fn seq(self) -> Option<i64> {
        if let Self::Seq(seq) = self { Some(seq) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub session: Arc<Session>,
    pub identity: Identity,
    pub id: Option<Arc<str>>,
    /// On the sender's clock, uncorrected.
    pub time: Option<Micros>,
    /// What to add to `time` (or to zero, without one) to get the calendar date, where they differ.
    pub clock_offset: Option<Micros>,
    pub type_name: Cow<'static, str>,
    pub level: Option<Arc<str>>,
    pub name: Option<Arc<str>>,
    pub cause: Option<Arc<str>>,
    /// A [`Context`] as text.
    pub context: Option<Arc<str>>,
    pub position: [Option<f32>; 3],
    pub from: [Option<f32>; 3],
    pub value: Option<f64>,
    pub health: Option<f32>,
    pub duration: Option<f32>,
    /// A JSON object.
    pub props: Option<String>,
}

impl Event {
    pub fn seq(&self) -> Option<i64> {
        self.identity.seq()
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.type_name)
    }
}

/// When an event happened by the calendar. `arrived` is `None` for imported events, whose arrival says nothing.
#[inline]
pub fn calendar_date(time: Option<Micros>, clock_offset: Option<Micros>, arrived: Option<Micros>) -> Option<Micros> {
    match clock_offset {
        Some(offset) => Some(time.unwrap_or(0).saturating_add(offset)),
        None => time.filter(|time| is_calendar(*time)).or(arrived),
    }
}
