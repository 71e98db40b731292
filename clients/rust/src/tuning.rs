//! A tuning as the service sent it, and what the game reads from it.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

const FIGHTS_KEPT: usize = 50;

type Knobs = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
pub struct Tuning {
    version: u32,
    #[serde(default)]
    knobs: Knobs,
    #[serde(default)]
    levels: BTreeMap<String, Knobs>,
    #[serde(default)]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    dda: Dda,
    #[serde(default)]
    pub character: Character,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Character {
    pub experience: Vec<f64>,
    pub points: Option<Points>,
    pub caps: BTreeMap<String, u32>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Points {
    base: u16,
    min: u16,
    max: u16,
}

impl Points {
    pub fn draw(self) -> u32 {
        let extra = uuid::Uuid::new_v4().as_fields().0 % (u32::from(self.max.saturating_sub(self.min)) + 1);
        u32::from(self.base) + u32::from(self.min) + extra
    }
}

#[derive(Deserialize)]
#[serde(default)]
struct Dda {
    rule: String,
    fights: usize,
    win_rate: f64,
    win_weight: f64,
    seconds: f64,
    seconds_weight: f64,
    health: f64,
    health_weight: f64,
    min: f64,
    max: f64,
    ramp: Vec<f64>,
    streak: usize,
    spare_seconds: f64,
    ease: f64,
    push: f64,
}

impl Default for Dda {
    fn default() -> Self {
        Self {
            rule: "formula".into(),
            fights: 5,
            win_rate: 0.7,
            win_weight: 0.4,
            seconds: 30.0,
            seconds_weight: 0.008,
            health: 0.55,
            health_weight: 0.8,
            min: 0.6,
            max: 1.5,
            ramp: vec![0.0, 0.0, 0.0, 0.0, 0.5],
            streak: 3,
            spare_seconds: 10.0,
            ease: 0.85,
            push: 1.15,
        }
    }
}

/// The last good reply, as it is kept for offline play.
#[derive(Clone, Deserialize, Serialize)]
pub struct Kept {
    /// Arms belong to a player.
    pub player: String,
    pub levels: Vec<String>,
    pub etag: Option<String>,
    pub reply: String,
}

pub struct Fight {
    pub level: String,
    pub won: bool,
    pub seconds: f64,
    pub health: f64,
}

/// Newest first.
#[derive(Default)]
pub struct Fights(VecDeque<Fight>);

impl Fights {
    pub fn record(&mut self, fight: Fight) {
        if fight.seconds.is_finite() && fight.seconds >= 0.0 {
            let health = if fight.won && fight.health > 0.0 { fight.health.min(1.0) } else { 0.0 };
            self.0.push_front(Fight { health, ..fight });
            self.0.truncate(FIGHTS_KEPT);
        }
    }
}

impl Tuning {
    pub fn tags(&self) -> BTreeMap<String, String> {
        let version = ("tuning".to_owned(), self.version.to_string());
        self.tags.clone().into_iter().chain([version]).filter(|_| self.version > 0).collect()
    }

    pub fn knob<T: DeserializeOwned>(&self, name: &str, level: Option<&str>) -> Option<T> {
        let value = level.and_then(|level| self.levels.get(level)?.get(name)).or_else(|| self.knobs.get(name))?;
        T::deserialize(value).ok().or_else(|| T::deserialize(Value::from(value.as_f64()?.round() as i64)).ok())
    }

    pub fn difficulty(&self, Fights(fights): &Fights, wave: Option<u32>) -> f64 {
        let dda = &self.dda;
        let last = |count: usize| fights.iter().take(count.max(1));
        let target = |fight: &Fight| self.knob("dda_seconds", Some(&fight.level)).unwrap_or(dda.seconds);
        let free = match dda.rule.as_str() {
            "formula" if !fights.is_empty() => {
                let mean =
                    |of: &dyn Fn(&Fight) -> f64| last(dda.fights).map(of).sum::<f64>() / last(dda.fights).len() as f64;
                1.0 + dda.win_weight * (mean(&|fight| fight.won.into()) - dda.win_rate)
                    - dda.seconds_weight * mean(&|fight| fight.seconds - target(fight))
                    + dda.health_weight * (mean(&|fight| fight.health) - dda.health)
            }
            "streak" if !fights.is_empty() => {
                let spare = |fight: &Fight| {
                    self.knob("time_limit", Some(&fight.level)).unwrap_or_else(|| target(fight)) - fight.seconds
                };
                if fights.len() < dda.streak.min(FIGHTS_KEPT) {
                    1.0
                } else if last(dda.streak).all(|fight| !fight.won) {
                    dda.ease
                } else if last(dda.streak).all(|fight| fight.won && spare(fight) > dda.spare_seconds) {
                    dda.push
                } else {
                    1.0
                }
            }
            _ => return 1.0,
        };
        let effect = wave.and_then(|wave| dda.ramp.get(wave.checked_sub(1)? as usize)).unwrap_or(&1.0);
        1.0 + (free.max(dda.min).min(dda.max) - 1.0) * effect
    }
}
