//! The ingest service.

pub mod body;
mod budget;
pub mod decode;
mod events;
mod keys;
mod listener;
mod metrics;
mod options;
pub mod parse;
mod posthog;
mod rate;
mod refusal;
mod repeats;
mod reply;
mod routes;
mod socket;
mod tuning;
mod upkeep;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context;
use hyper_util::service::TowerToHyperService;
pub use keys::RELOAD_EVERY;
pub use options::{Limits, Options, address};
use playheat_store::{Address, Db, Error, write::Queue};
pub use refusal::Refusal;
use tokio::{net::TcpListener, task::JoinSet};

/// Whose shape of request a route takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Native,
    PostHogBatch,
    PostHogV1,
}

impl Dialect {
    pub fn list_name(self) -> &'static str {
        if self == Self::Native { "events" } else { "batch" }
    }

    pub fn key_names(self) -> &'static [&'static str] {
        if self == Self::Native { &["key"] } else { &["api_key", "token"] }
    }
}

struct Service {
    limits: Limits,
    keys: keys::Keys,
    rates: rate::RateLimits,
    budget: Arc<budget::Budget>,
    large_bodies: tokio::sync::Mutex<()>,
    queue: Queue,
    metrics: metrics::Metrics,
}

/// Runs the service until SIGTERM or Ctrl-C, waiting for the database first if it is not up yet.
/// What `beside` gives runs for as long, from when the database is up. If it ends, so does the service.
pub async fn serve<F: Future<Output = anyhow::Result<()>>>(
    database_url: &str,
    server: Server,
    beside: impl FnOnce(Address) -> F,
) -> anyhow::Result<()> {
    let mut stop = std::pin::pin!(stop_signal()?);
    // Huge pages make each thread's freed buffers stay resident, which adds half again to the peak under hostile load.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // Until the database is up, the port answers that the process lives and that senders should come back.
    let waiting_room = TcpListener::from_std(server.events.try_clone()?)?;
    let waiting = listener::run(
        waiting_room,
        routes::waiting(),
        server.options.limits,
        Default::default(),
        std::future::pending(),
    );
    let database = tokio::select! {
        db = wait_for_database(database_url) => db?.address(),
        () = waiting => return Ok(()),
        () = &mut stop => return Ok(()),
    };
    tracing::info!(address = %server.address()?, "listening for events");
    let (beside, mut outcome) = (beside(database.clone()), Ok(()));
    let stop = async {
        tokio::select! {
            () = stop => {}
            ended = beside => outcome = ended,
        }
    };
    server.run(database, stop).await?;
    tracing::info!("stopped");
    outcome
}

/// Serves other routes with the care for slow and silent peers that the service's own get.
pub async fn serve_routes(listener: TcpListener, routes: axum::Router) {
    let limits = Limits { max_connections: 512, ..Options::default().limits };
    listener::run(listener, TowerToHyperService::new(routes), limits, Default::default(), std::future::pending()).await;
}

pub struct Server {
    options: Options,
    events: std::net::TcpListener,
    metrics: Option<TcpListener>,
}

impl Server {
    pub async fn bind(options: Options) -> anyhow::Result<Self> {
        let bind = async |address: SocketAddr, flag: &str| {
            let socket =
                if address.is_ipv4() { tokio::net::TcpSocket::new_v4() } else { tokio::net::TcpSocket::new_v6() }?;
            socket.set_reuseaddr(cfg!(unix))?;
            let listener = socket.bind(address).and_then(|()| socket.listen(4_096));
            listener.with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
        };
        let events = bind(options.listen, "--listen").await?.into_std()?;
        let metrics = match options.metrics {
            Some(address) => Some(bind(address, "--metrics").await?),
            None => None,
        };
        Ok(Self { options, events, metrics })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.events.local_addr()
    }

    /// Serves until `stop`, then finishes the requests under way. Needs tokio's multi-threaded runtime.
    pub async fn run(self, database: Address, stop: impl Future<Output = ()>) -> std::io::Result<()> {
        let limits = self.options.limits;
        // Many systems allow 1,024 open files unless asked, and each connection is one.
        let _ = rlimit::increase_nofile_limit(u64::from(limits.max_connections) + 256);
        let (queue, mut writers_end) = Queue::start(&database, limits.write_timeout)?;
        let service = Arc::new(Service {
            limits,
            keys: keys::Keys::new(),
            rates: rate::RateLimits::new(limits.rate_limit),
            budget: budget::Budget::new(limits.max_bytes_in_flight),
            large_bodies: tokio::sync::Mutex::default(),
            queue,
            metrics: metrics::Metrics::new(),
        });
        let mut background = JoinSet::new();
        background.spawn(service.keys.clone().keep_loaded(database.clone(), limits.write_timeout));
        background.spawn(upkeep::run(database, self.options.retention_days));
        if let Some(metrics) = self.metrics {
            if let Ok(address) = metrics.local_addr() {
                tracing::info!(%address, "serving metrics");
            }
            let routes = routes::metrics(service.clone());
            background.spawn(listener::run(metrics, routes, limits, Default::default(), std::future::pending()));
        }
        let open = service.metrics.connections.clone();
        tokio::select! {
            biased;
            () = listener::run(TcpListener::from_std(self.events)?, routes::public(service), limits, open, stop) => {}
            // Only a panic ends them this early. A supervisor can mend that, but not a service that refuses for ever.
            Err(_) = &mut writers_end => return Err(std::io::Error::other("the writers have stopped")),
        }
        background.shutdown().await;
        // Everything acknowledged is committed already; this only lets the writers hang up.
        let _ = tokio::time::timeout(Duration::from_secs(1), writers_end).await;
        Ok(())
    }
}

async fn wait_for_database(url: &str) -> Result<Db, Error> {
    let mut attempts = 0_u64;
    loop {
        match Db::open(url).await {
            Err(error @ Error::Unreachable { .. }) if attempts.is_multiple_of(40) => {
                tracing::warn!(%error, "waiting for the database")
            }
            Err(Error::Unreachable { .. }) => {}
            other => return other,
        }
        attempts += 1;
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// Resolves on SIGTERM or Ctrl-C.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}
