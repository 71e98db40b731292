use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Context as _, Result, bail, ensure};
use chrono::{DateTime, Utc};
use playheat_dashboards::{
    nightly::{self, schedule::Schedule},
    web,
};
use playheat_ingest::http::{self, Server};
use playheat_schema::Settings;
use playheat_store::Game;
use tokio::{net::TcpListener, process::Command};

use crate::{
    arguments::Shared,
    context::{self, Context},
};

const USUAL_DASHBOARD: &str = "127.0.0.1:7401";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to serve the dashboard, or `off` [default: 127.0.0.1:7401]
    #[arg(long, env = "PLAYHEAT_DASHBOARD", value_name = "ADDR", value_parser = place)]
    dashboard: Option<Place>,
    /// The dashboard's password, which any address but loopback needs
    #[arg(long, env = "PLAYHEAT_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// The address at which games reach the service, for the dashboard's first steps [default: that of --listen]
    #[arg(long, env = "PLAYHEAT_INGEST_URL", value_name = "URL")]
    ingest_url: Option<String>,
    #[command(flatten)]
    pub ingest: http::Options,
    #[command(flatten, next_help_heading = "The nightly run")]
    schedule: Schedule,
    #[command(flatten)]
    nightly: nightly::Options,
}

#[derive(Clone, Copy)]
struct Place(Option<SocketAddr>);

fn place(text: &str) -> Result<Place, String> {
    Some(text).filter(|text| *text != "off").map(http::address).transpose().map(Place)
}

/// The settings files. One that names no game is for every game that has none of its own.
struct Configs(Vec<(PathBuf, Settings)>);

impl Configs {
    fn read(shared: &Shared) -> Result<Self> {
        let default = context::default_config().filter(|_| shared.config.is_empty());
        let mut configs: Vec<(PathBuf, Settings)> = Vec::new();
        for path in shared.config.iter().map(PathBuf::as_path).chain(default) {
            let settings = context::read_settings(path)?;
            if let Some((twin, _)) = configs.iter().find(|(_, other)| other.game == settings.game) {
                bail!("{} and {} are for the same game; set `game` in each", twin.display(), path.display());
            }
            configs.push((path.to_owned(), settings));
        }
        Ok(Self(configs))
    }

    fn of(&self, game: &str) -> Option<&(PathBuf, Settings)> {
        let naming = |name| self.0.iter().find(|(_, settings)| settings.game.as_deref() == name);
        naming(Some(game)).or_else(|| naming(None))
    }
}

async fn bind_dashboard(place: Option<Place>, has_password: bool) -> Result<Option<TcpListener>> {
    let listener = match place {
        Some(Place(None)) => return Ok(None),
        Some(Place(Some(address))) => {
            ensure!(
                has_password || address.ip().is_loopback(),
                "others can reach a dashboard on {address}, so it needs a password; set PLAYHEAT_PASSWORD"
            );
            let bound = TcpListener::bind(address).await;
            bound.with_context(|| format!("cannot listen on {address}; choose another address with --dashboard"))?
        }
        // A port that nobody asked for is no reason to turn events away.
        None => match TcpListener::bind(USUAL_DASHBOARD).await {
            Ok(listener) => listener,
            Err(error) => {
                tracing::warn!(%error, "the dashboard cannot have {USUAL_DASHBOARD}, and takes a free port");
                TcpListener::bind("127.0.0.1:0").await?
            }
        },
    };
    Ok(Some(listener))
}

pub async fn run(shared: &Shared, arguments: Arguments) -> Result<()> {
    let Arguments { dashboard, password, ingest_url, ingest, schedule, nightly } = arguments;
    let (configs, password) = (Arc::new(Configs::read(shared)?), password.filter(|password| !password.is_empty()));
    let dashboard = bind_dashboard(dashboard, password.is_some()).await?;
    let (server, reports) = (Server::bind(ingest).await?, context::reports_dir(&nightly)?);
    let (listening, program) = (server.address()?, std::env::current_exe()?);
    let own_url = format!(
        "http://{}",
        if listening.ip().is_unspecified() { format!("localhost:{}", listening.port()) } else { listening.to_string() }
    );
    let ingest_url =
        ingest_url.filter(|url| !url.is_empty()).map_or(own_url, |url| url.trim_end_matches('/').to_owned());
    let database = Context::without_settings(shared).database().await?;
    // Secrets go by the environment, where other users cannot read them.
    let report = |game: &Game, slot: DateTime<Utc>| {
        let mut command = Command::new(&program);
        command.args([
            "report",
            "--nightly",
            &format!("--game={}", game.name),
            &format!("--scheduled={}", slot.to_rfc3339()),
        ]);
        command.args(configs.of(&game.name).iter().flat_map(|(path, _)| ["--config".as_ref(), path.as_os_str()]));
        command.env("DATABASE_URL", database.url()).env("PLAYHEAT_REPORTS", &reports).envs(nightly.environment());
        command
    };
    let beside = async |address: playheat_store::Address| {
        if let Some(listener) = dashboard {
            let configs = configs.clone();
            let settings =
                Box::new(move |game: &str| configs.of(game).map(|config| config.1.clone()).unwrap_or_default());
            let (database, reports, schedule) = (address.clone(), reports.clone(), schedule.clone());
            let routes = web::router(web::Setup {
                database,
                password,
                settings,
                reports,
                cache: context::cache_dir(),
                schedule,
                ingest_url,
            })?;
            tracing::info!(address = %format!("http://{}", listener.local_addr()?), "serving the dashboard");
            tokio::spawn(http::serve_routes(listener, routes));
        }
        schedule.keep(&address, &nightly, report).await;
        Ok(())
    };
    http::serve(database.url(), server, beside).await
}
