//! Simulated hazards of known shape and risk, against their hotspots' outlines, cards and maps.

use playheat_analyze::report::{Hotspot, MapKind, Report};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::{
    maps::value_at,
    support::{report_of, size},
};

const SPEED: f64 = 8.0;
const STEP: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
enum Ground {
    /// 200 long and this wide, crossed from end to end.
    Corridor(f64),
    /// 100 by 100, crossed by way of random points.
    Field,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Spot,
    Line,
    Zone,
}

#[derive(Clone, Copy, Debug)]
struct Hazard {
    ground: Ground,
    shape: Shape,
    /// Of those who enter it, this share die, anywhere on their way through.
    risk: f64,
    samples_per_second: f64,
}

impl Hazard {
    fn holds(&self, [x, y]: [f64; 2]) -> bool {
        let [x, y] = [x - 50.0, y];
        match (self.shape, self.ground) {
            (Shape::Spot, _) => x.hypot(y) <= 4.0,
            (Shape::Line, Ground::Corridor(_)) => x.abs() <= 1.0,
            (Shape::Line, Ground::Field) => (0.8 * x + 0.6 * y).abs() <= 20.0 && (0.8 * y - 0.6 * x).abs() <= 1.0,
            (Shape::Zone, _) => x.abs() <= 14.0 && y.abs() <= 11.0,
        }
    }

    fn way(&self, dice: &mut StdRng) -> Vec<[f64; 2]> {
        let corners: Vec<[f64; 2]> = match self.ground {
            Ground::Corridor(width) => {
                (0..=4).map(|at| [50.0 * f64::from(at) - 25.0, width * dice.random_range(-0.5..0.5)]).collect()
            }
            Ground::Field => (0..3).map(|_| [dice.random_range(0.0..100.0), dice.random_range(-50.0..50.0)]).collect(),
        };
        let leg = |ends: &[[f64; 2]]| {
            let ([from, to], steps) =
                ([ends[0], ends[1]], (ends[1][0] - ends[0][0]).hypot(ends[1][1] - ends[0][1]) / STEP);
            (0..steps as u32)
                .map(move |step| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(step) / steps))
        };
        corners.windows(2).flat_map(leg).collect()
    }

    /// One try each. A tenth of them would end at a random point of the way.
    fn play(&self, seed: u64, players: u32, build: &str) -> Vec<Value> {
        let (mut dice, mut events) = (StdRng::seed_from_u64(seed), Vec::new());
        for player in 0..players {
            let way = self.way(&mut dice);
            let steps: Vec<usize> = (0..way.len()).collect();
            let passes = steps.chunk_by(|one, next| self.holds(way[*one]) == self.holds(way[*next]));
            let killed = passes.filter(|pass| self.holds(way[pass[0]])).find_map(|pass| {
                dice.random_bool(self.risk).then(|| (pass[dice.random_range(0..pass.len())], "hazard"))
            });
            let stray = dice.random_bool(0.1).then(|| (dice.random_range(0..way.len()), "stray"));
            let death = killed.into_iter().chain(stray).min();
            let (end, every) =
                (death.map_or(way.len() - 1, |death| death.0), (SPEED / STEP / self.samples_per_second) as usize);
            let samples = (dice.random_range(0..every)..end).step_by(every).map(|at| ("position", at));
            for (kind, at) in
                [("start", 0)].into_iter().chain(samples).chain([(death.map_or("complete", |_| "death"), end)])
            {
                let ([x, y], cause) = (way[at], death.filter(|_| kind == "death").map(|death| death.1));
                let (session, time) = (format!("{build}-{player}"), at as f64 * STEP / SPEED);
                events.push(json!({"session": session, "build": build, "type": kind, "time": time, "x": x, "y": y, "cause": cause}));
            }
        }
        events
    }
}

/// The hotspot with most of the hazard's deaths, and its share of them.
fn found(report: &Report) -> Option<(&Hotspot, f64)> {
    let own = |causes: &[playheat_analyze::report::Cause]| {
        causes.iter().find(|one| one.cause == "hazard").map_or(0, |one| one.deaths)
    };
    let hotspot = report.levels[0].hotspots.iter().max_by_key(|hotspot| own(&hotspot.causes))?;
    Some((hotspot, own(&hotspot.causes) as f64 / own(&report.levels[0].causes) as f64))
}

const TRENCH: Hazard =
    Hazard { ground: Ground::Corridor(20.0), shape: Shape::Line, risk: 0.35, samples_per_second: 2.0 };

#[test]
fn evaluation_of_each_shape_s_risk_in_narrow_and_wide_ground() {
    let (mut games, mut near, mut covered, mut whole) = (0, 0, 0, 0);
    for ground in [Ground::Corridor(2.0), Ground::Corridor(20.0), Ground::Field] {
        for shape in [Shape::Spot, Shape::Line, Shape::Zone] {
            let mut said = Vec::new();
            for seed in 0..size(3, 27) {
                let (risk, samples_per_second) = ([0.2, 0.35, 0.6][seed % 3], [2.0, 1.0, 5.0][(seed + seed / 3) % 3]);
                let report = report_of(&Hazard { ground, shape, risk, samples_per_second }.play(games, 2_000, "1"), "");
                let (rate, share) = found(&report).map_or((None, 0.0), |(hotspot, share)| (hotspot.risk, share));
                let is_covered = rate.is_some_and(|rate| (rate.low..=rate.high).contains(&risk));
                near += u64::from(rate.is_some_and(|rate| (rate.value / risk - 1.0).abs() <= 0.2));
                (games, covered, whole) = (games + 1, covered + u64::from(is_covered), whole + u64::from(share >= 0.9));
                let ratio = rate.map_or(0.0, |rate| rate.value / risk);
                said.push(format!(
                    "{ratio:.2}{}{}",
                    if is_covered { "" } else { "!" },
                    if share >= 0.9 { "" } else { "?" }
                ));
            }
            println!("{ground:?} {shape:?}, as a part of the true risk: {}", said.join(" "));
        }
    }
    println!(
        "of {games} hazards, {near} within a fifth, {covered} covered (else !), {whole} with 90% of their deaths (else ?)"
    );
    assert!(near * 100 >= games * 95 && covered * 10 >= games * 9 && whole * 100 >= games * 95);
}

