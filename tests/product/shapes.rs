//! The usual shapes of log, in other spellings than those of `cases/`. None needs settings.

use serde_json::{Value, json};

use crate::{cases::doubts, senders::assert_has, support::App};

/// Ann loses the cave once and then wins it. Bo loses it once and leaves.
const PLAY: [(&str, i64, &str); 6] = [
    ("ann", 0, "start"),
    ("ann", 9, "lose"),
    ("ann", 9, "start"),
    ("ann", 20, "win"),
    ("bo", 30, "start"),
    ("bo", 42, "lose"),
];
const EPOCH: i64 = 1_740_000_000;

fn each<T>(row: impl Fn(&str, i64, &str) -> T) -> Vec<T> {
    PLAY.iter().map(|(who, seconds, what)| row(who, EPOCH + seconds, what)).collect()
}

fn table(header: &str, row: impl Fn(&str, i64, &str) -> String) -> String {
    format!("{header}\n{}\n", each(row).join("\n"))
}

fn json_lines(row: impl Fn(&str, i64, &str) -> Value) -> String {
    each(|who, time, what| row(who, time, what).to_string()).join("\n")
}

/// Under generated keys, as Firebase keeps them.
fn keyed(rows: impl IntoIterator<Item = Value>) -> Value {
    rows.into_iter().enumerate().map(|(at, row)| (format!("-NqXkZp3hYtRw_aBcD{at:02}"), row)).collect()
}

fn report(app: &App, log: impl AsRef<[u8]>) -> Value {
    app.write("log", log);
    app.report("out", &["log"])
}

#[test]
fn one_play_reads_alike_in_every_shape() {
    let app = App::new();
    let plain = |who: &str, time, what: &str| json!({"player": who, "time": time, "type": what, "level": "cave"});
    let by = |player: &str| {
        let own = PLAY.iter().filter(|(who, ..)| *who == player);
        keyed(own.map(|(_, seconds, what)| json!({"time": EPOCH + seconds, "type": what, "level": "cave"})))
    };
    let ended = |what: &str, [win, lose]: [&str; 2]| match what {
        "start" => "level_start,".to_owned(),
        _ => format!("LevelFinished,{}", if what == "win" { win } else { lose }),
    };
    let newest_first =
        each(|who, time, what| format!("{who},{time},{what},cave")).into_iter().rev().collect::<Vec<_>>();
    let logs = [
        table("Tester,created_at,action,Current Scene", |who, time, what| format!("{who},{time},{what},cave")),
        table("participantID,eventTimestampMs,kind,lvl_no", |who, time, what| format!("{who},{time}000,{what},cave")),
        table("PLAYERNAME,TIME,CURRENTLEVEL,TYPE,HASWON", |who, time, what| {
            format!("{who},{time},cave,{}", ended(what, ["yes", "no"]).to_uppercase())
        }),
        table("user,ts,event,data.levelName", |who, time, what| format!("{who},{time},{what},cave")),
        table("player,time,level,type,status", |who, time, what| {
            format!("{who},{time},cave,{}", ended(what, ["Cleared", "TIME_UP"]))
        }),
        table("player,time,level,event,result", |who, time, what| {
            format!("{who},{time},cave,{}", ended(what, ["true", "false"]))
        }),
        table("player,time,level,type,isWon", |who, time, what| {
            format!("{who},{time},cave,{}", ended(what, ["1", "0"]))
        }),
        table("player,time,level,type", |who, time, what| {
            format!(
                "{who},{time},cave,{}",
                if what == "start" {
                    "StartLevel"
                } else if what == "win" {
                    "WonLevel"
                } else {
                    "LostLevel"
                }
            )
        }),
        format!("player,time,type,level\n{}\n", newest_first.join("\n")),
        table("player,time,type,level", |who, time, what| {
            let since_start =
                [(0, 0), (9, 9), (20, 11), (30, 0), (42, 12)].iter().find(|(at, _)| EPOCH + at == time).unwrap().1;
            format!("{who},{},{what},cave", if what == "start" { 0 } else { since_start })
        }),
        json_lines(|who, time, what| match what {
            "start" => plain(who, time, what),
            _ => json!({"player": who, "time": time, "type": "level_complete", "success": what == "win"}),
        }),
        json_lines(
            |who, time, what| json!({"userId": {"$oid": who}, "time": {"$date": {"$numberLong": format!("{time}000")}}, "type": what, "level": "cave"}),
        ),
        json_lines(
            |who, time, what| json!({"uid": who, "createdAt": {"_seconds": time, "_nanoseconds": 0}, "event": what, "params": {"stage": "cave"}}),
        ),
        json_lines(|who, time, what| {
            let text = |text: &str| json!({"string_value": text, "int_value": null, "float_value": null, "double_value": null});
            json!({"event_timestamp": time * 1_000_000, "event_name": what, "user_id": null, "user_pseudo_id": who,
                "event_params": [{"key": "firebase_screen", "value": text("game")}, {"key": "level_name", "value": text("cave")}]})
        }),
        json!({"documents": each(|who, time, what| json!({"name": "projects/p/documents/e", "fields": {
            "player": {"stringValue": who}, "time": {"integerValue": time.to_string()},
            "type": {"stringValue": what}, "level": {"stringValue": "cave"}}}))})
        .to_string(),
        keyed(each(plain)).to_string(),
        format!(
            "{:#}",
            json!({"config": {"motd": "hi"}, "users": {"ann": {"log": by("ann")}, "bo": {"log": by("bo")}}})
        ),
        json!({"logs": {"3f2b8c1e9a7d4e60b5c1": by("ann"), "9c4d2e7f1b3a4c58d6e2": by("bo")}}).to_string(),
        json!({"rows": each(plain)}).to_string(),
        format!("[null,{}", &json!(each(plain)).to_string()[1..]),
    ];
    for log in logs {
        let report = report(&app, &log);
        let cave =
            json!({"level": "cave", "players": 2, "tries": 3, "wins": 1, "losses": 2, "quits": 1, "win_seconds": 11.0});
        assert_has(&report["levels"][0], &cave, &log);
        assert_eq!((doubts(&report), &report["input"]["rejected"]), (vec![], &json!(0)), "{log}");
    }
}

