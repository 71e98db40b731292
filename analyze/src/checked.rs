//! The cache's small files: JSON under a line with its checksum, which appears whole or not at all.

use std::{fs, io::Write, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

pub fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("")).map_err(Error::writing)?;
    file.write_all(bytes).and_then(|()| Ok(file.persist(path)?)).map(drop).map_err(Error::writing)
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let text = serde_json::json!(value).to_string();
    put(path, format!("{}\n{text}", xxh3_64(text.as_bytes())).as_bytes())
}

/// `None` if it is absent, or damaged in any byte.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let text = fs::read_to_string(path).ok()?;
    let (_, json) = text.split_once('\n').filter(|(sum, json)| sum.parse() == Ok(xxh3_64(json.as_bytes())))?;
    serde_json::from_str(json).ok()
}
