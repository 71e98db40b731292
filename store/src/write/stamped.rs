//! A batch in which events that differ only in their numbers share the rest, as most movement samples do.

use std::borrow::Cow;

use playheat_schema::{Event, Identity, time::Micros};

use super::Batch;

/// An event's own numbers, and where the rest of it is.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub original: usize,
    pub identity: Identity,
    pub time: Option<Micros>,
    pub clock_offset: Option<Micros>,
    pub position: [Option<f32>; 3],
}

impl Stamp {
    pub fn of(original: usize, &Event { identity, time, clock_offset, position, .. }: &Event) -> Self {
        Self { original, identity, time, clock_offset, position }
    }

    pub fn on(&self, originals: &[Event]) -> Event {
        let Self { original, identity, time, clock_offset, position } = *self;
        Event { identity, time, clock_offset, position, ..originals[original].clone() }
    }
}

#[derive(Debug)]
pub struct Stamped {
    /// Its `events` are only the originals. The indexes in its `repairs` are into `stamps`.
    pub originals: Batch,
    /// One for each event, in order, and so at least one for each original.
    pub stamps: Vec<Stamp>,
}

impl Stamped {
    pub fn in_full(&self) -> Cow<'_, Batch> {
        let Batch { game, import, events, repairs, rejects } = &self.originals;
        if self.stamps.len() == events.len() {
            return Cow::Borrowed(&self.originals);
        }
        let events = self.stamps.iter().map(|stamp| stamp.on(events)).collect();
        Cow::Owned(Batch {
            game: game.clone(),
            import: *import,
            events,
            repairs: repairs.clone(),
            rejects: rejects.clone(),
        })
    }
}
