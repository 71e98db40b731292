//! The peer's process, which reads a game's events from Parquet.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Peer(Child, Lines<BufReader<ChildStdout>>);

impl Peer {
    pub fn start(parquet: &Path) -> Result<Self> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/benchmarks/duckdb_peer.py");
        let mut command = Command::new("python3");
        command.arg(script).arg(parquet).arg(parquet.with_file_name("peer"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self(child, answers))
    }

    /// The job's seconds, and its answer.
    pub fn ask(&mut self, job: &str, condition: &str) -> Result<(f64, Value)> {
        writeln!(self.0.stdin.as_mut().context("no pipe")?, "{job} {condition}")?;
        let answer = self.1.next().context("the peer needs `pip install duckdb datashader scipy pillow`")??;
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
