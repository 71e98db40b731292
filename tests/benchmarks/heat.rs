//! From 10 million points in memory to an encoded 1024 x 1024 PNG, beside Datashader doing the same.
//!
//! The points are binned as a report bins deaths: one by one into a layer for each thread, which are then merged.

use std::{process::Command, time::Instant};

use playheat_analyze::heat::{Field, Frame, Layer};
use playheat_dashboards::{colour, layer};
use playheat_schema::settings::{Bounds, Plane, Ramp};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const POINTS: usize = 10_000_000;
const SIDE: f32 = 1_024.0;
const BLOB: f64 = 8.0;
const RUNS: usize = 9;

/// Forty clusters of differing widths, over an even tenth that leaves no row of the grid empty.
fn points() -> Vec<[f32; 3]> {
    let mut dice = StdRng::seed_from_u64(1);
    let clusters: Vec<[f32; 3]> = (0..40)
        .map(|_| [dice.random_range(0.0..SIDE), dice.random_range(0.0..SIDE), dice.random_range(5.0..60.0)])
        .collect();
    let point = |number: usize| {
        let cluster = clusters[dice.random_range(0..clusters.len())];
        let mut axis = |at: usize| match number % 10 {
            0 => dice.random_range(0.0..SIDE),
            _ => cluster[at] + cluster[2] * dice.sample::<f32, _>(StandardNormal),
        };
        [axis(0), axis(1), 0.0]
    };
    (0..POINTS).map(point).collect()
}

fn binned(frame: &Frame, points: &[[f32; 3]]) -> Layer {
    let bin = |points: &[[f32; 3]]| {
        let mut layer = Layer::default();
        points.iter().for_each(|point| layer.add_loss(frame, *point));
        layer
    };
    let share = points.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from).min(4));
    let mut all = Layer::default();
    std::thread::scope(|scope| {
        let threads: Vec<_> = points.chunks(share).map(|points| scope.spawn(move || bin(points))).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join())
            .for_each(|layer| all.merge(layer, frame.width * frame.height));
    });
    all
}

fn main() -> anyhow::Result<()> {
    let points = points();
    let frame = Frame::new(
        Plane::Xy,
        Bounds { left: 0.0, right: SIDE.into(), top: SIDE.into(), bottom: 0.0 },
        SIDE as usize,
        BLOB,
    );
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let began = Instant::now();
        let grid = binned(&frame, &points).grid;
        let binning = began.elapsed();
        let field = Field::splat(&frame, &grid);
        let blurred = began.elapsed();
        let png = layer::encode(&field, &colour::Scale::fitted(&field, 6.0, 1.0), &colour::palette(Ramp::Ember))?;
        runs.push((began.elapsed(), binning, blurred - binning, png.len()));
    }
    runs.sort();
    let (total, binning, blurring, bytes) = runs[RUNS / 2];
    println!("playheat    {total:.1?} (bin {binning:.1?}, blur {blurring:.1?}), {bytes} bytes");

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(
        &file,
        points.iter().flat_map(|[x, y, _]| [x, y]).flat_map(|axis| axis.to_le_bytes()).collect::<Vec<_>>(),
    )?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/benchmarks/datashader_peer.py");
    let peer =
        Command::new("python3").arg(script).arg(file.path()).args([BLOB.to_string(), RUNS.to_string()]).output()?;
    anyhow::ensure!(
        peer.status.success(),
        "the peer needs `pip install datashader scipy pillow`: {}",
        String::from_utf8_lossy(&peer.stderr)
    );
    let [seconds, peer_bytes]: [f64; 2] = serde_json::from_slice(&peer.stdout)?;
    println!("Datashader  {:.1}ms, {peer_bytes} bytes", 1e3 * seconds);
    println!(
        "{:.1} times as fast, with a file {:.2} times the size",
        seconds / total.as_secs_f64(),
        bytes as f64 / peer_bytes
    );
    Ok(())
}
