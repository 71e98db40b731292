//! Parquet, row by row.

use parquet::{
    basic::{LogicalType, TimeUnit},
    file::reader::{ChunkReader, FileReader, SerializedFileReader},
    record::{Field, Row},
};
use playheat_schema::{
    json::{Member, Value},
    time,
};

use super::{Fault, Progress, Record, Visit};

pub fn records(source: impl ChunkReader + 'static, progress: Progress<'_>, visit: Visit<'_>) -> Result<(), Fault> {
    let bytes = source.len();
    let reader = SerializedFileReader::new(source)?;
    let metadata = reader.metadata().file_metadata();
    let bytes_per_thousand = 1_000 * bytes / metadata.num_rows().max(1) as u64;
    // The row reader gives these as bare numbers, which would be taken for a game's own clock or refused.
    let in_nanoseconds: Vec<bool> = (metadata.schema().get_fields().iter())
        .map(|column| matches!(column.get_basic_info().logical_type_ref(), Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS))
        .collect();
    for (line, row) in (1..).zip(reader.get_row_iter(None)?) {
        let row = row.map_err(|error| Fault::at(line, error))?;
        let mut members = members(&row);
        for (at, (_, field)) in row.get_column_iter().enumerate().filter(|(at, _)| in_nanoseconds[*at]) {
            if let Field::Long(nanoseconds) = field {
                members[at].1 = stamp(nanoseconds / 1_000);
            }
        }
        members.retain(|(name, _)| name != "__index_level_0__");
        if line % 1_000 == 0 {
            progress(bytes_per_thousand);
        }
        if visit(Record::at(line, Ok(Value::Object(members)))).is_break() {
            break;
        }
    }
    Ok(())
}

fn members(row: &Row) -> Vec<Member<'_>> {
    row.get_column_iter().map(|(name, field)| (name.as_str().into(), value(field))).collect()
}

fn stamp(micros: i64) -> Value<'static> {
    Value::Text(time::format(micros).into())
}

fn value(field: &Field) -> Value<'_> {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => Value::Bool(*flag),
        Field::Str(text) => Value::Text(text.into()),
        Field::Bytes(bytes) => Value::Text(String::from_utf8_lossy(bytes.data())),
        Field::Float(number) => Value::Number(number.to_string().into()),
        Field::Double(number) => Value::Number(number.to_string().into()),
        Field::TimestampMillis(millis) => stamp(millis.saturating_mul(1_000)),
        Field::TimestampMicros(micros) => stamp(*micros),
        Field::Date(days) => stamp(i64::from(*days).saturating_mul(time::DAY)),
        Field::Group(row) => Value::Object(members(row)),
        Field::ListInternal(list) => Value::Array(list.elements().iter().map(value).collect()),
        Field::MapInternal(map) => {
            let name = |key| value(key).as_str().unwrap_or_default().to_owned().into();
            Value::Object(map.entries().iter().map(|(key, field)| (name(key), value(field))).collect())
        }
        other => match other.to_string() {
            number if number.parse::<f64>().is_ok() => Value::Number(number.into()),
            text => Value::Text(text.into()),
        },
    }
}
