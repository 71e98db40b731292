//! All of playheat's SQL: connecting, writing each event once, reading, keys, erasure and retention.

mod citus;
mod connect;
mod days;
mod erase;
mod error;
mod games;
mod images;
mod imports;
mod nights;
#[cfg(feature = "private")]
pub mod private;
pub mod read;
mod retention;
mod status;
mod tunings;
pub mod write;

pub use connect::{Address, Db};
pub use days::Day;
pub use erase::Subject;
pub use error::{Error, Result};
pub use games::{Game, Key, LiveKey, key_hash};
pub use images::Image;
pub use imports::Import;
pub use nights::{Night, Turn};
pub use status::{KeptReject, ProblemCount, Status};
pub use tunings::TuningFile;

/// Advisory locks, as the two arguments of Postgres's lock functions. The first spells "play".
mod locks {
    /// Migrations and new partitions.
    pub const SCHEMA: &str = "1886151033, 1";
    /// Writers share this, in `playheat.begin_writing`, and whatever deletes takes it alone.
    pub const WRITES: &str = "1886151033, 2";
    /// Whatever deletes from `changes`.
    pub const CHANGES: &str = "1886151033, 3";
    pub const NIGHTLY: &str = "1886151033, 4";
}
