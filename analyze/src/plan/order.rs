//! The order of levels, builds and tuning versions.

use std::collections::BTreeMap;

use playheat_schema::{Settings, settings::Structure};

use super::Survey;
use crate::source::{Id, Names};

/// Whether names differ only in their numbers, as `1-1` and `2-10` do.
fn numbered_alike<'n>(mut names: impl Iterator<Item = &'n str>) -> bool {
    let shape = |name: &str| {
        let mut letters: Vec<char> = name.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        letters.dedup_by(|next, one| (*one, *next) == ('0', '0'));
        letters
    };
    let first = names.next().map(shape).unwrap_or_default();
    first.contains(&'0') && names.all(|name| shape(name) == first)
}

pub fn levels(survey: &Survey, structure: Structure, settings: &Settings, names: &Names) -> Vec<Id> {
    let mut levels: Vec<Id> = survey.levels.keys().copied().collect();
    levels.sort_by(|one, other| natord::compare(names.text(*one), names.text(*other)).then(one.cmp(other)));
    let played = levels.iter().filter(|level| survey.levels[level].players > 0);
    if structure != Structure::Arena && !numbered_alike(played.map(|level| names.text(*level))) {
        let mean_rank = |level: &Id| survey.levels[level].rank_sum as f64 / survey.levels[level].players.max(1) as f64;
        levels.sort_by(|one, other| mean_rank(one).total_cmp(&mean_rank(other)));
    }
    levels.sort_by_cached_key(|level| {
        settings.order.iter().position(|listed| listed.0 == names.text(*level)).unwrap_or(usize::MAX)
    });
    levels
}

/// Oldest first: by version number where all have one, else by when each was first played.
pub fn builds(survey: &Survey, names: &Names) -> Vec<Id> {
    let mut builds: Vec<Id> = survey.builds.keys().copied().collect();
    builds.sort_by(|one, other| natord::compare(names.text(*one), names.text(*other)));
    let is_version =
        |build: &Id| names.text(*build).trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.');
    if !builds.iter().all(is_version) {
        builds.sort_by_key(|build| survey.builds[build].1);
    }
    builds
}

/// The tuning versions that were played in `build`, or in any, with their players. The game's own comes first.
pub fn versions(survey: &Survey, build: Option<Id>, names: &Names) -> Vec<(Id, u64)> {
    let mut versions: BTreeMap<(Option<u32>, Id), u64> = BTreeMap::new();
    for ((_, version), players) in
        survey.versions.iter().filter(|((played, _), _)| build.is_none_or(|build| build == *played))
    {
        *versions.entry((names.text(*version).parse().ok(), *version)).or_default() += players;
    }
    versions.into_iter().map(|((_, version), players)| (version, players)).collect()
}
