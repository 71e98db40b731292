//! From groups of JSON values to a batch for the store, with a fate for every event that was sent.

use std::sync::Arc;

use playheat_schema::{
    Event, Identity, Problem,
    json::{self, Member, Value, digest_members},
    ledger::Occurrences,
    problem::excerpt,
    read::{Draft, FieldReader, names::Field},
    settings::Input,
    time::Micros,
};
use playheat_store::{
    Game,
    write::{Batch, Reject, Stamp, Stamped},
};

use super::{
    Dialect, Limits, Refusal,
    parse::{Group, find_key},
    posthog,
    repeats::{Repeat, Sent},
};
use crate::envelope::not_an_object;

/// What an event costs in memory, on top of its text, until its transaction has committed.
const BYTES_PER_EVENT: usize = 600;

pub struct Decoded {
    pub batch: Stamped,
    pub notes: Notes,
    pub bytes: usize,
}

/// What the reply needs. Indexes count the events as they were sent.
#[derive(Default)]
pub struct Notes {
    pub sent: usize,
    /// For each of the batch's events.
    pub indexes: Vec<usize>,
    pub repaired: Vec<(usize, Problem)>,
    pub rejected: Vec<(usize, Problem)>,
    pub unidentified: usize,
    /// PostHog's replies name events by these.
    pub uuids: Vec<Option<String>>,
}

pub struct Arrival {
    pub dialect: Dialect,
    pub received_at: Micros,
    /// From a header, where the dialect has one.
    pub sent_at: Option<Micros>,
}

struct Decoder<'a> {
    arrival: &'a Arrival,
    reader: FieldReader,
    draft: Draft,
    occurrences: Occurrences,
    decoded: Decoded,
}

pub fn decode(groups: Vec<Group<'_>>, game: Game, arrival: &Arrival, limits: &Limits) -> Result<Decoded, Refusal> {
    let mut decoder = Decoder {
        arrival,
        reader: FieldReader::new(game.name.clone(), Input::default(), limits.fields()),
        draft: Draft::default(),
        occurrences: Occurrences::default(),
        decoded: Decoded {
            batch: Stamped { originals: Batch::new(game, None), stamps: Vec::new() },
            notes: Notes::default(),
            bytes: 0,
        },
    };
    for group in groups {
        let (shared, events) = match group {
            Group::Events { shared, events } => (shared, events),
            Group::Broken { line, problem } => {
                decoder.reject(problem, line, None);
                continue;
            }
        };
        let base = decoder.envelope(shared);
        let originals = events.iter().filter(|event| matches!(event, Sent::Value(_))).count();
        decoder.decoded.batch.originals.events.reserve(originals);
        decoder.decoded.batch.stamps.reserve(events.len());
        decoder.decoded.notes.indexes.reserve(events.len());
        for event in events {
            match event {
                Sent::Value(event) => decoder.event(event, &base),
                Sent::Repeat(repeat) => decoder.repeat(&repeat, &base),
            }
            // A small body can name a large envelope for each of many events.
            if decoder.decoded.bytes > limits.max_inflated_bytes + BYTES_PER_EVENT * decoder.decoded.notes.sent {
                let limit = limits.max_inflated_bytes;
                return Err(Refusal::TooLarge(format!(
                    "with the envelope's fields, the events are over {limit} bytes"
                )));
            }
        }
    }
    Ok(decoder.decoded)
}

