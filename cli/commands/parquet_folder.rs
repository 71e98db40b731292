//! Events as a folder of Parquet files, partitioned by game and day as warehouses expect.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use chrono::DateTime;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use playheat_schema::{event::calendar_date, wire};
use playheat_store::read::Arrival;

use super::parquet_export::ParquetRows;

/// Events come roughly in order of their days. Past this many open files, all are ended and new ones begun.
const MOST_OPEN: usize = 100;
const MOST_WAITING_ROWS: usize = 400_000;
/// What Hive, Spark and DuckDB read as null.
const UNDATED: &str = "__HIVE_DEFAULT_PARTITION__";
const PREFIX: &str = "playheat-";

pub struct ParquetFolder {
    home: PathBuf,
    /// Files are made here, so that a failed export leaves the last one as it was.
    aside: tempfile::TempDir,
    open: BTreeMap<String, ParquetRows>,
    /// Each file's day. Its number is its place here.
    days: Vec<String>,
    rows: usize,
}

impl ParquetFolder {
    pub fn new(out: &Path, game: &str) -> io::Result<Self> {
        let game = utf8_percent_encode(game, &const { NON_ALPHANUMERIC.remove(b'-').remove(b'_') }).to_string();
        let home = out.join(format!("game={game}"));
        fs::create_dir_all(&home)?;
        Ok(Self { aside: tempfile::tempdir_in(&home)?, home, open: BTreeMap::new(), days: Vec::new(), rows: 0 })
    }

    pub fn push(&mut self, arrival: &Arrival) -> io::Result<()> {
        let date = calendar_date(arrival.event.time, arrival.event.clock_offset, arrival.live())
            .and_then(DateTime::from_timestamp_micros);
        let day = date.map_or(UNDATED.to_owned(), |date| date.date_naive().to_string());
        if self.open.len() >= MOST_OPEN && !self.open.contains_key(&day) {
            self.close_all()?;
        }
        let file = match self.open.entry(day) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => {
                let file = File::create(self.aside.path().join(self.days.len().to_string()))?;
                self.days.push(new.key().clone());
                new.insert(ParquetRows::new(BufWriter::new(Box::new(file)), &wire::COLUMNS)?)
            }
        };
        file.push(&wire::members(&arrival.event, arrival.live()))?;
        self.rows += 1;
        if self.rows.is_multiple_of(MOST_WAITING_ROWS) {
            self.open.values_mut().try_for_each(ParquetRows::write_group)?;
        }
        Ok(())
    }

    fn close_all(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.open).into_values().try_for_each(|file| file.finish()?.flush())
    }

    /// Replaces the files of an earlier export, so that nothing is there twice or after its erasure.
    pub fn finish(mut self) -> io::Result<()> {
        self.close_all()?;
        let is_named = |entry: &fs::DirEntry, start: &str| entry.file_name().to_string_lossy().starts_with(start);
        for day in fs::read_dir(&self.home)?.flatten().filter(|entry| is_named(entry, "day=")) {
            let ours = fs::read_dir(day.path())?
                .flatten()
                .filter(|file| is_named(file, PREFIX) && file.path().extension().is_some_and(|kind| kind == "parquet"));
            ours.into_iter().try_for_each(|file| fs::remove_file(file.path()))?;
            let _ = fs::remove_dir(day.path());
        }
        for (number, day) in self.days.iter().enumerate() {
            let folder = self.home.join(format!("day={day}"));
            fs::create_dir_all(&folder)?;
            fs::rename(self.aside.path().join(number.to_string()), folder.join(format!("{PREFIX}{number}.parquet")))?;
        }
        Ok(())
    }
}
