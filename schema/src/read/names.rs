//! The names that senders give to our fields and event types.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Session,
    Player,
    Seq,
    Id,
    Time,
    SentAt,
    ReceivedAt,
    Type,
    Level,
    Position,
    X,
    Y,
    Z,
    From,
    FromX,
    FromY,
    FromZ,
    Name,
    Cause,
    Value,
    Health,
    Duration,
    Build,
    Platform,
    Tags,
    Props,
}

/// Each field's wire name, then its other names in [`plain`] form, best first. The order is [`Field`]'s.
const FIELDS: [(Field, &str, &[&str]); Field::COUNT] = [
    (Field::Session, "session", &["sessionid", "sessionuuid", "sessionguid", "sid", "playsession"]),
    (Field::Player, "player", &["playerid", "userid", "user", "uid", "playeruuid", "distinctid"]),
    (Field::Seq, "seq", &["seqno", "sequencenumber", "eventindex", "eventsequenceindex"]),
    (Field::Id, "id", &["eventid", "eventuuid"]),
    (Field::Time, "time", &["timestamp", "ts", "eventtime", "clientts", "clienttime", "datetime", "gametime", "date"]),
    (Field::SentAt, "sent_at", &[]),
    (Field::ReceivedAt, "received_at", &[]),
    (Field::Type, "type", &["eventtype", "event", "eventname", "leveloutcome", "outcome", "result"]),
    (
        Field::Level,
        "level",
        &["levelname", "levelid", "levelnumber", "map", "mapname", "scene", "scenename", "stage", "room"],
    ),
    (Field::Position, "position", &["pos", "location", "playerposition"]),
    (Field::X, "x", &["posx", "positionx", "xpos", "xposition", "locationx", "playerx"]),
    (Field::Y, "y", &["posy", "positiony", "ypos", "yposition", "locationy", "playery"]),
    (Field::Z, "z", &["posz", "positionz", "zpos", "zposition", "locationz", "playerz"]),
    (Field::From, "from", &["killerposition", "attackerposition"]),
    (Field::FromX, "from_x", &["killerx", "attackerx"]),
    (Field::FromY, "from_y", &["killery", "attackery"]),
    (Field::FromZ, "from_z", &["killerz", "attackerz"]),
    (Field::Name, "name", &["checkpointname", "checkpointid"]),
    (Field::Cause, "cause", &["deathcause", "causeofdeath", "killedby", "reason"]),
    (Field::Value, "value", &["amount", "score"]),
    (Field::Health, "health", &[]),
    (Field::Duration, "duration", &["durations", "durationseconds"]),
    (Field::Build, "build", &["buildversion", "buildid", "gameversion", "appversion", "version"]),
    (Field::Platform, "platform", &["os"]),
    (Field::Tags, "tags", &[]),
    (Field::Props, "props", &["properties"]),
];

const TYPES: [(&str, &[&str]); 16] = [
    ("start", &["levelstart", "levelstarted", "startlevel", "levelbegin", "beginlevel", "started", "begin"]),
    ("spawn", &["respawn", "spawned", "respawned", "playerspawn", "playerspawned", "playerrespawn", "playerrespawned"]),
    ("checkpoint", &["checkpointreached", "reachedcheckpoint"]),
    ("position", &["playerposition", "pos", "positionupdate"]),
    ("telegraph", &[]),
    ("damage", &["damagetaken", "playerdamaged", "playerhit"]),
    ("death", &["playerdeath", "playerdied", "playerdead", "playerkilled", "died", "die", "dead"]),
    ("fail", &["failed", "failure", "levelfail", "levelfailed", "lose", "loss", "lost", "gameover"]),
    (
        "complete",
        &[
            "completed",
            "levelcomplete",
            "levelcompleted",
            "completelevel",
            "levelwon",
            "success",
            "win",
            "won",
            "victory",
        ],
    ),
    ("quit", &["levelquit", "quitlevel"]),
    ("session_end", &["sessionended", "endsession"]),
    ("kill", &["enemykilled", "enemydefeated"]),
    ("level_up", &["leveledup"]),
    ("stat", &[]),
    ("resource", &[]),
    ("drop", &["lootdrop"]),
];

