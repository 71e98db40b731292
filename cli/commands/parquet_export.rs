//! Events or tries as one Parquet file.

use std::sync::Arc;

use parquet::{
    basic::Compression,
    data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type},
    errors::Result,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};
use playheat_schema::{
    json::{Member, Value},
    time,
};

use super::export::{Columns, Output, by_column};

const ROWS_PER_GROUP: usize = 100_000;

enum Values {
    Text(Vec<ByteArray>),
    Real(Vec<f64>),
    Whole(Vec<i64>),
    Time(Vec<i64>),
    Flag(Vec<bool>),
}

impl Values {
    fn for_column(name: &str) -> (Self, String) {
        match name {
            "replay" | "quit" => (Self::Flag(Vec::new()), format!("boolean {name}")),
            "seq" | "try_number" => (Self::Whole(Vec::new()), format!("int64 {name}")),
            "time" | "sent_at" | "received_at" | "began" | "ended" => {
                (Self::Time(Vec::new()), format!("int64 {name} (TIMESTAMP(MICROS, true))"))
            }
            "x" | "y" | "z" | "from_x" | "from_y" | "from_z" | "value" | "health" | "duration" | "seconds" => {
                (Self::Real(Vec::new()), format!("double {name}"))
            }
            _ => (Self::Text(Vec::new()), format!("binary {name} (STRING)")),
        }
    }

    /// `None` if the value does not fit the column, which a stored event's always does.
    fn push(&mut self, value: &Value<'_>) -> Option<()> {
        match (self, value) {
            (Self::Text(texts), Value::Text(text)) => texts.push(text.as_bytes().to_vec().into()),
            (Self::Text(texts), json) => texts.push(json.to_json().into_bytes().into()),
            (Self::Flag(flags), _) => flags.push(*value == Value::Bool(true)),
            (Self::Real(numbers), _) => numbers.push(value.as_str()?.parse().ok()?),
            (Self::Whole(numbers), _) => numbers.push(value.as_str()?.parse().ok()?),
            (Self::Time(times), Value::Number(seconds)) => {
                times.push(time::from_number(seconds.parse().ok()?, None).ok()?)
            }
            (Self::Time(times), _) => times.push(time::from_text(value.as_str()?, None).ok()?),
        }
        Some(())
    }
}

pub struct ParquetRows {
    file: SerializedFileWriter<Output>,
    names: Columns,
    /// Each column's values, and for each row whether it has one.
    columns: Vec<(Values, Vec<i16>)>,
}

impl ParquetRows {
    pub fn new(out: Output, names: Columns) -> Result<Self> {
        let (values, fields): (Vec<_>, Vec<_>) = names.iter().copied().map(Values::for_column).unzip();
        let schema = parse_message_type(&format!("message events {{ optional {}; }}", fields.join("; optional ")))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, names, columns: values.into_iter().map(|values| (values, Vec::new())).collect() })
    }

    pub fn push(&mut self, members: &[Member<'_>]) -> Result<()> {
        for ((values, present), value) in self.columns.iter_mut().zip(by_column(self.names, members)) {
            let unfit = |value: &Value<'_>| {
                parquet::errors::ParquetError::General(format!("{} does not fit its column", value.to_json()))
            };
            present
                .push(value.map(|value| values.push(value).ok_or_else(|| unfit(value))).transpose()?.is_some().into());
        }
        if self.columns[0].1.len() >= ROWS_PER_GROUP { self.write_group() } else { Ok(()) }
    }

    pub fn write_group(&mut self) -> Result<()> {
        if self.columns[0].1.is_empty() {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for (values, present) in &mut self.columns {
            let (Some(mut column), present) = (group.next_column()?, std::mem::take(present)) else { break };
            match values {
                Values::Text(texts) => {
                    column.typed::<ByteArrayType>().write_batch(&std::mem::take(texts), Some(&present), None)
                }
                Values::Flag(flags) => {
                    column.typed::<BoolType>().write_batch(&std::mem::take(flags), Some(&present), None)
                }
                Values::Real(numbers) => {
                    column.typed::<DoubleType>().write_batch(&std::mem::take(numbers), Some(&present), None)
                }
                Values::Whole(numbers) | Values::Time(numbers) => {
                    column.typed::<Int64Type>().write_batch(&std::mem::take(numbers), Some(&present), None)
                }
            }?;
            column.close()?;
        }
        group.close().map(drop)
    }

    pub fn finish(mut self) -> Result<Output> {
        self.write_group()?;
        self.file.into_inner()
    }
}
