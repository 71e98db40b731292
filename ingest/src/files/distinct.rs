//! Reading files by the rule that Postgres applies to duplicates, for a report that needs no database.

use std::ops::ControlFlow;

use playheat_schema::{
    Event, Identity,
    ledger::{Ledger, Verdict},
    settings::Input,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, Item, Progress, SourceFile, Tally, events::Reader, unmatched};

pub fn read_distinct(
    files: &[SourceFile],
    input: &Input,
    progress: Progress<'_>,
    mut keep: impl FnMut(&Event),
) -> Result<Tally, Error> {
    let (mut reader, mut tally) = (Reader::new("", input, progress)?, Tally::default());
    reader.recognises_rows = files.len() > 1;
    let mut ledgers: FxHashMap<u128, Ledger> = FxHashMap::default();
    let mut contents: FxHashSet<u64> = FxHashSet::default();
    for file in files {
        let read = reader.read(file, &mut |item| {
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
        tally.reading.merge(read.reading);
    }
    unmatched::check(&reader, files, &tally)?;
    Ok(tally)
}
