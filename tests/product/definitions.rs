//! The terms of a report, on games small enough to count by hand.

use playheat_analyze::{
    Request,
    report::{Level, MapKind, Report},
};
use serde_json::{Value, json};

use crate::support::{NOW, analyse, report_of, table_of};

const LONG_AGO: i64 = NOW - 30 * 86_400;

/// Words such as `start:1`, `death` and `+1900`: a type with its level, or seconds of silence.
fn session(player: &str, began: i64, script: &str) -> Vec<Value> {
    let (mut time, mut events) = (began, Vec::new());
    for word in script.split(' ') {
        let (kind, level) = word.split_once(':').unwrap_or((word, ""));
        time += word.parse().unwrap_or(5);
        if !word.starts_with('+') {
            let (kind, cause) = kind.split_once('/').unwrap_or((kind, ""));
            events.push(json!({"session": began, "player": player, "time": time, "type": kind, "level": level, "cause": cause, "name": cause}));
        }
    }
    events
}

fn game(scripts: &[&str]) -> Vec<Value> {
    scripts.iter().enumerate().flat_map(|(player, script)| session(&player.to_string(), LONG_AGO, script)).collect()
}

fn rates(level: &Level) -> [Option<f64>; 4] {
    [level.completion_rate, level.win_rate, level.retry_rate, level.continuation_rate]
        .map(|rate| rate.map(|rate| rate.value))
}

fn order(report: &Report) -> Vec<&str> {
    report.levels.iter().map(|level| level.level.as_str()).collect()
}

#[test]
fn tries_are_wins_losses_and_walk_aways() {
    for (script, wins, losses, walk_aways) in [
        ("start:1 spawn death spawn complete", 1, 1, 0),
        ("start:1 spawn spawn complete", 1, 0, 1),
        ("complete:1 death death", 1, 2, 0),
        ("start:1 death fail start fail", 0, 2, 0),
        ("start:1 start start:2", 0, 0, 2),
        ("start:1 quit start session_end", 0, 0, 2),
        ("start:1 +1800 complete", 1, 0, 1),
        ("start:1 +1700 complete", 1, 0, 0),
        ("start:1 level_up:7 complete:1", 1, 0, 0),
    ] {
        let level = &report_of(&game(&[script]), "structure = 'levels'").levels[0];
        assert_eq!(
            (level.wins, level.losses, level.walk_aways, level.tries),
            (Some(wins), losses, walk_aways, wins + losses + walk_aways),
            "{script}"
        );
    }
}

#[test]
fn rates_and_quits_follow_each_players_history() {
    let mut events = game(&[
        "start:1 death start complete start:2 complete",
        "start:1 complete start:2 death start:1 death",
        "start:1 complete start complete",
        "start:1 death",
    ]);
    events.extend(session("resting", NOW - 7_200, "start:1 complete"));
    events.extend(session("playing", NOW - 60, "start:1"));
    let report = report_of(&events, "");
    let [first, last] = &report.levels[..] else { panic!("two levels") };
    assert_eq!((first.players, first.tries, first.quits, last.quits), (6, 8, Some(1), Some(1)));
    assert_eq!(rates(first), [4.0 / 6.0, 5.0 / 8.0, 1.0 / 6.0, 2.0 / 3.0].map(Some));
    assert_eq!(rates(last), [Some(0.5), Some(0.5), Some(0.0), None]);
}

#[test]
fn filters_never_hide_the_start_of_a_try() {
    let events = game(&["start:1 death/spikes start death/bat start +600 complete", "start:1 death/spikes"]);
    let since =
        analyse(&table_of(&events), "", Request { since: Some((LONG_AGO + 300) * 1_000_000), ..Request::default() });
    assert_eq!(
        (since.levels[0].tries, since.levels[0].tries_to_first_win, since.levels[0].win_seconds.map(f64::round)),
        (1, Some(3.0), Some(608.0))
    );
    let spikes = analyse(
        &table_of(&events),
        "",
        Request { conditions: vec!["cause=spikes".parse().unwrap()], ..Request::default() },
    );
    assert_eq!((spikes.levels[0].deaths, spikes.levels[0].tries, spikes.levels[0].causes.len()), (2, 4, 1));
}

#[test]
fn excluded_players_and_editor_runs_are_left_out() {
    let mut events = [
        session("dev-1", LONG_AGO, "death:1"),
        session("ann", LONG_AGO, "death:1"),
        session("bo", LONG_AGO, "death:1"),
    ]
    .concat();
    events[2]["tags"] = json!({"editor": true});
    assert_eq!(report_of(&events, "exclude = { player = ['dev-*'] }").players, 1);
    assert_eq!(report_of(&events, "exclude = { editor = [] }").players, 3);
}

#[test]
fn levels_are_in_the_configs_order_then_by_number_then_as_reached() {
    assert_eq!(order(&report_of(&game(&["complete:1-10 complete:1-2"]), "")), ["1-2", "1-10"]);
    assert_eq!(order(&report_of(&game(&["complete:woods complete:cave"]), "")), ["woods", "cave"]);
    assert_eq!(
        order(&report_of(&game(&["complete:woods complete:cave"]), "order = ['cave', 'woods']")),
        ["cave", "woods"]
    );
}

#[test]
fn an_arena_has_lives_and_no_completion() {
    let report = report_of(&game(&["spawn:dock +55 death spawn +55 death"]), "");
    let level = &report.levels[0];
    assert_eq!(
        (rates(level), level.quits, level.deaths_per_minute.map(|rate| rate.value)),
        ([None; 4], None, Some(1.0))
    );
}

