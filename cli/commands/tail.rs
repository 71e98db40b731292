use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use playheat_schema::{
    time::{Micros, SECOND},
    wire,
};
use playheat_store::{KeptReject, read::Scope};

use super::say;
use crate::{arguments::WhichGame, context::Context};

/// Transactions commit out of order, so each look goes back this far and skips what it has shown.
const OVERLAP: Micros = 12 * SECOND;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    game: WhichGame,
}

pub fn show_reject(reject: &KeptReject) -> Result<()> {
    let body = playheat_schema::problem::excerpt(&reject.body, 300);
    Ok(say!("{} rejected ({}): {} {body}", reject.arrived_at.format("%F %T"), reject.code, reject.message)?)
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let mut stop = std::pin::pin!(playheat_ingest::http::stop_signal()?);
    let (mut connection, game) = context.open_game(&arguments.game).await?;
    let db = &mut connection.db;
    let mut shown: BTreeSet<(Micros, u128)> = BTreeSet::new();
    let mut shown_rejects: Vec<i64> = db.rejects(&game, 200).await?.iter().map(|reject| reject.id).collect();
    let mut since = chrono::Utc::now().timestamp_micros() - OVERLAP;
    tracing::info!("Waiting for the events of {}. Press Ctrl-C to stop.", game.name);
    loop {
        let next_since = chrono::Utc::now().timestamp_micros() - OVERLAP;
        let show = db.snapshot(&game).await?.events(Scope::ArrivedSince(since), |arrival| {
            if shown.insert((arrival.at, arrival.event.session.key.as_u128())) {
                say!("{}", wire::to_json(&arrival.event, None))?;
            }
            Ok(())
        });
        show.await?;
        (since, shown) = (next_since, shown.split_off(&(next_since, 0)));
        let rejects = db.rejects(&game, 200).await?;
        rejects.iter().rev().filter(|reject| !shown_rejects.contains(&reject.id)).try_for_each(show_reject)?;
        shown_rejects = rejects.iter().map(|reject| reject.id).collect();
        if tokio::time::timeout(Duration::from_millis(400), &mut stop).await.is_ok() {
            return Ok(());
        }
    }
}
