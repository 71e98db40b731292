//! The ingest service beside what Postgres does without it: one COPY, bulk upserts, and single-row inserts.

mod baselines;
mod load;

use std::{
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::Result;
use playheat_store::{Db, private::PrivatePostgres};
use sqlx::{Connection, PgConnection};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EVENTS: u64 = 1_000_000;
const ROUNDS: u64 = 10;
const SINGLE_EVENTS: u64 = 100_000;

fn median(rates: &[f64]) -> f64 {
    playheat_analyze::stats::median(rates.iter().copied()).unwrap_or(0.0)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755))?;
    let cluster = PrivatePostgres::start(folder.path()).await?;
    let key = Db::open(cluster.url()).await?.add_game("bench").await?;
    let sql = &mut PgConnection::connect(cluster.url()).await?;
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut serve = Command::new(env!("CARGO_BIN_EXE_playheat"));
    serve
        .args(["serve", "--dashboard=off", "--schedule=off", "--listen", &address.to_string()])
        .env("DATABASE_URL", cluster.url())
        .stderr(Stdio::null());
    let mut service = serve.spawn()?;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let measured = measure(sql, &cluster, address, &key).await;
    service.kill()?;
    service.wait()?;
    measured
}

/// Baselines run between rounds, so that a machine's changing mood falls on all alike.
async fn measure(
    sql: &mut PgConnection,
    cluster: &PrivatePostgres,
    address: std::net::SocketAddr,
    key: &str,
) -> Result<()> {
    let (mut ours, mut copies, mut upserts) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let events = round * EVENTS..(round + 1) * EVENTS;
        sqlx::raw_sql("CHECKPOINT").execute(&mut *sql).await?;
        let run = load::post(address, key, events.clone(), 50).await?;
        println!("round {round}: {run}");
        ours.push(run.events_per_second);
        if round % 4 == 0 {
            copies.push(baselines::copy(sql, events.clone()).await?);
            upserts.push(baselines::bulk_upsert(sql, events).await?);
        }
    }
    let (stored, bytes): (i64, i64) = sqlx::query_as(
        "SELECT (SELECT sum(events) FROM playheat.event_packs), sum(pg_total_relation_size(oid))::bigint
         FROM pg_class WHERE relnamespace = 'playheat'::regnamespace AND relkind = 'r'",
    )
    .fetch_one(&mut *sql)
    .await?;
    anyhow::ensure!(stored as u64 == ROUNDS * EVENTS, "{stored} events were stored");
    let (rate, copy, upsert) = (median(&ours), median(&copies), median(&upserts));
    println!("batches of 50: {rate:.0} events/s; {:.1} bytes an event", bytes as f64 / stored as f64);
    println!("  {:.2} times one binary COPY ({copy:.0}/s)", rate / copy);
    println!("  {:.2} times bulk INSERT ... ON CONFLICT ({upsert:.0}/s)", rate / upsert);
    println!(
        "  the last three rounds ran at {:.2} times the first three",
        median(&ours[ours.len() - 3..]) / median(&ours[..3])
    );

    sqlx::raw_sql("CHECKPOINT").execute(&mut *sql).await?;
    let single = load::post(address, key, ROUNDS * EVENTS..ROUNDS * EVENTS + SINGLE_EVENTS, 1).await?;
    let pgbench = baselines::pgbench(sql, cluster, SINGLE_EVENTS).await?;
    println!(
        "one event a request: {single}\n  {:.2} times pgbench's single-row inserts ({pgbench:.0}/s)",
        single.events_per_second / pgbench
    );
    Ok(())
}
