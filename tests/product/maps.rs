//! What maps and hotspots show, in simulated levels.

use playheat_analyze::{
    Request,
    report::{Map, MapKind, Report},
};
use playheat_dashboards::colour::Scale;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{analyse, report_of, table_of};

fn deaths_at(points: impl IntoIterator<Item = [f64; 2]>) -> Vec<Value> {
    points
        .into_iter()
        .enumerate()
        .map(|(player, [x, y])| json!({"session": player, "type": "death", "x": x, "y": y}))
        .collect()
}

fn map(report: &Report, kind: MapKind) -> &Map {
    &report.levels[0].maps[&kind]
}

pub fn value_at(map: &Map, [x, y]: [f32; 2]) -> f32 {
    map.field().sample(map.sheet.frame.spot([x, y, 0.0]).pixel().unwrap())
}

fn hottest(map: &Map) -> [f64; 2] {
    let field = map.heat.field(&map.sheet.frame);
    let peak = field.peak();
    let at = field.values.iter().position(|value| *value == peak).unwrap();
    map.sheet.frame.plane_from_pixel([(at % field.width) as f64, (at / field.width) as f64])
}

/// Nine in ten cross by the main road, where 6% die about x = 50. The rest take a side path, where 30% do.
fn two_roads(samples_per_second: f64, spread: f64) -> Vec<Value> {
    let (mut dice, mut events) = (StdRng::seed_from_u64(2), Vec::new());
    for player in 0..3_000 {
        let (side, lane) = (player % 10 == 0, dice.random_range(-1.0..1.0));
        let at = |x: f64| [x, lane + if side { (2.0 * x).min(200.0 - 2.0 * x).min(40.0) } else { 0.0 }];
        let dies = dice.random_bool(if side { 0.3 } else { 0.06 });
        let (end, phase) = (if dies { 50.0 + dice.random_range(-spread..spread) } else { 100.0 }, dice.random::<f64>());
        let samples = (0..)
            .map(|sample| 8.0 * (f64::from(sample) + phase) / samples_per_second)
            .take_while(|x| *x < end)
            .map(|x| ("position", x));
        for (kind, x) in
            [("start", 0.0)].into_iter().chain(samples).chain([(if dies { "death" } else { "complete" }, end)])
        {
            events.push(json!({"session": player, "type": kind, "time": x / 8.0, "x": at(x)[0], "y": at(x)[1]}));
        }
    }
    events
}

#[test]
fn risk_points_at_the_side_path_at_any_rate_of_sampling() {
    for (samples_per_second, spread) in [(1.0, 1.5), (10.0, 1.5), (1.0, 5.0), (10.0, 5.0)] {
        let report = report_of(&two_roads(samples_per_second, spread), "");
        assert!(hottest(map(&report, MapKind::Deaths))[1] < 5.0 && hottest(map(&report, MapKind::Risk))[1] > 35.0);
        let found: Vec<_> = report.findings.iter().filter(|finding| finding.kind == "death_hotspot").collect();
        assert!(
            found.len() == 1 && found[0].at.unwrap().y.unwrap() > 35.0,
            "{samples_per_second} {spread}: {found:#?}"
        );
        for hotspot in &report.levels[0].hotspots {
            let passes = if hotspot.at.y > Some(20.0) { 300.0 } else { 2_700.0 };
            assert!((hotspot.risk.unwrap().value * passes / hotspot.deaths as f64 - 1.0).abs() < 0.1, "{hotspot:?}");
        }
        assert_eq!(value_at(map(&report, MapKind::Risk), [50.0, 20.0]), 0.0, "blank where nobody has been");
        assert!(!map(&report, MapKind::Traffic).routes.is_empty());
    }
}

#[test]
fn scattered_deaths_yield_no_hotspot() {
    let mut with_hotspots = Vec::new();
    for (seed, deaths) in (0..).zip([20, 60, 200, 600, 2_000, 10_000].repeat(5)) {
        let mut dice = StdRng::seed_from_u64(seed);
        let in_corridor = seed % 5 < 2;
        let mut point = || [dice.random_range(0.0..100.0), dice.random_range(0.0..60.0)];
        let points = (0..deaths)
            .map(|_| point())
            .map(|[x, y]| if in_corridor { [x, 20.0 * (x / 15.0_f64).sin() + y / 60.0] } else { [x, y] });
        let report = report_of(&deaths_at(points), "");
        with_hotspots
            .extend(report.levels[0].hotspots.iter().map(|spot| (seed, deaths, spot.at, spot.radius, spot.deaths)));
    }
    assert!(with_hotspots.is_empty(), "{with_hotspots:?}");
}

