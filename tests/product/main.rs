//! playheat as its users meet it: through the real binaries, real HTTP and a real Postgres.

mod cache;
mod citus;
mod client;
mod commands;
mod dashboard;
mod definitions;
mod durability;
mod evaluation;
mod files;
mod hostile;
mod maps;
mod nightly;
mod operations;
mod real_data;
mod senders;
mod storage;
mod support;
mod tuning;
mod tuning_advice;
