//! One try, to be played back on its level's map.

use serde::Serialize;

use crate::{
    figures::endings::Ending,
    frames::Frames,
    source::{NONE, Player, Session},
    tries::Try,
    views::grids::path,
    words,
};

const MOST_POINTS: usize = 600;
/// Points that have no time are played this far apart.
const UNTIMED_SECONDS: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Playback {
    pub player: String,
    /// The filter that picks its player: `player`, or `session` for one with no id.
    pub key: &'static str,
    pub build: Option<String>,
    pub level: String,
    /// Among the player's tries on the level, and among all of theirs. Both are from 1.
    pub nth: u32,
    pub number: usize,
    pub ending: Ending,
    pub cause: Option<String>,
    pub gave_up: bool,
    pub seconds: f64,
    /// Whether its points are samples of movement, and not just its two ends.
    pub is_sampled: bool,
    /// Seconds from its start, and pixels of the level's sheet.
    pub points: Vec<[f32; 3]>,
}

/// What picks a player in a filter, and their name.
pub fn name_of<'p>(player: &'p Player, session: &'p Session) -> (&'static str, &'p str) {
    player.name.as_deref().filter(|_| player.has_id()).map_or(("session", &session.name), |name| ("player", name))
}

pub fn seconds_of(attempt: &Try<'_>) -> f64 {
    attempt.seconds().unwrap_or(attempt.last().time - attempt.first().time).max(0.0)
}

impl Playback {
    pub(crate) fn of(frames: &Frames<'_>, attempt: &Try<'_>) -> Self {
        let (plan, last, all) = (frames.plan, attempt.last(), &frames.part.tries);
        let (level, (key, player)) =
            (plan.level(attempt.level), name_of(&frames.part.players[attempt.player as usize], attempt.session));
        let text = |id| (id != NONE).then(|| plan.names.text(id).to_owned());
        let (mut points, mut clock) = (Vec::new(), -UNTIMED_SECONDS);
        for sheet in level.sheets.first().map(|sheet| &plan.sheets[*sheet]).into_iter() {
            for (point, time) in path(attempt, level, sheet) {
                let ([x, y], since) = (sheet.frame.pixel_at(point), time - attempt.first().time);
                clock = if since.is_nan() { clock + UNTIMED_SECONDS } else { since.max(clock).max(0.0) };
                let y = if sheet.frame.is_strip() { 0.5 } else { y };
                points.push([clock, x.into(), y.into()].map(|number| words::to_place(number, -1) as f32));
            }
        }
        let (every, count) = (points.len().div_ceil(MOST_POINTS), points.len());
        let kept = points.into_iter().enumerate().filter(|(at, _)| at % every == 0 || at + 1 == count);
        Self {
            player: player.to_owned(),
            key,
            build: text(plan.names.labels(last.context).build),
            level: level.name.clone(),
            nth: attempt.earlier + 1,
            number: all.element_offset(attempt).unwrap_or(0) + 1
                - all.partition_point(|one| one.player < attempt.player),
            ending: Ending::of(plan, attempt),
            cause: text(last.cause).filter(|_| last.kind.is_outcome()),
            gave_up: attempt.quit,
            seconds: seconds_of(attempt),
            is_sampled: attempt.sampled,
            points: kept.map(|(_, point)| point).collect(),
        }
    }
}
