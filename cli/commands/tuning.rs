use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use playheat_analyze::words::plural;
use playheat_store::{Db, Game};
use playheat_tuning::{Tuning, edit};

use super::say;
use crate::{
    arguments::WhichGame,
    context::{self, Context},
};

const CHANGES_SHOWN: usize = 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a tuning file in force, as a new version
    Push {
        #[command(flatten)]
        game: WhichGame,
        /// The tuning file, such as a report's suggested-tuning.toml
        file: PathBuf,
        /// Give the file's changes to only some players, as an experiment of this name
        #[arg(long, value_name = "NAME")]
        experiment: Option<String>,
        /// The share of players who get them
        #[arg(long, default_value_t = 0.5, requires = "experiment", value_parser = share)]
        share: f64,
        /// What to say of it in the history [default: the file's name]
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Print the tuning file that is in force, or what it evaluates to
    Show {
        #[command(flatten)]
        game: WhichGame,
        /// An earlier version
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// Print each curve's value at each level
        #[arg(long, group = "what")]
        curves: bool,
        /// Draw the curves into a .png or .svg file
        #[arg(long, group = "what", value_name = "FILE")]
        plot: Option<PathBuf>,
        /// Print what this player's game is told
        #[arg(long, group = "what", value_name = "ID", allow_hyphen_values = true)]
        player: Option<String>,
    },
    /// List the versions
    History {
        #[command(flatten)]
        game: WhichGame,
    },
    /// Put an earlier version back in force, as a new version
    Rollback {
        #[command(flatten)]
        game: WhichGame,
        /// 0 is the game's own defaults [default: the version before the one in force]
        version: Option<u32>,
    },
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| 0.0 < *share && *share < 1.0).ok_or("write a number between 0 and 1, such as 0.1")
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    let (Command::Push { game, .. }
    | Command::Show { game, .. }
    | Command::History { game }
    | Command::Rollback { game, .. }) = &command;
    let (mut connection, game) = context.open_game(game).await?;
    let db = &mut connection.db;
    let newest = db.tuning_version(&game).await?;
    ensure!(
        newest > 0 || matches!(command, Command::Push { .. }),
        "{} has no tuning yet; `playheat tuning push` gives it one",
        game.name
    );
    match command {
        Command::Push { file, experiment, share, note, .. } => {
            let (current, name) = (version(db, &game, newest).await?, file.display().to_string());
            let text = context::read_text(&file).with_context(|| format!("cannot read the tuning file {name}"))?;
            ensure!(
                !text.trim().is_empty(),
                "{name} is empty; `playheat tuning rollback 0` returns to the game's own values"
            );
            let (wanted, (basis, text)) = (Tuning::parse(&text, 0).context(name.clone())?, edit::without_notes(&text));
            if let Some(basis) = basis.filter(|basis| *basis != newest) {
                tracing::warn!(
                    "warning: this was suggested for version {basis}, and undoes whatever has been pushed since"
                );
            }
            let tried = experiment.map(|experiment| edit::as_experiment(&current, &wanted, &experiment, share));
            let text = tried.transpose().context(name.clone())?.unwrap_or_else(|| text.to_owned());
            let note = note.unwrap_or_else(|| file.file_name().unwrap_or_default().to_string_lossy().into_owned());
            describe(&current, &wanted, &push(db, &game, newest, &text, &note).await?)
        }
        Command::Rollback { version: earlier, .. } => {
            let (current, earlier) =
                (version(db, &game, newest).await?, version(db, &game, earlier.unwrap_or(newest - 1)).await?);
            let note = format!("rollback to version {}", earlier.version);
            describe(&current, &earlier, &push(db, &game, newest, &earlier.text, &note).await?)
        }
        Command::History { .. } => {
            let line = |file: playheat_store::TuningFile| {
                say!("{:>4}  {}  {}", file.version, file.pushed_at.format("%F %T UTC"), file.note)
            };
            Ok(db.tunings(&game, 0).await?.into_iter().try_for_each(line)?)
        }
        Command::Show { version: asked, curves, plot, player, .. } => {
            show(&version(db, &game, asked.unwrap_or(newest)).await?, curves, plot.as_deref(), player.as_deref())
        }
    }
}

async fn version(db: &mut Db, game: &Game, number: u32) -> Result<Tuning> {
    if number == 0 {
        return Ok(Tuning::default());
    }
    let stored = db.tunings(game, number).await?.into_iter().next();
    let stored =
        stored.with_context(|| format!("there is no version {number}; `playheat tuning history` lists them"))?;
    Ok(Tuning::parse(&stored.file, number)?)
}

/// Returns once every running service has had time to load it.
pub async fn push(db: &mut Db, game: &Game, after: u32, text: &str, note: &str) -> Result<Tuning> {
    let tuning = Tuning::parse(text, after + 1)?;
    db.push_tuning(game, tuning.version, text, note).await?;
    tokio::time::sleep(playheat_ingest::http::RELOAD_EVERY.mul_f64(1.25)).await;
    Ok(tuning)
}

/// `wanted` differs from `new` when its changes went into an experiment.
fn describe(old: &Tuning, wanted: &Tuning, new: &Tuning) -> Result<()> {
    new.warnings().iter().for_each(|warning| tracing::warn!("warning: {}", super::printable(warning)));
    let [before, after] = [old, wanted].map(|tuning| tuning.values(&[], None));
    let changes = edit::differences(&before, &after);
    let whom = if wanted.experiments.len() < new.experiments.len() { " in the test arm" } else { "" };
    say!("Version {} is in force, with {} changed{whom}.", new.version, plural(changes.len() as u64, "knob"))?;
    for (level, knob, values) in changes.iter().take(CHANGES_SHOWN) {
        let [from, to] = values.map(|value| value.map_or("the game's own".into(), ToString::to_string));
        say!("  {knob}{}: {from} -> {to}", level.map_or_else(String::new, |level| format!(" on {level}")))?;
    }
    if changes.len() > CHANGES_SHOWN {
        say!("  and {} more", changes.len() - CHANGES_SHOWN)?;
    }
    for experiment in &new.experiments {
        let total: f64 = experiment.arms.iter().map(|arm| arm.weight).sum();
        let arms = experiment
            .arms
            .iter()
            .map(|arm| format!("{} {}", arm.name, playheat_analyze::words::percent(arm.weight / total)));
        say!("  experiment {}: {}", experiment.name, arms.collect::<Vec<_>>().join(", "))?;
    }
    Ok(())
}

fn show(tuning: &Tuning, curves: bool, plot: Option<&Path>, player: Option<&str>) -> Result<()> {
    ensure!(!tuning.curves.is_empty() || (!curves && plot.is_none()), "version {} has no curves", tuning.version);
    if let Some(path) = plot {
        let picture = playheat_dashboards::curves::plot(
            &tuning.curves,
            path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("svg")),
        )?;
        std::fs::write(path, picture).with_context(|| format!("cannot write {}", path.display()))?;
    } else if let Some(player) = player {
        writeln!(std::io::stdout(), "{:#}", serde_json::json!(tuning.values(&tuning.arms_of(player), None)))?;
    } else if curves {
        for series in &tuning.curves {
            say!("{}{}", series.name, series.arm.as_ref().map_or_else(String::new, |arm| format!(" ({arm})")))?;
            let width = series.points.iter().map(|(level, _)| level.chars().count()).max().unwrap_or(0);
            series.points.iter().try_for_each(|(level, value)| say!("  {level:<width$}  {value}"))?;
        }
    } else {
        std::io::stdout().write_all(tuning.text.as_bytes())?;
    }
    Ok(())
}