#[test]
fn a_guess_never_overrules_what_a_log_says_plainly() {
    let app = App::new();
    for (log, level) in [
        // An ending beside the game's own `complete` is the same win.
        (
            "session,level,type,result\na,1,start,\na,1,complete,\na,1,level_end,win\n",
            json!({"level": "1", "tries": 1}),
        ),
        ("session,level,type,result\na,1,start,\na,1,purchase_result,success\na,1,death,\n", json!({"tries": 1})),
        ("session,level,type,success\na,1,start,false\na,1,complete,false\n", json!({"wins": 1})),
        ("session,level,type,deaths\na,1,start,0\na,1,death,1\na,1,complete,1\n", json!({"deaths": 1})),
        ("session,playerLevel,level_time,type\na,5,3.5,death\n", json!({"level": "world"})),
        (
            r#"{"session": "a", "type": "death", "enemy": {"level": 9}, "loot": [{"type": "win"}]}"#,
            json!({"level": "world", "deaths": 1}),
        ),
    ] {
        assert_has(&report(&app, log)["levels"][0], &level, log);
    }
    for tester in ["a", "b"] {
        app.write(&format!("logs/{tester}.csv"), "player_name,type\nPlayer 1,start\nPlayer 1,death\n");
    }
    assert_eq!(app.report("out", &["logs"])["players"], 2, "a name that never varies joins nobody");
}

#[test]
fn a_row_for_each_level_played_gives_its_tries() {
    let app = App::new();
    for rows in [
        "user,stage,Death Count,won,date\nann,1,2,yes,2025-03-01\nann,2,3,no,2025-03-01\nbo,1,0,no,2025-03-02\n",
        "user,stage,numDeaths,result,time\nann,1,2.0,Win,1740000001\nann,2,3.0,Lose,1740000099\nbo,1,0.0,timeout,1740000300\n",
    ] {
        let report = report(&app, rows);
        assert_has(&report["levels"][0], &json!({"players": 2, "deaths": 2, "wins": 1, "tries": 4}), rows);
        assert_has(&report["levels"][1], &json!({"players": 1, "deaths": 3, "wins": 0, "tries": 3}), rows);
        assert!(doubts(&report).is_empty());
    }
    let report = report(&app, "user,stage,deaths,won\nann,1,1,yes\nbo,1,99999999,yes\ncy,1,lots,yes\n");
    assert_eq!((&report["input"]["rejected"], &report["levels"][0]["deaths"]), (&json!(2), &json!(1)));
}

#[test]
fn firebase_lists_named_for_their_events_give_the_type() {
    let row = |who: &str| json!({"player": who, "level": 1});
    let export = json!({"deaths": keyed([row("ann"), row("bo")]), "wins": keyed([row("ann")]), "scores": [[1, 2]]});
    let report = report(&App::new(), export.to_string());
    assert_has(&report["levels"][0], &json!({"players": 2, "deaths": 2, "wins": 1}), "firebase");
    assert_eq!(report["input"]["rejected"], 1, "what is left out is not left out in silence");
}

