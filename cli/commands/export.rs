use std::{
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context as _, Result};
use playheat_analyze::words::plural;
use playheat_dashboards::text::spreadsheet_text;
use playheat_schema::{
    json::{Member, Value},
    wire,
};
use playheat_store::read::{Arrival, Scope};

use super::{parquet_export::ParquetRows, parquet_folder::ParquetFolder};
use crate::{
    arguments::{WhichGame, Whose},
    context::Context,
};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
    Parquet,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    game: WhichGame,
    /// Each can be imported again
    #[arg(long, default_value = "jsonl")]
    format: Format,
    /// The file to write. For Parquet, a folder or a new path with no extension is partitioned by game and day [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    #[command(flatten)]
    whose: Whose,
}

pub type Output = BufWriter<Box<dyn Write + Send>>;

enum Rows {
    Jsonl(Output),
    Csv(Box<csv::Writer<Output>>),
    Parquet(Box<ParquetRows>),
    Folder(ParquetFolder),
}

/// A value for each of the wire's columns.
pub fn by_column<'m, 'a>(members: &'m [Member<'a>]) -> impl Iterator<Item = Option<&'m Value<'a>>> {
    wire::COLUMNS.iter().map(|column| members.iter().find(|(name, _)| name == column).map(|(_, value)| value))
}

impl Rows {
    fn new(arguments: &Arguments, game: &str) -> Result<Self> {
        let is_folder = |path: &&PathBuf| path.is_dir() || (path.extension().is_none() && !path.exists());
        if let (Format::Parquet, Some(folder)) = (arguments.format, arguments.out.as_ref().filter(is_folder)) {
            anyhow::ensure!(arguments.whose.subject().is_none(), "a folder takes a whole game; name a .parquet file");
            return Ok(Self::Folder(ParquetFolder::new(folder, game)?));
        }
        let out: Output = BufWriter::new(match &arguments.out {
            Some(path) => Box::new(File::create(path)?),
            None => Box::new(std::io::stdout()),
        });
        Ok(match arguments.format {
            Format::Jsonl => Self::Jsonl(out),
            Format::Parquet => Self::Parquet(Box::new(ParquetRows::new(out)?)),
            Format::Csv => {
                let mut table = csv::Writer::from_writer(out);
                table.write_record(wire::COLUMNS)?;
                Self::Csv(Box::new(table))
            }
        })
    }

    fn write(&mut self, arrival: &Arrival) -> std::io::Result<()> {
        let members = || wire::members(&arrival.event, arrival.live());
        let cell = |value: Option<&Value<'_>>| match value {
            Some(Value::Text(text)) => spreadsheet_text(text).into_owned(),
            other => other.map(Value::to_json).unwrap_or_default(),
        };
        match self {
            Self::Jsonl(out) => writeln!(out, "{}", Value::Object(members()).to_json()),
            Self::Csv(table) => {
                table.write_record(by_column(&members()).map(cell)).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error,
                    other => std::io::Error::other(format!("{other:?}")),
                })
            }
            Self::Parquet(rows) => rows.push(&members()).map_err(std::io::Error::other),
            Self::Folder(folder) => folder.push(arrival),
        }
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let (mut connection, game) = context.open_game(&arguments.game).await?;
    let mut rows = Rows::new(&arguments, &game.name)
        .with_context(|| format!("cannot write {}", arguments.out.clone().unwrap_or_default().display()))?;
    let subject = arguments.whose.subject();
    let mut events = 0;
    let scan = connection.db.snapshot(&game).await?.events(subject.map_or(Scope::All, Scope::Of), |arrival| {
        events += 1;
        Ok(rows.write(&arrival)?)
    });
    scan.await?;
    match rows {
        Rows::Jsonl(mut out) => out.flush()?,
        Rows::Csv(mut table) => table.flush()?,
        Rows::Parquet(rows) => rows.finish()?.flush()?,
        Rows::Folder(folder) => folder.finish()?,
    }
    tracing::info!("Exported {}.", plural(events, "event"));
    // They are the subject's data too, but no events, so they stay out of a file that can be imported.
    if let Some(subject) = subject {
        for reject in connection.db.rejects_of(&game, subject).await? {
            tracing::warn!(
                "Also kept, rejected as {} on {}: {}",
                reject.code,
                reject.arrived_at.format("%F"),
                super::printable(&reject.body)
            );
        }
    }
    Ok(())
}
