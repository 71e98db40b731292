use anyhow::{Result, bail};
use indicatif::DecimalBytes;
use playheat_analyze::words::{count, plural};
use playheat_store::{Db, Game};

use super::say;
use crate::{
    Usage,
    context::{self, Context},
};

const LISTED: usize = 12;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Register a game, and print its ingest key
    Add { name: String },
    /// List the games
    List,
    /// Show what has arrived: counts, builds, repairs and recent rejects
    Status { name: String },
    /// Refuse a game's requests (503) and imports once its events take this much room
    Cap {
        name: String,
        /// Such as 500MB or 20GB, or `none`
        #[arg(value_parser = size)]
        size: Size,
    },
    /// Remove a game with its events, keys, tunings and images
    Remove {
        name: String,
        /// Confirm that this cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Size(Option<i64>);

fn size(text: &str) -> Result<Size, &'static str> {
    if text == "none" {
        return Ok(Size(None));
    }
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["B", "KB", "MB", "GB", "TB"]
        .iter()
        .position(|known| unit.eq_ignore_ascii_case(known))
        .or(unit.is_empty().then_some(0));
    let bytes =
        number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1_000_f64.powi(power as i32));
    bytes
        .filter(|bytes| *bytes >= 0.0)
        .map(|bytes| Size(Some(bytes as i64)))
        .ok_or("write a size such as 500MB or 20GB, or `none`")
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    let mut connection = context.connect().await?;
    let db = &mut connection.db;
    match command {
        Command::Add { name } => {
            say!("{}", db.add_game(&name).await?)?;
            tracing::info!("That is the ingest key of {name}. It is shown only now, and goes into the game's build.");
        }
        Command::List => db.games().await?.iter().try_for_each(|game| say!("{}", game.name))?,
        Command::Status { name } => {
            let game = db.game(&name).await?;
            status(db, &game).await?;
        }
        Command::Cap { name, size } => {
            let game = db.game(&name).await?;
            db.set_size_cap(&game, size.0).await?;
        }
        Command::Remove { name, yes } => {
            let game = db.game(&name).await?;
            if !yes {
                bail!(Usage(
                    "this removes every event, key, tuning and image of the game, and cannot be undone; add --yes to go on"
                ));
            }
            let has_reports = db.nights(&game).await?.iter().any(|night| night.folder.is_some());
            let events = db.remove_game(&game).await?;
            playheat_analyze::source::sweep(db, &context::cache_dir(), Some(&game)).await?;
            if has_reports {
                tracing::warn!("Its nightly reports are still in the reports folder; delete them there.");
            }
            say!("Removed {name} and its {}.", plural(events as u64, "event"))?;
        }
    }
    Ok(())
}

async fn status(db: &mut Db, game: &Game) -> Result<()> {
    let status = db.status(game).await?;
    let listed = |counts: Vec<(&str, i64)>| {
        let shown: Vec<_> =
            counts.iter().take(LISTED).map(|(name, events)| format!("{name} {}", count(*events as u64))).collect();
        let more =
            counts.len().checked_sub(LISTED + 1).map_or_else(String::new, |more| format!(", and {} more", more + 1));
        if shown.is_empty() { "none".to_owned() } else { shown.join(", ") + &more }
    };
    let named =
        |counts: &[(String, i64)]| listed(counts.iter().map(|(name, events)| (name.as_str(), *events)).collect());
    let problems = |rejected| {
        listed(
            status
                .problems
                .iter()
                .filter(|kind| kind.rejected == rejected)
                .map(|kind| (kind.code.as_str(), kind.events))
                .collect(),
        )
    };
    let cap = status.max_bytes.map_or_else(String::new, |cap| format!(", of a cap of {}", DecimalBytes(cap as u64)));
    say!("Events        {}", count(status.types.iter().map(|(_, events)| *events as u64).sum()))?;
    say!("Sessions      {}", count(status.sessions as u64))?;
    say!("Players       {}", count(status.players as u64))?;
    say!(
        "Last arrival  {}",
        status.last_arrival.map_or("never".to_owned(), |time| time.format("%F %T UTC").to_string())
    )?;
    say!("Size          about {}{cap}", DecimalBytes(status.bytes as u64))?;
    say!("Types         {}", named(&status.types))?;
    say!("Builds        {}", named(&status.builds))?;
    say!("Repaired      {}", problems(false))?;
    say!("Rejected      {}", problems(true))?;
    db.rejects(game, 10).await?.iter().try_for_each(super::tail::show_reject)
}
