use std::{fs, path::PathBuf};

use anyhow::{Context as _, Result, anyhow};
use playheat_analyze::{Request, source};
use playheat_demo::Game;
use playheat_ingest::http::{Options, Server};
use playheat_store::{Db, private::PrivatePostgres};

use crate::{context, progress};

const SEED: u64 = 1;
const PLAYERS: u32 = 700;
const DAYS_BACK: u64 = 49;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write the report to
    #[arg(long, value_name = "DIR", default_value = "playheat-demo")]
    out: PathBuf,
}

/// Uses a Postgres of its own, whatever `DATABASE_URL` says, so that no simulated event lands among real ones.
pub async fn run(arguments: Arguments) -> Result<()> {
    let now = chrono::Utc::now();
    let begins =
        (now.date_naive() - chrono::Days::new(DAYS_BACK)).and_time(chrono::NaiveTime::MIN).and_utc().timestamp();
    let simulation = Game::sound(SEED, PLAYERS, begins as f64).with(&Game::SHOWN_FAULTS);
    let assets = tempfile::tempdir()?;
    let config = assets.path().join(context::DEFAULT_CONFIG);
    fs::create_dir(assets.path().join("maps"))?;
    fs::write(&config, playheat_demo::settings_file(simulation.newest()))?;
    for level in &simulation.newest().levels {
        playheat_demo::draw_level(level).save(assets.path().join(format!("maps/{}.png", level.name)))?;
    }
    let settings = context::read_settings(&config)?;

    tracing::info!("Starting Postgres...");
    let folder = context::data_dir()?.join("demo");
    let cluster = PrivatePostgres::start(&folder).await?;
    // Two demos at once would empty each other's tables.
    let turn = fs::File::create(folder.join("demo.lock"))?;
    turn.lock()?;
    let mut db = Db::open(cluster.url()).await?;
    db.drop_days_before(now.date_naive() + chrono::Days::new(2)).await?;
    let game = db.ensure_game("demo").await?;
    let key = db.rotate_key(&game, std::time::Duration::ZERO).await?;

    let server = Server::bind(Options { listen: ([127, 0, 0, 1], 0).into(), ..Options::default() }).await?;
    let url = format!("http://{}", server.address()?);
    let bar = progress::counting("Simulated players are playing", PLAYERS.into());
    let (finished, stop) = tokio::sync::oneshot::channel();
    let players = tokio::task::spawn_blocking(move || {
        let played = playheat_demo::play_through(&simulation, &url, &key, &|| bar.inc(1));
        let _ = finished.send(());
        played
    });
    server.run(db.address(), async { drop(stop.await) }).await?;
    players.await?.map_err(|reason| anyhow!(reason)).context("the simulated players could not send their events")?;

    tracing::info!("Analysing...");
    let events = source::load(&mut db, &game).await?;
    let request =
        Request { game: settings.game.clone().unwrap_or_default(), now: now.timestamp_micros(), ..Request::default() };
    super::report::write(super::report::analyse(&events, &settings, &request)?, &arguments.out).map(drop)
}
