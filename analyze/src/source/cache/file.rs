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
    Id, Row,
    sessions::{Order, Unsorted},
};

const IDS: [&str; 5] = ["type", "level", "name", "cause", "context"];
const COUNTERS: [&str; 3] = ["seq", "arrival", "date"];

static SCHEMA: LazyLock<Arc<Type>> = LazyLock::new(|| {
    let floats = ["x", "y", "z", "from_x", "from_y", "from_z", "health", "duration"];
    let columns = [
        ("optional binary", &["session", "player"][..]),
        ("required int64", &COUNTERS),
        ("required double", &["time", "value"]),
        ("required int32", &IDS),
        ("required float", &floats),
    ];
    let fields: String =
        columns.iter().flat_map(|(kind, names)| names.iter().map(move |name| format!("{kind} {name};"))).collect();
    Arc::new(parse_message_type(&format!("message events {{ {fields} }}")).expect("the schema is valid"))
});

/// Files are small and read often, so they are made for speed first.
static PROPERTIES: LazyLock<Arc<WriterProperties>> = LazyLock::new(|| {
    let plain =
        WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let properties = plain
        .set_offset_index_disabled(true)
        .set_compression(Compression::LZ4_RAW)
        .set_data_page_row_count_limit(1 << 20);
    let deltas = |properties: parquet::file::properties::WriterPropertiesBuilder, name: &&str| {
        properties.set_column_encoding((*name).into(), Encoding::DELTA_BINARY_PACKED)
    };
    Arc::new(COUNTERS.iter().fold(properties, deltas).build())
});

fn floats(row: &Row) -> [f32; 8] {
    [row.at[0], row.at[1], row.at[2], row.from[0], row.from[1], row.from[2], row.health, row.duration]
}

fn put<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, &mut Vec<u8>>,
    values: impl Iterator<Item = T::T>,
    present: Option<&[i16]>,
) -> Result<()> {
    let mut column = group.next_column()?.ok_or_else(|| ParquetError::General("the schema lacks a column".into()))?;
    let mut all = Vec::new();
    values.for_each(|value| all.push(value));
    column.typed::<T>().write_batch(&all, present, None)?;
    column.close()
}

pub fn encode(sessions: &[Unsorted]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = SerializedFileWriter::new(&mut bytes, SCHEMA.clone(), PROPERTIES.clone())?;
    let mut group = file.next_row_group()?;
    let senders: [fn(&Unsorted) -> Option<&str>; 2] =
        [|session| Some(&session.name), |session| session.player.as_deref()];
    for text in senders {
        let first_only = |session: &Unsorted| {
            [text(session).is_some().into()].into_iter().chain(std::iter::repeat_n(0, session.rows.len() - 1))
        };
        let present: Vec<i16> = sessions.iter().flat_map(first_only).collect();
        put::<ByteArrayType>(&mut group, sessions.iter().filter_map(text).map(ByteArray::from), Some(&present))?;
    }
    let (rows, order) =
        (|| sessions.iter().flat_map(|session| &session.rows), || sessions.iter().flat_map(|session| &session.order));
    put::<Int64Type>(&mut group, order().map(|order| order.seq), None)?;
    put::<Int64Type>(&mut group, order().map(|order| order.arrival), None)?;
    put::<Int64Type>(&mut group, rows().map(|row| row.date), None)?;
    put::<DoubleType>(&mut group, rows().map(|row| row.time), None)?;
    put::<DoubleType>(&mut group, rows().map(|row| row.value), None)?;
    (0..IDS.len()).try_for_each(|at| put::<Int32Type>(&mut group, rows().map(|row| row.ids()[at] as i32), None))?;
    (0..8).try_for_each(|at| put::<FloatType>(&mut group, rows().map(|row| floats(row)[at]), None))?;
    group.close()?;
    file.close()?;
    Ok(bytes)
}

/// Reads a row group's columns in turn.
struct Columns<'g> {
    group: Box<dyn RowGroupReader + 'g>,
    next: usize,
}

impl Columns<'_> {
    fn read<T: DataType>(&mut self, present: Option<&mut Vec<i16>>) -> Result<Vec<T::T>> {
        let (rows, column) = (self.group.metadata().num_rows() as usize, self.group.get_column_reader(self.next)?);
        let mut values = Vec::new();
        get_typed_column_reader::<T>(column).read_records(rows, present, None, &mut values)?;
        self.next += 1;
        Ok(values)
    }

    fn several<T: DataType, const N: usize>(&mut self) -> Result<[Vec<T::T>; N]> {
        let mut columns = std::array::from_fn(|_| Vec::new());
        columns.iter_mut().try_for_each(|column| self.read::<T>(None).map(|values| *column = values))?;
        Ok(columns)
    }
}

/// Adds the sessions whose owners are `wanted`, with their ids looked up in `ids`.
pub fn decode(bytes: Vec<u8>, wanted: impl Fn(&[u8]) -> bool, ids: &[Id], sessions: &mut Vec<Unsorted>) -> Result<()> {
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    let (mut columns, mut begins, mut has_player) =
        (Columns { group: file.get_row_group(0)?, next: 0 }, Vec::new(), Vec::new());
    let names = columns.read::<ByteArrayType>(Some(&mut begins))?;
    let mut players = columns.read::<ByteArrayType>(Some(&mut has_player))?.into_iter();
    let ([seqs, arrivals, dates], [times, values]) =
        (columns.several::<Int64Type, 3>()?, columns.several::<DoubleType, 2>()?);
    let [types, levels, own_names, causes, contexts] = columns.several::<Int32Type, 5>()?;
    let [x, y, z, from_x, from_y, from_z, health, duration] = columns.several::<FloatType, 8>()?;
    let row = |at: usize| Row {
        time: times[at],
        date: dates[at],
        value: values[at],
        kind: Kind::Custom,
        type_name: ids[types[at] as usize],
        level: ids[levels[at] as usize],
        name: ids[own_names[at] as usize],
        cause: ids[causes[at] as usize],
        context: ids[contexts[at] as usize],
        at: [x[at], y[at], z[at]],
        from: [from_x[at], from_y[at], from_z[at]],
        health: health[at],
        duration: duration[at],
    };
    let mut start = 0;
    for (name, rows) in names.iter().zip(begins.chunk_by(|_, next| *next == 0)) {
        let (range, player) = (start..start + rows.len(), if has_player[start] == 1 { players.next() } else { None });
        start = range.end;
        if wanted(player.as_ref().unwrap_or(name).data()) {
            sessions.push(Unsorted {
                player: player.as_ref().map(ByteArray::as_utf8).transpose()?.map(Into::into),
                name: name.as_utf8()?.into(),
                rows: range.clone().map(row).collect(),
                order: range.map(|at| Order { seq: seqs[at], arrival: arrivals[at] }).collect(),
            });
        }
    }
    Ok(())
}
