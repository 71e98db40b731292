//! Where the cache's folders are, and removing those that are out of date.

use std::{
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use playheat_store::{Day, Db, Game};

use super::{MANIFEST, SignIns};
use crate::Result;

/// Raised whenever the files' layout changes, so that no release reads another's.
const FORMAT: u32 = 2;
const DRAFT: &str = ".draft-";
/// A draft this old has been left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 3_600);

/// One game's folder.
pub struct Folder {
    path: PathBuf,
    _temporary: Option<tempfile::TempDir>,
}

fn day_name(day: &Day) -> String {
    format!("{}-{:016x}-v{FORMAT}", day.day, day.revision)
}

pub fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT))
}

/// The cache holds players' ids, so only its owner may enter.
fn make_private(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    tempfile::tempfile_in(path).map(drop)
}

impl Folder {
    /// A temporary one if the cache cannot be written, since a report should not fail for want of it.
    pub fn open(cache: &Path, database: impl Display, game: &Game) -> Self {
        let path = cache.join(database.to_string()).join(game.id.to_string());
        let temporary = make_private(&path).err().and_then(|error| {
            tracing::warn!(
                "Cannot keep a cache in {} ({error}); set PLAYHEAT_DATA_DIR to a folder that can hold one.",
                cache.display()
            );
            tempfile::tempdir().ok()
        });
        Self { path: temporary.as_ref().map_or(path, |temporary| temporary.path().to_owned()), _temporary: temporary }
    }

    pub fn day(&self, day: &Day, sign_ins: &SignIns) -> PathBuf {
        match sign_ins.digest() {
            0 => self.path.join(day_name(day)),
            digest => self.path.join(format!("{}+{digest:016x}", day_name(day))),
        }
    }

    pub fn draft(&self) -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(DRAFT).tempdir_in(&self.path)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}

/// Removes the days and games that the database no longer has as they were cached. Those of a game that was just
/// `erased_from` go even if a report is reading them.
pub async fn sweep(db: &mut Db, cache: &Path, erased_from: Option<&Game>) -> Result<()> {
    // Listed first, so that what another run adds meanwhile is not judged by an older look at the database.
    let folders: Vec<_> = entries(&cache.join(db.uid().await?.simple().to_string())).collect();
    let games = db.games().await?;
    for (name, folder) in folders {
        let (cached, game) =
            (entries(&folder).collect::<Vec<_>>(), games.iter().find(|game| game.id.to_string() == name));
        let even_in_use = erased_from.is_some_and(|game| game.id.to_string() == name);
        let current: Vec<String> = match game {
            Some(game) => db.days(game).await?.iter().map(day_name).collect(),
            None => Vec::new(),
        };
        // A day with sign-ins names players whose own events are on other days, and who may just have been erased.
        let is_current = |name: &str| match name.split_once('+') {
            Some((day, _)) => !even_in_use && current.iter().any(|known| known == day),
            None => current.iter().any(|known| known == name),
        };
        for (_, path) in cached.into_iter().filter(|(name, _)| !is_current(name)) {
            let lock = fs::File::open(path.join(MANIFEST));
            let is_in_use = match &lock {
                Ok(lock) => lock.try_lock().is_err(),
                Err(_) => {
                    is_draft(&path)
                        && path
                            .metadata()
                            .and_then(|found| found.modified())
                            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age < ABANDONED_AFTER))
                }
            };
            if (even_in_use || !is_in_use)
                && let Err(error) = fs::remove_dir_all(&path)
                && error.kind() != io::ErrorKind::NotFound
            {
                tracing::warn!("Cannot remove the stale cache {}: {error}", path.display());
            }
        }
        if game.is_none() {
            let _ = fs::remove_dir(folder);
        }
    }
    Ok(())
}
