//! A file's records as events: carrying sessions over, applying defaults, and telling equal rows apart.

use std::{ops::ControlFlow, sync::Arc};

use playheat_schema::{
    Code, Event, Identity, Problem, Session,
    event::hashed_key,
    json::{Member, Value, digest_members},
    ledger::{Ledger, Occurrences, Verdict},
    problem::excerpt,
    read::{Draft, FieldLimits, FieldReader, mapping, numbers::Separators},
    settings::{Decimal, Input},
};
use playheat_store::write::Reject;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, Fault, Progress, Record, SourceFile, open, survey};

/// With this many records and no type among them, the mapping is at fault and not the rows.
const RECORDS_TO_FIND_A_TYPE: u64 = 1_000;
const EXAMPLES_SHOWN: usize = 5;

pub enum Item {
    Event { line: u64, event: Event, repairs: Vec<Problem> },
    Reject { line: u64, reject: Reject },
}

/// What became of the rows read. `stored + duplicates + rejected` is all of them.
#[derive(Debug, Default)]
pub struct Tally {
    pub stored: u64,
    pub duplicates: u64,
    pub repaired: u64,
    pub rejected: u64,
    /// The first few rejects, and the first repair of each kind, with their files and lines.
    pub examples: Vec<String>,
    repairs_shown: Vec<Code>,
}

impl Tally {
    pub(super) fn reject(&mut self, file: &SourceFile, line: u64, problem: &Problem) {
        self.rejected += 1;
        if self.rejected <= EXAMPLES_SHOWN as u64 {
            self.examples.push(format!("{}, line {line}: rejected: {problem}", file.path.display()));
        }
    }

    pub(super) fn judge(&mut self, file: &SourceFile, line: u64, verdict: Verdict, repairs: &[Problem]) {
        match verdict.problem() {
            Some(problem) => self.reject(file, line, &problem),
            None if verdict == Verdict::Duplicate => self.duplicates += 1,
            None => {
                self.stored += 1;
                self.repaired += u64::from(!repairs.is_empty());
                for repair in repairs {
                    if !self.repairs_shown.contains(&repair.code) {
                        self.repairs_shown.push(repair.code);
                        self.examples.push(format!("{}, line {line}: repaired: {repair}", file.path.display()));
                    }
                }
            }
        }
    }
}

/// Reads files by the rule that Postgres applies to duplicates, for a report that needs no database.
pub fn read_distinct(
    files: &[SourceFile],
    input: &Input,
    progress: Progress<'_>,
    mut keep: impl FnMut(&Event),
) -> Result<Tally, Error> {
    let mut tally = Tally::default();
    let mut ledgers: FxHashMap<u128, Ledger> = FxHashMap::default();
    let mut contents: FxHashSet<u64> = FxHashSet::default();
    for file in files {
        read_events(file, "", input, progress, &mut |item| {
            match item {
                Item::Reject { line, reject } => tally.reject(file, line, &reject.problem),
                Item::Event { line, event, repairs } => {
                    let session = event.session.key.as_u128();
                    let verdict = match event.identity {
                        Identity::Seq(seq) => ledgers.entry(session).or_default().admit(seq, &event, false),
                        // Within one file, every row's content is its own already.
                        Identity::Content(digest) if files.len() > 1 && !contents.insert(digest ^ session as u64) => {
                            Verdict::Duplicate
                        }
                        _ => Verdict::New,
                    };
                    tally.judge(file, line, verdict, &repairs);
                    if verdict == Verdict::New {
                        keep(&event);
                    }
                }
            }
            ControlFlow::Continue(())
        })?;
    }
    Ok(tally)
}

