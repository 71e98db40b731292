//! A simulated hit game, stored as the service would store it: players work through square levels until they give up.

use std::sync::Arc;

use anyhow::Result;
use playheat_schema::{Context, Event, Identity, Session};
use playheat_store::{
    Db, Game,
    write::{Batch, Writer},
};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

const SIDE: f32 = 1_000.0;
/// 2026-03-01, in seconds.
const BEGINS: i64 = 1_772_323_200;
const CAUSES: [&str; 4] = ["spikes", "fall", "archer", "lava"];

pub struct Shape {
    pub events: usize,
    pub levels: u32,
}

/// A level's way from left to right winds by its number, and has a hazard at each fifth.
fn on_the_way(level: u32, along: f32) -> [f32; 2] {
    [SIDE * (0.05 + 0.9 * along), SIDE * (0.5 + 0.38 * (along * (4.0 + (level % 7) as f32) + level as f32).sin())]
}

fn play(game: &Game, number: u64, shape: &Shape, progress: f64, events: &mut Vec<Event>) {
    let mut dice = SmallRng::seed_from_u64(number);
    let tags = [("hero".into(), ["mage", "knight", "rogue"][dice.random_range(0..3)].into())].into();
    let context =
        Context { build: Some(if progress < 0.5 { "1.0.0" } else { "1.1.0" }.into()), platform: None, tags }.to_text();
    let (player, skill): (Arc<str>, f64) = (format!("player-{number}").into(), dice.random_range(0.6..1.4));
    let (mut clock, mut level) = (
        (BEGINS + (progress * 28.0 * 86_400.0) as i64) * 1_000_000,
        dice.random_range(0..shape.levels.div_ceil(30)) * 30,
    );
    for visit in 0.. {
        let (session, mut seq) =
            (Arc::new(Session::new(&game.name, format!("{number}-{visit}").into(), Some(player.clone()))), 0..);
        loop {
            let name: Arc<str> = (level + 1).to_string().into();
            let hazard =
                (1..5).find(|hazard| dice.random_bool((0.05 + 0.02 * f64::from((level * hazard) % 6)) / skill));
            let end = hazard.map_or(1.0, |hazard| hazard as f32 / 5.0);
            let samples = (1..7).map(|step| ("position", step as f32 / 7.0)).filter(|(_, along)| *along < end);
            for (kind, along) in [("start", 0.0)]
                .into_iter()
                .chain(samples)
                .chain([(if hazard.is_some() { "death" } else { "complete" }, end)])
            {
                let [x, y] =
                    on_the_way(level, along).map(|axis| Some(axis + 14.0 * dice.sample::<f32, _>(StandardNormal)));
                clock += dice.random_range(2_000..6_000) * 1_000;
                events.push(Event {
                    session: session.clone(),
                    identity: Identity::Seq(seq.next().unwrap_or(0)),
                    id: None,
                    time: Some(clock),
                    clock_offset: None,
                    type_name: kind.into(),
                    level: Some(name.clone()),
                    name: None,
                    cause: hazard.filter(|_| kind == "death").map(|hazard| CAUSES[hazard as usize - 1].into()),
                    context: context.clone(),
                    position: [x, y, None],
                    from: [None; 3],
                    value: None,
                    health: None,
                    duration: None,
                    props: None,
                });
            }
            level += u32::from(hazard.is_none());
            if level == shape.levels || dice.random_bool(if hazard.is_some() { 0.08 } else { 0.02 }) {
                return;
            } else if dice.random_bool(0.1) {
                break;
            }
        }
        clock += 86_400_000_000;
    }
}

/// Returns how many events that came to.
pub async fn store(db: &mut Db, name: &str, shape: Shape) -> Result<usize> {
    let (game, mut writer) = (db.ensure_game(name).await?, Writer::new(db.address().connect().await?).await?);
    let (mut stored, mut players) = (0, 0..);
    while stored < shape.events {
        let mut batch = Batch::new(game.clone(), None);
        while batch.events.len() < 20_000 {
            play(&game, players.next().unwrap_or(0), &shape, stored as f64 / shape.events as f64, &mut batch.events);
        }
        writer.write(&[&batch]).await?;
        stored += batch.events.len();
    }
    db.fold_changes().await?;
    Ok(stored)
}
