//! Send a game's deaths and progress to playheat.
//!
//! ```no_run
//! let heat = playheat_client::Client::new("http://127.0.0.1:7400", "ph_...");
//! heat.start("1-1");
//! heat.death([41.5, -3.0], "spikes");
//! ```
//!
//! No logging call waits for the network or fails. Events wait on disk through outages and restarts, and the service
//! stores each once however often it is sent.

mod client;
mod event;
mod options;
mod outbox;
mod sender;
mod tuning;

pub use client::{Client, Status};
pub use event::{Event, Position};
pub use options::Options;
