//! Background work that keeps the database's size in bounds.

use std::time::Duration;

use chrono::{Days, Utc};
use playheat_store::Address;
use tokio::time::{sleep, timeout};

const EVERY: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(600);

pub async fn run(address: Address, retention_days: Option<u16>) {
    let mut done_through = None;
    loop {
        let first_kept = retention_days.map(|days| Utc::now().date_naive() - Days::new(days.into()));
        let round = async {
            let mut db = address.connect().await?;
            db.trim_rejects().await?;
            db.fold_changes().await?;
            if let Some(day) = first_kept.filter(|_| first_kept != done_through) {
                let days = db.drop_days_before(day).await?;
                tracing::info!(days, first_kept = %day, "applied retention");
            }
            Ok::<_, playheat_store::Error>(())
        };
        match timeout(DEADLINE, round).await {
            Ok(Ok(())) => done_through = first_kept,
            // The key loader reports an outage.
            Ok(Err(playheat_store::Error::Unreachable { .. })) | Err(_) => {}
            Ok(Err(error)) => tracing::warn!(%error, "upkeep failed, and will be tried again"),
        }
        sleep(EVERY).await;
    }
}
