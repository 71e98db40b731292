//! The names that senders give to our fields and event types.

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
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '$')).flat_map(char::to_lowercase).collect()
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
        let name = plain(name).replace('.', "");
        FIELDS.iter().find_map(|(field, wire_name, others)| {
            let rank = if same_but_for_underscores(wire_name, &name) {
                Some(1)
            } else {
                others.iter().position(|other| *other == name).map(|at| at + 2)
            };
            Some((*field, rank?))
        })
    }
}

/// Our type for a whole name such as `PlayerDeath`.
pub fn known_type(name: &str) -> Option<&'static str> {
    crate::Kind::of(name).name().or_else(|| {
        let name = plain(name);
        let matches = |ours, others: &[&str]| same_but_for_underscores(ours, &name) || others.contains(&name.as_str());
        TYPES.iter().find(|(ours, others)| matches(ours, others)).map(|(ours, _)| *ours)
    })
}

fn same_but_for_underscores(ours: &str, theirs: &str) -> bool {
    ours.bytes().filter(|byte| *byte != b'_').eq(theirs.bytes())
}
