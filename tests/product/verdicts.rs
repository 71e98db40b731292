//! What a report says of one build against another.

use playheat_analyze::{Request, report::Report};
use serde_json::{Value, json};

use crate::support::{NOW, analyse, report_of, table_of};

/// Groups of players: their build, how many they are, and what each does, as `level:type` or `level:type:cause`.
/// They play `days` before now.
pub fn plays(days: f64, groups: &[(&str, u32, &str)]) -> Vec<Value> {
    let mut events = Vec::new();
    for (group, (build, players, script)) in groups.iter().enumerate() {
        for (player, (seq, step)) in
            (0..*players).flat_map(|player| (0..).zip(script.split(' ')).map(move |step| (player, step)))
        {
            let (player, step) = (format!("{days}-{group}-{build}-{player}"), step.split(':').collect::<Vec<_>>());
            events.push(json!({
                "player": player, "session": player, "seq": seq, "time": NOW as f64 - days * 86_400.0 + 10.0 * f64::from(seq),
                "build": Some(build).filter(|build| !build.is_empty()), "level": step[0], "type": step[1], "cause": step.get(2),
            }));
        }
    }
    events
}

fn verdicts(report: &Report) -> String {
    let said = |level: &Value| format!("{} {}", level["level"].as_str().unwrap(), level["verdict"].as_str().unwrap());
    json!(report.comparison)["levels"].as_array().unwrap().iter().map(said).collect::<Vec<_>>().join(", ")
}

fn of_wins([(old_wins, old), (new_wins, new)]: [(u32, u32); 2]) -> Report {
    let (win, loss) = ("a:complete", "a:death");
    report_of(
        &plays(
            9.0,
            &[("1", old_wins, win), ("1", old - old_wins, loss), ("2", new_wins, win), ("2", new - new_wins, loss)],
        ),
        "",
    )
}

#[test]
fn a_level_has_a_verdict_at_any_number_of_players() {
    for (sides, verdict, finding) in [
        ([(3, 19), (14, 19)], "a easier", true),
        ([(240, 2_000), (400, 2_000)], "a easier", true),
        ([(400, 4_000), (280, 4_000)], "a harder", false),
        ([(1_000, 2_000), (1_010, 2_000)], "a same", false),
        ([(10, 20), (11, 20)], "a unknown", false),
        ([(400, 500), (1, 2)], "a unknown", false),
    ] {
        let report = of_wins(sides);
        let level = &report.comparison.as_ref().unwrap().levels[0];
        let has_finding = report.findings.iter().any(|finding| ["regression", "improvement"].contains(&finding.kind));
        assert_eq!((verdicts(&report).as_str(), has_finding), (verdict, finding), "{sides:?}");
        let [before, after] = sides.map(|(wins, players)| f64::from(wins) / f64::from(players));
        assert_eq!((level.before.unwrap().value, level.after.unwrap().value), (before, after));
        assert!((level.change.unwrap().value - (after - before)).abs() < 1e-12);
        assert_eq!(level.players_needed.is_some(), verdict == "a unknown");
    }
}

#[test]
fn rooms_are_compared_by_their_visits_and_arenas_by_their_minutes() {
    let (deadly, safe) = (
        "hall:spawn pit:position pit:death pit:spawn pit:death pit:spawn hall:position",
        "hall:spawn pit:position hall:position",
    );
    let events = plays(9.0, &[("1", 440, deadly), ("1", 60, safe), ("2", 24, deadly), ("2", 476, safe)]);
    let report = report_of(&events, "structure = 'world'");
    assert_eq!(verdicts(&report), "hall same, pit easier");
    assert_eq!(report.findings[0].title, "pit: its deaths per visit fell from 1.8 in 1 to 0.096 in 2.");
    let events = plays(9.0, &[("1", 50, "a:spawn a:position a:position a:death"), ("2", 50, "a:spawn a:death")]);
    let report = report_of(&events, "");
    assert_eq!((verdicts(&report).as_str(), report.findings[0].kind), ("a harder", "regression"));
}

