//! A handful of testers: what they are told, how soon, and what is shown of each.

use playheat_analyze::report::{Finding, MapKind, Report, Severity, Verdict};
use playheat_demo::{Blunder, Fault};
use serde_json::{Value, json};

use crate::{
    evaluation::{game, names, on_changed_level, report},
    sequences::in_two_threads,
    support::{App, NOW, report_of, size},
    verdicts::plays,
};

/// In the order that a reader meets them, each with the findings that are shown under it.
fn entries(report: &Report) -> Vec<Vec<&Finding>> {
    let roots =
        report.findings.iter().enumerate().filter(|(_, one)| one.severity != Severity::Low && one.part_of.is_none());
    let with_parts = |(at, root)| report.findings.iter().filter(|one| one.part_of == Some(at)).chain([root]).collect();
    roots.map(with_parts).chain(report.leads.iter().map(|lead| vec![lead])).collect()
}

#[test]
fn evaluation_of_glaring_faults_with_eight_and_fifteen_testers() {
    let (seeds, mut totals) = (Vec::from_iter(0..size(4, 40)), [0; 2]);
    for (number, blunder) in (0..).zip(Blunder::ALL) {
        let truth = blunder.truth();
        // Too hard, a spike and giving up all tell of a wall. Any other fault must be named for what it is.
        let is_it = |one: &&Finding| match blunder {
            Blunder::Wall => {
                on_changed_level(one, &truth) && ["too_hard", "difficulty_spike", "giving_up"].contains(&one.kind)
            }
            _ => names(one, &truth),
        };
        let told = in_two_threads(&seeds, |seed| {
            let [eight, fifteen] =
                [8, 15].map(|testers| report(&game(20_000 + 100 * number + seed, testers).with_blunders(&[blunder])));
            [entries(&eight).iter().take(3).flatten().any(is_it), fifteen.findings.iter().any(|one| is_it(&one))]
        });
        let counts = [0, 1].map(|at| told.iter().filter(|told| told[at]).count());
        println!(
            "{blunder:?}: of {} games, among the first three with 8, and a finding with 15: {counts:?}",
            seeds.len()
        );
        totals = [totals[0] + counts[0], totals[1] + counts[1]];
    }
    let games = seeds.len() * Blunder::ALL.len();
    println!("of {games} games: {totals:?}");
    assert!(totals[0] * 100 >= games * 80 && totals[1] * 100 >= games * 60);
}

#[test]
fn evaluation_of_small_sound_games() {
    for testers in [4, 8, 15, 30, 60] {
        let seeds = Vec::from_iter(0..size(4, 100));
        let alarms = in_two_threads(&seeds, |seed| {
            let mut game = game(30_000 + 1_000 * u64::from(testers) + seed, testers);
            game.skill_spread = if seed % 4 == 0 { 0.55 } else { game.skill_spread };
            let game = if seed % 4 == 1 { game.with_update() } else { game };
            report(&game).findings.into_iter().find(|one| one.severity != Severity::Low).map(|one| one.title)
        });
        let alarms: Vec<_> = alarms.into_iter().flatten().collect();
        println!(
            "{} of {} sound games of {testers} got a high or medium finding: {alarms:#?}",
            alarms.len(),
            seeds.len()
        );
        assert!(alarms.len() * 20 <= seeds.len());
    }
}

#[test]
fn eight_testers_get_entries_but_no_passes_in_the_audit() {
    let report = report(&game(3, 8).with(&[Fault::BrutalLevel, Fault::SpawnTrap, Fault::Inflation]));
    assert!(!entries(&report).is_empty() && report.testers.len() == 8);
    assert!(report.fairness.iter().all(|item| item.verdict != Verdict::Pass));
}

#[test]
fn the_worst_levels_come_before_the_whole_game() {
    let script = |wins: usize| {
        (1..=wins).map(|level| format!("{level}:complete ")).collect::<String>() + &format!("{}:death", wins + 1)
    };
    let scripts = [(60, script(0)), (80, script(1)), (20, script(2)), (14, script(3)), (9, script(4))];
    let report =
        report_of(&plays(9.0, &scripts.each_ref().map(|(players, script)| ("", *players, script.as_str()))), "");
    assert!(
        report.opening.as_ref().unwrap().text.starts_with("Level 2 loses the most players: 80 of 123 gave up there.")
    );
    let whole = report.findings.iter().position(|one| one.level.is_none()).unwrap();
    assert!(report.findings[0].level.as_deref() == Some("2") && whole >= 3);
    assert!(report.findings[whole].title.ends_with("The worst are 2, 1 and 3."), "{}", report.findings[whole].title);
}

