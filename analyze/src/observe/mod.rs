//! The second pass: each part becomes a summary, and summaries merge exactly.

mod checkpoints;
mod combat;
mod counts;
mod economy;
mod experiments;
mod grids;
pub mod places;
mod progress;
mod sums;
mod tally;

pub use counts::LevelCounts;
use counts::PlayerTable;
pub use experiments::RETENTION_DAYS;
pub use grids::{Layer, SheetGrids};
use playheat_schema::{Kind, time::Micros};
use rustc_hash::FxHashMap;
pub use sums::Sums;
pub use tally::{Key, Measure, Tally, Where};

use crate::{
    Result,
    filter::{self, Selection},
    plan::Plan,
    source::{Id, LONG_PAST, Row, Session},
    tries::{History, Try},
};

/// One player, as far as a selection sees them.
pub struct Seen<'a> {
    pub plan: &'a Plan<'a>,
    pub selection: &'a Selection,
    pub history: &'a History<'a>,
    pub tries: Vec<&'a Try<'a>>,
    /// Whether the selection is all that the report was asked for, and not one build or arm of it.
    pub is_whole: bool,
}

impl<'a> Seen<'a> {
    pub fn new(plan: &'a Plan<'a>, selection: &'a Selection, history: &'a History<'a>) -> Self {
        let selected = |attempt: &&Try<'_>| {
            selection.has_sender(history.player, attempt.session)
                && selection.has_try(attempt.last(), attempt.first(), plan.names)
        };
        let mut tries = Vec::with_capacity(history.tries.len());
        tries.extend(history.tries.iter().filter(selected));
        Self { plan, selection, history, tries, is_whole: false }
    }

    /// The finished tries that findings look at.
    pub fn counted(&self) -> impl Iterator<Item = &'a Try<'a>> {
        self.tries.iter().copied().filter(|attempt| attempt.is_over() && self.plan.counts_for_findings(attempt))
    }

    pub fn sessions(&self) -> impl Iterator<Item = &'a Session> {
        let player = self.history.player;
        player.sessions.iter().filter(move |session| self.selection.has_sender(player, session))
    }

    pub fn rows(&self, wanted: impl Fn(Kind) -> bool + Copy) -> impl Iterator<Item = &'a Row> {
        self.sessions()
            .flat_map(|session| &session.rows)
            .filter(move |row| wanted(row.kind) && self.selection.has_row(row, self.plan.names))
    }

    /// Whether the game sends any.
    pub fn may_have(&self, kind: Kind) -> bool {
        self.plan.survey.kinds.contains(kind)
    }

    /// Like [`Self::rows`], but it does not look for a kind that the game never sends.
    pub fn rows_of(&self, kind: Kind) -> impl Iterator<Item = &'a Row> {
        self.may_have(kind).then(|| self.rows(move |own| own == kind)).into_iter().flatten()
    }

    /// A try's death, unless `--where` asks for other causes.
    pub fn death(&self, attempt: &Try<'a>) -> Option<&'a Row> {
        attempt.death().filter(|row| self.selection.picks_death(row, self.plan.names))
    }

    /// The same for what the map of deaths shows, which has fails too.
    pub fn mapped_loss(&self, attempt: &Try<'a>) -> Option<&'a Row> {
        attempt.mapped_loss().filter(|row| self.selection.picks_death(row, self.plan.names))
    }

    pub fn tag(&self, attempt: &Try<'_>, tag: Id) -> Id {
        filter::Key::Tag(tag).of_either([attempt.last(), attempt.first()], self.plan.names)
    }
}

type Observer = fn(&Seen<'_>, &mut Tally);

const TABLE_OBSERVERS: [Observer; 4] = [progress::outcomes, progress::deaths, progress::structure, checkpoints::funnel];
const DEEPER_OBSERVERS: [Observer; 11] = [
    progress::by_level,
    progress::choices,
    checkpoints::restarts,
    checkpoints::replays,
    combat::threats,
    combat::sessions,
    economy::resources,
    economy::character,
    experiments::arms,
    progress::steering,
    crate::tune::replay::observe,
];

#[derive(Clone, Default)]
pub struct Summary {
    pub events: u64,
    pub sessions: u64,
    pub players: u64,
    pub dates: Option<[Micros; 2]>,
    pub levels: FxHashMap<Id, LevelCounts>,
    pub tally: Tally,
    pub sheets: FxHashMap<usize, SheetGrids>,
    /// Players who are not yet in `levels`.
    uncounted: PlayerTable,
}

impl Summary {
    fn add_player(&mut self, seen: &Seen<'_>) -> Result<()> {
        if self.count_events(seen) || !seen.tries.is_empty() {
            self.players += 1;
            self.uncounted.add_player(seen);
            let deeper = if seen.plan.quick { &[][..] } else { &DEEPER_OBSERVERS };
            TABLE_OBSERVERS.iter().chain(deeper).for_each(|observe| observe(seen, &mut self.tally));
            grids::add_player(seen, &mut self.sheets);
            self.tally.end_player();
        }
        if self.uncounted.is_full() { self.count_levels() } else { Ok(()) }
    }

    fn count_levels(&mut self) -> Result<()> {
        for (level, counts) in std::mem::take(&mut self.uncounted).level_counts()? {
            self.levels.entry(level).or_default().merge(&counts);
        }
        Ok(())
    }

    /// Says whether the player has any.
    fn count_events(&mut self, seen: &Seen<'_>) -> bool {
        let sessions_before = self.sessions;
        let mut by_kind = [(0, 0_u32); Kind::Custom as usize];
        for session in seen.sessions() {
            let (mut events, mut first, mut last) = (0, Micros::MAX, LONG_PAST);
            for row in session.rows.iter().filter(|row| seen.selection.has_row(row, seen.plan.names)) {
                events += 1;
                (first, last) = (if row.date == LONG_PAST { first } else { first.min(row.date) }, last.max(row.date));
                match row.kind {
                    Kind::Custom => self.tally.count(Measure::Events.of(row.type_name), 1),
                    kind => by_kind[kind as usize] = (row.type_name, by_kind[kind as usize].1 + 1),
                }
            }
            self.add_dates((last != LONG_PAST).then_some([first, last]));
            self.events += events;
            self.sessions += u64::from(events > 0);
        }
        for (type_name, events) in by_kind.into_iter().filter(|(_, events)| *events > 0) {
            self.tally.add(Measure::Events.of(type_name), events, events.into());
        }
        self.sessions > sessions_before
    }

    fn add_dates(&mut self, dates: Option<[Micros; 2]>) {
        if let Some([first, last]) = dates {
            self.dates = Some(self.dates.map_or([first, last], |known| [known[0].min(first), known[1].max(last)]));
        }
    }

    pub fn merge(&mut self, other: Self, plan: &Plan<'_>) {
        self.events += other.events;
        self.sessions += other.sessions;
        self.players += other.players;
        self.add_dates(other.dates);
        self.tally.merge(other.tally);
        other.levels.into_iter().for_each(|(level, counts)| self.levels.entry(level).or_default().merge(&counts));
        for (sheet, grids) in other.sheets {
            self.sheets.entry(sheet).or_default().merge(grids, &plan.sheets[sheet].frame);
        }
    }

    pub fn counts(&self, level: Id) -> LevelCounts {
        self.levels.get(&level).copied().unwrap_or_default()
    }
}
