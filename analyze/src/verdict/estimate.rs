//! One release's figure, with what it takes to tell it from another's at any size.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::stats::{Rate, Ratio, Z_95, t_tail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Share,
    /// Events for each visit or minute.
    Count,
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Estimate {
    pub unit: Unit,
    pub value: f64,
    /// How far it may yet rise, through players who are neither done nor gone.
    pub pending: f64,
    /// Its denominator.
    pub n: f64,
    /// How much of that is independent. For a mean, one over the variance.
    pub worth: f64,
    pub players: u64,
}

fn t_quantile(players: u64) -> f64 {
    StudentsT::new(0.0, 1.0, players.clamp(2, 1_000) as f64 - 1.0).map_or(Z_95, |t| t.inverse_cdf(0.975))
}

impl Estimate {
    fn of(unit: Unit, ratio: &Ratio, worth: f64) -> Option<Self> {
        let (value, n) = (ratio.value()?, ratio.bottom());
        (worth > 0.0).then_some(Self { unit, value, pending: 0.0, n, worth, players: ratio.players })
    }

    pub fn share(ratio: Ratio) -> Option<Self> {
        Self::of(Unit::Share, &ratio, ratio.effective_n()).map(|share| Self { value: share.value.min(1.0), ..share })
    }

    /// For sums that were not kept by player. Each player is then worth one draw at most.
    pub fn rough_share(hits: f64, n: f64, players: u64) -> Option<Self> {
        let (value, worth) = ((hits / n).clamp(0.0, 1.0), n.min(players as f64));
        (worth > 0.0).then_some(Self { unit: Unit::Share, value, pending: 0.0, n, worth, players })
    }

    pub fn count(ratio: Ratio) -> Option<Self> {
        let spread = match ratio.variance() * ratio.bottom().powi(2) / ratio.top() {
            // A few players show too little of how players differ, so each one's events count as one.
            _ if ratio.players < 5 => ratio.top() / ratio.even_hits(),
            spread => spread * (t_quantile(ratio.players) / Z_95).powi(2),
        };
        Self::of(Unit::Count, &ratio, ratio.bottom() / spread.max(1.0))
    }

    pub fn mean(ratio: Ratio) -> Option<Self> {
        Self::of(Unit::Mean, &ratio, 1.0 / ratio.variance().max(1e-12))
    }

    /// `waiting` more hits may yet come.
    pub fn waiting_for(self, waiting: u64) -> Self {
        Self { pending: (waiting as f64 / self.n).min(1.0 - self.value), ..self }
    }

