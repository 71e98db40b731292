//! What every command may need: the settings and the database.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use playheat_schema::Settings;
use playheat_store::{
    Db, Game,
    private::{self, PrivatePostgres},
};

use crate::{
    Usage,
    arguments::{Shared, WhichGame},
};

pub const DEFAULT_CONFIG: &str = "playheat.toml";

pub struct Context {
    pub settings: Settings,
    database_url: Option<String>,
}

/// Where the database is. A private one runs for as long as this is held.
pub enum Database {
    Given(String),
    Private(PrivatePostgres),
}

impl Database {
    pub fn url(&self) -> &str {
        match self {
            Self::Given(url) => url,
            Self::Private(cluster) => cluster.url(),
        }
    }
}

/// The fields are dropped in order: the connection closes before its server stops.
pub struct Connection {
    pub db: Db,
    _database: Database,
}

impl Context {
    pub fn new(shared: &Shared) -> Result<Self> {
        let settings = shared.only_config()?.or(default_config()).map(read_settings).transpose()?.unwrap_or_default();
        Ok(Self { settings, ..Self::without_settings(shared) })
    }

    pub fn without_settings(shared: &Shared) -> Self {
        Self { settings: Settings::default(), database_url: shared.database_url.clone().filter(|url| !url.is_empty()) }
    }

    pub fn game_name<'a>(&'a self, which: &'a WhichGame) -> Result<&'a str> {
        let name = which.game.as_deref().or(self.settings.game.as_deref());
        name.ok_or_else(|| anyhow!(Usage("name the game with --game NAME, or with `game` in playheat.toml")))
    }

    pub async fn database(&self) -> Result<Database> {
        Ok(match &self.database_url {
            Some(url) => Database::Given(url.clone()),
            None => Database::Private(PrivatePostgres::start(&data_dir()?).await?),
        })
    }

    pub async fn connect(&self) -> Result<Connection> {
        let database = self.database().await?;
        Ok(Connection { db: Db::open(database.url()).await?, _database: database })
    }

    pub async fn open_game(&self, which: &WhichGame) -> Result<(Connection, Game)> {
        let name = self.game_name(which)?;
        let mut connection = self.connect().await?;
        let game = connection.db.game(name).await?;
        Ok((connection, game))
    }
}

pub fn default_config() -> Option<&'static Path> {
    Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists())
}

/// A user with no home still gets a report, since the cache is not needed for one.
pub fn cache_dir() -> PathBuf {
    data_dir().unwrap_or_else(|_| std::env::temp_dir().join("playheat")).join("cache")
}

pub fn reports_dir(nightly: &playheat_dashboards::nightly::Options) -> Result<PathBuf> {
    nightly.reports.clone().map_or_else(|| Ok(data_dir()?.join("reports")), Ok)
}

pub fn data_dir() -> Result<PathBuf> {
    let chosen = std::env::var_os("PLAYHEAT_DATA_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let usual = || match private::is_root() {
        true => Some(private::ROOT_DATA_DIR.into()),
        false => directories::BaseDirs::new().map(|folders| folders.data_local_dir().join("playheat")),
    };
    chosen.or_else(usual).context("this user has no home folder; set PLAYHEAT_DATA_DIR or DATABASE_URL")
}

/// In whatever encoding and line endings an editor saved it.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(playheat_ingest::files::whole_text(&std::fs::read(path)?).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads a settings file, and makes its image paths relative to it.
pub fn read_settings(path: &Path) -> Result<Settings> {
    let text = read_text(path).with_context(|| format!("cannot read the settings file {}", path.display()))?;
    let mut settings = Settings::parse(&text).with_context(|| path.display().to_string())?;
    for image in settings.levels.values_mut().chain([&mut settings.maps]).filter_map(|level| level.image.as_mut()) {
        *image = path.parent().unwrap_or(Path::new("")).join(&*image);
    }
    Ok(settings)
}