pub fn read_events(
    file: &SourceFile,
    game: &str,
    input: &Input,
    progress: Progress<'_>,
    sink: &mut dyn FnMut(Item) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut read = || {
        let mut rows = Rows::new(file, game, input)?;
        let mut fault = None;
        open::records(&file.path, input, progress, &mut |record| match rows.item(record) {
            Ok(item) => sink(item),
            Err(found) => {
                fault = Some(found);
                ControlFlow::Break(())
            }
        })?;
        fault.map_or_else(|| rows.check_for_types(), Err)
    };
    read().map_err(|fault| fault.in_file(&file.path))
}

/// A session's name and its player.
type Sender = (Arc<str>, Option<Arc<str>>);

struct Rows<'f> {
    file: &'f SourceFile,
    game: &'f str,
    input: &'f Input,
    reader: FieldReader,
    /// The defaults, less the three that apply only after carry-over, which `fallback` has.
    base: Draft,
    fallback: Draft,
    occurrences: Occurrences,
    previous: Option<Sender>,
    session_of_player: FxHashMap<Arc<str>, Arc<str>>,
    sessions_with_a_level: FxHashSet<u128>,
    outcomes_alone: Option<bool>,
    file_session: Option<Arc<Session>>,
    untyped: u64,
    any_typed: bool,
}

impl<'f> Rows<'f> {
    fn new(file: &'f SourceFile, game: &'f str, input: &'f Input) -> Result<Self, Fault> {
        let reader = FieldReader::new(game.into(), input.clone(), FieldLimits::default());
        let fallback = reader
            .defaults()
            .map_err(|problem| Fault { line: None, reason: format!("[input] defaults: {problem}") })?;
        let mut base = fallback.clone();
        (base.session, base.player, base.level) = (None, None, None);
        Ok(Self {
            file,
            game,
            input,
            reader,
            base,
            fallback,
            occurrences: Occurrences::default(),
            previous: None,
            session_of_player: FxHashMap::default(),
            sessions_with_a_level: FxHashSet::default(),
            outcomes_alone: None,
            file_session: None,
            untyped: 0,
            any_typed: false,
        })
    }

    fn item(&mut self, Record { line, members, comma_locale }: Record<'_>) -> Result<Item, Fault> {
        let mut record = match members {
            Ok(record) => record,
            Err(problem) => {
                return Ok(Item::Reject {
                    line,
                    reject: Reject { problem, session: None, player: None, body: String::new() },
                });
            }
        };
        self.input.drop.iter().for_each(|path| mapping::remove(&mut record, path));
        if self.reader.separators == Separators::Ungrouped {
            self.reader.separators = Separators::Undecided { doubt_points: comma_locale };
        }
        let digest = self.occurrences.number(digest_members(record.iter(), 0));
        let read = match self.read(&record, line)? {
            Ok(draft) => self.event(draft, digest)?,
            Err(problem) => Err(problem),
        };
        let problem = match read {
            Ok((event, repairs)) => {
                self.any_typed = true;
                return Ok(Item::Event { line, event, repairs });
            }
            Err(problem) => problem,
        };
        self.untyped += u64::from(problem.code == Code::MissingType);
        if self.untyped == RECORDS_TO_FIND_A_TYPE {
            self.check_for_types()?;
        }
        let mut sender = self.reader.sender(&record, None);
        // The rows after a rejected one still belong to the session that it named.
        if sender.session.is_some() {
            self.carry_sender(&mut sender);
        }
        let body = excerpt(&Value::Object(record).to_json(), Reject::BODY_BYTES).to_owned();
        Ok(Item::Reject { line, reject: Reject { problem, session: sender.session, player: sender.player, body } })
    }