impl Decoder<'_> {
    fn envelope(&self, mut shared: Vec<Member<'_>>) -> Result<Draft, Problem> {
        if self.arrival.dialect != Dialect::Native {
            shared.retain(|(name, _)| name == "sent_at");
        }
        // A batch's own number, were its events to inherit it, would make all but one of them duplicates.
        for (name, _) in shared.iter_mut().filter(|(name, _)| Field::Seq.is_named(name)) {
            *name = format!("batch_{name}").into();
        }
        let mut base = Draft::default();
        base.sent_at = self.arrival.sent_at;
        self.reader.read(&shared, &base)
    }

    fn event(&mut self, sent: Value<'_>, base: &Result<Draft, Problem>) {
        if self.arrival.dialect == Dialect::PostHogV1 {
            self.decoded.notes.uuids.resize(self.decoded.notes.sent, None);
            self.decoded
                .notes
                .uuids
                .push(sent.get("uuid").and_then(Value::as_str).map(|uuid| excerpt(uuid, 64).to_owned()));
        }
        let record = match sent {
            Value::Object(record) if self.arrival.dialect == Dialect::Native => record,
            Value::Object(record) => posthog::record(record),
            other => return self.reject(not_an_object(&other), &other.to_json(), base.as_ref().ok()),
        };
        if let Err(problem) = base.as_ref().map_err(Problem::clone).and_then(|base| self.accept(&record, base)) {
            let sender = self.reader.sender(&record, base.as_ref().ok());
            self.reject(problem, &Value::Object(record).to_json(), Some(&sender));
        }
    }

    fn repeat(&mut self, repeat: &Repeat<'_>, base: &Result<Draft, Problem>) {
        let Decoded { batch, notes, .. } = &self.decoded;
        // While none has been rejected or repaired, the batch's events are just those that were sent.
        let sound = base.as_ref().ok().filter(|_| notes.rejected.is_empty() && notes.repaired.is_empty());
        let stamp = sound.and_then(|base| {
            let original = &batch.stamps[batch.stamps.len() - repeat.back];
            repeat.stamp(original, |time| base.clock_offset(time, Some(self.arrival.received_at)))
        });
        match stamp {
            Some(stamp) => self.stamp(stamp),
            None => self.event(json::parse(repeat.text, usize::MAX).expect("it is its original's JSON"), base),
        }
    }

    fn accept(&mut self, record: &[Member<'_>], base: &Draft) -> Result<(), Problem> {
        let draft = &mut self.draft;
        self.reader.read_into(draft, record, base)?;
        if self.arrival.dialect != Dialect::Native && draft.session.is_none() {
            draft.session.clone_from(&draft.player);
        }
        let (mut event, repairs) = self.reader.finish(draft, Some(self.arrival.received_at))?;
        if event.identity == Identity::Unknown {
            event.identity = self.identity(&event, record);
        }
        self.keep(event, repairs);
        Ok(())
    }

    fn keep(&mut self, event: Event, repairs: Vec<Problem>) {
        let Decoded { batch: Stamped { originals, stamps }, notes, bytes } = &mut self.decoded;
        notes.unidentified += usize::from(event.identity == Identity::Unknown);
        for repair in repairs {
            *bytes += repair.message.len();
            originals.repairs.push((stamps.len(), repair.code));
            notes.repaired.push((notes.sent, repair));
        }
        let stamp = Stamp::of(originals.events.len(), &event);
        originals.events.push(event);
        self.stamp(stamp);
    }

    /// A repeat counts as much as a whole event, since the writer may have to make it one.
    #[inline(always)]
    fn stamp(&mut self, stamp: Stamp) {
        let Decoded { batch: Stamped { originals, stamps }, notes, bytes } = &mut self.decoded;
        let event = &originals.events[stamp.original];
        let own_context =
            stamps.last().is_none_or(|last| !same(&originals.events[last.original].context, &event.context));
        let context = event.context.as_deref().filter(|_| own_context);
        let texts =
            [event.props.as_deref(), event.id.as_deref(), event.name.as_deref(), event.cause.as_deref(), context];
        *bytes += BYTES_PER_EVENT + texts.iter().flatten().map(|text| text.len()).sum::<usize>();
        notes.indexes.push(notes.sent);
        notes.sent += 1;
        stamps.push(stamp);
    }

    /// An event's own fields as sent, with what it took from the envelope. `sent_at` changes on each retry.
    fn identity(&mut self, event: &Event, record: &[Member<'_>]) -> Identity {
        let digest = |text: Option<&str>, seed| Value::Text(text.unwrap_or_default().into()).digest(seed);
        if event.id.is_some() && self.arrival.dialect != Dialect::Native {
            return Identity::Content(digest(event.id.as_deref(), digest(Some(&event.type_name), 0)));
        }
        if event.id.is_none() && event.time.is_none() {
            return Identity::Unknown;
        }
        let inherited =
            [Some(&*event.type_name), event.id.as_deref(), event.level.as_deref(), event.context.as_deref()];
        let seed = inherited.into_iter().fold(event.time.unwrap_or(0) as u64, |seed, text| digest(text, seed));
        let own = record.iter().filter(|(name, _)| !Field::SentAt.is_named(name));
        Identity::Content(self.occurrences.number(digest_members(own, seed)))
    }

    fn reject(&mut self, problem: Problem, body: &str, sender: Option<&Draft>) {
        let Decoded { batch, notes, bytes } = &mut self.decoded;
        let reject = kept(problem.clone(), body, sender);
        *bytes += BYTES_PER_EVENT + reject.body.len();
        batch.originals.rejects.push(reject);
        notes.rejected.push((notes.sent, problem));
        notes.sent += 1;
    }
}

/// `==` would compare the bytes even of a text that is shared.
fn same(one: &Option<Arc<str>>, other: &Option<Arc<str>>) -> bool {
    one.as_ref().zip(other.as_ref()).is_some_and(|(one, other)| Arc::ptr_eq(one, other)) || one == other
}

/// A reject as it is stored: cut short, and without the key.
pub fn kept(problem: Problem, body: &str, sender: Option<&Draft>) -> Reject {
    let redact = |text: &str| find_key(text).map_or_else(|| text.to_owned(), |key| text.replace(key, "ph_..."));
    let redacted = redact(excerpt(body, Reject::BODY_BYTES + 64));
    Reject {
        problem: Problem::new(problem.code, redact(&problem.message)),
        session: sender.and_then(|draft| draft.session.clone()),
        player: sender.and_then(|draft| draft.player.clone()),
        body: excerpt(&redacted, Reject::BODY_BYTES).to_owned(),
    }
}
