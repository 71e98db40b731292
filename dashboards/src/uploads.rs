//! Level images from the dashboard, laid under a game's settings.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use playheat_schema::{
    Settings,
    settings::{Anchor, Upload},
};
use playheat_store::{Db, Game, Image};

use crate::{Error, Result};

const LONGEST_SIDE: u32 = 8_192;

/// Whether this is a PNG or JPEG that can be read to its end.
pub(crate) fn check(bytes: &[u8]) -> Result<(), String> {
    let mut reader =
        image::ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(LONGEST_SIDE), Some(LONGEST_SIDE));
    reader.limits(limits);
    match reader.decode() {
        Ok(_) => Ok(()),
        Err(image::ImageError::Limits(_)) => Err(format!("The image is over {LONGEST_SIDE} pixels wide or high.")),
        Err(error) => Err(format!("This is not a PNG or JPEG that can be read ({error}).")),
    }
}

pub fn anchors(image: &Image) -> Option<Vec<Anchor>> {
    serde_json::from_str(image.anchors.as_deref()?).ok()
}

pub fn path(folder: &Path, image: &Image) -> PathBuf {
    folder.join(image.hash.simple().to_string())
}

/// Pictures are drawn from files, so each image is first copied into `folder`.
pub async fn apply(db: &mut Db, game: &Game, images: &[Image], folder: &Path, settings: &mut Settings) -> Result<()> {
    for image in images {
        let path = path(folder, image);
        if !path.exists() {
            let Some(bytes) = db.image_bytes(game, image.hash).await? else { continue };
            let whole = tempfile::NamedTempFile::new_in(folder).and_then(|file| {
                std::fs::write(&file, bytes)?;
                Ok(file.persist(&path)?)
            });
            whole.map_err(|reason| Error::Write { path: path.clone(), reason })?;
        }
        settings.uploads.insert(image.level.clone(), Upload { image: path, anchors: anchors(image) });
    }
    Ok(())
}
