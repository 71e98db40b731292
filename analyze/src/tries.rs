//! A player's events as tries, each with its place in that player's history.

use playheat_schema::{
    Kind,
    settings::Structure,
    time::{DAY, Micros, SECOND},
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Id, LONG_PAST, Player, Row, Session};

const SILENCE: Micros = 30 * 60 * SECOND;
const GONE_AFTER: Micros = 3 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Win,
    Loss,
    WalkAway,
    /// Still being played when the report ends.
    Open,
    /// Went through a door into another room of a `world`; the life goes on there.
    Passed,
}

#[derive(Clone, Debug)]
pub struct Try<'p> {
    pub session: &'p Session,
    /// Never empty. A win's or loss's last row is its outcome.
    pub rows: &'p [Row],
    pub level: Id,
    pub outcome: Outcome,
    /// How many tries the player had on this level before.
    pub earlier: u32,
    /// The level was already won.
    pub replay: bool,
    /// Losses running on this level just before.
    pub losses_before: u32,
    /// The first win on a level, after which the player tried another.
    pub went_on: bool,
    /// The try after which the player left for good.
    pub quit: bool,
}

impl<'p> Try<'p> {
    pub fn first(&self) -> &'p Row {
        &self.rows[0]
    }

    pub fn last(&self) -> &'p Row {
        &self.rows[self.rows.len() - 1]
    }

    pub fn won(&self) -> bool {
        self.outcome == Outcome::Win
    }

    pub fn is_over(&self) -> bool {
        matches!(self.outcome, Outcome::Win | Outcome::Loss | Outcome::WalkAway)
    }

    pub fn death(&self) -> Option<&'p Row> {
        Some(self.last()).filter(|row| row.kind == Kind::Death)
    }

    /// Its death, or the `fail` that ended it at a known place.
    pub fn mapped_loss(&self) -> Option<&'p Row> {
        Some(self.last()).filter(|row| row.kind == Kind::Death || (self.outcome == Outcome::Loss && row.is_placed()))
    }

    /// The last `start` or `spawn`, if the try was opened by one.
    pub fn opening(&self) -> Option<&'p Row> {
        let opens = |row: &&Row| matches!(row.kind, Kind::Start | Kind::Spawn);
        let start = Some(self.first()).filter(opens)?;
        Some(if start.kind == Kind::Start { self.rows[1..].iter().find(opens).unwrap_or(start) } else { start })
    }

    /// The game's own `duration` if it sent one, else the time since the try opened.
    pub fn seconds(&self) -> Option<f64> {
        let sent =
            Some(f64::from(self.last().duration)).filter(|seconds| self.last().kind.is_outcome() && !seconds.is_nan());
        sent.or_else(|| {
            Some(self.last().time - self.opening().and(Some(self.first()))?.time).filter(|seconds| *seconds >= 0.0)
        })
    }
}

#[derive(Debug)]
pub struct Rules {
    /// Each level's place in the order.
    pub order: FxHashMap<Id, usize>,
    /// Levels whose tries belong to nobody, so that no one is known to have quit there.
    pub without_players: FxHashSet<Id>,
    pub structure: Structure,
    pub end: Micros,
    pub gone_after: Option<Micros>,
}

pub struct History<'p> {
    pub player: &'p Player,
    pub tries: Vec<Try<'p>>,
    pub gone: bool,
}

pub fn history<'p>(player: &'p Player, rules: &Rules) -> History<'p> {
    let mut tries = Vec::with_capacity(32);
    for session in &player.sessions {
        split_session(session, rules, &mut tries);
    }
    let last_date = player.rows().fold(LONG_PAST, |last, row| last.max(row.date));
    let last_row = player.sessions.last().and_then(|session| session.rows.last());
    let signed_off = || last_date <= rules.end && last_row.is_some_and(|row| row.kind == Kind::SessionEnd);
    let gone = match (player.has_id(), rules.gone_after) {
        (true, wait) => rules.end - last_date > wait.unwrap_or(GONE_AFTER),
        (false, wait) => rules.end - last_date > wait.unwrap_or(SILENCE).min(SILENCE) || signed_off(),
    };
    for attempt in tries.iter_mut().filter(|attempt| gone && attempt.outcome == Outcome::Open) {
        attempt.outcome = Outcome::WalkAway;
    }
    place_in_history(&mut tries, gone, rules.structure);
    for attempt in tries.iter_mut().filter(|attempt| attempt.quit) {
        attempt.quit = !player.is_nobody() && !rules.without_players.contains(&attempt.level);
    }
    History { player, tries, gone }
}

