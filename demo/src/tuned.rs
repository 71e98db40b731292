//! The game with one knob of each level set remotely, as a build that fetches its tuning is.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use crate::{Design, Game, Level, Logged, bot::Bot, design::Thing};

/// The win rate that the designer wants on every level.
pub const TARGET: [f64; 2] = [0.6, 0.8];

/// The game responds to these differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    /// Longer fights wear a player down slowly, and with no enemies at all the hazards still kill.
    EnemyHealth,
    /// In percent. It does little until a gap nears the length of a jump, and then a lot.
    HazardSize,
}

impl Knob {
    pub fn name(self) -> &'static str {
        match self {
            Self::EnemyHealth => "enemy_hp",
            Self::HazardSize => "hazard_size",
        }
    }

    /// The game's own value.
    fn usual(self, level: &Level) -> f64 {
        if self == Self::EnemyHealth { level.enemy_hp.into() } else { 100.0 }
    }

    fn turned(self, level: &Level, value: f64) -> Level {
        let mut level = Level { time_limit: None, ..level.clone() };
        for piece in level.pieces.iter_mut().filter(|_| self == Self::HazardSize) {
            if let Thing::Gap { width } | Thing::Spikes { width } = &mut piece.thing {
                *width *= value as f32 / 100.0;
            }
        }
        Level { enemy_hp: if self == Self::EnemyHealth { value as f32 } else { level.enemy_hp }, ..level }
    }

    /// The design with each level's knob at what `read` gives for its name and its usual value.
    pub fn design(self, read: impl Fn(&str, f64) -> f64) -> Design {
        let usual = Design::default();
        Design {
            levels: usual.levels.iter().map(|level| self.turned(level, read(level.name, self.usual(level)))).collect(),
            ..usual
        }
    }

    /// A tuning file in which most levels are too hard, and the rest too easy.
    pub fn badly_tuned(self, seed: u64) -> String {
        let (design, mut dice) = (Design::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let (too_hard, too_easy) =
            if self == Self::EnemyHealth { (2.1..2.7, 0.45..0.55) } else { (1.2..1.3, 0.7..0.82) };
        let factor = |at: usize| match at {
            3 | 5 | 7 => dice.random_range(too_easy.clone()),
            // Only the better players get past the first levels, so it takes more to be too hard for them.
            _ => dice.random_range::<f64, _>(too_hard.clone()).powf(if at < 3 { 1.0 } else { 1.3 }),
        };
        let factors: Vec<f64> = (0..design.levels.len()).map(factor).collect();
        let table = |(level, factor): (&Level, f64)| {
            format!("[levels.\"{}\"]\n{} = {}\n", level.name, self.name(), (self.fair(&design, level) * factor).round())
        };
        design.levels.par_iter().zip(factors).map(table).collect::<Vec<_>>().join("\n")
    }

    /// The value at which a level is in the middle of its target, by bisection.
    fn fair(self, design: &Design, level: &Level) -> f64 {
        let mut range =
            [0.3, if self == Self::EnemyHealth { 10.0 } else { 2.0 }].map(|factor| factor * self.usual(level));
        for _ in 0..7 {
            let (middle, mut sessions) = ((range[0] * range[1]).sqrt(), Vec::new());
            for seed in 0..150 {
                let mut bot = Bot::new(design, seed, Game::USUAL_SKILL_SPREAD);
                bot.play(&self.turned(level, middle));
                sessions.extend(bot.sessions);
            }
            let [wins, tries] = wins_and_tries(sessions.iter().flatten(), level.name);
            range[usize::from(wins / tries < f64::midpoint(TARGET[0], TARGET[1]))] = middle;
        }
        (range[0] * range[1]).sqrt()
    }

    /// The `playheat.toml` that goes with it.
    pub fn settings_file(self) -> String {
        format!(
            "game = \"Ember Run (simulated)\"\n[targets]\nwin_rate = {TARGET:?}\n[levels.\"*\"]\nknob = {{ name = \"{}\" }}\n",
            self.name()
        )
    }
}

fn wins_and_tries<'l>(events: impl Iterator<Item = &'l Logged>, level: &str) -> [f64; 2] {
    let (mut counts, mut here) = ([0.0; 2], false);
    for event in events {
        here = event.level.map_or(here, |name| name == level);
        counts[0] += f64::from(here && event.kind == "complete");
        counts[1] += f64::from(here && ["start", "spawn"].contains(&event.kind));
    }
    counts
}

/// Each level's win rate by the simulator's own count, over players whom no report has seen.
pub fn true_win_rates(design: &Design) -> Vec<(&'static str, f64)> {
    let game = Game { samples_per_second: 0.0, ..Game::sound(u64::from(u32::MAX), 2_500, 0.0) };
    let of_player = |number| {
        let played = game.play_design(number, "", design);
        design
            .levels
            .iter()
            .map(|level| wins_and_tries(played.sessions.iter().flatten(), level.name))
            .collect::<Vec<_>>()
    };
    let players: Vec<_> = (0..game.players).into_par_iter().map(of_player).collect();
    let total = |at: usize, part: usize| players.iter().map(|counts| counts[at][part]).sum::<f64>();
    design.levels.iter().enumerate().map(|(at, level)| (level.name, total(at, 0) / total(at, 1))).collect()
}
