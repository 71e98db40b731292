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
use playheat_store::read::Scope;

use super::parquet_export::ParquetRows;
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
    /// The file to write [default: standard output]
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
}

/// A value for each of the wire's columns.
pub fn by_column<'m, 'a>(members: &'m [Member<'a>]) -> impl Iterator<Item = Option<&'m Value<'a>>> {
    wire::COLUMNS.iter().map(|column| members.iter().find(|(name, _)| name == column).map(|(_, value)| value))
}

impl Rows {
    fn write(&mut self, members: Vec<Member<'_>>) -> std::io::Result<()> {
        let cell = |value: Option<&Value<'_>>| match value {
            Some(Value::Text(text)) => spreadsheet_text(text).into_owned(),
            other => other.map(Value::to_json).unwrap_or_default(),
        };
        match self {
            Self::Jsonl(out) => writeln!(out, "{}", Value::Object(members).to_json()),
            Self::Csv(table) => {
                table.write_record(by_column(&members).map(cell)).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error,
                    other => std::io::Error::other(format!("{other:?}")),
                })
            }
            Self::Parquet(rows) => rows.push(&members).map_err(std::io::Error::other),
        }
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let (mut connection, game) = context.open_game(&arguments.game).await?;
    let out: Output = BufWriter::new(match &arguments.out {
        Some(path) => Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?),
        None => Box::new(std::io::stdout()),
    });
    let mut rows = match arguments.format {
        Format::Jsonl => Rows::Jsonl(out),
        Format::Csv => Rows::Csv(Box::new(csv::Writer::from_writer(out))),
        Format::Parquet => Rows::Parquet(Box::new(ParquetRows::new(out)?)),
    };
    if let Rows::Csv(table) = &mut rows {
        table.write_record(wire::COLUMNS)?;
    }
    let subject = arguments.whose.subject();
    let mut events = 0;
    let scan = connection.db.snapshot(&game).await?.events(subject.map_or(Scope::All, Scope::Of), |arrival| {
        events += 1;
        Ok(rows.write(wire::members(&arrival.event, arrival.live()))?)
    });
    scan.await?;
    match rows {
        Rows::Jsonl(mut out) => out.flush()?,
        Rows::Csv(mut table) => table.flush()?,
        Rows::Parquet(rows) => rows.finish()?.flush()?,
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
