use std::process::ExitCode;

use clap::Parser;
use playheat_ingest::{http, logging};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The playheat ingest service: takes games' events over HTTP and keeps them in Postgres.
#[derive(Parser)]
#[command(name = "playheat-ingest", version)]
struct Arguments {
    /// The Postgres database, as postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: String,
    /// Accepted as by every playheat command; the service itself is set by flags and the environment
    #[arg(long, value_name = "FILE")]
    config: Option<std::path::PathBuf>,
    #[command(flatten)]
    options: http::Options,
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    logging::for_service(arguments.options.log_format);
    let serve = async {
        let server = http::Server::bind(arguments.options).await?;
        http::serve(&arguments.database_url, server, |_| std::future::pending()).await
    };
    match serve.await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}
