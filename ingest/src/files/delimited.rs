//! CSV, with any of the usual separators.

use std::io::Read;

use playheat_schema::{Code, Problem, json::Value, settings::Input};

use super::{
    Fault, Record, Visit,
    table::{self, HEADER_SEARCH_ROWS, Table},
};

fn reader<R: Read>(stream: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(stream)
}

fn first_rows(sample: &str, separator: u8) -> Vec<Vec<String>> {
    let rows = reader(sample.as_bytes(), separator).into_records().map_while(Result::ok).take(HEADER_SEARCH_ROWS);
    rows.map(|row| row.iter().map(|cell| cell.trim().trim_matches('"').to_owned()).collect()).collect()
}

/// The separator, the header, and how many rows come before the data.
fn layout(sample: &str, input: &Input) -> Option<(u8, Vec<String>, usize)> {
    let is_possible = |separator: &u8| *separator == b',' || sample.as_bytes().contains(separator);
    let candidates = [b'|', b'\t', b';', b','].into_iter().filter(is_possible).filter_map(|separator| {
        let mut rows = first_rows(sample, separator);
        if !input.columns.is_empty() {
            let wide_enough = rows.iter().filter(|row| row.len() >= input.columns.len()).count();
            return Some(((wide_enough, usize::from(separator != b',')), (separator, input.columns.clone(), 0)));
        }
        let at = table::find_header(&rows, input)?;
        Some((table::header_score(&rows[at], input), (separator, rows.swap_remove(at), at + 1)))
    });
    candidates.max_by_key(|(score, _)| *score).map(|(_, layout)| layout)
}

pub fn records(sample: &str, stream: impl Read, input: &Input, visit: Visit<'_>) -> Result<(), Fault> {
    let Some((separator, header, skipped)) = layout(sample, input) else { return Ok(()) };
    let table = Table::new(header, input);
    let mut reader = reader(LineEnds::new(stream), separator);
    let (mut row, mut next) = (csv::StringRecord::new(), csv::StringRecord::new());
    let mut read = |into: &mut csv::StringRecord| {
        let more = reader.read_record(into).map_err(|error| Fault::at(reader.position().line(), error))?;
        // The reader's own mark is where it began to look, which is before any blank lines.
        let newlines_inside = into.as_slice().matches('\n').count() as u64;
        let line = reader.position().line().saturating_sub(newlines_inside + 1).max(1);
        Ok::<_, Fault>((more.then_some((line, newlines_inside)), reader.get_ref().added_newline))
    };
    for _ in 0..skipped {
        read(&mut row)?;
    }
    let (mut current, _) = read(&mut row)?;
    let mut all_full_width = input.columns_by_type.is_empty();
    while let Some((line, newlines_inside)) = current {
        let (following, unterminated) = read(&mut next)?;
        if following.is_none() && newlines_inside > 1 && row.iter().next_back().is_some_and(|cell| cell.ends_with('\n'))
        {
            return Err(Fault::at(
                line + 1,
                "a quote opens here and is never closed, so the rows after it cannot be told apart",
            ));
        }
        let short = row.len() < table.width();
        let cut_off = following.is_none() && unterminated && short && all_full_width;
        let members = match table.record(row.iter().map(table::cell).collect()) {
            Some(_) if cut_off => Some(Err(Problem::new(Code::UnreadableRecord, "the last row is cut off"))),
            members => members,
        };
        all_full_width &= !short || members.is_none();
        let record =
            members.map(|row| Record { line, content: row.map(Value::Object), comma_locale: separator == b';' });
        if record.is_some_and(|record| visit(record).is_break()) {
            break;
        }
        std::mem::swap(&mut row, &mut next);
        current = following;
    }
    Ok(())
}

/// Makes every line end in one `\n`, so that lines are counted alike however the file was saved.
pub struct LineEnds<R> {
    stream: R,
    last: u8,
    added_newline: bool,
}

impl<R> LineEnds<R> {
    pub fn new(stream: R) -> Self {
        Self { stream, last: b'\n', added_newline: false }
    }
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let length = self.stream.read(buffer)?;
            if length == 0 {
                let add = !matches!(self.last, b'\n' | b'\r') && !buffer.is_empty();
                if add {
                    (buffer[0], self.last, self.added_newline) = (b'\n', b'\n', true);
                }
                return Ok(usize::from(add));
            }
            let mut kept = 0;
            for at in 0..length {
                let (previous, byte) = (std::mem::replace(&mut self.last, buffer[at]), buffer[at]);
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from((previous, byte) != (b'\r', b'\n'));
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
