//! The first pass: what is in the data, before anything is measured.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use playheat_schema::{Kind, Settings, time::Micros};
use rustc_hash::FxHashMap;

use super::extent::Extent;
use crate::{
    filter::Selection,
    mend,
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
    pub deaths_at_spawn: u64,
    pub placed_fails: u64,
    pub outcomes: u64,
    pub wins: u64,
    /// Outcomes of those who are not known to be one person.
    pub unowned_outcomes: u64,
    /// Other outcomes that are all there is of a session with no player.
    pub single_rows: u64,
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
    /// Of deaths and fails.
    pub causes: BTreeSet<Id>,
    pub telegraphed: BTreeSet<Id>,
    /// Whether any player has more than one outcome.
    pub anyone_played_on: bool,
    pub winners: u64,
    /// Players with more than one win.
    pub winners_again: u64,
    pub repeated_deaths: u64,
    /// Sessions, by the placeholder that they have for a player.
    pub placeholders: BTreeMap<Arc<str>, u64>,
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
                        level.deaths += 1;
                        level.placed_deaths += u64::from(row.is_placed());
                        level.origin_deaths += u64::from(unset_death);
                    }
                    if row.is_listed_loss() {
                        self.causes.insert(row.cause);
                        level.placed_fails += u64::from(row.kind == Kind::Fail && row.is_placed());
                        level.extent.add_attacker(row.from);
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

    /// Counts what may be a mistake in the logging. The player must have been added.
    pub fn add_mistakes(&mut self, player: &Player, names: &Names, settings: &Settings) {
        let (is_nobody, has_id, death) = (player.is_nobody(), player.has_id(), names.id("death"));
        let is_single_row = !is_nobody && !has_id && player.rows().nth(1).is_none();
        let (mut outcomes, mut wins) = (0, 0);
        for row in player.rows() {
            self.repeated_deaths += u64::from(row.kind == Kind::Custom && Some(row.type_name) == death);
            if row.kind.is_outcome() {
                let level = self.levels.entry(row.level).or_default();
                level.outcomes += 1;
                level.wins += u64::from(row.kind == Kind::Complete);
                level.unowned_outcomes += u64::from(is_nobody);
                level.single_rows += u64::from(is_single_row);
                (outcomes, wins) = (outcomes + 1, wins + u32::from(row.kind == Kind::Complete));
            }
        }
        self.anyone_played_on |= outcomes > 1;
        self.winners += u64::from(wins > 0);
        self.winners_again += u64::from(wins > 1);
        if let Some(placeholder) = player.name.as_ref().filter(|_| !has_id) {
            *self.placeholders.entry(placeholder.clone()).or_default() += 1;
        }
        for session in &player.sessions {
            for at in mend::deaths_at_spawn(&session.rows, settings.thresholds.spawn_kill_seconds) {
                self.levels.entry(session.rows[at].level).or_default().deaths_at_spawn += 1;
            }
        }
    }

    fn add_build(&mut self, build: Id, (players, date): (u64, Micros)) {
        let total = self.builds.entry(build).or_insert((0, date));
        *total = (total.0 + players, total.1.min(date));
    }

    pub fn merge(&mut self, other: Self) {
        self.events += other.events;
        self.anyone_played_on |= other.anyone_played_on;
        self.winners += other.winners;
        self.winners_again += other.winners_again;
        self.repeated_deaths += other.repeated_deaths;
        other.placeholders.into_iter().for_each(|(id, sessions)| *self.placeholders.entry(id).or_default() += sessions);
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
            level.deaths_at_spawn += theirs.deaths_at_spawn;
            level.placed_fails += theirs.placed_fails;
            level.outcomes += theirs.outcomes;
            level.wins += theirs.wins;
            level.unowned_outcomes += theirs.unowned_outcomes;
            level.single_rows += theirs.single_rows;
            level.samples += theirs.samples;
            level.players += theirs.players;
            level.rank_sum += theirs.rank_sum;
        }
    }
}
