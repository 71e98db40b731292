//! Which arm of an experiment a player is in.

use playheat_schema::event::hashed_key;

use crate::values::Layer;

#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub name: String,
    pub arms: Vec<Arm>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub name: String,
    pub weight: f64,
    pub(crate) overrides: Layer,
}

impl Arm {
    pub fn changes_level(&self, level: &str) -> bool {
        self.overrides.levels.contains_key(level)
    }
}

impl Experiment {
    /// Rendezvous hashing: each arm draws a lot for the player, and the best wins. So raising one arm's weight, or
    /// adding an arm, moves players only into that arm. Running experiments depend on this exact hash.
    pub fn arm_of(&self, player: &str) -> &Arm {
        let lot = |arm: &Arm| {
            let (bits, _) = hashed_key(&["arm", &self.name, &arm.name, player]).as_u64_pair();
            arm.weight / -(((bits >> 12) as f64 + 0.5) / (1_u64 << 52) as f64).ln()
        };
        let drawn = self.arms.iter().map(|arm| (lot(arm), arm));
        drawn.max_by(|one, other| one.0.total_cmp(&other.0)).expect("an experiment has arms").1
    }

    /// The tag that its players' events carry.
    pub fn tag(&self) -> String {
        format!("ab.{}", self.name)
    }
}
