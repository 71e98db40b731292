//! Accepting connections. `axum::serve` has no timeout for headers and no bound on connections.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::response::Response;
use hyper::{Request, body::Incoming, server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::Limits;

/// Bounds both a request's headers and what an idle connection holds.
const BUFFER_BYTES: usize = 16 << 10;

pub trait Routes:
    Service<Request<Incoming>, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static
{
}

impl<S> Routes for S where
    S: Service<Request<Incoming>, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static
{
}

/// Serves until `stop`, then lets the requests under way finish.
pub async fn run(
    listener: TcpListener,
    routes: impl Routes,
    limits: Limits,
    open: Gauge,
    stop: impl Future<Output = ()>,
) {
    let slots = Arc::new(Semaphore::new(limits.max_connections as usize));
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.read_timeout).max_buf_size(BUFFER_BYTES).half_close(true);
    let accept = async {
        while let Ok(slot) = slots.clone().acquire_owned().await {
            // The peer's address is dropped here, and so is never logged or stored.
            let Ok((stream, _)) = listener.accept().await else {
                // Most likely out of file descriptors, which only closing connections can mend.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let stream = super::socket::Socket::new(stream, limits.read_timeout);
            let connection = connections.watch(http.serve_connection(TokioIo::new(stream), routes.clone()));
            let open = open.clone();
            tokio::spawn(async move {
                open.inc();
                let _ = connection.await;
                open.dec();
                drop(slot);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    if timeout(limits.read_timeout + 2 * limits.write_timeout, connections.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish, and were not acknowledged");
    }
}
