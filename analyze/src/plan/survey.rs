//! The first pass: what is in the data, before anything is measured.

use std::collections::{BTreeMap, BTreeSet};

use playheat_schema::{Kind, time::Micros};
use rustc_hash::FxHashMap;

use super::extent::Extent;
use crate::{
    filter::Selection,
    source::{Id, NONE, Names, Player},
};

/// Every so many movement samples say as much about a level's size as all of them.
const SAMPLE_STRIDE: usize = 3;

#[derive(Default)]
pub struct LevelSurvey {
    pub extent: Extent,
    pub deaths: u64,
    pub placed_deaths: u64,
    pub origin_deaths: u64,
    pub samples: u64,
    /// Players who reached it, and the sum of how many levels each had reached before.
    pub players: u64,
    pub rank_sum: u64,
    last_player: u64,
}

/// A bit for each.
#[derive(Default)]
pub struct Kinds(u32);

impl Kinds {
    pub fn contains(&self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }
}

#[derive(Default)]
pub struct Survey {
    pub events: u64,
    pub kinds: Kinds,
    pub levels: FxHashMap<Id, LevelSurvey>,
    /// Selected players and first date by build.
    pub builds: BTreeMap<Id, (u64, Micros)>,
    /// Selected players by tag and value.
    pub tags: BTreeMap<(Id, Id), u64>,
    /// Selected players by build and tuning version. Either may be none.
    pub versions: BTreeMap<(Id, Id), u64>,
    /// Of deaths.
    pub causes: BTreeSet<Id>,
    pub telegraphed: BTreeSet<Id>,
    /// Whether any player has more than one outcome.
    pub anyone_played_on: bool,
    /// Added so far, which numbers them.
    players: u64,
}

impl Survey {
    pub fn add(&mut self, player: &Player, selection: &Selection, names: &Names) {
        self.players += 1;
        let mut reached = 0;
        let mut contexts: FxHashMap<Id, Micros> = FxHashMap::default();
        for session in &player.sessions {
            let selected = selection.has_sender(player, session);
            self.events += session.rows.len() as u64;
            for run in session.rows.chunk_by(|one, next| (one.level, one.context) == (next.level, next.context)) {
                if let Some(row) =
                    [&run[0], &run[run.len() - 1]].into_iter().find(|row| selected && selection.has_row(row, names))
                {
                    contexts.entry(row.context).or_insert(row.date);
                }
                let level = self.levels.entry(run[0].level).or_default();
                for (at, row) in run.iter().enumerate() {
                    let is_sample = row.kind == Kind::Position;
                    level.samples += u64::from(is_sample && row.is_placed());
                    let unset_death = row.kind == Kind::Death && row.is_at_origin();
                    if row.is_placed() && !unset_death && (!is_sample || at % SAMPLE_STRIDE == 0 || run.len() < 100) {
                        level.extent.add(row.at, is_sample);
                    }
                    self.kinds.0 |= 1 << row.kind as u32;
                    if row.kind == Kind::Death {
                        self.causes.insert(row.cause);
                        level.deaths += 1;
                        level.placed_deaths += u64::from(row.is_placed());
                        level.origin_deaths += u64::from(unset_death);
                    }
                    if row.kind == Kind::Telegraph {
                        self.telegraphed.insert(row.cause);
                    }
                }
                let played = run
                    .iter()
                    .any(|row| row.kind.is_outcome() || matches!(row.kind, Kind::Start | Kind::Spawn | Kind::Position));
                if played && std::mem::replace(&mut level.last_player, self.players) != self.players {
                    level.players += 1;
                    level.rank_sum += reached;
                    reached += 1;
                }
            }
        }
        self.anyone_played_on =
            self.anyone_played_on || player.rows().filter(|row| row.kind.is_outcome()).nth(1).is_some();
        let mut builds: BTreeMap<Id, Micros> = BTreeMap::new();
        let mut tags: BTreeSet<(Id, Id)> = BTreeSet::new();
        let (mut versions, version_tag) = (BTreeSet::new(), names.id(playheat_tuning::VERSION_TAG));
        for (context, date) in contexts {
            let labels = names.labels(context);
            versions.extend(version_tag.map(|tag| (labels.build, labels.tag(tag))));
            builds.entry(labels.build).and_modify(|first| *first = date.min(*first)).or_insert(date);
            tags.extend(&labels.tags);
        }
        builds
            .into_iter()
            .filter(|(build, _)| *build != NONE)
            .for_each(|(build, date)| self.add_build(build, (1, date)));
        versions.into_iter().for_each(|version| *self.versions.entry(version).or_default() += 1);
        tags.into_iter().for_each(|tag| *self.tags.entry(tag).or_default() += 1);
    }

    fn add_build(&mut self, build: Id, (players, date): (u64, Micros)) {
        let total = self.builds.entry(build).or_insert((0, date));
        *total = (total.0 + players, total.1.min(date));
    }

    pub fn merge(&mut self, other: Self) {
        self.events += other.events;
        self.anyone_played_on |= other.anyone_played_on;
        self.kinds.0 |= other.kinds.0;
        self.causes.extend(other.causes);
        self.telegraphed.extend(other.telegraphed);
        other.builds.into_iter().for_each(|(build, seen)| self.add_build(build, seen));
        other.versions.into_iter().for_each(|(version, players)| *self.versions.entry(version).or_default() += players);
        other.tags.into_iter().for_each(|(tag, players)| *self.tags.entry(tag).or_default() += players);
        for (id, theirs) in other.levels {
            let level = self.levels.entry(id).or_default();
            level.extent.merge(&theirs.extent);
            level.deaths += theirs.deaths;
            level.placed_deaths += theirs.placed_deaths;
            level.origin_deaths += theirs.origin_deaths;
            level.samples += theirs.samples;
            level.players += theirs.players;
            level.rank_sum += theirs.rank_sum;
        }
    }
}
