//! The ingest benchmark's events, and a load of prebuilt requests.

use std::{
    net::SocketAddr,
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub const CONNECTIONS: u64 = 32;
const EVENTS_PER_SESSION: u64 = 250;

/// One in five is a death with a cause, and the rest are movement samples.
pub struct Sample {
    pub session: uuid::Uuid,
    pub seq: u64,
    pub millis: u64,
    pub level: u64,
    pub at: [f32; 2],
    pub is_death: bool,
}

pub fn sample(number: u64) -> Sample {
    let (session, seq) = (number / EVENTS_PER_SESSION, number % EVENTS_PER_SESSION);
    Sample {
        session: uuid::Uuid::from_u128(u128::from(session + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)),
        seq,
        millis: 1_780_000_000_000 + 1_000 * session + 500 * seq,
        level: session % 30,
        at: [7_919, 104_729].map(|step| (number * step % 100_000) as f32 / 100.0),
        is_death: number.is_multiple_of(5),
    }
}

fn request(key: &str, numbers: Range<u64>) -> Vec<u8> {
    let Sample { session, level, .. } = sample(numbers.start);
    let event = |Sample { seq, millis, at: [x, y], is_death, .. }| {
        let kind = if is_death { r#""death","cause":"spikes""# } else { r#""position""# };
        format!(r#"{{"seq":{seq},"time":{millis},"type":{kind},"level":"1-{level}","x":{x},"y":{y}}}"#)
    };
    let events = numbers.map(sample).map(event).collect::<Vec<_>>().join(",");
    let body = format!(
        r#"{{"session":"{session}","player":"p-{}","build":"1.2.0","events":[{events}]}}"#,
        session.as_fields().0
    );
    format!(
        "POST /v1/events HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {key}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .into_bytes()
}

pub struct Run {
    pub events_per_second: f64,
    percent_stolen: f64,
    latencies: Vec<Duration>,
}

impl std::fmt::Display for Run {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [p50, p99] = [50, 99].map(|percent| self.latencies[self.latencies.len() * percent / 100]);
        write!(
            out,
            "{:.0} events/s, p50 {p50:.1?}, p99 {p99:.1?}, {:.1}% stolen",
            self.events_per_second, self.percent_stolen
        )
    }
}

/// Ticks of all processors since boot, and those that a virtual machine's host gave to other guests. Linux only.
fn ticks_and_stolen() -> [f64; 2] {
    let stat = std::fs::read_to_string("/proc/stat").unwrap_or_default();
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).take(8).filter_map(|field| field.parse().ok()).collect();
    [ticks.iter().sum(), ticks.last().copied().unwrap_or(0.0)]
}

/// Each connection plays whole sessions, one request after another.
pub async fn post(address: SocketAddr, key: &str, events: Range<u64>, batch: u64) -> Result<Run> {
    let mut scripts = vec![Vec::new(); CONNECTIONS as usize];
    for first in events.clone().step_by(batch as usize) {
        scripts[(first / EVENTS_PER_SESSION % CONNECTIONS) as usize].push(request(key, first..first + batch));
    }
    let (before, began) = (ticks_and_stolen(), Instant::now());
    let connections: tokio::task::JoinSet<_> = scripts.into_iter().map(|script| play(address, script)).collect();
    let mut latencies = connections.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let events_per_second = (events.end - events.start) as f64 / began.elapsed().as_secs_f64();
    let after = ticks_and_stolen();
    let percent_stolen = 100.0 * (after[1] - before[1]) / (after[0] - before[0]).max(1.0);
    latencies.sort();
    Ok(Run { events_per_second, percent_stolen, latencies })
}

async fn play(address: SocketAddr, requests: Vec<Vec<u8>>) -> Result<Vec<Duration>> {
    let (mut stream, mut latencies, mut reply) =
        (TcpStream::connect(address).await?, Vec::new(), Vec::with_capacity(1_024));
    stream.set_nodelay(true)?;
    for request in &requests {
        let began = Instant::now();
        stream.write_all(request).await?;
        reply.clear();
        while !reply.ends_with(b"}") {
            ensure!(stream.read_buf(&mut reply).await? > 0, "the service closed the connection");
        }
        ensure!(reply.starts_with(b"HTTP/1.1 200"), "{}", String::from_utf8_lossy(&reply));
        latencies.push(began.elapsed());
    }
    Ok(latencies)
}
