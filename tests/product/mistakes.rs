//! Mistakes in a game's logging, and losses that are no plain death.

use playheat_analyze::{Request, report::MapKind};
use serde_json::{Value, json};

use crate::{
    cases::doubts,
    senders::assert_has,
    support::{App, NOW, analyse, report_of, table_of},
};

fn report(events: &[Value], settings: &str) -> Value {
    json!(report_of(events, settings))
}

/// One session, from text such as `start@0 death@5`.
fn session(name: &str, events: &str) -> Vec<Value> {
    let event = |event: &str| {
        let (kind, time) = event.split_once('@').unwrap_or((event, ""));
        json!({"session": name, "level": "cave", "type": kind, "time": time})
    };
    events.split(' ').map(event).collect()
}

#[test]
fn a_death_is_a_repeat_only_if_it_follows_another_closely() {
    for (events, settings, deaths) in [
        ("start@0 death@5 death@5.9 position@6 death@6.8 death@7.8", "", 1),
        ("start@0 death@5 death@6.1", "", 2),
        ("start@0 death@5 spawn@5.1 death@5.2", "", 2),
        ("death death death", "", 3),
        ("death@5 death@5", "repeat_within = '0s'", 2),
        ("death@5 death@8", "repeat_within = '3s'", 1),
        ("death@2025-03-01 death@2025-03-01", "", 2),
    ] {
        let report = report(&session("a", events), settings);
        assert_has(&report["levels"][0], &json!({"deaths": deaths, "tries": deaths}), events);
        let is_repeated = events.matches("death").count() > deaths;
        assert_eq!(doubts(&report) == ["repeated_deaths"], is_repeated, "{events}");
    }
}

#[test]
fn mistakes_are_caught_over_http_and_the_events_stay_as_they_were_sent() {
    let app = App::new();
    let (service, mut sent) = (app.serve(&[]), Vec::new());
    let placeholders = ["00000000-0000-0000-0000-000000000000", "Unknown", "Unknown", "undefined"];
    for number in 0..40 {
        let play = [("start", 0), ("death", 50), ("death", 51), ("start", 60), ("complete", 150)];
        for (seq, (kind, tenths)) in play.into_iter().enumerate() {
            let date = NOW + [400 * 366 * 86_400, 0][usize::from(number != 39)] + 600 * number;
            let player = match placeholders.get(number as usize) {
                Some(placeholder) => json!(placeholder),
                None if seq < 3 && number % 2 == 0 => json!(["guest", ""][number as usize / 2 % 2]),
                None => json!(format!("p{number}")),
            };
            let x = if kind == "complete" { 90 } else { 2 };
            sent.push(
                json!({"session": number, "player": player, "seq": seq, "time": date as f64 + f64::from(tenths) / 10.0,
                "type": kind, "x": x, "y": 3, "zone": format!("zone {}", number % 3)}),
            );
        }
    }
    // The report between the two halves caches sessions that are signed in to only afterwards.
    let (first, second): (Vec<_>, Vec<_>) = sent.iter().partition(|event| event["seq"].as_u64() < Some(3));
    service.post(json!(first).to_string());
    app.report("out", &["--game", "test"]);
    service.post(json!(second).to_string());

    let report = app.report("out", &["--game", "test"]);
    assert_eq!(
        doubts(&report),
        ["no_level", "repeated_deaths", "deaths_at_spawn", "placeholder_player", "sign_in", "wrong_clock"]
    );
    assert!(report["findings"][0]["action"]["text"].as_str().unwrap().starts_with("`zone` looks like the level"));
    assert_has(&report, &json!({"players": 40, "sessions": 40, "events": 200}), "http");
    assert_has(
        &report["levels"][0],
        &json!({"deaths": 40, "tries": 80, "completed": 40, "quits": 0, "hotspots": []}),
        "http",
    );
    assert!(report["period"][1].as_str().unwrap() < "2400");
    let stored = app
        .sql("SELECT count(*) || ' ' || count(*) FILTER (WHERE player = 'Unknown') FROM playheat.deaths WHERE x = 2");
    assert_eq!(stored, ["80 4"]);
}

