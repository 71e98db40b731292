//! Sums by player for everything that figures and findings read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    source::{Id, NONE},
    stats::{Histogram, Ratio},
};

/// What is summed, as "numerator / denominator", and what it is keyed by besides the level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Measure {
    /// Wins / tries.
    Wins,
    /// Wins / tries, up to each player's first win.
    FirstWins,
    /// Losses / tries. Subject: the `route` tag, if any.
    Losses,
    /// Tries to the first win / winners.
    TriesToWin,
    /// Seconds / wins, with a histogram. Detail: the try's number, or 0 for all.
    WinSeconds,
    /// Health left / wins.
    WinHealth,
    /// Qualified / players who had their chance, with a histogram of best times.
    Qualified,
    /// Left for good / players who lost three times running.
    StuckLeft,
    /// Deaths / minutes alive, with a histogram of lives' lengths.
    Lives,
    /// Deaths / visits to a room.
    Visits,
    /// Runs that got here / runs.
    Survival,
    /// Place in the order reached / players. Subject: the checkpoint.
    Checkpoint,
    /// Deaths and fails, however many one player has. Subject: the cause.
    Deaths,
    /// Last deaths / deaths. With detail 1, subject: the cause.
    LastDeaths,
    /// Deaths just after a spawn / deaths.
    SpawnDeaths,
    /// Coordinates / points, where something happened. Subject: a `Where`. Detail: the axis.
    Coordinate,
    /// Long replays / replays, with a histogram of their seconds.
    Replays,
    /// Wins / tries. Subject: the checkpoint begun from. Detail: 1 if begun nearly dead.
    WinsFromCheckpoint,
    /// Deaths in the open that restored health / arrivals. Subject: the checkpoint. Detail: 1 if hurt.
    ResetDeaths,
    /// Wins / hurt arrivals. Subject: the checkpoint. Detail: 1 after such a death.
    WinsAfterArrival,
    /// Hits just after another / hits. Subject: the cause, as for the next six.
    ChainedHits,
    /// Hits that keep a steady beat / chained hits.
    SteadyHits,
    /// Hits with no tell / hits.
    UnwarnedHits,
    /// Tells that hit / tells. Detail: the player's skill band.
    TellsThatHit,
    /// Damage / hits that say how much, or with detail 1, every hit.
    Damage,
    /// Health lost / hits.
    HealthLost,
    /// Seconds between attacks / gaps.
    AttackGap,
    /// Hits / sessions. Detail: the minute of the session.
    HitsByMinute,
    /// Eased / tries after three losses.
    EasedAfterLosses,
    /// Gain / wins. Subject: the resource. Detail: the `route` tag, if any.
    Reward,
    /// Gained / spent. Subject: the resource.
    Economy,
    /// Gained / spent. Subject: the resource. Detail: the cause.
    Flow,
    /// Drops. Subject: the table. Detail: the item.
    Drops,
    /// Logarithm of seconds played / players. Detail: the character level reached.
    Pacing,
    /// Points / players, with a histogram of each player's total. Subject: the stat.
    StatPoints,
    /// Kills / deaths. Subject and detail: a tag and its value, as for the next three.
    KillsPerDeath,
    /// Seconds / kills.
    KillSeconds,
    /// Wins / tries.
    ChoiceWins,
    /// Wins beyond the level's own rate / tries.
    ChoiceEdge,
    /// Wins beyond the level's own rate / tries. Detail: losses running, up to 3.
    EdgeAfterLosses,
    /// Completed / players. Subject and detail: an experiment and its arm, as for the next three.
    ArmCompletion,
    /// Seconds of the first win / winners.
    ArmWinSeconds,
    /// Sum of `value` / players. In place of the level: the index of the metric.
    ArmMetric,
    /// Came back / players old enough. In place of the level: the day, or 0 to count every player.
    ArmRetention,
    /// Deaths by cause, or with detail 1, last deaths / deaths. In place of the level: the place, as for the next two.
    PlaceDeaths,
    /// Last deaths / deaths.
    PlaceLastDeaths,
    /// Millionths of a death per pass / deaths.
    PlaceRisk,
    /// Wins / tries or completed / players, as the level is steered. Subject: the tuning's variant.
    Steered,
    /// The multiplier, or with detail 1 or 2 those pinned low or high / fights.
    Multiplier,
    /// Fights. Detail: the multiplier, in tenths.
    MultiplierBin,
    /// Events. Subject: the type.
    Events,
}

