//! A source that holds its events in memory, for a report straight from files.

use playheat_schema::{Event, reading::Reading, time::Micros};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    InputCounts, Names, Player, Remarks, Row, Source,
    names::NamesBuilder,
    sessions::{self, Order, Sorted, Unsorted},
    sign_ins,
};
use crate::Result;

const EVENTS_PER_PART: usize = 250_000;

pub struct EventTable {
    names: Names,
    players: Vec<Player>,
    parts: usize,
    input: InputCounts,
    remarks: Remarks,
}

impl EventTable {
    /// With how its files were read.
    pub fn with_reading(mut self, reading: Reading) -> Self {
        self.remarks.reading = Some(reading);
        self
    }

    /// The number of parts changes no figure.
    pub fn in_parts(self, parts: usize) -> Self {
        Self { parts: parts.max(1), ..self }
    }
}

impl Source for EventTable {
    fn names(&self) -> &Names {
        &self.names
    }

    fn input(&self) -> InputCounts {
        self.input
    }

    fn remarks(&self) -> Remarks {
        self.remarks.clone()
    }

    fn part_count(&self) -> usize {
        self.parts
    }

    fn each_player(&self, part: usize, visit: &mut dyn FnMut(&Player) -> Result<()>) -> Result<()> {
        let edge = |part| self.players.len() * part / self.parts;
        self.players[edge(part)..edge(part + 1)].iter().try_for_each(visit)
    }
}

#[derive(Default)]
pub struct TableBuilder {
    names: NamesBuilder,
    session_indexes: FxHashMap<u128, usize>,
    sessions: Vec<Unsorted>,
    events: i64,
    remarks: Remarks,
    /// When the first event came, which is as good as an import's time of arrival.
    began: Option<Micros>,
}

impl TableBuilder {
    /// Events must come in their order of arrival, without duplicates.
    pub fn push(&mut self, event: &Event) {
        let texts = [
            Some(&*event.type_name),
            event.level.as_deref(),
            event.name.as_deref(),
            event.cause.as_deref(),
            event.context.as_deref(),
        ];
        let now = *self.began.get_or_insert_with(|| chrono::Utc::now().timestamp_micros());
        let date = self.remarks.date(event.time, event.clock_offset, now, false);
        self.remarks.add_level(event.level.is_some(), event.props.as_deref());
        let row = Row::new(event.time, date, event.value, [event.position, event.from], [event.health, event.duration]);
        let row = row.with_ids(texts.map(|text| self.names.intern(text)));
        self.names.contexts.insert(row.context);
        let index = *self.session_indexes.entry(event.session.key.as_u128()).or_insert_with(|| {
            let (player, name) = (event.session.player.clone(), event.session.name.clone());
            self.sessions.push(Unsorted { key: 0, player, name, rows: Vec::new(), order: Vec::new() });
            self.sessions.len() - 1
        });
        self.sessions[index].rows.push(row);
        self.sessions[index].order.push(Order { seq: event.seq().unwrap_or(-1), arrival: self.events });
        self.events += 1;
    }

    pub fn finish(mut self, repaired: u64, rejected: u64) -> EventTable {
        for (unnamed, named) in sign_ins::find(self.sessions.iter().map(|one| (&*one.name, one.player.as_deref()))) {
            let [unnamed, named] = self.sessions.get_disjoint_mut([unnamed, named]).expect("they are two sessions");
            named.rows.append(&mut unnamed.rows);
            named.order.append(&mut unnamed.order);
            self.remarks.sign_ins += 1;
        }
        self.sessions.retain(|session| !session.rows.is_empty());
        let (names, new_ids) = self.names.finish();
        let sorted = self.sessions.into_par_iter().map(|mut session| {
            session.rows.iter_mut().for_each(|row| *row = row.with_ids(row.ids().map(|id| new_ids[id as usize])));
            Sorted::new(session.player, session.name, session.rows, &session.order, &names)
        });
        let players = sessions::players(sorted.collect());
        let parts = (self.events as usize).div_ceil(EVENTS_PER_PART).max(rayon::current_num_threads());
        EventTable {
            names,
            players,
            parts,
            input: InputCounts { read: self.events as u64 + rejected, repaired, rejected },
            remarks: self.remarks,
        }
    }
}