#[test]
fn a_trench_s_card_map_and_peak_all_give_its_risk() {
    let report = report_of(&TRENCH.play(1, 1_500, "1"), "");
    let ((hotspot, share), map) = (found(&report).unwrap(), &report.levels[0].maps[&MapKind::Risk]);
    let card = 100.0 * hotspot.risk.unwrap().value;
    assert!(share > 0.99 && (32.0..39.0).contains(&card) && report.levels[0].hotspots.len() == 1, "{hotspot:?}");
    for y in [-5.0, 0.0, 5.0] {
        assert!((f64::from(value_at(map, [50.0, y])) / card - 1.0).abs() < 0.05, "{}", value_at(map, [50.0, y]));
    }
    assert!((map.peak.get().unwrap() / card - 1.0).abs() < 0.03);
    let [across, along] = [0, 1]
        .map(|axis| hotspot.outline.iter().map(|corner| (corner[axis] - [50.0, 0.0][axis]).abs()).fold(0.0, f64::max));
    assert!(across < 4.0 && along > 9.0, "{:?}", hotspot.outline);
}

#[test]
fn a_zone_in_an_arena_is_one_hotspot_however_the_map_is_framed() {
    let mut dice = StdRng::seed_from_u64(3);
    let death = |at: u32| {
        let (reach, cause) = if at < 274 { (14.0, "hazard") } else { (50.0, "stray") };
        let [x, y] = [0, 1].map(|_| dice.random_range(-reach..reach));
        json!({"session": at % 60, "type": "death", "x": x, "y": y, "cause": cause})
    };
    let events: Vec<_> = (0..601).map(death).collect();
    let framings = ["", "[maps]\nbounds = { left = -400, right = 300, top = 200, bottom = -200 }"];
    let [fitted, framed] = framings.map(|settings| report_of(&events, settings));
    assert!(found(&fitted).unwrap().1 > 0.9 && fitted.levels[0].hotspots.len() == 1);
    assert_eq!(json!(fitted.levels[0].hotspots), json!(framed.levels[0].hotspots));
}

#[test]
fn the_change_map_has_a_removed_hazard_at_its_true_size_and_nothing_else() {
    for (seed, hazard) in
        (0..).zip([TRENCH, Hazard { shape: Shape::Spot, ..TRENCH }, Hazard { ground: Ground::Field, ..TRENCH }])
    {
        let events = [hazard.play(seed, 800, "1"), Hazard { risk: 0.0, ..hazard }.play(seed + 10, 800, "2")].concat();
        let report = report_of(&events, "");
        let map = &report.levels[0].maps[&MapKind::Change];
        assert!((-42.0..-28.0).contains(&value_at(map, [50.0, 0.0])), "{hazard:?}: {}", value_at(map, [50.0, 0.0]));
        let (field, frame) = (map.field(), &map.sheet.frame);
        let lit = field.values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        let across = |at: usize| frame.plane_from_pixel([(at % field.width) as f64, 0.0])[0];
        assert!(lit.into_iter().all(|(at, value)| *value < 0.0 && (across(at) - 50.0).abs() < 25.0), "{hazard:?}");
    }
}

#[test]
fn without_movement_samples_a_removed_hazard_does_not_make_the_next_look_worse() {
    let mut dice = StdRng::seed_from_u64(5);
    let attempt = |(player, build): (u32, &str)| {
        let hazards = [(20, if build == "1" { 0.5 } else { 0.0 }), (80, 0.3)];
        let x = hazards.into_iter().find(|(_, risk)| dice.random_bool(*risk)).map_or(100, |(x, _)| x);
        json!({"session": player, "build": build, "type": if x < 100 { "death" } else { "complete" }, "x": x, "y": x / 2})
    };
    let report = report_of(&(0..).zip(["1", "2"].repeat(1_000)).map(attempt).collect::<Vec<_>>(), "");
    let map = &report.levels[0].maps[&MapKind::Change];
    assert!((-55.0..-45.0).contains(&value_at(map, [20.0, 10.0])) && value_at(map, [80.0, 40.0]) == 0.0);
    assert!(report.findings.iter().all(|finding| finding.kind != "regression"));
}

#[test]
fn a_jump_over_a_pit_is_one_pass_however_high_it_arcs() {
    let game = crate::evaluation::game(7, 60).with_blunders(&[playheat_demo::Blunder::DeadlyGap]);
    let level = &crate::evaluation::report(&game).levels[2];
    let (pit, earlier) = (&level.hotspots[0], level.hotspots.iter().filter(|spot| spot.at.x < level.hotspots[0].at.x));
    let jumps = level.tries - earlier.map(|spot| spot.deaths).sum::<u64>();
    assert!((pit.risk.unwrap().n as f64 / jumps as f64 - 1.0).abs() < 0.1, "{jumps} jumps: {:?}", pit.risk);
}
