//! What the logging leaves in doubt, so that no figure or advice rests on it.

use playheat_schema::{Settings, settings::Structure};

use super::{Survey, Visits};
use crate::source::Remarks;

/// Fewer cases than this are a slip, not a pattern.
pub const LEAST_CASES: u64 = 5;

#[derive(Clone, Copy, Default)]
pub struct Doubts {
    /// Several levels seem to be counted as this one.
    pub no_level: bool,
    /// Too many of its tries belong to nobody for any rate by player to hold.
    pub no_player: bool,
    /// The game moves the player back before it logs a death.
    pub deaths_at_spawn: bool,
}

/// What is true of the whole game, for [`Self::on`] to start from.
pub struct GameDoubts {
    no_level: bool,
    /// A new session for each event, as a sender makes that has no ids. With several levels, real players would go on.
    sessions_are_rows: bool,
    deaths_at_spawn: bool,
}

fn is_most(part: u64, whole: u64) -> bool {
    2 * part > whole
}

impl GameDoubts {
    pub fn new(survey: &Survey, remarks: &Remarks, settings: &Settings) -> Self {
        let total = |of: fn(&Visits) -> u64| survey.total(of);
        let winners_again = total(|level| level.winners_again);
        let wins_recur = winners_again >= 2 && 4 * winners_again >= total(|level| level.winners);
        let seems_several =
            (wins_recur || remarks.named_as_level().is_some()) && settings.structure != Some(Structure::World);
        let (single_rows, at_spawn) = (total(|level| level.single_rows), total(|level| level.deaths_at_spawn));
        let is_won_and_lost = |level: &&Visits| (1..level.outcomes).contains(&level.wins);
        Self {
            no_level: remarks.has_no_levels() && seems_several,
            sessions_are_rows: survey.levels.values().filter(is_won_and_lost).count() > 1
                && single_rows >= LEAST_CASES
                && 10 * single_rows >= 9 * total(|level| level.outcomes),
            deaths_at_spawn: at_spawn >= LEAST_CASES && is_most(at_spawn, total(|level| level.placed_deaths)),
        }
    }

    /// A level's outcomes that belong to nobody.
    pub fn unowned(&self, level: &Visits) -> u64 {
        level.unowned_outcomes + if self.sessions_are_rows { level.single_rows } else { 0 }
    }

    pub fn on(&self, level: &Visits) -> Doubts {
        let by_itself = level.deaths_at_spawn >= LEAST_CASES && is_most(level.deaths_at_spawn, level.placed_deaths);
        Doubts {
            no_level: self.no_level,
            no_player: 10 * self.unowned(level) > level.outcomes,
            deaths_at_spawn: level.deaths_at_spawn > 0 && (by_itself || self.deaths_at_spawn),
        }
    }
}
