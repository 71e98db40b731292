//! The rules. Each reads only merged summaries, and gives the effects whose size matters with their p-values.
//!
//! A p-value is against a null that is halfway to the rule's threshold, not against no effect at all. So a huge
//! sample cannot confirm a trivial effect, and noise on a harmless one rarely crosses the line.

mod chain_damage;
mod change;
mod choice;
mod data_quality;
mod death_hotspot;
mod difficulty_spike;
mod doomed_checkpoint;
mod drop_off;
mod drop_rate;
mod experiment;
mod level_pacing;
mod logging_mistakes;
mod long_replay;
mod no_rest;
mod quit_point;
mod resource_imbalance;
mod rewarded_death;
mod spawn_kill;
mod stuck_players;
mod targets;
mod time_limit;
mod unavoidable_threat;
mod unrewarded_risk;
mod unwarned_threat;

use super::{Case, Looked};

type Rule = fn(&Case<'_>) -> Looked;

/// Each under the first kind that it gives.
pub const ALL: [(&str, Rule); 24] = [
    ("too_hard", targets::look),
    ("difficulty_spike", difficulty_spike::look),
    ("no_rest", no_rest::look),
    ("drop_off", drop_off::look),
    ("stuck_players", stuck_players::look),
    ("death_hotspot", death_hotspot::look),
    ("quit_point", quit_point::look),
    ("time_limit", time_limit::look),
    ("spawn_kill", spawn_kill::look),
    ("chain_damage", chain_damage::look),
    ("unwarned_threat", unwarned_threat::look),
    ("unavoidable_threat", unavoidable_threat::look),
    ("long_replay", long_replay::look),
    ("doomed_checkpoint", doomed_checkpoint::look),
    ("rewarded_death", rewarded_death::look),
    ("dominant_choice", choice::look),
    ("unrewarded_risk", unrewarded_risk::look),
    ("drop_rate", drop_rate::look),
    ("resource_imbalance", resource_imbalance::look),
    ("level_pacing", level_pacing::look),
    ("regression", change::look),
    ("experiment_result", experiment::results),
    ("sample_mismatch", experiment::mismatches),
    ("data_quality", data_quality::look),
];
