//! How a level's success responds to its knob, in log-odds for each unit of the knob's logarithm.

use crate::stats::{Ratio, median};

/// The rule of thumb: a tenth off a difficulty knob raises the odds of success by half. Games differ widely from it.
const THUMB: Slope = Slope { mean: -4.0, variance: 16.0, measured: false };
/// How far one level's slope strays from its game's, as a share of that.
const LEVEL_SPREAD: f64 = 0.4;
/// No response is a straight line. This much of a point's squared distance from the goal is taken to be bend.
const BEND: f64 = 0.06;
/// A step stays inside the band even if the slope is this many standard deviations steeper than it seems.
const CAUTION: f64 = 1.5;

pub fn logit(share: f64) -> f64 {
    let share = share.clamp(0.005, 0.995);
    (share / (1.0 - share)).ln()
}

/// The successes at one value of a knob.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// The knob's logarithm, with its sign such that more is meant to be harder.
    pub hardness: f64,
    pub odds: f64,
    pub variance: f64,
}

impl Point {
    pub fn new(hardness: f64, successes: &Ratio) -> Option<Self> {
        let n = successes.effective_n();
        // Half a success and half a failure, so that all or none has odds.
        let share = (successes.value()? * n + 0.5) / (n + 1.0);
        Some(Self { hardness, odds: logit(share), variance: 1.0 / ((n + 1.0) * share * (1.0 - share)) })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Slope {
    mean: f64,
    variance: f64,
    pub measured: bool,
}

impl Default for Slope {
    fn default() -> Self {
        THUMB
    }
}

impl Slope {
    /// By least squares near `goal`, with a line of its own for each build, since a build may change the level too.
    pub fn fit(builds: &[Vec<Point>], goal: f64) -> Option<Self> {
        let (mut across, mut along) = (0.0, 0.0);
        for points in builds.iter().filter(|points| points.len() > 1) {
            let weight = |point: &Point| 1.0 / (point.variance + (BEND * (point.odds - goal).powi(2)).powi(2));
            let sum = |of: &dyn Fn(&Point) -> f64| points.iter().map(|point| weight(point) * of(point)).sum::<f64>();
            let middle = sum(&|point| point.hardness) / sum(&|_| 1.0);
            across += sum(&|point| (point.hardness - middle).powi(2));
            along += sum(&|point| (point.hardness - middle) * point.odds);
        }
        (across > 0.0).then(|| Self { mean: along / across, variance: 1.0 / across, measured: true })
    }

    /// What to expect of a level before its own measurements, from those of all levels with the same knob.
    pub fn of_game(levels: &[Self]) -> Self {
        let spread = |mean: f64| (LEVEL_SPREAD * mean).powi(2);
        let typical = median(levels.iter().map(|level| level.mean)).unwrap_or(THUMB.mean).abs().max(1.0);
        let game = levels
            .iter()
            .fold(THUMB, |game, level| game.and(Self { variance: level.variance + spread(typical), ..*level }));
        if game.measured { Self { variance: game.variance + spread(game.mean), ..game } } else { THUMB }
    }

    pub fn and(self, other: Self) -> Self {
        let variance = 1.0 / (1.0 / self.variance + 1.0 / other.variance);
        let mean = variance * (self.mean / self.variance + other.mean / other.variance);
        Self { mean, variance, measured: self.measured || other.measured }
    }

    /// The factor on hardness that should take log-odds `from` to `goal`, and is unlikely to take them past `limit`.
    pub fn factor(&self, from: f64, goal: f64, limit: f64) -> f64 {
        // A knob that seems to do nothing is turned the way that it is meant to work.
        let slope = if self.mean > CAUTION * self.variance.sqrt() { self.mean } else { self.mean.min(-0.1) };
        let steep = slope + slope.signum() * CAUTION * self.variance.sqrt();
        let (aimed, safe) = ((goal - from) / slope, (limit - from) / steep);
        if aimed.abs() < safe.abs() { aimed } else { safe }.exp()
    }
}
