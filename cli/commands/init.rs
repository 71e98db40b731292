use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use playheat_analyze::words::{count, plural};
use playheat_ingest::files::{self, Outline};
use playheat_schema::{
    read::names::{Field, known_type},
    reading::quoted,
    settings::Input,
};

use super::{printable, say};
use crate::context::DEFAULT_CONFIG;

const TEMPLATE: &str = include_str!("init.toml");
/// Fields that are worth taking from inside a JSON cell when no column has them.
const WANTED: [Field; 8] =
    [Field::Type, Field::Level, Field::Session, Field::Time, Field::X, Field::Y, Field::Z, Field::Cause];

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders of events to fit the settings to
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(config: Option<&Path>, arguments: &Arguments) -> Result<()> {
    let path = config.unwrap_or(Path::new(DEFAULT_CONFIG));
    anyhow::ensure!(
        !path.exists(),
        "{} exists already; move it away, or name another file with --config",
        path.display()
    );
    let files = files::find(&arguments.files)?;
    let look = |input: &Input| {
        let mut outline = Outline::default();
        files.iter().take(200).try_for_each(|file| files::outline(&file.path, input, &mut outline)).map(|()| outline)
    };
    let mut input = Input::default();
    let mut outline = look(&input)?;
    for field in WANTED
        .into_iter()
        .filter(|field| !outline.columns.iter().any(|(_, feeds, _)| feeds.as_deref() == Some(field.wire_name())))
    {
        let leaf =
            |path: &str| path.rsplit_once('.').and_then(|(_, leaf)| Field::recognise(leaf)).map(|(field, _)| field);
        let nested = outline.columns.iter().find(|(path, ..)| leaf(path) == Some(field));
        input.fields.extend(nested.map(|(path, ..)| (field.wire_name().to_owned(), path.clone())));
    }
    if !input.fields.is_empty() {
        outline = look(&input)?;
    }
    if !files.is_empty() {
        describe(&outline, &input)?;
    }
    let folder =
        std::path::absolute(path)?.parent().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
    let level = outline.levels.keys().next().map_or("1-1", String::as_str);
    let parts =
        [quoted(folder.as_deref().unwrap_or("my-game")), input_table(&outline, &input), quoted(level), String::new()];
    let text: String = TEMPLATE.split("{}").zip(&parts).flat_map(|(fixed, part)| [fixed, part]).collect();
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(say!("Wrote {}.", path.display())?)
}

/// The columns that feed a field, and the rest with a sample value.
fn columns<'o>(outline: &'o Outline, input: &'o Input) -> (Vec<String>, Vec<(&'o str, &'o str)>) {
    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for (name, feeds, sample) in &outline.columns {
        let is_parent = outline
            .columns
            .iter()
            .any(|(other, ..)| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')));
        match feeds.as_ref().or(input.fields.iter().find(|(_, path)| *path == name).map(|(field, _)| field)) {
            Some(field) if field == name => known.push(field.clone()),
            Some(field) => known.push(format!("{field} (from {name})")),
            None if !is_parent && !sample.is_empty() => unknown.push((name.as_str(), sample.as_str())),
            None => {}
        }
    }
    (known, unknown)
}

fn describe(outline: &Outline, input: &Input) -> Result<()> {
    let listed = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let (known, unknown) = columns(outline, input);
    let types = |ours: bool| outline.types.iter().filter(move |(_, (known, _))| known.is_some() == ours);
    say!("Looked at {}, in {}.", plural(outline.records, "record"), plural(outline.levels.len() as u64, "level"))?;
    say!("Fields recognised: {}", listed(known))?;
    say!("Other columns, kept as props: {}", listed(unknown.iter().map(|(name, _)| (*name).to_owned()).collect()))?;
    say!(
        "Event names recognised: {}",
        listed(types(true).map(|(name, (_, events))| format!("{name} ({})", count(*events))).collect())
    )?;
    Ok(say!(
        "Event names to map, if they are outcomes: {}",
        listed(types(false).map(|(name, _)| name.clone()).collect())
    )?)
}

fn input_table(outline: &Outline, input: &Input) -> String {
    let mut text =
        String::from("[input.fields]                 # our field = their column, or a dotted path into JSON\n");
    input.fields.iter().for_each(|(field, path)| text += &format!("{field} = {}\n", quoted(path)));
    let (_, unknown) = columns(outline, input);
    if !unknown.is_empty() {
        text += "# These are kept as props. To use one, remove its # and put a field in place of FIELD:\n";
        text += "# session, player, seq, time, type, level, x, y, z, cause, name, value, health, duration, build.\n";
    }
    unknown
        .iter()
        .for_each(|(name, sample)| text += &format!("# FIELD = {}   # such as {}\n", quoted(name), printable(sample)));
    text += "\n[input.types]                  # their event name = our type: start, death, fail, complete, checkpoint, position...\n";
    for (name, (_, events)) in outline.types.iter().filter(|(_, (ours, _))| ours.is_none()) {
        let guess = name.split(|c: char| !c.is_alphabetic()).find_map(known_type).unwrap_or("TYPE");
        text += &format!("# {} = \"{guess}\"   # {}\n", quoted(name), plural(*events, "event"));
    }
    text
}
