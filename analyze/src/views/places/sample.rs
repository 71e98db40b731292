//! A fair sample of a sheet's deaths and paths, in the world's units. Places are found from it.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    frames::Frames,
    heat::shape::At,
    plan::{Level, Plan},
    tries::Try,
    views::grids::{last_seconds, path},
};

/// Where a player was is kept for these moments before a death.
pub const SECONDS_BEFORE: [f64; 4] = [0.6, 1.25, 2.5, 4.0];
const LONGEST_PATH: usize = 300;

/// Keeps those with the least lots, which does not depend on the order of parts.
#[derive(Clone)]
pub struct Lottery<T> {
    kept: BTreeMap<u64, T>,
    most: usize,
}

impl<T> Default for Lottery<T> {
    fn default() -> Self {
        Self { kept: BTreeMap::new(), most: 0 }
    }
}

impl<T> Lottery<T> {
    pub fn offer(&mut self, lot: u64, most: usize, entry: impl FnOnce() -> T) {
        self.most = most;
        if self.kept.len() < most || self.kept.last_key_value().is_some_and(|(last, _)| lot < *last) {
            self.kept.insert(lot, entry());
            (self.kept.len() > most).then(|| self.kept.pop_last());
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.kept.into_iter().for_each(|(lot, entry)| self.offer(lot, other.most, || entry));
    }

    pub fn entries(&self) -> impl Iterator<Item = &T> + Clone {
        self.kept.values()
    }
}

/// A hash of what tells a try from every other.
pub fn lot(frames: &Frames<'_>, attempt: &Try<'_>) -> u64 {
    let (last, player) = (attempt.last(), &frames.part.players[attempt.player as usize]);
    let row = attempt.session.rows.element_offset(last).unwrap_or(0) as u64;
    let facts = [row, last.time.to_bits(), last.at[0].to_bits().into(), last.at[1].to_bits().into()];
    let seed = xxh3_64_with_seed(facts.map(u64::to_le_bytes).as_flattened(), player.owner());
    xxh3_64_with_seed(attempt.session.name.as_bytes(), seed)
}

#[derive(Clone)]
pub struct Death {
    pub at: At,
    /// By `SECONDS_BEFORE`, where movement is sampled.
    pub before: Option<[[f32; 2]; 4]>,
}

#[derive(Clone)]
pub struct Path {
    pub points: Vec<At>,
    pub death: Option<At>,
}

#[derive(Clone, Default)]
pub struct Sample {
    pub deaths: Lottery<Death>,
    pub paths: Lottery<Path>,
}

/// How many deaths and paths to keep for each sheet, so that a game of many levels stays small.
fn sizes(plan: &Plan<'_>) -> [usize; 2] {
    [(200_000 / plan.sheets.len()).clamp(300, 10_000), (12_000 / plan.sheets.len()).clamp(30, 400)]
}

impl Sample {
    pub fn add(&mut self, frames: &Frames<'_>, attempt: &Try<'_>, level: &Level, sheet: usize, keeps_paths: bool) {
        let (plan, [most_deaths, most_paths]) = (frames.plan, sizes(frames.plan));
        let (lot, ground, sheet) = (lot(frames, attempt), &plan.grounds[sheet], &plan.sheets[sheet]);
        let death = frames.mapped_loss(attempt).filter(|death| sheet.holds(death.at));
        let death = death.and_then(|death| ground.loss_point(level.position(death)));
        if let Some(at) = death {
            let before = |seconds| last_seconds(path(attempt, level, sheet), seconds).first().map_or(at, |step| step.0);
            let before = || SECONDS_BEFORE.map(|seconds| before(seconds).map(|axis| axis as f32));
            self.deaths.offer(lot, most_deaths, || Death { at, before: attempt.sampled.then(before) });
        }
        if keeps_paths && attempt.sampled {
            let points = || path(attempt, level, sheet).rev().take(LONGEST_PATH).map(|step| step.0).collect();
            self.paths.offer(lot, most_paths, || Path { points: points(), death });
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.deaths.merge(other.deaths);
        self.paths.merge(other.paths);
    }
}