/// The subject of a `Measure::Coordinate`.
#[derive(Clone, Copy)]
pub enum Where {
    SpawnDeaths,
    MiddleOfLongReplays,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub measure: Measure,
    pub level: Id,
    pub subject: Id,
    pub detail: u32,
}

impl Measure {
    pub fn on(self, level: Id) -> Key {
        Key { measure: self, level, subject: NONE, detail: 0 }
    }

    /// Over the whole game.
    pub fn of(self, subject: Id) -> Key {
        self.on(NONE).of(subject)
    }
}

impl Key {
    pub fn of(self, subject: Id) -> Self {
        Self { subject, ..self }
    }

    pub fn detail(self, detail: impl Into<u32>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// Quicker to hash and compare.
    #[inline]
    fn packed(self) -> Packed {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        (pair(self.measure as u32, self.level), pair(self.detail, self.subject))
    }
}

type Packed = (u64, u64);

/// What the player at hand has added to one key.
#[derive(Clone, Default)]
struct Own {
    top: f64,
    bottom: f64,
    is_touched: bool,
}

/// Sums are hashed while players are added, which is quicker, and can be read once they have been merged into another.
#[derive(Clone, Default)]
pub struct Tally {
    /// Each key's place in `added` and `own`.
    places: FxHashMap<Packed, u32>,
    added: Vec<(Key, Ratio)>,
    own: Vec<Own>,
    touched: Vec<u32>,
    ratios: BTreeMap<Key, Ratio>,
    histograms: FxHashMap<Packed, Histogram>,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, key: Key, top: impl Into<f64>, bottom: f64) {
        let place = self.places.get(&key.packed()).copied().unwrap_or_else(|| self.new_place(key));
        let own = &mut self.own[place as usize];
        if !own.is_touched {
            self.touched.push(place);
        }
        *own = Own { top: own.top + top.into(), bottom: own.bottom + bottom, is_touched: true };
    }

    #[cold]
    fn new_place(&mut self, key: Key) -> u32 {
        let place = self.added.len() as u32;
        self.places.insert(key.packed(), place);
        self.added.push((key, Ratio::default()));
        self.own.push(Own::default());
        place
    }

    /// One more of the denominator, and of the numerator too if `top` is true.
    #[inline]
    pub fn count(&mut self, key: Key, top: impl Into<f64>) {
        self.add(key, top, 1.0);
    }

    pub fn note(&mut self, key: Key, value: f64) {
        self.histograms.entry(key.packed()).or_default().add(value);
    }

    pub fn locate(&mut self, level: Id, what: Where, point: [f32; 3]) {
        for (axis, coordinate) in (0_u32..).zip(point).filter(|(_, coordinate)| !coordinate.is_nan()) {
            self.count(Measure::Coordinate.on(level).of(what as Id).detail(axis), coordinate);
        }
    }

    pub fn end_player(&mut self) {
        for place in self.touched.drain(..) {
            let own = std::mem::take(&mut self.own[place as usize]);
            self.added[place as usize].1.add_player(own.top, own.bottom);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other
            .ratios
            .into_iter()
            .chain(other.added)
            .for_each(|(key, ratio)| *self.ratios.entry(key).or_default() += ratio);
        other
            .histograms
            .into_iter()
            .for_each(|(key, histogram)| self.histograms.entry(key).or_default().merge(histogram));
    }

    pub fn get(&self, key: Key) -> Ratio {
        self.ratios.get(&key).copied().unwrap_or_default()
    }

    pub fn histogram(&self, key: Key) -> Option<&Histogram> {
        self.histograms.get(&key.packed())
    }

    /// Every subject and detail under a key's measure and level, in order.
    pub fn under(&self, key: Key) -> impl Iterator<Item = (Key, Ratio)> + Clone {
        self.ratios.range(key.of(0).detail(0_u32)..=key.of(Id::MAX).detail(u32::MAX)).map(|(key, ratio)| (*key, *ratio))
    }

    /// Every detail under a key's measure, level and subject, in order.
    pub fn details(&self, key: Key) -> impl Iterator<Item = (u32, Ratio)> + Clone {
        self.ratios.range(key.detail(0_u32)..=key.detail(u32::MAX)).map(|(key, ratio)| (key.detail, *ratio))
    }

    pub fn mean_point(&self, level: Id, what: Where) -> [Option<f64>; 3] {
        [0_u32, 1, 2].map(|axis| self.get(Measure::Coordinate.on(level).of(what as Id).detail(axis)).value())
    }
}
