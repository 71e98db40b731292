//! One bucket's sessions as a Parquet file. A session's name, player and key are on its first row alone.

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use parquet::{
    basic::{Compression, Encoding},
    column::reader::get_typed_column_reader,
    data_type::{ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type},
    errors::{ParquetError, Result},
    file::{
        properties::{EnabledStatistics, WriterProperties},
        reader::{FileReader, RowGroupReader, SerializedFileReader},
        writer::{SerializedFileWriter, SerializedRowGroupWriter},
    },
    schema::{parser::parse_message_type, types::Type},
};

use crate::source::{Row, sessions::Unsorted};

const COUNTERS: [&str; 3] = ["seq", "arrival", "date"];
const IDS: [&str; 5] = ["type", "level", "name", "cause", "context"];
const DOUBLES: [&str; 2] = ["time", "value"];
const FLOATS: [&str; 8] = ["x", "y", "z", "from_x", "from_y", "from_z", "health", "duration"];

/// Files are small and read often, so they are made for speed first. Only columns that are mostly NaN are compressed.
static PROPERTIES: LazyLock<Arc<WriterProperties>> = LazyLock::new(|| {
    let plain =
        WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let mut properties = plain.set_offset_index_disabled(true).set_data_page_row_count_limit(1 << 20);
    for name in COUNTERS.into_iter().chain(IDS) {
        properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
    }
    for name in DOUBLES[1..].iter().chain(&FLOATS[3..]) {
        properties = properties.set_column_compression((*name).into(), Compression::LZ4_RAW);
    }
    Arc::new(properties.build())
});

/// A file's numbers, column by column. One that no row has a value in is empty, and is left out of the file.
#[derive(Default)]
pub struct Numbers {
    pub counters: [Vec<i64>; COUNTERS.len()],
    pub ids: [Vec<i32>; IDS.len()],
    pub doubles: [Vec<f64>; DOUBLES.len()],
    pub floats: [Vec<f32>; FLOATS.len()],
}

/// One session's rows, among those of a file.
struct Stretch<'r> {
    rows: &'r [Row],
    before: usize,
    total: usize,
}

impl Stretch<'_> {
    /// A column stays empty until some row has a value for it.
    #[inline(always)]
    fn add_to<T: Copy>(&self, column: &mut Vec<T>, blank: T, is_value: fn(T) -> bool, of: impl Fn(&Row) -> T) {
        if !column.is_empty() || self.rows.iter().any(|row| is_value(of(row))) {
            column.reserve(self.total - column.len());
            column.resize(self.before, blank);
            column.extend(self.rows.iter().map(of));
        }
    }
}

impl Numbers {
    fn of(sessions: &[Unsorted]) -> Self {
        let (mut numbers, mut before) = (Self::default(), 0);
        let total = sessions.iter().map(|session| session.rows.len()).sum();
        for Unsorted { rows, order, .. } in sessions {
            let [seqs, arrivals, dates] = &mut numbers.counters;
            seqs.extend(order.iter().map(|order| order.seq));
            arrivals.extend(order.iter().map(|order| order.arrival));
            dates.extend(rows.iter().map(|row| row.date));
            let stretch = Stretch { rows, before, total };
            for (at, column) in numbers.ids.iter_mut().enumerate() {
                stretch.add_to(column, 0, |id| id != 0, |row| row.ids()[at] as i32);
            }
            let [times, values] = &mut numbers.doubles;
            stretch.add_to(times, f64::NAN, |time| !time.is_nan(), |row| row.time);
            stretch.add_to(values, f64::NAN, |value| !value.is_nan(), |row| row.value);
            let is_number = |number: f32| !number.is_nan();
            for axis in 0..3 {
                stretch.add_to(&mut numbers.floats[axis], f32::NAN, is_number, |row| row.at[axis]);
                stretch.add_to(&mut numbers.floats[3 + axis], f32::NAN, is_number, |row| row.from[axis]);
            }
            stretch.add_to(&mut numbers.floats[6], f32::NAN, is_number, |row| row.health);
            stretch.add_to(&mut numbers.floats[7], f32::NAN, is_number, |row| row.duration);
            before += rows.len();
        }
        numbers
    }

    fn schema(&self) -> Result<Type> {
        fn fields<T>(kind: &str, names: &[&str], columns: &[Vec<T>]) -> String {
            names
                .iter()
                .zip(columns)
                .filter(|(_, values)| !values.is_empty())
                .map(|(name, _)| format!("required {kind} {name};"))
                .collect()
        }
        let numbers = [
            fields("int64", &COUNTERS, &self.counters),
            fields("int32", &IDS, &self.ids),
            fields("double", &DOUBLES, &self.doubles),
            fields("float", &FLOATS, &self.floats),
        ];
        parse_message_type(&format!(
            "message events {{ optional binary session; optional binary player; optional int64 key; {} }}",
            numbers.concat()
        ))
    }

    /// Leaves the rows of these sessions alone, and renumbers them.
    fn keep(&mut self, sessions: &mut [Entry]) {
        fn keep<T: Copy>(columns: &mut [Vec<T>], sessions: &[Entry]) {
            for column in columns.iter_mut().filter(|column| !column.is_empty()) {
                *column = sessions.iter().map(|session| &column[session.rows.clone()]).collect::<Vec<_>>().concat();
            }
        }
        keep(&mut self.counters, sessions);
        keep(&mut self.ids, sessions);
        keep(&mut self.doubles, sessions);
        keep(&mut self.floats, sessions);
        let mut start = 0;
        for session in sessions {
            session.rows = start..start + session.rows.len();
            start = session.rows.end;
        }
    }
}