#[test]
fn a_door_in_a_world_is_no_walk_away_and_its_rooms_share_a_map() {
    let mut events = game(&[
        "spawn:hall checkpoint/gate position:cave death spawn:hall position:cave death",
        "spawn:hall position:cave position:hall death",
    ]);
    for (at, event) in events.iter_mut().enumerate().filter(|(_, event)| event["type"] != "checkpoint") {
        let in_cave = matches!(at, 2 | 3 | 5 | 6 | 8);
        (event["x"], event["y"]) = (json!(at + if in_cave { 100 } else { 1 }), json!(at));
    }
    let report = report_of(&events, "structure = 'world'");
    let figures: Vec<_> = report
        .levels
        .iter()
        .map(|room| (room.level.as_str(), room.visits, room.deaths, room.walk_aways, room.completion_rate))
        .collect();
    assert_eq!(figures, [("hall", Some(4), 1, 0, None), ("cave", Some(3), 2, 0, None)]);
    let world = report.world.unwrap();
    assert_eq!((world.maps[&MapKind::Deaths].drawn, world.checkpoints[0].reached.value), (3, 0.5));
}

#[test]
fn runs_give_survival_by_depth_and_maps_only_where_fixed() {
    let mut events = game(&[
        "start:1 start:2 death start:1 death",
        "start:1 start:2 start:3 death",
        "start:1 complete start:2 death",
    ]);
    events.iter_mut().enumerate().for_each(|(at, event)| (event["x"], event["y"]) = (json!(at), json!(at % 3)));
    let report = report_of(&events, "structure = 'runs'\nlevels.3.fixed = true");
    let figures: Vec<_> = report
        .levels
        .iter()
        .map(|depth| (depth.survival_rate.unwrap().value, depth.maps.is_empty(), depth.targets.completion_rate))
        .collect();
    assert_eq!(figures, [(1.0, true, None), (0.75, true, None), (0.25, false, None)]);
}

/// `winners` of `players` complete each level at their one try.
fn outcomes(players: u32, winners: &[u32]) -> Vec<Value> {
    let outcome = |player, level: usize| json!({"session": player, "level": level, "type": if player < winners[level] { "complete" } else { "fail" }});
    (0..players).flat_map(|player| (0..winners.len()).map(move |level| outcome(player, level))).collect()
}

#[test]
fn a_young_build_whose_losers_may_come_back_is_no_change() {
    let player = |number: i64| {
        let mut events = session(
            &number.to_string(),
            if number < 400 { LONG_AGO } else { NOW - 7_200 },
            if number % 10 < 7 { "complete:1" } else { "death:1" },
        );
        events[0]["build"] = json!(1 + number / 400);
        events
    };
    let findings = report_of(&(0..800).flat_map(player).collect::<Vec<_>>(), "").findings;
    assert!(findings.iter().all(|finding| finding.kind == "too_hard"), "{findings:?}");
}

#[test]
fn a_restarted_run_did_not_clear_its_depth() {
    let report = report_of(&game(&["hello start:1 start:2 start:1 death"]), "structure = 'runs'");
    assert_eq!(report.levels.iter().map(|depth| depth.wins).collect::<Vec<_>>(), [Some(1), Some(0)]);
}

#[test]
fn players_who_lose_often_but_never_leave_are_not_stuck() {
    let mut scripts = vec!["death:1 death death complete complete:2"; 40];
    scripts.extend(["death:1 death death complete death:2 death death complete"; 10]);
    let report = report_of(&game(&scripts), "");
    assert!(report.findings.iter().chain(&report.leads).all(|finding| finding.kind != "stuck_players"));
}

#[test]
fn a_huge_sample_does_not_make_a_finding_of_a_trivial_miss() {
    assert_eq!(report_of(&outcomes(50_000, &[39_500, 39_500]), "").findings.len(), 0);
}

#[test]
fn a_target_missed_by_most_levels_is_one_finding_after_the_level_that_players_leave() {
    let findings = report_of(&outcomes(200, &[100; 6]), "").findings;
    assert_eq!(
        findings.iter().map(|finding| (finding.kind, finding.level.clone())).collect::<Vec<_>>(),
        [("too_hard", Some("5".into())), ("too_hard", None)]
    );
}

#[test]
fn a_knob_is_turned_the_right_way_and_within_bounds() {
    let knob = |raises| {
        let settings = format!("levels.1.knob = {{ name = 'k', value = 120, raises = '{raises}' }}");
        report_of(&outcomes(200, &[190, 10]), &settings)
            .findings
            .iter()
            .find(|finding| finding.kind == "too_hard")
            .unwrap()
            .action
            .to
    };
    assert_eq!([knob("difficulty"), knob("ease")], [Some(72.0), Some(180.0)]);
}

#[test]
fn steady_damage_over_time_is_no_chain() {
    let chained = |gaps: [f64; 4]| {
        let hits = |player| {
            (0..4).map(move |hit| json!({"session": player, "type": "damage", "cause": "lava", "time": gaps[..=hit].iter().sum::<f64>()}))
        };
        let life = |player: u32| hits(player).chain([json!({"session": player, "type": "death", "time": 9})]);
        report_of(&(0..100).flat_map(life).collect::<Vec<_>>(), "")
            .findings
            .iter()
            .any(|finding| finding.kind == "chain_damage")
    };
    assert_eq!([chained([1.0, 0.25, 0.25, 0.25]), chained([1.0, 0.1, 0.45, 0.2])], [false, true]);
}
