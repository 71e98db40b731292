//! One bucket's sessions as a Parquet file. A session's name and player are on its first row alone.

use std::sync::{Arc, LazyLock};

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
use playheat_schema::Kind;

use crate::source::{
    Id, NONE, Row,
    sessions::{Order, Unsorted},
};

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
struct Numbers {
    counters: [Vec<i64>; COUNTERS.len()],
    ids: [Vec<i32>; IDS.len()],
    doubles: [Vec<f64>; DOUBLES.len()],
    floats: [Vec<f32>; FLOATS.len()],
}

impl Numbers {
    fn of(sessions: &[Unsorted]) -> Self {
        fn column<T, V>(all: impl Iterator<Item = V>, of: impl Fn(V) -> T, is_value: fn(&T) -> bool) -> Vec<T> {
            let mut values = Vec::new();
            all.for_each(|item| values.push(of(item)));
            Some(values).filter(|values| values.iter().any(is_value)).unwrap_or_default()
        }
        let (rows, order) = (
            || sessions.iter().flat_map(|session| &session.rows),
            || sessions.iter().flat_map(|session| &session.order),
        );
        let floats = |row: &Row| {
            [row.at[0], row.at[1], row.at[2], row.from[0], row.from[1], row.from[2], row.health, row.duration]
        };
        Self {
            counters: [
                column(order(), |order| order.seq, |_| true),
                column(order(), |order| order.arrival, |_| true),
                column(rows(), |row| row.date, |_| true),
            ],
            ids: std::array::from_fn(|at| column(rows(), |row| row.ids()[at] as i32, |id| *id != 0)),
            doubles: std::array::from_fn(|at| {
                column(rows(), |row| [row.time, row.value][at], |number| !number.is_nan())
            }),
            floats: std::array::from_fn(|at| column(rows(), |row| floats(row)[at], |number| !number.is_nan())),
        }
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
            "message events {{ optional binary session; optional binary player; {} }}",
            numbers.concat()
        ))
    }

    #[inline]
    fn row(&self, at: usize, ids: &[Id]) -> Row {
        let id = |column: usize| self.ids[column].get(at).map_or(NONE, |id| ids[*id as usize]);
        let double = |column: usize| self.doubles[column].get(at).copied().unwrap_or(f64::NAN);
        let float = |column: usize| self.floats[column].get(at).copied().unwrap_or(f32::NAN);
        Row {
            time: double(0),
            date: self.counters[2][at],
            value: double(1),
            kind: Kind::Custom,
            type_name: id(0),
            level: id(1),
            name: id(2),
            cause: id(3),
            context: id(4),
            at: [float(0), float(1), float(2)],
            from: [float(3), float(4), float(5)],
            health: float(6),
            duration: float(7),
        }
    }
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
    let senders: [fn(&Unsorted) -> Option<&str>; 2] =
        [|session| Some(&session.name), |session| session.player.as_deref()];
    for text in senders {
        let mut present = Vec::new();
        for session in sessions {
            present.push(text(session).is_some().into());
            present.resize(present.len() + session.rows.len() - 1, 0);
        }
        put::<ByteArrayType>(
            &mut group,
            &sessions.iter().filter_map(text).map(ByteArray::from).collect::<Vec<_>>(),
            Some(&present),
        )?;
    }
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

/// Adds the sessions whose owners are `wanted`, with their ids looked up in `ids`.
pub fn decode(bytes: Vec<u8>, wanted: impl Fn(&[u8]) -> bool, ids: &[Id], sessions: &mut Vec<Unsorted>) -> Result<()> {
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    let (group, mut begins, mut has_player, mut numbers) =
        (file.get_row_group(0)?, Vec::new(), Vec::new(), Numbers::default());
    let names = get::<ByteArrayType>(&*group, "session", Some(&mut begins))?;
    let mut players = get::<ByteArrayType>(&*group, "player", Some(&mut has_player))?.into_iter();
    get_all::<Int64Type>(&*group, &COUNTERS, &mut numbers.counters)?;
    get_all::<Int32Type>(&*group, &IDS, &mut numbers.ids)?;
    get_all::<DoubleType>(&*group, &DOUBLES, &mut numbers.doubles)?;
    get_all::<FloatType>(&*group, &FLOATS, &mut numbers.floats)?;
    let [seqs, arrivals, _] = &numbers.counters;
    let mut start = 0;
    for (name, rows) in names.iter().zip(begins.chunk_by(|_, next| *next == 0)) {
        let (range, player) = (start..start + rows.len(), if has_player[start] == 1 { players.next() } else { None });
        start = range.end;
        if wanted(player.as_ref().unwrap_or(name).data()) {
            sessions.push(Unsorted {
                player: player.as_ref().map(ByteArray::as_utf8).transpose()?.map(Into::into),
                name: name.as_utf8()?.into(),
                rows: range.clone().map(|at| numbers.row(at, ids)).collect(),
                order: range.map(|at| Order { seq: seqs[at], arrival: arrivals[at] }).collect(),
            });
        }
    }
    Ok(())
}
