//! The ingest service beside what Postgres does without it: one COPY, bulk upserts, and single-row inserts.

mod baselines;
mod load;

use std::{
    net::{SocketAddr, TcpListener},
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Result, ensure};
use playheat_store::{Db, private::PrivatePostgres};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EVENTS: u64 = 1_000_000;
const ROUNDS: u64 = 10;
const BATCH: u64 = 50;
/// The same number of whole sessions for each connection.
const SINGLE_EVENTS: u64 = 96_000;

fn median(rates: &[f64]) -> f64 {
    playheat_analyze::stats::median(rates.iter().copied()).unwrap_or(0.0)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755))?;
    let cluster = PrivatePostgres::start(folder.path()).await?;
    let service = &mut Service::start(&cluster, "grown").await?;
    batches(service).await?;
    growth(service, &cluster).await?;
    single_events(service, &cluster).await
}

/// A process of `playheat serve` on a new database.
struct Service {
    process: Child,
    address: SocketAddr,
    key: String,
    sql: PgConnection,
    sent: u64,
}

impl Service {
    async fn start(cluster: &PrivatePostgres, database: &str) -> Result<Self> {
        let create = AssertSqlSafe(format!("CREATE DATABASE {database}"));
        sqlx::raw_sql(create).execute(&mut PgConnection::connect(cluster.url()).await?).await?;
        let url = cluster.url().replace("/postgres?", &format!("/{database}?"));
        let (key, sql) = (Db::open(&url).await?.add_game("bench").await?, PgConnection::connect(&url).await?);
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let process = Command::new(env!("CARGO_BIN_EXE_playheat"))
            .args(["serve", "--dashboard=off", "--schedule=off", "--listen", &address.to_string()])
            .env("DATABASE_URL", url)
            .stderr(Stdio::null())
            .spawn()?;
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(Self { process, address, key, sql, sent: 0 })
    }

    async fn post(&mut self, events: u64, batch: u64) -> Result<load::Run> {
        sqlx::raw_sql("CHECKPOINT").execute(&mut self.sql).await?;
        self.sent += events;
        load::post(self.address, &self.key, self.sent - events..self.sent, batch).await
    }

    /// Of all tables and indexes, after a check that every event is there.
    async fn bytes(&mut self) -> Result<f64> {
        let select = "SELECT (SELECT sum(events) FROM playheat.event_packs), sum(pg_total_relation_size(oid))::float8
                      FROM pg_class WHERE relnamespace = 'playheat'::regnamespace AND relkind = 'r'";
        let (stored, bytes): (i64, f64) = sqlx::query_as(select).fetch_one(&mut self.sql).await?;
        ensure!(stored as u64 == self.sent, "{stored} of {} events were stored", self.sent);
        Ok(bytes)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Baselines run between rounds, so that a machine's changing mood falls on all alike.
async fn batches(service: &mut Service) -> Result<()> {
    let (mut ours, mut copies, mut upserts) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let events = service.sent..service.sent + EVENTS;
        let run = service.post(EVENTS, BATCH).await?;
        println!("round {round}: {run}");
        ours.push(run.events_per_second);
        copies.push(baselines::copy(&mut service.sql, events.clone()).await?);
        if round % 4 == 0 {
            upserts.push(baselines::bulk_upsert(&mut service.sql, events).await?);
        }
    }
    let (rate, copy, upsert) = (median(&ours), median(&copies), median(&upserts));
    println!(
        "batches of {BATCH}: {rate:.0} events/s; {:.1} bytes an event",
        service.bytes().await? / service.sent as f64
    );
    println!("  {:.2} times one binary COPY ({copy:.0}/s)", rate / copy);
    println!("  {:.2} times bulk INSERT ... ON CONFLICT ({upsert:.0}/s)", rate / upsert);
    Ok(())
}

/// By turns, into the grown database and into a new one that has had one round.
async fn growth(grown: &mut Service, cluster: &PrivatePostgres) -> Result<()> {
    let (mut small, mut large) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let mut new = Service::start(cluster, &format!("new_{round}")).await?;
        new.post(EVENTS, BATCH).await?;
        small.push(new.post(EVENTS, BATCH).await?.events_per_second);
        large.push(grown.post(EVENTS, BATCH).await?.events_per_second);
    }
    println!("  with over ten times the events stored, {:.2} times the rate", median(&large) / median(&small));
    Ok(())
}

async fn single_events(service: &mut Service, cluster: &PrivatePostgres) -> Result<()> {
    let (mut ours, mut inserts, before) = (Vec::new(), Vec::new(), service.bytes().await?);
    let sql = &mut PgConnection::connect(cluster.url()).await?;
    for round in 0..ROUNDS {
        let run = service.post(SINGLE_EVENTS, 1).await?;
        println!("round {round}: {run}");
        ours.push(run.events_per_second);
        inserts.push(baselines::pgbench(sql, cluster, SINGLE_EVENTS).await?);
    }
    let (rate, pgbench) = (median(&ours), median(&inserts));
    let bytes = (service.bytes().await? - before) / (ROUNDS * SINGLE_EVENTS) as f64;
    println!("one event a request: {rate:.0} events/s; {bytes:.0} bytes an event");
    println!("  {:.2} times pgbench's single-row inserts ({pgbench:.0}/s)", rate / pgbench);
    Ok(())
}