/// A name without case, spaces or word separators. Dots stay, so `FAIL.0` is not `fail`.
pub fn plain(name: &str) -> String {
    let mut name = if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase() };
    name.retain(|letter| !letter.is_whitespace() && !matches!(letter, '_' | '-' | '$'));
    name
}

impl Field {
    pub const COUNT: usize = 26;

    pub fn all() -> impl Iterator<Item = Self> {
        FIELDS.iter().map(|(field, ..)| *field)
    }

    pub fn wire_name(self) -> &'static str {
        FIELDS[self as usize].1
    }

    #[inline]
    pub fn from_wire_name(name: &str) -> Option<Self> {
        Some(match name {
            // The commonest names skip the table.
            "seq" => Self::Seq,
            "time" => Self::Time,
            "type" => Self::Type,
            "x" => Self::X,
            "y" => Self::Y,
            "z" => Self::Z,
            "level" => Self::Level,
            "cause" => Self::Cause,
            _ => FIELDS.iter().find(|(_, wire_name, _)| *wire_name == name)?.0,
        })
    }

    /// Whether `name` stands for this field.
    pub fn is_named(self, name: &str) -> bool {
        Self::recognise(name).is_some_and(|(field, _)| field == self)
    }

    /// The field that `name` stands for, and how far it is from the wire name: the nearest of several wins.
    pub fn recognise(name: &str) -> Option<(Self, usize)> {
        if let Some(field) = Self::from_wire_name(name) {
            return Some((field, 0));
        }
        static BY_NAME: LazyLock<FxHashMap<String, (Field, usize)>> = LazyLock::new(|| {
            let mut by_name = FxHashMap::default();
            for (field, wire_name, others) in FIELDS {
                let ranked = [&wire_name].into_iter().chain(others).zip(1..);
                by_name.extend(ranked.map(|(name, rank)| (plain(name), (field, rank))));
            }
            by_name
        });
        let mut name = plain(name);
        name.retain(|letter| letter != '.');
        BY_NAME.get(&name).copied()
    }
}

/// Our type for a whole name such as `PlayerDeath`.
pub fn known_type(name: &str) -> Option<&'static str> {
    static BY_NAME: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
        let names = TYPES.iter().flat_map(|(ours, others)| [ours].into_iter().chain(*others).map(|name| (name, *ours)));
        names.map(|(name, ours)| (plain(name), ours)).collect()
    });
    crate::Kind::of(name).name().or_else(|| BY_NAME.get(&plain(name)).copied())
}

/// A name's words in lower case, however they are joined: `currentLevel_ID2` has `current`, `level`, `id` and `2`.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (at, letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let last = at.checked_sub(1).map(|last| letters[last]).filter(|last| last.is_alphanumeric());
        let before_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let goes_on = last.is_some_and(|last| {
            last.is_numeric() == letter.is_numeric()
                && !(letter.is_uppercase() && (last.is_lowercase() || before_lower))
        });
        match words.last_mut().filter(|_| goes_on) {
            Some(word) => word.extend(letter.to_lowercase()),
            None => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// Whether a name has a word that games use for their levels, and so may be one.
pub fn suggests_level(name: &str) -> bool {
    const WORDS: [&str; 20] = [
        "level", "lvl", "stage", "scene", "map", "room", "mission", "world", "zone", "area", "biome", "chapter",
        "wave", "floor", "track", "puzzle", "course", "dungeon", "arena", "quest",
    ];
    const MEASURES: [&str; 12] =
        ["time", "duration", "seconds", "score", "count", "up", "x", "y", "z", "pos", "position", "xp"];
    const OWNERS: [&str; 8] = ["player", "character", "char", "hero", "enemy", "weapon", "skill", "battery"];
    let words = words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    has(&WORDS) && !has(&MEASURES) && !has(&OWNERS)
}
