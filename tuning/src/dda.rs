//! Dynamic difficulty: a multiplier from a player's last fights. Each client has its own copy of this arithmetic.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Formula,
    Streak,
    Off,
}

macro_rules! parameters {
    ($($name:ident: $kind:ty = $default:expr,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize)]
        pub struct Dda {
            $(pub $name: $kind,)*
        }

        impl Default for Dda {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        /// The parameters that one table of the file sets.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Patch {
            $($name: Option<$kind>,)*
        }

        impl Patch {
            pub fn apply(&self, dda: &mut Dda) {
                $(self.$name.iter().for_each(|value| dda.$name.clone_from(value));)*
            }
        }
    };
}

parameters! {
    rule: Rule = Rule::Formula,
    fights: usize = 5,
    win_rate: f64 = 0.7,
    win_weight: f64 = 0.4,
    seconds: f64 = 30.0,
    seconds_weight: f64 = 0.008,
    health: f64 = 0.55,
    health_weight: f64 = 0.8,
    min: f64 = 0.6,
    max: f64 = 1.5,
    ramp: Vec<f64> = vec![0.0, 0.0, 0.0, 0.0, 0.5],
    streak: usize = 3,
    spare_seconds: f64 = 10.0,
    ease: f64 = 0.85,
    push: f64 = 1.15,
}

#[derive(Clone, Copy, Debug)]
pub struct Fight {
    pub won: bool,
    pub seconds: f64,
    pub health: f64,
    /// Its level's `dda_seconds` and `time_limit` knobs.
    pub target: Option<f64>,
    pub limit: Option<f64>,
}

impl Dda {
    /// After `fights`, oldest first, at full effect.
    pub fn multiplier(&self, fights: &[Fight]) -> f64 {
        let last = |count: usize| &fights[fights.len().saturating_sub(count)..];
        let target = |fight: &Fight| fight.target.unwrap_or(self.seconds);
        let free = match self.rule {
            Rule::Formula if !fights.is_empty() => {
                let term = |fight: &Fight| {
                    let health = if fight.won { fight.health.clamp(0.0, 1.0) } else { 0.0 };
                    self.win_weight * (f64::from(fight.won) - self.win_rate)
                        - self.seconds_weight * (fight.seconds - target(fight))
                        + self.health_weight * (health - self.health)
                };
                1.0 + last(self.fights).iter().map(term).sum::<f64>() / last(self.fights).len() as f64
            }
            Rule::Streak if !fights.is_empty() => {
                let all = |is: &dyn Fn(&Fight) -> bool| fights.len() >= self.streak && last(self.streak).iter().all(is);
                let with_ease = |fight: &Fight| {
                    fight.won && fight.limit.unwrap_or(target(fight)) - fight.seconds > self.spare_seconds
                };
                [(all(&|fight| !fight.won), self.ease), (all(&with_ease), self.push)]
                    .iter()
                    .find(|case| case.0)
                    .map_or(1.0, |case| case.1)
            }
            _ => return 1.0,
        };
        free.max(self.min).min(self.max)
    }

    /// The share of the multiplier's effect that a wave takes. Waves count from 1.
    pub fn effect(&self, wave: usize) -> f64 {
        wave.checked_sub(1).and_then(|at| self.ramp.get(at)).copied().unwrap_or(1.0)
    }

    /// The first parameter that makes no sense, and why.
    pub(crate) fn fault(&self) -> Option<(&'static str, &'static str)> {
        let shares = [("win_rate", self.win_rate), ("health", self.health)]
            .into_iter()
            .chain(self.ramp.iter().map(|share| ("ramp", *share)));
        let sizes = [
            ("win_weight", self.win_weight),
            ("seconds", self.seconds),
            ("seconds_weight", self.seconds_weight),
            ("health_weight", self.health_weight),
            ("spare_seconds", self.spare_seconds),
            ("min", self.min),
            ("max", self.max),
            ("ease", self.ease),
            ("push", self.push),
        ];
        let counts = [("fights", self.fights), ("streak", self.streak)];
        (shares.map(|(name, share)| (name, (0.0..=1.0).contains(&share), "must be from 0 to 1")))
            .chain(sizes.map(|(name, size)| (name, (0.0..1e12).contains(&size), "must be a number from 0 up")))
            .chain(counts.map(|(name, count)| (name, (1..=50).contains(&count), "must be from 1 to 50")))
            .chain([("min", self.min <= self.max, "must not be above `max`")])
            .find_map(|(name, holds, reason)| (!holds).then_some((name, reason)))
    }
}
