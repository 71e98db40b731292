//! The game's side of remote tuning.

use std::{path::Path, sync::mpsc, time::Duration};

use serde::de::DeserializeOwned;

use super::{Client, Shared, lock};
use crate::{
    outbox::write_whole,
    tuning::{Fight, Fights, Kept, Tuning},
};

const TUNING_FILE: &str = "tuning";

/// All of this is one player's, and starts afresh with the next.
#[derive(Default)]
pub(super) struct Tuned {
    pub tuning: Tuning,
    kept: Option<Kept>,
    fights: Fights,
    /// The number of the fetch that brought it.
    fetch: u64,
}

impl Tuned {
    pub fn kept_for(player: &str, storage: Option<&Path>) -> Self {
        let read = || {
            let kept: Kept = serde_json::from_slice(&std::fs::read(storage?.join(TUNING_FILE)).ok()?).ok()?;
            let tuning = serde_json::from_str(&kept.reply).ok().filter(|_| kept.player == player)?;
            Some(Self { tuning, kept: Some(kept), ..Self::default() })
        };
        read().unwrap_or_default()
    }
}

impl Client {
    /// Asks for the tuning of `levels`, or of all if none is named, and says whether a current one was in force within
    /// `wait`. A later reply still takes effect; a failure leaves the last good copy.
    pub fn fetch_tuning(&self, levels: &[&str], wait: Duration) -> bool {
        let mut state = lock(&self.0.state);
        if !state.enabled {
            return false;
        }
        state.fetches += 1;
        let levels: Vec<String> = levels.iter().map(|level| (*level).to_owned()).collect();
        let fresh = Kept { player: state.player.clone(), levels, etag: None, reply: String::new() };
        let known = state.tuned.kept.clone().filter(|kept| kept.levels == fresh.levels).unwrap_or(fresh);
        let (shared, number, (done, outcome)) = (self.0.clone(), state.fetches, mpsc::channel());
        drop(state);
        let fetch = move || done.send(shared.fetch(known, number).unwrap_or_else(|error| shared.note(error)));
        std::thread::Builder::new().name("playheat".into()).spawn(fetch).is_ok()
            && outcome.recv_timeout(wait) == Ok(true)
    }

    /// The level's knob, else the global one, else `fallback`. A value of another type gives `fallback` too.
    pub fn knob<T: DeserializeOwned>(&self, name: &str, fallback: T, level: Option<&str>) -> T {
        lock(&self.0.state).tuned.tuning.knob(name, level).unwrap_or(fallback)
    }

    /// Remembers a fight for [`Client::difficulty`]. It logs no event.
    pub fn record_fight(&self, level: &str, won: bool, seconds: f64, health_left: f64) {
        lock(&self.0.state).tuned.fights.record(Fight { level: level.to_owned(), won, seconds, health: health_left });
    }

    /// The multiplier for the recent fights: above 1 is harder. Waves count from 1; without one it takes full effect.
    pub fn difficulty(&self, wave: Option<u32>) -> f64 {
        let Tuned { tuning, fights, .. } = &lock(&self.0.state).tuned;
        tuning.difficulty(fights, wave)
    }

    /// The experience that it takes to leave a character level.
    pub fn experience(&self, character_level: u32, fallback: f64) -> f64 {
        let needed = &lock(&self.0.state).tuned.tuning.character.experience;
        character_level.checked_sub(1).and_then(|at| needed.get(at as usize)).copied().unwrap_or(fallback)
    }

    /// The points for one level-up, drawn anew on each call.
    pub fn level_up_points(&self, fallback: u32) -> u32 {
        lock(&self.0.state).tuned.tuning.character.points.map_or(fallback, |points| points.draw())
    }

    pub fn stat_cap(&self, stat: &str, fallback: u32) -> u32 {
        lock(&self.0.state).tuned.tuning.character.caps.get(stat).copied().unwrap_or(fallback)
    }
}

impl Shared {
    fn fetch(&self, known: Kept, number: u64) -> Result<bool, String> {
        let kept = self.sender.fetch_tuning(known)?;
        let tuning = serde_json::from_str(&kept.reply).map_err(|_| "the reply is not a tuning")?;
        // The outbox's lock keeps two replies from being written in the other order.
        let (mut outbox, mut state) = (lock(&self.outbox), lock(&self.state));
        let wanted = state.enabled && state.player == kept.player;
        if wanted && state.tuned.fetch < number {
            let text = serde_json::json!(kept).to_string();
            (state.tuned.tuning, state.tuned.kept, state.tuned.fetch, state.envelope) =
                (tuning, Some(kept), number, None);
            drop(state);
            if let Some(Err(error)) =
                self.options.storage.as_ref().map(|folder| write_whole(&folder.join(TUNING_FILE), &text))
            {
                outbox.last_error = Some(format!("cannot keep the tuning: {error}"));
            }
        }
        Ok(wanted)
    }

    fn note(&self, error: String) -> bool {
        lock(&self.outbox).last_error = Some(format!("cannot fetch the tuning: {error}"));
        false
    }
}