    pub fn settled(self) -> Self {
        Self { pending: 0.0, ..self }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, worth: self.worth / (factor * factor), ..self }
    }

    /// As it would stand with at least so many players.
    pub fn with_players(self, players: u64) -> Self {
        let factor = (players as f64 / self.players.max(1) as f64).max(1.0);
        Self {
            n: self.n * factor,
            worth: self.worth * factor,
            players: self.players.max(players),
            pending: 0.0,
            ..self
        }
    }

    /// The same figure over several releases.
    pub fn pooled(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().reduce(|one, other| {
            let (n, own) = (one.n + other.n, one.n / (one.n + other.n));
            let mixed = |of: fn(&Self) -> f64| own * of(&one) + (1.0 - own) * of(&other);
            let worth = 1.0 / (own.powi(2) / one.worth + (1.0 - own).powi(2) / other.worth);
            let (value, pending) = (mixed(|one| one.value), mixed(|one| one.pending));
            Self { unit: one.unit, value, pending, n, worth, players: one.players + other.players }
        })
    }

    /// Several levels' figures, weighted alike so that it does not matter how many players reach each.
    pub fn average(all: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let all: Vec<Self> = all.into_iter().collect::<Option<_>>()?;
        let average = Self::pooled(all.iter().map(|one| Self { n: 1.0, ..*one }))?;
        Some(Self {
            n: all.iter().map(|one| one.n).sum(),
            players: all.iter().map(|one| one.players).max()?,
            ..average
        })
    }

    /// Without what is pending.
    pub fn rate(&self) -> Rate {
        let (value, n) = (self.value, self.n.round() as u64);
        let (middle, reach) = match self.unit {
            Unit::Share => return Rate::worth(value, self.worth, n),
            Unit::Count => {
                let pull = Z_95 * Z_95 / self.worth;
                (value + pull / 2.0, (pull * (value + pull / 4.0)).sqrt())
            }
            Unit::Mean => (value, t_quantile(self.players) / self.worth.sqrt()),
        };
        Rate { value, low: (middle - reach).min(value), high: middle + reach, n }
    }

    /// At its highest, once all that is pending has come.
    pub fn at_most(&self) -> Self {
        Self { value: self.value + self.pending, pending: 0.0, ..*self }
    }

    /// The one-sided p-value for this being truly above `other`, whatever becomes of what is pending.
    /// Shares have Fisher's test and counts the conditional binomial one, both as mid-p. Means have Welch's.
    pub fn p_above(&self, other: &Self) -> f64 {
        let other = other.at_most();
        match self.unit {
            Unit::Share => {
                let cells = |one: &Self| [one.value, 1.0 - one.value].map(|share| share * one.worth);
                let tail = |[a, b]: [f64; 2], [c, d]: [f64; 2]| {
                    beyond(|k| (b - k).max(0.0) * (c - k).max(0.0) / ((a + k + 1.0) * (d + k + 1.0)))
                };
                mid_p(tail(cells(self), cells(&other)), tail(cells(&other), cells(self)))
            }
            Unit::Count => {
                // A side with hardly any events cannot show how they bunch, so both have the wider spread.
                let share = (self.worth / self.n).min(other.worth / other.n);
                let tail = |one: &Self, other: &Self| {
                    let [own, others] = [one, other].map(|side| side.value * side.n * share);
                    beyond(|k| (others - k).max(0.0) / (own + k + 1.0) * one.n / other.n)
                };
                mid_p(tail(self, &other), tail(&other, self))
            }
            Unit::Mean => {
                let t = (self.value - other.value) / (1.0 / self.worth + 1.0 / other.worth).sqrt();
                t_tail(t, self.players.min(other.players))
            }
        }
    }
}

/// How many times as likely all further outcomes are as the one seen. `step` gives each against the one before.
fn beyond(step: impl Fn(f64) -> f64) -> f64 {
    let (mut steps, mut weight, mut sum) = (0.0, 1.0, 0.0);
    while weight > 1e-12 * sum && sum < 1e200 {
        weight *= step(steps);
        (steps, sum) = (steps + 1.0, sum + weight);
    }
    sum
}

fn mid_p(above: f64, below: f64) -> f64 {
    (0.5 + above) / (1.0 + above + below)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn share(hits: u64, n: u64) -> Estimate {
        Estimate::share(Ratio::of_players(hits, n)).unwrap()
    }

    #[test]
    fn small_tables_have_their_exact_mid_p_values() {
        // Fisher's tea tasting: 17/70 with the table itself, and 1/70 beyond it.
        assert!((share(3, 4).p_above(&share(1, 4)) - 9.0 / 70.0).abs() < 1e-12);
        let count = |events| Estimate::count(Ratio::of_players(events, 1_000)).unwrap();
        assert!((count(5).p_above(&count(0)) - 1.0 / 64.0).abs() < 1e-3);
    }

    #[test]
    fn what_is_pending_counts_against_a_difference() {
        assert!(share(30, 100).p_above(&share(0, 100)) < 1e-9);
        assert!(share(30, 100).p_above(&share(0, 100).waiting_for(30)) > 0.4);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_two_tails_add_up_and_pooling_adds_the_counts(cells in prop::array::uniform4(0..3_000_u64), scale in 1..300_u64) {
            let [a, b, c, d] = cells.map(|cell| cell / scale);
            let (one, other) = (share(a, a + b + 1), share(c, c + d + 1));
            prop_assert!((one.p_above(&other) + other.p_above(&one) - 1.0).abs() < 1e-9);
            let (pooled, whole) = (Estimate::pooled([one, other]).unwrap(), share(a + c, a + b + c + d + 2));
            prop_assert!((pooled.value - whole.value).abs() < 1e-9 && (pooled.worth - whole.worth).abs() < 1e-6);
        }
    }
}