#[test]
fn names_keep_their_letters_in_any_code_page() {
    let app = App::new();
    for (encoding, level) in [
        (encoding_rs::WINDOWS_1251, "Тёмная пещера"),
        (encoding_rs::SHIFT_JIS, "ソード洞窟の表"),
        (encoding_rs::SHIFT_JIS, "はじまりの浜辺とくらやみの洞窟"),
        (encoding_rs::WINDOWS_1252, "Château"),
        (encoding_rs::GBK, "黑暗的洞穴"),
        (encoding_rs::EUC_KR, "어두운 동굴"),
        (encoding_rs::WINDOWS_1252, "Höhle"),
        (encoding_rs::WINDOWS_1252, "Forêt enchantée"),
        (encoding_rs::UTF_8, "Höhle"),
    ] {
        // The first letter that is not ASCII may come late.
        let log =
            format!("session,type,level\n{}{}", "a,note,\n".repeat(40_000), format!("a,death,{level}\n").repeat(5));
        assert_eq!(report(&app, encoding.encode(&log).0)["levels"][0]["level"], level);
    }
    let broken =
        [format!("session,type,level\n{}", "a,death,Höhle\n".repeat(9_000)).as_bytes(), b"a,death,H\xf6hle\n"].concat();
    assert_eq!(report(&app, broken)["input"]["repaired"], 1);
}

#[test]
fn the_report_and_the_command_say_how_the_files_were_read() {
    let app = App::new();
    app.write(
        "log.csv",
        "userId,event,biome,mood\n1,PlayerDeath,ice,ok\n1,DieByBat,ice,ok\n1,<b>,ice,ok\n1,PlayerDeath,ice,ok\n",
    );
    for command in [&["report", "--out", "out", "log.csv"][..], &["import", "--game", "test", "log.csv"]] {
        let said = String::from_utf8(app.command(command).output().unwrap().stderr).unwrap();
        for line in [
            "Columns: userId as player, event as type.",
            "Events: PlayerDeath as death (2).",
            "Unread columns: biome, mood.",
            "Events that are only counted: <b> (1), DieByBat (1).",
            "fields = { level = \"biome\" }",
            "types = { \"DieByBat\" = \"death\" }",
        ] {
            assert!(said.contains(line), "{line} is not in {said}");
        }
    }
    let reading = &app.report("out", &["--game", "test"])["reading"];
    assert_eq!(reading["events"][0], json!({"name": "PlayerDeath", "type": "death", "likely": null, "events": 2}));
    let page = app.read("out/index.html");
    assert!(page.contains("<th>userId<td>player") && page.contains("&lt;b&gt; (1)"), "{page}");
}

#[test]
fn a_spreadsheets_serial_dates_never_pass_for_seconds_in_silence() {
    let app = App::new();
    for times in [["45707.888888889", "45707.889004630"], ["45707", "45707"]] {
        app.write("log.csv", format!("session,type,time\na,start,{}\na,complete,{}\n", times[0], times[1]));
        assert!(app.fails(1, &["report", "log.csv"]).contains("could be a date or seconds"));
    }
    app.write("playheat.toml", "[input]\njq = '.time |= (tonumber - 25569) * 86400'");
    assert_eq!(app.report("out", &["log.csv"])["period"][0], "2025-02-19T00:00:00Z");
    app.write("playheat.toml", "");
    let report = report(&app, "session,type,time\na,start,45707\na,complete,45718\n");
    assert_eq!(report["levels"][0]["win_seconds"], 11.0);
    assert!(report["warnings"][0].as_str().unwrap().contains("were read as seconds"));
}

#[test]
fn two_files_of_one_name_stay_two_sessions() {
    let app = App::new();
    for (tester, end) in [("ann", "complete"), ("bo", "death")] {
        app.write(&format!("{tester}/log.csv"), format!("type,level,time\nstart,1,0\n{end},1,9\n"));
        app.ok(&["import", "--game", "test", &format!("{tester}/log.csv")]);
    }
    assert_has(&app.report("out", &["--game", "test"])["levels"][0], &json!({"players": 2, "tries": 2}), "log.csv");
}

#[test]
fn a_file_that_the_first_release_read_otherwise_is_not_stored_twice() {
    let app = App::new();
    app.write("plain.csv", "session,type\na,death\n");
    app.write("loose.csv", "tester,type\nann,death\nbo,death\n");
    app.ok(&["import", "--game", "test", "plain.csv", "loose.csv"]);
    app.sql("UPDATE playheat.imports SET reading = NULL");
    assert!(app.ok(&["import", "--game", "test", "plain.csv"]).starts_with("Imported 0 events"));
    assert!(app.fails(1, &["import", "--game", "test", "loose.csv"]).contains("--replace"));
    app.ok(&["import", "--game", "test", "--replace", "loose.csv"]);
    assert_eq!(app.exported("test").len(), 3);
}