/// These say where the player is. Others, such as `level_up`, may carry another meaning of "level".
fn shows_presence(kind: Kind) -> bool {
    use Kind::{Checkpoint, Complete, Damage, Death, Fail, Kill, Position, Spawn, Start, Telegraph};
    matches!(kind, Start | Spawn | Checkpoint | Position | Telegraph | Damage | Death | Fail | Complete | Kill)
}

fn split_session<'p>(session: &'p Session, rules: &Rules, tries: &mut Vec<Try<'p>>) {
    let rows = &session.rows[..];
    let mut close = |range: std::ops::Range<usize>, level, outcome| {
        let rows = &rows[range];
        tries.push(Try {
            session,
            rows,
            level,
            outcome,
            earlier: 0,
            replay: false,
            losses_before: 0,
            went_on: false,
            quit: false,
        });
    };
    // `begin` is the first row of the try, or of what would lead up to an outcome that nothing opened.
    let (mut begin, mut level, mut open) = (0, rows[0].level, false);
    let (mut awaits_spawn, mut just_died) = (false, false);
    let mut last_time = f64::NAN;
    for (at, row) in rows.iter().enumerate() {
        let silent = row.time - last_time >= (SILENCE / SECOND) as f64;
        last_time = if row.time.is_nan() { last_time } else { row.time };
        let moved = row.level != level && shows_presence(row.kind);
        if silent || moved {
            let outcome = match rules.structure {
                Structure::World if !silent => Outcome::Passed,
                // Going deeper is how a run clears a depth.
                Structure::Runs if !silent && rules.order.get(&row.level) > rules.order.get(&level) => Outcome::Win,
                _ => Outcome::WalkAway,
            };
            if open {
                close(begin..at, level, outcome);
            }
            (begin, open, awaits_spawn) =
                (at, open && outcome != Outcome::WalkAway && !matches!(row.kind, Kind::Start | Kind::Spawn), false);
            level = if moved { row.level } else { level };
        }
        match row.kind {
            Kind::Spawn if open && awaits_spawn => awaits_spawn = false,
            Kind::Start | Kind::Spawn => {
                if open {
                    close(begin..at, level, Outcome::WalkAway);
                }
                (begin, open, awaits_spawn, just_died) = (at, true, row.kind == Kind::Start, false);
            }
            Kind::Fail if just_died => begin = at + 1,
            Kind::Death | Kind::Fail | Kind::Complete => {
                close(begin..at + 1, level, if row.kind == Kind::Complete { Outcome::Win } else { Outcome::Loss });
                (begin, open, just_died) = (at + 1, false, row.kind == Kind::Death);
            }
            Kind::Quit | Kind::SessionEnd => {
                if open {
                    close(begin..at + 1, level, Outcome::WalkAway);
                }
                (begin, open) = (at + 1, false);
            }
            // Being in a world is being alive in it, whether or not a spawn said so.
            Kind::Position | Kind::Checkpoint if rules.structure == Structure::World && (moved || !just_died) => {
                open = true
            }
            _ => {}
        }
    }
    if open {
        let silent = rules.end - rows[rows.len() - 1].date >= SILENCE;
        close(begin..rows.len(), level, if silent { Outcome::WalkAway } else { Outcome::Open });
    }
}

fn place_in_history(tries: &mut [Try<'_>], gone: bool, structure: Structure) {
    let mut so_far: FxHashMap<Id, (u32, bool, u32)> = FxHashMap::default();
    so_far.reserve(tries.len().min(48));
    for stretch in tries.chunk_by_mut(|one, next| one.level == next.level) {
        let (earlier, won, losses) = so_far.entry(stretch[0].level).or_default();
        for attempt in stretch {
            (attempt.earlier, attempt.replay, attempt.losses_before) = (*earlier, *won, *losses);
            *earlier += u32::from(attempt.outcome != Outcome::Passed);
            *won |= attempt.won();
            *losses = if attempt.outcome == Outcome::Loss { *losses + 1 } else { 0 };
        }
    }
    let last_level = tries.last().map(|attempt| attempt.level);
    let final_stretch = tries.iter().rposition(|attempt| Some(attempt.level) != last_level).map_or(0, |at| at + 1);
    for attempt in &mut tries[..final_stretch] {
        attempt.went_on = attempt.won() && !attempt.replay;
    }
    let last = match structure {
        Structure::Arena => None,
        Structure::Levels => tries.iter_mut().rfind(|attempt| !attempt.replay),
        // Each run begins again from the top, and a world's rooms are never done with.
        Structure::Runs | Structure::World => tries.last_mut(),
    };
    if let Some(last) = last.filter(|last| gone && !last.won()) {
        last.quit = true;
    }
}