#[test]
fn a_sign_in_reaches_back_into_a_day_that_is_cached() {
    let app = App::new();
    let service = app.serve(&[]);
    let play = |player: Value, kind: &str| {
        let events = (0..60).map(|number| {
            let player = player.as_str().map(|prefix| format!("{prefix}{number}"));
            json!({"session": number, "player": player, "seq": 0, "level": "cave", "type": kind})
        });
        service.post(events.collect::<Value>().to_string());
    };
    play(Value::Null, "start");
    app.sql(
        "CREATE TABLE playheat.earlier PARTITION OF playheat.event_packs DEFAULT;
         UPDATE playheat.event_packs SET arrived_at = arrived_at - interval '1 day';
         UPDATE playheat.sessions SET arrived_at = arrived_at - interval '1 day';
         UPDATE playheat.changes SET day = day - 1",
    );
    assert_eq!(app.report("out", &["--game", "test"])["players"], 60);
    play(json!("p"), "complete");
    let report = app.report("out", &["--game", "test"]);
    assert_has(&report["levels"][0], &json!({"players": 60, "tries": 60, "wins": 60}), "signed in");
}

#[test]
fn a_matchs_own_events_belong_to_none_of_its_players() {
    let event = |player: &str| json!({"session": "match", "player": player, "type": "death"});
    let report = report(&[event("ann"), event("bo"), event("")], "");
    assert_eq!((&report["players"], doubts(&report)), (&json!(3), vec![]));
}

#[test]
fn a_placeholder_can_still_be_excluded() {
    let event = |session: u8, player: &str| json!({"session": session, "player": player, "type": "death"});
    let report = report(&[event(1, "n/a"), event(2, "n/a"), event(3, "0"), event(4, "0")], "exclude.player = ['n/a']");
    assert_eq!((&report["players"], doubts(&report)), (&json!(1), vec![]));
}

#[test]
fn a_new_session_for_every_event_gives_no_quits() {
    let event = |number: u32| json!({"session": number, "level": number / 200, "type": if number.is_multiple_of(4) { "complete" } else { "fail" }});
    let report = report(&(0..400).map(event).collect::<Vec<_>>(), "");
    assert_has(&report["levels"][0], &json!({"quits": null, "completion_rate": null, "retry_rate": null}), "rows");
    assert_eq!(report["levels"][0]["win_rate"]["value"], 0.25);
    assert_eq!((report["findings"].as_array().unwrap().len(), doubts(&report)), (1, vec!["no_player"]));
}

#[test]
fn a_true_spawn_kill_stays_on_the_map() {
    let life = |number: u32| {
        [("start", 0), ("death", 1)]
            .map(|(kind, time)| json!({"session": number, "type": kind, "time": time, "x": 2, "y": 3}))
    };
    let report = report(&(0..60).flat_map(life).collect::<Vec<_>>(), "");
    assert_eq!((&report["findings"][0]["kind"], doubts(&report)), (&json!("spawn_kill"), vec![]));
    assert_eq!(report["levels"][0]["maps"]["deaths"]["drawn"], 60);
}

#[test]
fn a_date_in_an_older_calendar_leaves_its_try_whole() {
    let events = session(
        "a",
        "start@2025-02-19T10:00:00 death@1403-12-01T10:00:09 start@2025-02-19T10:00:12 complete@2025-02-19T10:00:30",
    );
    let report = report(&events, "");
    assert_eq!((&report["levels"][0]["tries"], doubts(&report)), (&json!(2), vec!["wrong_clock"]));
    assert_eq!(report["period"], json!(["2025-02-19T10:00:00Z", "2025-02-19T10:00:30Z"]));
}

