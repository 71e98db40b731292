//! Files into Postgres. Every row is known again by its content, so a failed import can simply be run again.

use std::{fs::File, ops::ControlFlow};

use playheat_schema::{Problem, reading::Reading, settings::Input};
use playheat_store::{
    Db, Game, Import,
    write::{Batch, Writer},
};

use super::{Error, Fault, Item, Progress, SourceFile, Tally, events::Reader, unmatched};

const ROWS_PER_TRANSACTION: usize = 10_000;

/// A batch, with the lines that its events and rejects came from.
struct Stretch {
    batch: Batch,
    events: Vec<(u64, Vec<Problem>)>,
    reject_lines: Vec<u64>,
}

/// Needs tokio's multi-threaded runtime.
pub async fn import(
    db: &mut Db,
    game: &Game,
    files: &[SourceFile],
    input: &Input,
    replace: bool,
    progress: Progress<'_>,
) -> Result<Tally, Error> {
    let reader = Reader::new(&game.name, input, progress)?;
    if replace {
        // What is there is only removed for files that can be read to their ends.
        let mut rehearsed = Tally::default();
        for file in files {
            rehearsed.reading.merge(reader.rehearse(file)?.reading);
        }
        unmatched::check(&reader, files, &rehearsed)?;
    }
    // Every file is checked, and undone if asked, before any is read: one file's rows may be another's duplicates.
    let fingerprints = files.iter().map(fingerprint).collect::<Result<Vec<_>, _>>()?;
    for (file, fingerprint) in files.iter().zip(&fingerprints) {
        prepare(db, game, file, fingerprint, &reader, replace).await?;
    }
    let mut writer = Writer::new(db.address().connect().await?).await?;
    let (mut tally, mut begun) = (Tally::default(), Vec::new());
    for (file, (path, content)) in files.iter().zip(fingerprints) {
        // What was removed to be replaced must get its replacement.
        if !replace {
            db.check_room(game).await?;
        }
        let (import, first_path) = match earlier_imports(db, game, &path, content).await?.into_iter().next() {
            Some(earlier) => (earlier.id, earlier.path),
            None => (*begun.push_mut(db.begin_import(game, &path, content, &input.fingerprint()).await?), path),
        };
        let file = &SourceFile { absolute: first_path.into(), ..file.clone() };
        let before = (tally.repaired, tally.rejected);
        let read = copy_file(&mut writer, &Batch::new(game.clone(), Some(import)), file, &reader, &mut tally);
        let recorded = db.finish_import(import, content, tally.repaired - before.0, tally.rejected - before.1).await;
        let reading = read?;
        recorded?;
        db.keep_reading(import, &reading).await?;
        tally.reading.merge(reading);
    }
    // Only the last row can show that a mapping matches nothing, and by then the others are stored without it.
    let matched = unmatched::check(&reader, files, &tally);
    for import in begun.into_iter().filter(|_| matched.is_err()) {
        db.undo_import(game, import).await?;
    }
    db.fold_changes().await?;
    db.trim_rejects().await?;
    matched.map(|()| tally)
}

/// The file's path, and a hash of all its bytes.
fn fingerprint(file: &SourceFile) -> Result<(String, i64), Error> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let read = File::open(&file.path).and_then(|mut opened| std::io::copy(&mut opened, &mut hasher));
    read.map_err(|error| Fault::from(error).in_file(&file.path))?;
    Ok((file.absolute.to_string_lossy().into_owned(), hasher.digest() as i64))
}

/// Imports from the same path, or of the same bytes from a path that is gone, since the file has then moved.
async fn earlier_imports(db: &mut Db, game: &Game, path: &str, content: i64) -> Result<Vec<Import>, Error> {
    let mut imports = db.earlier_imports(game, path, content).await?;
    imports.retain(|earlier| earlier.path == path || !std::path::Path::new(&earlier.path).exists());
    Ok(imports)
}

async fn prepare(
    db: &mut Db,
    game: &Game,
    file: &SourceFile,
    (path, content): &(String, i64),
    reader: &Reader<'_>,
    replace: bool,
) -> Result<(), Error> {
    for earlier in earlier_imports(db, game, path, *content).await? {
        let why = if earlier.mapping != reader.input.fingerprint() {
            Some("with other [input] settings")
        } else if !replace && !db.has_reading(earlier.id).await? && reader.rehearse(file)?.differs_from_first_release {
            Some("by an earlier playheat, which read it otherwise")
        } else {
            None
        };
        if replace || (why.is_some() && !db.import_stored_anything(earlier.id).await?) {
            let events = db.undo_import(game, earlier.id).await?;
            if events > 0 {
                tracing::info!("removed {events} events that were imported from {}", earlier.path);
            }
        } else if let Some(why) = why {
            let reason = format!("this file was imported {why}; add --replace to redo that import");
            return Err(Fault::new(reason).in_file(&file.path));
        }
    }
    Ok(())
}

/// Reads on one thread while the last stretch is written on this one.
fn copy_file(
    writer: &mut Writer,
    empty: &Batch,
    file: &SourceFile,
    reader: &Reader<'_>,
    tally: &mut Tally,
) -> Result<Reading, Error> {
    let (sender, stretches) = std::sync::mpsc::sync_channel(1);
    let fresh = || Stretch {
        batch: Batch::new(empty.game.clone(), empty.import),
        events: Vec::new(),
        reject_lines: Vec::new(),
    };
    let read = move || {
        let mut stretch = fresh();
        let read = reader.read(file, &mut |item| {
            match item {
                Item::Event { line, event, repairs } => {
                    stretch.batch.events.push(event);
                    stretch.events.push((line, repairs));
                }
                Item::Reject { line, reject } => {
                    stretch.batch.rejects.push(reject);
                    stretch.reject_lines.push(line);
                }
            }
            let full = stretch.events.len() + stretch.reject_lines.len() >= ROWS_PER_TRANSACTION;
            if full && sender.send(std::mem::replace(&mut stretch, fresh())).is_err() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        // If the writer has failed, its error is the one reported.
        let _ = sender.send(stretch);
        Ok(read.reading)
    };
    tokio::task::block_in_place(|| {
        std::thread::scope(|scope| {
            let reading = scope.spawn(read);
            for Stretch { batch, events, reject_lines } in stretches {
                let verdicts =
                    tokio::runtime::Handle::current().block_on(writer.write(&[&batch])).map_err(|error| {
                        let line = events.first().map_or(1, |(line, _)| *line);
                        Fault::at(line, format!("{error}. The rows before this one are stored; run the import again"))
                            .in_file(&file.path)
                    })?;
                batch
                    .rejects
                    .iter()
                    .zip(reject_lines)
                    .for_each(|(reject, line)| tally.reject(file, line, &reject.problem));
                events
                    .iter()
                    .zip(&verdicts[0])
                    .for_each(|((line, repairs), verdict)| tally.judge(file, *line, *verdict, repairs));
            }
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
