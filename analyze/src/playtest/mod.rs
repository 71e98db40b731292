//! What one would have seen from behind each chair: testers, their notes, and tries that show a fault.

mod playback;
mod tester;
pub mod wander;

pub use playback::Playback;
use playheat_schema::Kind;
use rustc_hash::FxHashMap;
use serde::Serialize;
pub use tester::{Stopped, Tester, TesterLevel, TesterSession};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    figures::point,
    frames::Frames,
    report::Point,
    source::{Id, NONE, NOTE, Row, Session},
    tries::{Outcome, Try},
    views::places::{Lottery, lot},
};

const MOST_TESTERS: u64 = 200;
const MOST_NOTES: usize = 200;
const EXAMPLES: usize = 6;
/// Examples are drawn from about this many players, since a few are all that is wanted.
const ENOUGH_PLAYERS: u64 = 2_000;

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub player: String,
    pub level: String,
    pub text: Option<String>,
    pub rating: Option<f64>,
    /// Its own place, or else where the player last was on the level.
    pub at: Option<Point>,
    /// The same on the level's sheet.
    pub pixel: Option<[f32; 2]>,
    /// The number of the player's last try before it, from 1, or 0.
    pub after_try: usize,
}

/// What a few tries are examples of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Place(usize),
    Quits(Id),
    Losses(Id),
    Wins(Id),
    Wandering(Id),
    SpawnDeaths(Id),
    /// The tries that follow a loss.
    Retries(Id),
    /// A level, and what hit or killed the player there.
    Cause(Id, Id),
}

#[derive(Default)]
pub struct Playtest {
    pub testers: Vec<Tester>,
    notes: FxHashMap<Id, Lottery<Note>>,
    examples: FxHashMap<Topic, Lottery<Playback>>,
}

impl Playtest {
    /// `players` is how many the whole report has.
    pub fn add(&mut self, frames: &Frames<'_>, players: u64) {
        let note = frames.plan.names.id(NOTE);
        for (player, session) in frames.sessions().filter(|_| note.is_some()) {
            for (at, row) in notes_in(frames, session, note) {
                let lot = xxh3_64_with_seed(
                    session.name.as_bytes(),
                    at as u64 ^ frames.part.players[player as usize].owner(),
                );
                self.notes
                    .entry(row.level)
                    .or_default()
                    .offer(lot, MOST_NOTES, || Note::of(frames, player, session, at));
            }
        }
        for tries in frames.selected.chunk_by(|one, next| one.player == next.player) {
            let (number, player) = (tries[0].player, &frames.part.players[tries[0].player as usize]);
            let is_drawn = player.owner().is_multiple_of(players.div_ceil(ENOUGH_PLAYERS).max(1));
            tries
                .iter()
                .filter(|attempt| is_drawn || attempt.quit)
                .for_each(|attempt| self.add_example(frames, attempt));
            if players <= MOST_TESTERS && !player.is_nobody() {
                let notes = |session: &Session| {
                    notes_in(frames, session, note).map(|(at, _)| Note::of(frames, number, session, at)).collect()
                };
                self.testers.push(Tester::of(frames, tries, notes));
            }
        }
    }

    fn add_example(&mut self, frames: &Frames<'_>, attempt: &Try<'_>) {
        let (level, limits) = (attempt.level, &frames.plan.settings.thresholds);
        let spawned = attempt.opening().zip(attempt.death());
        let topics = [
            (Topic::Quits(level), attempt.quit || (attempt.may_quit && attempt.over)),
            (Topic::Losses(level), attempt.over && !attempt.won()),
            (Topic::Wins(level), attempt.won()),
            (Topic::Wandering(level), wander::find(frames.plan, attempt).is_some()),
            (
                Topic::SpawnDeaths(level),
                spawned.is_some_and(|(spawn, death)| death.time - spawn.time <= limits.spawn_kill_seconds),
            ),
            (Topic::Retries(level), attempt.losses_before > 0),
        ];
        topics.into_iter().filter(|topic| topic.1).for_each(|(topic, _)| self.offer(frames, attempt, topic));
        let is_hit =
            |row: &&Row| row.kind == Kind::Damage || (row.kind.is_outcome() && attempt.outcome == Outcome::Loss);
        if let Some(hit) = attempt.rows.iter().rfind(is_hit).filter(|hit| hit.cause != NONE) {
            self.offer(frames, attempt, Topic::Cause(level, hit.cause));
        }
    }