#[test]
fn a_characters_level_is_no_level_of_the_game() {
    let event = |kind: &str, level: Value| json!({"session": "a", "type": kind, "level": level});
    for growth in ["level_up", "stat", "WeaponUpgraded"] {
        let report = report(&[event("start", json!(2)), event(growth, json!(5)), event("death", Value::Null)], "");
        assert_has(&report["levels"][0], &json!({"level": "2", "deaths": 1, "tries": 1}), growth);
    }
    let report = report(&[event("scene_loaded", json!(5)), event("death", Value::Null)], "");
    assert_eq!(report["levels"][0]["level"], "5");
}

#[test]
fn an_end_in_the_future_makes_nobody_gone() {
    let table = table_of(&session("a", &format!("start@{} complete@{} start@{}", NOW - 60, NOW - 50, NOW - 40)));
    let report = analyse(&table, "", Request { until: Some((NOW + 30 * 86_400) * 1_000_000), ..Request::default() });
    assert_eq!((report.levels[0].tries, report.levels[0].walk_aways), (1, 0));
}

#[test]
fn a_fail_is_on_the_map_and_its_cause_is_listed_and_can_be_filtered_by() {
    let loss = |number: u32| {
        let (kind, cause, x) = if number < 30 { ("fail", "timeout", 70) } else { ("death", "bat", number) };
        json!({"session": number, "level": "maze", "type": kind, "cause": cause, "x": x, "y": x % 7})
    };
    let mut events: Vec<Value> = (0..40).map(loss).collect();
    events.push(json!({"session": "x", "level": "maze", "type": "fail", "cause": "timeout"}));
    let maze = &report(&events, "")["levels"][0];
    assert_has(
        maze,
        &json!({"deaths": 10, "causes": [{"cause": "timeout", "deaths": 31}, {"cause": "bat", "deaths": 10}]}),
        "maze",
    );
    assert_has(&maze["maps"]["deaths"], &json!({"drawn": 40, "unplaced": 0}), "maze");
    assert_has(&maze["hotspots"][0], &json!({"x": 70.0, "cause": "timeout", "deaths": 30, "share": 0.75}), "maze");
    let only = analyse(
        &table_of(&events),
        "",
        Request { conditions: vec!["cause=timeout".parse().unwrap()], ..Request::default() },
    );
    assert_eq!(
        (only.levels[0].maps[&MapKind::Deaths].drawn, only.facets.causes),
        (30, vec!["bat".into(), "timeout".into()])
    );
}

#[test]
fn fitted_bounds_leave_out_only_true_strays() {
    let death =
        |&[x, y]: &[f64; 2]| json!({"session": "a", "type": "death", "x": x, "y": y, "from_x": x + 25.0, "from_y": y});
    let tower: Vec<[f64; 2]> = (0..90).map(|at| [f64::from(at % 3), f64::from(at / 30 * 40 + at % 2)]).collect();
    for (points, outside) in [
        (&[[10.0, 2.0], [12.0, 3.0], [11.0, 2.0], [12.0, 40.0]][..], 0),
        (&[[10.0, 2.0], [12.0, 3.0], [11.0, 2.0], [12.0, -30.0]], 0),
        (&[[10.0, 2.0], [10.1, 2.0], [10.2, 2.1], [95.0, 2.0]], 0),
        (&[[10.0, 2.0], [12.0, 3.0], [11.0, 2.0], [12.0, -90_000.0]], 1),
        (&tower, 0),
    ] {
        let maps = &report(&points.iter().map(death).collect::<Vec<_>>(), "")["levels"][0]["maps"];
        assert_eq!([&maps["deaths"]["outside"], &maps["killers"]["outside"]], [outside; 2], "{points:?}");
    }
    let sniped = |x: u32| json!({"session": "a", "type": "death", "x": x, "y": x % 9, "from_x": 1e6, "from_y": 5});
    let killers = &report(&(1..50).map(sniped).collect::<Vec<_>>(), "")["levels"][0]["maps"]["killers"];
    assert_has(killers, &json!({"drawn": 0, "outside": 49}), "a far attacker is marked at the edge");
}
