use anyhow::{Result, anyhow};
use playheat_analyze::words::plural;

use super::say;
use crate::{
    Usage,
    arguments::{WhichGame, Whose},
    context::{self, Context},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    game: WhichGame,
    #[command(flatten)]
    whose: Whose,
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let subject = arguments
        .whose
        .subject()
        .ok_or_else(|| anyhow!(Usage("say whom to erase, with --player ID or --session ID")))?;
    let (mut connection, game) = context.open_game(&arguments.game).await?;
    let (sessions, events) = connection.db.erase(&game, subject).await?;
    playheat_analyze::source::sweep(&mut connection.db, &context::cache_dir(), (events > 0).then_some(&game)).await?;
    if sessions == 0 {
        tracing::warn!("Nothing is stored under that id. Check its spelling; it is refused from now on all the same.");
    }
    Ok(say!(
        "Erased {} in {}. Any that are sent again will be refused.",
        plural(events as u64, "event"),
        plural(sessions as u64, "session")
    )?)
}