    pub fn offer(&mut self, frames: &Frames<'_>, attempt: &Try<'_>, topic: Topic) {
        let (plan, is_placed) = (frames.plan, || attempt.rows.iter().any(Row::is_placed));
        if !plan.level(attempt.level).sheets.is_empty() && plan.counts_for_findings(attempt) && is_placed() {
            // Tries that show their whole way come first.
            let lot = lot(frames, attempt) >> 1 | u64::from(!attempt.sampled) << 63;
            let most = (3_000 / plan.levels.len()).clamp(1, EXAMPLES);
            self.examples.entry(topic).or_default().offer(lot, most, || Playback::of(frames, attempt));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.testers.extend(other.testers);
        other.notes.into_iter().for_each(|(level, notes)| self.notes.entry(level).or_default().merge(notes));
        other.examples.into_iter().for_each(|(topic, tries)| self.examples.entry(topic).or_default().merge(tries));
    }

    pub fn take_testers(&mut self) -> Vec<Tester> {
        self.testers.sort_by(|one, other| {
            natord::compare(&one.player, &other.player).then(one.seconds.total_cmp(&other.seconds))
        });
        std::mem::take(&mut self.testers)
    }

    pub fn notes(&self, level: Id) -> Vec<Note> {
        let mut notes: Vec<Note> = self.notes.get(&level).into_iter().flat_map(Lottery::entries).cloned().collect();
        notes.sort_by(|one, other| {
            natord::compare(&one.player, &other.player).then(one.after_try.cmp(&other.after_try))
        });
        notes
    }

    pub fn examples(&self, topic: Topic) -> Vec<Playback> {
        self.examples.get(&topic).into_iter().flat_map(Lottery::entries).cloned().collect()
    }
}

/// With their places in the session.
fn notes_in<'s>(
    frames: &'s Frames<'_>,
    session: &'s Session,
    note: Option<Id>,
) -> impl Iterator<Item = (usize, &'s Row)> {
    let says_something = |row: &Row| row.name != NONE || !row.value.is_nan();
    session
        .rows
        .iter()
        .enumerate()
        .filter(move |(_, row)| Some(row.type_name) == note && says_something(row) && frames.has(row))
}

impl Note {
    fn of(frames: &Frames<'_>, player: u32, session: &Session, at: usize) -> Self {
        let (plan, row, whose) = (frames.plan, &session.rows[at], &frames.part.players[player as usize]);
        let (level, all) = (plan.level(row.level), &frames.part.tries);
        let earlier = session.rows[..=at].iter().rev().take_while(|earlier| earlier.level == row.level);
        let mut places =
            earlier.filter(|earlier| earlier.kind != Kind::Telegraph).map(|earlier| level.position(earlier));
        let place = places.find(|place| place.iter().any(|axis| !axis.is_nan()));
        let sitting = whose.sessions.element_offset(session).unwrap_or(0) as u32;
        let begins =
            |one: &Try<'_>| (one.player, one.sitting, one.session.rows.element_offset(one.first()).unwrap_or(0));
        Self {
            player: playback::name_of(whose, session).1.to_owned(),
            level: level.name.clone(),
            text: (row.name != NONE).then(|| plan.names.text(row.name).to_owned()),
            rating: Some(row.value).filter(|rating| !rating.is_nan()),
            at: place
                .and_then(|at| point(plan, row.level, at.map(|axis| Some(axis.into()).filter(|_| !axis.is_nan())))),
            pixel: place
                .zip(level.sheets.first())
                .and_then(|(place, sheet)| plan.sheets[*sheet].frame.loss_pixel(place)),
            after_try: all.partition_point(|one| begins(one) <= (player, sitting, at))
                - all.partition_point(|one| one.player < player),
        }
    }
}