    /// A value that could be read two ways is settled by the rest of the file, or stops the import.
    fn read(&mut self, record: &[Member<'_>], line: u64) -> Result<Result<Draft, Problem>, Fault> {
        loop {
            let problem = match self.reader.read(record, &self.base) {
                Err(problem) if matches!(problem.code, Code::AmbiguousDate | Code::AmbiguousNumber) => problem,
                read => return Ok(read),
            };
            let undecided = || Fault::at(line, &problem);
            if problem.code == Code::AmbiguousDate {
                self.reader.date_order = Some(survey::date_order(&self.file.path, self.input)?.ok_or_else(undecided)?);
            } else {
                let decimal: Decimal = survey::decimal(&self.file.path, self.input)?.ok_or_else(undecided)?;
                self.reader.separators = Separators::Known(decimal);
            }
        }
    }

    fn carry_sender(&mut self, draft: &mut Draft) {
        match (&draft.session, &draft.player) {
            (Some(session), Some(player)) if self.session_of_player.get(player) != Some(session) => {
                self.session_of_player.insert(player.clone(), session.clone());
            }
            (Some(_), _) => {}
            (None, Some(player)) => {
                let unowned = self.previous.as_ref().filter(|(_, player)| player.is_none()).map(|(session, _)| session);
                let session = self.session_of_player.get(player).or(unowned).or(self.fallback.session.as_ref());
                draft.session = Some(session.unwrap_or(player).clone());
                return;
            }
            (None, None) => {
                (draft.session, draft.player) =
                    self.previous.clone().map_or((None, None), |(session, player)| (Some(session), player))
            }
        }
        self.previous = draft.session.clone().map(|session| (session, draft.player.clone()));
    }

    fn event(&mut self, mut draft: Draft, digest: u64) -> Result<Result<(Event, Vec<Problem>), Problem>, Fault> {
        self.carry_sender(&mut draft);
        draft.player = draft.player.or_else(|| self.fallback.player.clone());
        draft.session = draft.session.or_else(|| self.fallback.session.clone());
        let mut named_by_file = false;
        if draft.session.is_none() {
            let alone =
                self.outcomes_alone.map_or_else(|| survey::is_outcomes_alone(&self.file.path, self.input), Ok)?;
            (self.outcomes_alone, named_by_file) = (Some(alone), true);
            let name = &self.file.name;
            draft.session = Some(if alone { format!("{name}#{digest:016x}").into() } else { name.as_str().into() });
        }
        Ok(self.reader.finish(&mut draft, None).map(|(mut event, repairs)| {
            if event.identity == Identity::Unknown {
                event.identity = Identity::Content(digest);
            }
            if named_by_file {
                // By the whole path, so that two testers' `log.csv` stay apart, and by the first row, for a log that is overwritten.
                let Session { name, player, .. } = &*event.session;
                let key =
                    || hashed_key(&["file", self.game, &self.file.absolute.to_string_lossy(), &digest.to_string()]);
                let session = || Arc::new(Session { key: key(), name: name.clone(), player: player.clone() });
                event.session = if self.outcomes_alone == Some(true) {
                    session()
                } else {
                    self.file_session.get_or_insert_with(session).clone()
                };
            }
            match (&event.level, &self.fallback.level) {
                (Some(_), Some(_)) => drop(self.sessions_with_a_level.insert(event.session.key.as_u128())),
                (None, Some(level)) if !self.sessions_with_a_level.contains(&event.session.key.as_u128()) => {
                    event.level = Some(level.clone())
                }
                _ => {}
            }
            (event, repairs)
        }))
    }

    fn check_for_types(&self) -> Result<(), Fault> {
        if self.any_typed || self.untyped == 0 {
            return Ok(());
        }
        let mut outline = survey::Outline::default();
        survey::outline(&self.file.path, self.input, &mut outline)?;
        let columns: Vec<_> = outline.columns.iter().take(40).map(|(name, ..)| name.as_str()).collect();
        let reason = format!(
            "no column says what type each event is. The columns are: {}.\n\
             Name the one that does in playheat.toml, or say what every row is:\n\n\
             [input]\n\
             fields = {{ type = \"COLUMN\" }}\n\
             # or: defaults = {{ type = \"death\" }}\n\
             # or, for a file with no header: columns = [\"type\", \"session\", \"time\"]\n\n\
             Events that are grouped by kind in separate lists need a file for each list.",
            columns.join(", ")
        );
        Err(Fault { line: None, reason })
    }
}