#[test]
fn a_lone_killer_is_found_beside_only_a_few_small_places() {
    let mut events = deaths_at([vec![[50.0, 30.0]; 60], vec![[10.0, 10.0]; 2], vec![[90.0, 40.0]; 2]].concat());
    events.extend((100..300).map(|player| json!({"session": player, "type": "complete"})));
    let report = report_of(&events, "");
    assert!(
        report.findings.iter().any(|finding| finding.kind == "death_hotspot" && finding.at.unwrap().x == Some(50.0))
    );
}

#[test]
fn small_spots_stay_visible_beside_a_huge_one_and_lone_deaths_are_not_hot() {
    let step_at = |points: Vec<[f64; 2]>| {
        let report = report_of(&deaths_at(points), "");
        let map = map(&report, MapKind::Deaths);
        Scale::fitted(&map.heat.field(&map.sheet.frame), 6.0, 1.0).step(value_at(map, [90.0, 40.0]))
    };
    assert!(step_at([vec![[10.0, 10.0]; 5_000], vec![[90.0, 40.0]; 5], vec![[50.0, 30.0]; 5]].concat()) > 25);
    assert!((20..80).contains(&step_at(vec![[10.0, 10.0], [90.0, 40.0], [50.0, 30.0]])));
}

#[test]
fn a_long_fall_is_outside_and_the_origin_is_no_place() {
    let mut events = deaths_at(
        (0..50).map(|at| [200.0 + 2.0 * f64::from(at), 50.0 + f64::from(at % 7)]).chain([[240.0, -90_000.0]; 9]),
    );
    events.extend((0..200).map(|at| json!({"session": "faller", "type": "position", "x": 240, "y": 50 - at * at})));
    events.extend((0..2_000).map(|at| json!({"session": "walker", "type": "position", "x": 200 + at % 100, "y": 50})));
    events.extend([
        json!({"session": "a", "type": "complete", "x": 0, "y": 0}),
        json!({"session": "b", "type": "death"}),
    ]);
    let report = report_of(&events, "");
    let map = map(&report, MapKind::Deaths);
    assert_eq!((map.drawn, map.outside, map.unplaced, map.edge_marks.len()), (50, 9, 1, 1));
    assert!(map.bounds.left > 150.0 && map.bounds.bottom > -200.0, "{:?}", map.bounds);
}

#[test]
fn the_plane_floors_and_strip_are_found_by_themselves() {
    let storeys = (0..200).map(
        |at| json!({"session": at, "type": "death", "x": at, "y": if at % 4 == 0 { 9 } else { 1 }, "z": at * 37 % 150}),
    );
    let report = report_of(&storeys.collect::<Vec<_>>(), "");
    assert_eq!(json!(map(&report, MapKind::Deaths).plane), "xz");
    assert_eq!(
        report.levels[0].floors.iter().map(|floor| floor.maps[&MapKind::Deaths].drawn).collect::<Vec<_>>(),
        [150, 50]
    );

    let runner = report_of(
        &(0..40)
            .map(|at| json!({"session": at, "type": "death", "x": if at < 30 { 700 } else { at * 20 }}))
            .collect::<Vec<_>>(),
        "",
    );
    assert_eq!(
        (json!(map(&runner, MapKind::Deaths).plane), runner.levels[0].hotspots[0].at.x),
        (json!("x"), Some(700.0))
    );
    assert_eq!(runner.levels[0].hotspots[0].circle.0[1], 0.5, "it is drawn on the strip");
}

#[test]
fn change_colours_only_real_differences() {
    let mut dice = StdRng::seed_from_u64(1);
    let mut events = Vec::new();
    for (player, build) in (0..).zip(["1", "2"].repeat(1_500)) {
        let roll = dice.random::<f64>();
        let x = if roll < 0.3 {
            20
        } else if roll < 0.35 || (build == "2" && roll < 0.5) {
            80
        } else {
            100
        };
        events.push(json!({"session": player, "build": build, "type": if x < 100 { "death" } else { "complete" }, "x": x, "y": x / 2}));
    }
    let report = report_of(&events, "");
    let change = map(&report, MapKind::Change);
    assert!(value_at(change, [20.0, 10.0]) == 0.0 && (10.0..20.0).contains(&value_at(change, [80.0, 40.0])));
}

#[test]
fn any_event_type_can_be_mapped() {
    let mut events = deaths_at([[0.0, 5.0], [50.0, 50.0]]);
    events.push(json!({"session": 0, "type": "pickup", "x": 30, "y": 20}));
    let report = analyse(
        &table_of(&events),
        "",
        Request { conditions: vec!["type=pickup".parse().unwrap()], ..Request::default() },
    );
    let [x, y] = hottest(map(&report, MapKind::Events));
    assert!((x - 30.0).hypot(y - 20.0) < 0.2);
}
