use anyhow::Result;
use playheat_analyze::words::plural;

use super::say;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Spread sessions and their events over the workers of a Citus cluster; senders wait while stored ones move
    Distribute,
}

pub async fn run(context: &Context, Command::Distribute: Command) -> Result<()> {
    Ok(match context.connect().await?.db.distribute().await? {
        Some(workers) => say!("Sessions and their events are spread over {}.", plural(workers as u64, "worker")),
        None => say!("This database is distributed already."),
    }?)
}
