//! Settings that match nothing in any of the files, and files from which nothing could be read.

use playheat_schema::{
    read::{mapping::same_column, names::plain},
    reading::{Reading, quoted},
    settings::{Input, nearest},
};

use super::{Error, Fault, SourceFile, Tally, events::Reader, starter};

const MOST_LISTED: usize = 40;

pub fn check(reader: &Reader<'_>, files: &[SourceFile], tally: &Tally) -> Result<(), Error> {
    let Some(file) = files.iter().find(|file| file.bytes > 0) else { return Ok(()) };
    let (log, reading) = (reader.log(file), &tally.reading);
    let explain = || match (reading.columns.is_empty(), &log.program) {
        (true, Some(_)) if tally.rejected == 0 => starter::for_no_rows(&log).map(Some),
        (true, _) => Ok(None),
        (false, _) => match columns(reader.input, reading).or_else(|| types(reader.input, reading)) {
            Some(why) => Ok(Some(format!("{why}\n{}", starter::first_row(&log)?))),
            None => Ok(None),
        },
    };
    explain().and_then(|why| why.map_or(Ok(()), |why| Err(Fault::new(why)))).map_err(|fault| fault.in_file(&file.path))
}

fn listed(names: &[&str]) -> String {
    names[..names.len().min(MOST_LISTED)].join(", ")
}

fn columns(input: &Input, reading: &Reading) -> Option<String> {
    let names: Vec<&str> = reading.columns.iter().map(|column| column.column.as_str()).collect();
    let fields = input.fields.iter().map(|(field, path)| (format!("`fields` reads `{field}` from"), path));
    let mut mapped = fields.chain(input.tags.iter().map(|path| ("`tags` names".to_owned(), path)));
    let (setting, path) =
        mapped.find(|(_, path)| !path.is_empty() && !names.iter().any(|name| same_column(name, path)))?;
    let unread = reading.columns.iter().filter(|column| column.field.is_none()).map(|column| column.column.as_str());
    let guess = nearest(path, unread).map_or_else(String::new, |name| format!(" Did you mean {}?", quoted(name)));
    Some(format!("[input] {setting} {}, which no row has.{guess} The columns are: {}.", quoted(path), listed(&names)))
}

/// One log may lack a rare event, so a name is at fault only if it looks misspelt, or none of them matches.
fn types(input: &Input, reading: &Reading) -> Option<String> {
    let is_met = |theirs: &&String| {
        let as_second_column = format!(" ({theirs})");
        reading.events.iter().any(|name| name.name == **theirs || name.name.ends_with(&as_second_column))
    };
    let unmet: Vec<&String> = input.types.keys().filter(|theirs| !is_met(theirs)).collect();
    let unread = reading.events.iter().filter(|name| name.type_name.is_none());
    let unread: Vec<&str> = unread.map(|name| name.name.as_str()).collect();
    let misspelt =
        unmet.iter().find_map(|theirs| Some((*theirs, *unread.iter().find(|name| is_misspelt(theirs, name))?)));
    let (theirs, guess) = match misspelt {
        Some((theirs, name)) => (theirs, format!(" Did you mean {}?", quoted(name))),
        None if unmet.len() == input.types.len() && !unread.is_empty() => (*unmet.first()?, String::new()),
        None => return None,
    };
    let names: Vec<&str> = reading.events.iter().map(|name| name.name.as_str()).collect();
    Some(format!(
        "[input] `types` names {}, which no row has.{guess} The events are: {}.",
        quoted(theirs),
        listed(&names)
    ))
}

/// `Wave1` and `Wave2` are two events.
fn is_misspelt(mapped: &str, found: &str) -> bool {
    let digits = |name: &str| name.chars().filter(|letter| letter.is_numeric()).collect::<String>();
    let edits = strsim::damerau_levenshtein(&plain(mapped), &plain(found));
    digits(mapped) == digits(found) && edits <= usize::from(mapped.len() >= 8)
}