/// One session of a file.
pub struct Entry {
    pub key: i64,
    pub player: Option<String>,
    pub name: String,
    pub rows: Range<usize>,
}

type Group<'f, 'b> = SerializedRowGroupWriter<'f, &'b mut Vec<u8>>;

fn put<T: DataType>(group: &mut Group<'_, '_>, values: &[T::T], present: Option<&[i16]>) -> Result<()> {
    let mut column = group.next_column()?.ok_or_else(|| ParquetError::General("the schema lacks a column".into()))?;
    column.typed::<T>().write_batch(values, present, None)?;
    column.close()
}

fn put_all<T: DataType>(group: &mut Group<'_, '_>, columns: &[Vec<T::T>]) -> Result<()> {
    columns.iter().filter(|values| !values.is_empty()).try_for_each(|values| put::<T>(group, values, None))
}

pub fn encode(sessions: &[Unsorted]) -> Result<Vec<u8>> {
    let (mut bytes, numbers) = (Vec::new(), Numbers::of(sessions));
    let mut file = SerializedFileWriter::new(&mut bytes, Arc::new(numbers.schema()?), PROPERTIES.clone())?;
    let mut group = file.next_row_group()?;
    let on_first_rows = |has_one: fn(&Unsorted) -> bool| {
        let mut present = Vec::new();
        for session in sessions {
            present.push(has_one(session).into());
            present.resize(present.len() + session.rows.len() - 1, 0);
        }
        present
    };
    let names: Vec<ByteArray> = sessions.iter().map(|session| ByteArray::from(&*session.name)).collect();
    let players: Vec<ByteArray> =
        sessions.iter().filter_map(|session| session.player.as_deref()).map(Into::into).collect();
    let (keys, begins): (Vec<i64>, _) = (sessions.iter().map(|session| session.key).collect(), on_first_rows(|_| true));
    put::<ByteArrayType>(&mut group, &names, Some(&begins))?;
    put::<ByteArrayType>(&mut group, &players, Some(&on_first_rows(|session| session.player.is_some())))?;
    put::<Int64Type>(&mut group, &keys, Some(&begins))?;
    put_all::<Int64Type>(&mut group, &numbers.counters)?;
    put_all::<Int32Type>(&mut group, &numbers.ids)?;
    put_all::<DoubleType>(&mut group, &numbers.doubles)?;
    put_all::<FloatType>(&mut group, &numbers.floats)?;
    group.close()?;
    file.close()?;
    Ok(bytes)
}

/// Empty if the file has no such column.
fn get<T: DataType>(group: &dyn RowGroupReader, name: &str, present: Option<&mut Vec<i16>>) -> Result<Vec<T::T>> {
    let (mut values, rows) = (Vec::new(), group.metadata().num_rows() as usize);
    if let Some(at) = group.metadata().columns().iter().position(|column| column.column_descr().name() == name) {
        get_typed_column_reader::<T>(group.get_column_reader(at)?).read_records(rows, present, None, &mut values)?;
    }
    Ok(values)
}

fn get_all<T: DataType>(group: &dyn RowGroupReader, names: &[&str], columns: &mut [Vec<T::T>]) -> Result<()> {
    names.iter().zip(columns).try_for_each(|(name, column)| get::<T>(group, name, None).map(|values| *column = values))
}

/// The sessions that are `wanted`.
pub fn decode(bytes: Vec<u8>, wanted: impl Fn(&Entry) -> bool) -> Result<(Numbers, Vec<Entry>)> {
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    let (group, mut begins, mut has_player, mut numbers) =
        (file.get_row_group(0)?, Vec::new(), Vec::new(), Numbers::default());
    let names = get::<ByteArrayType>(&*group, "session", Some(&mut begins))?;
    let mut players = get::<ByteArrayType>(&*group, "player", Some(&mut has_player))?.into_iter();
    let keys = get::<Int64Type>(&*group, "key", Some(&mut Vec::new()))?;
    get_all::<Int64Type>(&*group, &COUNTERS, &mut numbers.counters)?;
    get_all::<Int32Type>(&*group, &IDS, &mut numbers.ids)?;
    get_all::<DoubleType>(&*group, &DOUBLES, &mut numbers.doubles)?;
    get_all::<FloatType>(&*group, &FLOATS, &mut numbers.floats)?;
    let (mut sessions, mut start) = (Vec::new(), 0);
    for ((name, key), rows) in names.iter().zip(keys).zip(begins.chunk_by(|_, next| *next == 0)) {
        let (rows, player) = (start..start + rows.len(), if has_player[start] == 1 { players.next() } else { None });
        start = rows.end;
        let player = player.as_ref().map(ByteArray::as_utf8).transpose()?.map(Into::into);
        sessions.extend(Some(Entry { key, player, name: name.as_utf8()?.into(), rows }).filter(&wanted));
    }
    if sessions.len() < names.len() {
        numbers.keep(&mut sessions);
    }
    Ok((numbers, sessions))
}
