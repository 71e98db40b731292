//! playheat as its users meet it: through the real binaries, real HTTP and a real Postgres.

mod cache;
mod cases;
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
mod mistakes;
mod nightly;
mod operations;
mod programs;
mod real_data;
mod releases;
mod senders;
mod shapes;
mod storage;
mod support;
mod tries;
mod tuning;
mod tuning_advice;
