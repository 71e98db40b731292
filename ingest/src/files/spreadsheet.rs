//! xlsx, xls and ods. Every sheet that has a header of known columns is read.

use std::io::Cursor;

use calamine::{Data, Range, Reader};
use playheat_schema::{
    Problem,
    json::{Member, Value},
    read::{mapping::field_for, names::Field},
    reading::Reading,
    settings::Input,
    time,
};

use super::{
    Fault, Record, Visit, repeated_sheets,
    serial_dates::{self, DATES_AS_DAYS},
    table::{self, HEADER_SEARCH_ROWS, Table},
};

struct Sheet<'i> {
    name: String,
    /// How many of its columns are fields.
    known: usize,
    time_column: Option<usize>,
    table: Table<'i>,
    /// The rows before its data.
    skipped: usize,
    cells: Range<Data>,
}

pub fn records(bytes: &[u8], input: &Input, reading: &mut Reading, visit: Visit<'_>) -> Result<(), Fault> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        Fault::new("this is not a spreadsheet that can be opened; unpack a zip archive, or remove a password")
    })?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        sheets.extend(Sheet::new(workbook.worksheet_range(&name)?, name, input));
    }
    let best = sheets.iter().map(|sheet| sheet.known).max().unwrap_or(0);
    for sheet in sheets.extract_if(.., |sheet| 2 * sheet.known <= best && sheet.known < best) {
        reading.warn(format!("The sheet `{}` was skipped, as it has no header of event columns.", sheet.name));
    }
    sheets.iter().try_for_each(|sheet| sheet.check_times(input))?;
    let sound_rows = |sheet| Sheet::rows(sheet).filter_map(|(_, row)| row.ok()).collect();
    let compared: Vec<_> = sheets.iter().filter(|_| sheets.len() > 1).map(sound_rows).collect();
    let mut repeats = repeated_sheets::repeats(&compared, input).into_iter().flatten();
    drop(compared);
    for (line, row) in sheets.iter().flat_map(Sheet::rows) {
        if row.is_ok() && repeats.next() == Some(true) {
            reading.duplicate_rows += 1;
        } else if visit(Record { line, content: row.map(Value::Object), comma_locale: true }).is_break() {
            break;
        }
    }
    Ok(())
}

impl<'i> Sheet<'i> {
    /// `None` if it is empty.
    fn new(cells: Range<Data>, name: String, input: &'i Input) -> Option<Self> {
        let as_text = |row: &[Data]| row.iter().map(|cell| cell.to_string().trim().to_owned()).collect();
        let mut top: Vec<Vec<String>> = cells.rows().take(HEADER_SEARCH_ROWS).map(as_text).collect();
        let at = table::find_header(&top, input)?;
        let (header, skipped) =
            if input.columns.is_empty() { (top.swap_remove(at), at + 1) } else { (input.columns.clone(), 0) };
        let time_column = header.iter().position(|name| matches!(field_for(input, name), Some((Field::Time, _))));
        let known = table::header_score(&header, input).0;
        Some(Self { name, known, time_column, table: Table::new(header, input), skipped, cells })
    }

    fn lines(&self) -> impl Iterator<Item = (u64, &[Data])> {
        let first_line = u64::from(self.cells.start().map_or(0, |(row, _)| row)) + 1;
        (first_line..).zip(self.cells.rows()).skip(self.skipped)
    }

    fn rows(&self) -> impl Iterator<Item = (u64, Result<Vec<Member<'_>>, Problem>)> {
        self.lines().filter_map(|(line, row)| Some((line, self.table.record(row.iter().map(value).collect())?)))
    }

    /// In a sheet, a number among the dates is far more likely to be one. A program may be there to convert it.
    fn check_times(&self, input: &Input) -> Result<(), Fault> {
        let column = self.time_column.filter(|_| serial_dates::could_be_seconds(input) && input.jq.is_none());
        let Some(column) = column else { return Ok(()) };
        let number = |(line, row): (u64, &[Data])| {
            if let Data::Float(days) = row.get(column)? { Some((line, *days)) } else { None }
        };
        match self.lines().find_map(number) {
            Some((line, days)) if DATES_AS_DAYS.contains(&days) => Err(serial_dates::refusal(line, days)),
            _ => Ok(()),
        }
    }
}

fn value(cell: &Data) -> Value<'_> {
    match cell {
        Data::Empty => Value::Null,
        Data::Bool(flag) => Value::Bool(*flag),
        Data::Int(number) => Value::Number(number.to_string().into()),
        // A sheet keeps 15 digits of a number. This form lets the field reader refuse it as an id.
        Data::Float(number) if (1e16..1e21).contains(number) => {
            Value::Number(format!("{number:E}").replace('E', "E+").into())
        }
        Data::Float(number) => Value::Number(number.to_string().into()),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => table::cell(text),
        Data::DateTime(stamp) => match stamp.as_datetime().filter(|_| !stamp.is_duration() && stamp.as_f64() >= 1.0) {
            Some(date) => Value::Text(time::format(date.and_utc().timestamp_micros()).into()),
            None => Value::Number(((stamp.as_f64() * 86_400_000.0).round() / 1e3).to_string().into()),
        },
        Data::Error(calamine::CellErrorType::NA) => Value::Null,
        Data::Error(error) => Value::Text(error.to_string().into()),
    }
}
