//! Files into Postgres. Every row is known again by its content, so a failed import can simply be run again.

use std::{fs::File, ops::ControlFlow};

use playheat_schema::{Problem, settings::Input};
use playheat_store::{
    Db, Game, Import,
    write::{Batch, Writer},
};

use super::{Error, Fault, Item, Progress, SourceFile, Tally, read_events};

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
    // Every file is checked, and undone if asked, before any is read: one file's rows may be another's duplicates.
    let fingerprints = files.iter().map(fingerprint).collect::<Result<Vec<_>, _>>()?;
    for (file, fingerprint) in files.iter().zip(&fingerprints) {
        prepare(db, game, file, fingerprint, input, replace).await?;
    }
    let mut writer = Writer::new(db.address().connect().await?).await?;
    let mut tally = Tally::default();
    for (file, (path, content)) in files.iter().zip(fingerprints) {
        // What was removed to be replaced must get its replacement.
        if !replace {
            db.check_room(game).await?;
        }
        let (import, first_path) = match earlier_imports(db, game, &path, content).await?.into_iter().next() {
            Some(earlier) => (earlier.id, earlier.path),
            None => (db.begin_import(game, &path, content, &input.fingerprint()).await?, path),
        };
        let file = &SourceFile { absolute: first_path.into(), ..file.clone() };
        let before = (tally.repaired, tally.rejected);
        let outcome =
            copy_file(&mut writer, &Batch::new(game.clone(), Some(import)), file, input, progress, &mut tally);
        let recorded = db.finish_import(import, content, tally.repaired - before.0, tally.rejected - before.1).await;
        outcome?;
        recorded?;
    }
    db.fold_changes().await?;
    db.trim_rejects().await?;
    Ok(tally)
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
    input: &Input,
    replace: bool,
) -> Result<(), Error> {
    if replace {
        // What is there is only removed for a file that can be read to its end.
        read_events(file, &game.name, input, &|_| {}, &mut |_| ControlFlow::Continue(()))?;
    }
    for earlier in earlier_imports(db, game, path, *content).await? {
        let remapped = earlier.mapping != input.fingerprint();
        if replace || (remapped && !db.import_stored_anything(earlier.id).await?) {
            let events = db.undo_import(game, earlier.id).await?;
            if events > 0 {
                tracing::info!("removed {events} events that were imported from {}", earlier.path);
            }
        } else if remapped {
            let reason =
                "this file was imported with other [input] settings; add --replace to redo that import".to_owned();
            return Err(Fault { line: None, reason }.in_file(&file.path));
        }
    }
    Ok(())
}

/// Reads on one thread while the last stretch is written on this one.
fn copy_file(
    writer: &mut Writer,
    empty: &Batch,
    file: &SourceFile,
    input: &Input,
    progress: Progress<'_>,
    tally: &mut Tally,
) -> Result<(), Error> {
    let (sender, stretches) = std::sync::mpsc::sync_channel(1);
    let fresh = || Stretch {
        batch: Batch::new(empty.game.clone(), empty.import),
        events: Vec::new(),
        reject_lines: Vec::new(),
    };
    let read = move || {
        let mut stretch = fresh();
        read_events(file, &empty.game.name, input, progress, &mut |item| {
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
        Ok(())
    };
    tokio::task::block_in_place(|| {
        std::thread::scope(|scope| {
            let reader = scope.spawn(read);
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
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
