//! One bucket's events as a Parquet file, by session. Its footer lists the sessions. `props` has a file of its own with
//! the same rows, since few questions need it.

use std::{fs, ops::Range, path::Path, rc::Rc, sync::Arc};

use parquet::data_type::{DoubleType, FloatType, Int32Type, Int64Type};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    columns::{self, File, frame},
    source::{
        Id, NONE, Row,
        sessions::{Order, Unsorted},
    },
};

/// A session's owner, key, player and name, how many events it has here, and whether they were imported.
#[derive(Deserialize, Serialize)]
struct Entry(u64, i64, Option<Arc<str>>, Arc<str>, usize, bool);

/// Gives the file's checksum.
pub fn write_bucket(folder: &Path, bucket: usize, mut sessions: Vec<Unsorted>) -> Result<u64> {
    // So that a part's share of the file is one range of rows.
    sessions.sort_by_cached_key(Unsorted::owner);
    let entry = |one: &Unsorted| {
        Entry(one.owner(), one.key, one.player.clone(), one.name.clone(), one.rows.len(), one.is_imported)
    };
    let note = serde_json::json!(sessions.iter().map(entry).collect::<Vec<_>>()).to_string();
    let rows: Vec<_> = sessions.iter().flat_map(|session| session.rows.iter().zip(&session.order)).collect();
    let events = frame!(for (row, order) in rows => {
        seq: order.seq, arrival: order.arrival, date: row.date, time: row.time, value: row.value,
        event: row.type_name, level: row.level, name: row.name, cause: row.cause, context: row.context,
        x: row.at[0], y: row.at[1], z: row.at[2], from_x: row.from[0], from_y: row.from[1], from_z: row.from[2],
        health: row.health, duration: row.duration,
    });
    let save = |name: String, (bytes, checksum)| {
        fs::write(folder.join(name), bytes).map(|()| checksum).map_err(Error::writing)
    };
    let props = || sessions.iter().flat_map(|session| &session.props);
    if props().any(|props| !props.is_empty()) {
        let props = frame!(for text in props() => { props: *text });
        save(format!("{bucket}-props.parquet"), columns::write(&props, String::new(), true)?)?;
    }
    save(format!("{bucket}.parquet"), columns::write(&events, note, true)?)
}

/// A session's owner, and what gives its rows. They are made late, so that they are still in the processor's cache for
/// whatever comes next.
pub type Piece<'i> = (u64, Box<dyn FnOnce() -> Unsorted<'static> + 'i>);

pub struct Bucket {
    file: File,
    sessions: Vec<Entry>,
}

impl Bucket {
    pub fn open(folder: &Path, bucket: usize, checksum: u64) -> Result<Self> {
        let file = File::open(&folder.join(format!("{bucket}.parquet")), checksum)?;
        let sessions = serde_json::from_str(file.note()).map_err(|error| Error::Cache(error.to_string()))?;
        Ok(Self { file, sessions })
    }

    pub fn owners(&self) -> impl Iterator<Item = u64> {
        self.sessions.iter().map(|entry| entry.0)
    }

    /// `ids` has what the file's own ids stand for.
    pub fn sessions<'i>(self, wanted: impl Fn(u64) -> bool, ids: &'i [Id]) -> Result<Vec<Piece<'i>>> {
        let mut end = 0;
        let placed = self.sessions.into_iter().map(|entry| ((end..end + entry.4, end += entry.4).0, entry));
        let placed: Vec<_> = placed.filter(|(_, entry)| wanted(entry.0)).collect();
        let (Some((first, _)), Some((last, _))) = (placed.first(), placed.last()) else { return Ok(Vec::new()) };
        let (file, range) = (&self.file, first.start..last.end);
        macro_rules! read {
            ($type:ty: $($name:ident),*) => { $(let $name = file.values::<$type>(stringify!($name), range.clone())?;)* };
        }
        read!(Int64Type: seq, arrival, date);
        read!(Int32Type: event, level, name, cause, context);
        read!(DoubleType: time, value);
        read!(FloatType: x, y, z, from_x, from_y, from_z, health, duration);
        let row = move |at: usize| {
            let text = |column: &[i32]| column.get(at).map_or(NONE, |own| ids[*own as usize]);
            let float = |column: &[f32]| column.get(at).copied().unwrap_or(f32::NAN);
            let double = |column: &[f64]| column.get(at).copied().unwrap_or(f64::NAN);
            Row {
                time: double(&time),
                date: date[at],
                value: double(&value),
                type_name: text(&event),
                level: text(&level),
                name: text(&name),
                cause: text(&cause),
                context: text(&context),
                at: [float(&x), float(&y), float(&z)],
                from: [float(&from_x), float(&from_y), float(&from_z)],
                health: float(&health),
                duration: float(&duration),
                ..Row::BLANK
            }
        };
        let columns = Rc::new((row, move |at: usize| Order { seq: seq[at], arrival: arrival[at] }));
        let session = |(rows, Entry(owner, key, player, name, _, is_imported)): (Range<usize>, Entry)| -> Piece<'i> {
            let (rows, columns) = (rows.start - range.start..rows.end - range.start, columns.clone());
            let (empty, at) = (Unsorted::new(key, player, name, is_imported), move || rows.clone());
            (
                owner,
                Box::new(move || Unsorted {
                    rows: at().map(&columns.0).collect(),
                    order: at().map(&columns.1).collect(),
                    ..empty
                }),
            )
        };
        Ok(placed.into_iter().map(session).collect())
    }
}