#[test]
fn players_who_leave_are_never_told_under_a_lesser_finding() {
    let fight = "1:complete 2:start 2:damage:bat 2:damage:bat 2:death:bat";
    let mut events = plays(
        9.0,
        &[("", 113, fight), ("", 110, "1:complete 2:start 2:damage:bat 2:damage:bat 2:complete 3:complete")],
    );
    for second in events.iter_mut().filter(|event| event["seq"] == 3) {
        second["time"] = json!(second["time"].as_f64().unwrap() - 9.8);
    }
    let report = report_of(&events, "");
    assert!(report.findings.iter().any(|one| one.kind == "chain_damage" && one.part_of == Some(0)));
    assert!(report.findings[0].title.contains("113 of 223 players") && report.findings[0].part_of.is_none());
}

#[test]
fn a_quit_counts_at_once_and_a_pause_does_not() {
    let events = plays(
        0.001,
        &[
            ("", 5, "1:start 1:death 1:quit 1:note 1:session_end"),
            ("", 2, "1:start 1:death 1:session_end"),
            ("", 1, "1:quit 1:start 1:complete"),
        ],
    );
    assert_eq!(report_of(&events, "").levels[0].quits, Some(5));
}

#[test]
fn the_time_map_has_seconds_per_pass_and_opens_first_where_time_runs_out() {
    let mut events = Vec::new();
    for player in 0..6 {
        let xs = (0..25).chain([25; 60]).chain(25..50).map(|step| 2 * step);
        let steps = [("start", 0)]
            .into_iter()
            .chain(xs.map(|x| ("position", x)))
            .chain([(if player < 4 { "fail" } else { "complete" }, 99)]);
        events.extend((0..).zip(steps).map(|(seq, (kind, x))| {
            json!({"session": player, "seq": seq, "time": (NOW - 900_000) as f64 + 0.5 * f64::from(seq), "type": kind, "x": x, "y": x / 4, "cause": (kind == "fail").then_some("timeout")})
        }));
    }
    let report = report_of(&events, "");
    let seconds = |x: f32| crate::maps::value_at(&report.levels[0].maps[&MapKind::Time], [x, x / 4.0]);
    assert!((30.0..33.0).contains(&seconds(50.0)) && seconds(20.0) < 3.0, "{} {}", seconds(50.0), seconds(20.0));
    assert_eq!((report.levels[0].first_map, report.levels[0].endings[0].timed_out), (MapKind::Time, 4));
    assert!(report.findings.iter().chain(&report.leads).all(|one| one.kind != "lost_players"));
}

#[test]
fn a_playtest_that_has_just_ended_reads_alike_from_its_file_and_from_the_database() {
    let (app, began) = (App::new(), chrono::Utc::now().timestamp() - 200);
    let mut log = "player,time,type,level,x,y,cause,text,value\n".to_owned();
    for (at, name) in ["ann", "bo", "cy", "di", "ed", "flo", "gil", "hal"].into_iter().enumerate() {
        let end = if at < 5 { "death,2,40,-3,fall,," } else { "complete,2,90,1,,," };
        let rows = [
            "start,1,0,1,,,",
            "complete,1,90,1,,,",
            "start,2,0,1,,,",
            end,
            "note,,,,,\"Too far, <b>\"\"really\"\"</b>\",2",
        ];
        log.extend(
            (0..)
                .zip(rows)
                .take(4 + usize::from(at == 0))
                .map(|(step, row)| format!("{name},{},{row}\n", began + 20 * step)),
        );
    }
    app.write("log.csv", log);
    let said = app.ok(&["report", "log.csv", "--out", "files"]);
    let opening = "Level 2 loses the most players: 5 of 8 gave up, after a death at (40, -3), by fall.";
    assert!(said.lines().nth(1).unwrap().starts_with(opening), "{said}");
    assert!(app.read("files/summary.md").lines().nth(2).unwrap().starts_with(opening));
    assert!(app.read("files/summary.md").contains("1. **"));

    app.ok(&["import", "--game", "test", "log.csv"]);
    let (stored, files): (_, Value) =
        (app.report("stored", &["--game", "test"]), app.read("files/report.json").parse().unwrap());
    ["levels", "testers", "findings", "leads"].into_iter().for_each(|key| assert_eq!(stored[key], files[key], "{key}"));
    let (ann, note) = (&files["testers"][0], &files["levels"][1]["notes"][0]);
    assert_eq!(
        ann["levels"],
        json!([{"level": "1", "tries": 1, "won": true, "seconds": 20.0}, {"level": "2", "tries": 1, "won": false, "seconds": 20.0}])
    );
    assert_eq!(ann["stopped"], json!({"level": "2", "x": 40.0, "y": -3.0, "z": null}));
    assert_eq!(
        (&note["text"], &note["rating"], &note["at"]["x"]),
        (&json!("Too far, <b>\"really\"</b>"), &json!(2.0), &json!(40.0))
    );
    for page in [ann["page"].as_str().unwrap(), "index.html"].map(|page| app.read(&format!("files/{page}"))) {
        assert!(page.contains("Too far, &lt;b&gt;") && !page.contains("<b>\"really"));
    }
    app.write("playheat.toml", "gone_after = '3d'");
    assert_eq!(app.report("patient", &["log.csv"])["levels"][1]["quits"], 0);
}