#[test]
fn a_level_is_added_or_removed_only_if_players_would_have_reached_it() {
    let old = plays(20.0, &[("1", 40, "1:complete 2:complete 4:complete")]);
    for (days, script, expected) in [
        (9.0, "1:complete 3:complete 4:complete", "1 unknown, 2 removed, 3 added, 4 unknown"),
        (9.0, "1:complete 2:complete", "1 unknown, 2 unknown, 4 removed"),
        (0.5, "1:complete 2:complete", "1 unknown, 2 unknown, 4 unknown"),
        (9.0, "1:complete 2:death", "1 unknown, 2 harder, 4 unknown"),
    ] {
        assert_eq!(verdicts(&report_of(&[old.clone(), plays(days, &[("2", 40, script)])].concat(), "")), expected);
    }
}

#[test]
fn testers_who_play_both_builds_are_compared_on_all_their_tries() {
    let mut events = plays(9.0, &[("1", 30, "a:death a:death a:death a:complete")]);
    let again = |event: &Value| {
        let (session, time) = (format!("{}b", event["session"]), event["time"].as_f64().unwrap() + 86_400.0);
        json!({"player": event["player"], "session": session, "time": time, "build": "2", "level": "a", "type": "complete"})
    };
    events.extend(events.iter().step_by(4).map(again).collect::<Vec<_>>());
    let report = report_of(&events, "");
    assert!(verdicts(&report) == "a easier" && report.comparison.unwrap().levels[0].with_replays);
}

#[test]
fn a_regression_s_title_has_the_real_rate_while_players_may_yet_win() {
    let (old, gone) =
        (plays(20.0, &[("1", 300, "a:death a:death a:death a:complete")]), plays(9.0, &[("2", 90, "a:death")]));
    let new = plays(0.1, &[("2", 90, "a:complete"), ("2", 120, "a:death")]);
    let report = report_of(&[old, gone, new].concat(), "");
    let regression = report.findings.iter().find(|finding| finding.kind == "regression").unwrap();
    assert_eq!(regression.title, "a: its completion rate fell from 100% in 1 to 30% in 2.");
}

#[test]
fn figures_say_which_builds_they_are_of() {
    let report = of_wins([(140, 200), (130, 200)]);
    assert_eq!((report.about.as_deref(), report.findings[0].about.as_deref()), (Some("all builds"), Some("build 2")));
    let steps = &report.findings[0].story.as_ref().unwrap().steps;
    assert_eq!(
        steps.iter().map(|step| (&*step.release, step.value.unwrap().value)).collect::<Vec<_>>(),
        [("build 1", 0.7), ("build 2", 0.65)]
    );
}

#[test]
fn a_cause_or_a_tag_that_only_deaths_have_leaves_rates_alone() {
    let mut events = plays(9.0, &[("", 30, "a:spawn a:death:gun a:spawn a:death:lava a:spawn a:complete")]);
    for death in events.iter_mut().filter(|event| event["type"] == "death") {
        death["tags"] = json!({"weapon": death["cause"]});
    }
    for structure in ["levels", "arena", "world"] {
        let level = |conditions: &[&str]| {
            let request = Request {
                conditions: conditions.iter().map(|text| text.parse().unwrap()).collect(),
                ..Request::default()
            };
            json!(analyse(&table_of(&events), &format!("structure = '{structure}'"), request).levels[0])
        };
        for (all, picked) in
            ["cause=gun", "weapon=gun", "weapon!=lava"].map(|condition| (level(&[]), level(&[condition])))
        {
            assert_eq!((&all["deaths"], &picked["deaths"]), (&json!(60), &json!(30)));
            for key in ["tries", "win_rate", "completion_rate", "deaths_per_minute", "deaths_per_visit", "life_seconds"]
            {
                assert_eq!(all[key], picked[key], "{structure} {key}");
            }
        }
    }
}
