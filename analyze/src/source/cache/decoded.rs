//! A file that has been read. It stays in columns, and a session's rows are put together when its turn comes.

use std::{ops::Range, sync::LazyLock};

use super::file::{Entry, Numbers};
use crate::source::{Id, Row, sessions::Order, sign_ins::real};

static BLANKS: LazyLock<[Row; 32]> = LazyLock::new(|| [Row::new(None, None, None, [[None; 3]; 2], [None; 2]); _]);

pub struct Decoded<'i> {
    pub(super) numbers: Numbers,
    pub(super) sessions: Vec<Entry>,
    /// What the file's own ids stand for.
    pub(super) ids: &'i [Id],
}

/// What one file has of a session.
pub struct Piece<'f> {
    file: &'f Decoded<'f>,
    entry: &'f Entry,
}

impl Decoded<'_> {
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.sessions.iter().map(|entry| Piece { file: self, entry })
    }
}

#[inline]
fn fill<T: Copy>(rows: &mut [Row], column: &[T], range: &Range<usize>, set: impl Fn(&mut Row, T)) {
    rows.iter_mut().zip(column.get(range.clone()).unwrap_or_default()).for_each(|(row, value)| set(row, *value));
}

impl<'f> Piece<'f> {
    /// Its player, and its session's name and key.
    pub fn sender(&self) -> (Option<&'f str>, &'f str, i64) {
        (self.entry.player.as_deref(), &self.entry.name, self.entry.key)
    }

    /// Its player, or else its session.
    pub fn owner(&self) -> Result<&'f str, &'f str> {
        real(self.entry.player.as_deref()).ok_or(&self.entry.name)
    }

    pub fn add_to(&self, rows: &mut Vec<Row>, order: &mut Vec<Order>) {
        let (Numbers { counters, ids, doubles, floats }, range) = (&self.file.numbers, &self.entry.rows);
        let [seqs, arrivals] = [&counters[0], &counters[1]].map(|column| &column[range.clone()]);
        order.extend(seqs.iter().zip(arrivals).map(|(&seq, &arrival)| Order { seq, arrival }));
        let first = rows.len();
        // Copying a block is several times quicker than writing each field.
        for start in (0..range.len()).step_by(BLANKS.len()) {
            rows.extend_from_slice(&BLANKS[..BLANKS.len().min(range.len() - start)]);
        }
        let (rows, id) = (&mut rows[first..], |own: i32| self.file.ids[own as usize]);
        fill(rows, &counters[2], range, |row, date| row.date = date);
        fill(rows, &ids[0], range, |row, own| row.type_name = id(own));
        fill(rows, &ids[1], range, |row, own| row.level = id(own));
        fill(rows, &ids[2], range, |row, own| row.name = id(own));
        fill(rows, &ids[3], range, |row, own| row.cause = id(own));
        fill(rows, &ids[4], range, |row, own| row.context = id(own));
        fill(rows, &doubles[0], range, |row, time| row.time = time);
        fill(rows, &doubles[1], range, |row, value| row.value = value);
        for axis in 0..3 {
            fill(rows, &floats[axis], range, |row, at| row.at[axis] = at);
            fill(rows, &floats[3 + axis], range, |row, from| row.from[axis] = from);
        }
        fill(rows, &floats[6], range, |row, health| row.health = health);
        fill(rows, &floats[7], range, |row, duration| row.duration = duration);
    }
}
