//! `[input] jq`, and the settings that an error offers when a file cannot be read.

use serde_json::{Value, json};

use crate::{senders::assert_has, support::App};

fn with_program(app: &App, program: &str) {
    app.write("playheat.toml", format!("[input]\njq = '''{program}'''"));
}

/// Takes the settings that the error offers, as a user would paste them.
fn follow_the_error(app: &App, file: &str) -> Value {
    app.write("playheat.toml", "");
    let said = app.fails(1, &["report", file]);
    app.write("playheat.toml", &said[said.rfind("\n[input]\n").unwrap_or_else(|| panic!("{said}"))..]);
    app.report("out", &[file])
}

#[test]
fn a_program_gets_each_kind_of_record() {
    let app = App::new();
    for (log, program) in [
        ("who,how\nann,2\n", "{player: .who, type: \"death\"} as $row | range(.how | tonumber) | $row"),
        ("[[\"ann\", 1],\n [\"ann\", 2]]", "{player: .[0], x: .[1], type: \"death\"}"),
        ("[\"ann\", 1]\n[\"ann\", 2]\n", "{player: .[0], x: .[1], type: \"death\"}"),
        ("[\"a, b\", \"c]\"]", "{player: \"ann\", cause: ., type: \"death\"}"),
        ("{\"events\": [1, 2], \"by\": \"ann\"}", "{player: .by, x: .events[], type: \"death\"}"),
    ] {
        app.write("log", log);
        with_program(&app, program);
        assert_has(&app.report("out", &["log"])["levels"][0], &json!({"players": 1, "deaths": 2}), log);
    }
}

#[test]
fn a_program_keeps_every_digit_and_an_error_costs_only_its_record() {
    let app = App::new();
    app.write("log", "{\"id\": 9223372036854775807123, \"at\": [1.10]}\n{\"id\": 1, \"at\": 5}\n");
    with_program(&app, "{session: .id, level: .at[], type: \"death\"}");
    let said = app.command(&["import", "--game", "test", "log"]).output().unwrap().stderr;
    assert!(String::from_utf8(said).unwrap().contains("line 2: rejected: the jq program failed"));
    assert_eq!(app.exported("test"), [json!({"session": "9223372036854775807123", "type": "death", "level": "1.10"})]);
}

#[test]
fn a_players_files_on_the_games_own_clock_are_separate_sessions() {
    let app = App::new();
    for level in ["beach", "cave"] {
        app.write(&format!("logs/ann/{level}.csv"), "Event,Time\nstart,2\ncomplete,13\n");
    }
    with_program(
        &app,
        "($file | rtrimstr(\".csv\") | split(\"/\")) as $path | . + {player: $path[-2], level: $path[-1]}",
    );
    let report = app.report("out", &["logs"]);
    assert_has(&report, &json!({"players": 1, "sessions": 2}), "by file");
    assert_has(&report["levels"][0], &json!({"tries": 1, "win_seconds": 11.0}), "by file");
}

#[test]
fn a_program_that_is_wrong_or_endless_is_stopped_with_its_cause() {
    let app = App::new();
    app.write("log", "{\"type\": \"death\", \"level\": 1}");
    for (program, says) in [
        ("until(false; .)", "does not end"),
        ("try last(range(infinite)) catch 1", "does not end"),
        ("until(false; [.])", "does not end"),
        ("repeat(.)", "gives over"),
        ("def f: 1 + f; f", "calls itself without end"),
        ("\"ab\" | until(false; . + .)", "grows without end"),
        ("reduce range(40) as $n (.; {a: .})", "nested too deeply"),
        ("select(.type == \"Death\")", "gives no rows for any record.\nA record is: {\"type\":\"death\",\"level\":1}"),
        (".level", "must be a JSON object"),
        ("{type: .a | }", "expected term at `}`"),
        ("lenght", "there is no filter `lenght`"),
        ("env", "there is no filter `env`"),
    ] {
        with_program(&app, program);
        let said = app.fails(1, &["report", "log"]);
        assert!(said.contains(says), "{program}: {said}");
    }
}

#[test]
fn the_settings_that_an_error_offers_work() {
    let app = App::new();
    let stage = json!({"stage": "cave", "it's": [{"x": 1}], "deaths": [{"x": 4}, {"x": 5}]});
    app.write("nested", json!([{"player": "ann", "stages": [stage]}]).to_string());
    app.write("table", "player,stage,what\nann,cave,DieByBat\n");
    app.write("text", "Loaded scene 3 in 0.4 s (cached)\nann died in cave at (4, 2)\nann died in cave at (5, 2)\n");
    for file in ["nested", "text"] {
        assert_has(&follow_the_error(&app, file)["levels"][0], &json!({"level": "cave", "deaths": 2}), file);
    }
    assert_eq!(follow_the_error(&app, "table")["event_types"], json!({"DieByBat": 1}));
}

#[test]
fn a_mapping_that_matches_nothing_in_any_file_is_refused() {
    let app = App::new();
    app.write("logs/a.json", "{\"type\": \"SpikeDeath\", \"data\": {\"zone\": 1}, \"email\": \"a@b\"}");
    app.write("logs/b.json", "{\"type\": \"start\", \"killer\": \"bat\"}");
    for (settings, says) in [
        ("fields = { level = 'data.zoen' }", "Did you mean \"data.zone\"?"),
        ("fields = { type = 'evnt' }", "reads `type` from \"evnt\", which no row has"),
        ("tags = ['mode']", "`tags` names \"mode\""),
        ("types = { SpikeDaeth = 'death', start = 'start' }", "Did you mean \"SpikeDeath\"?"),
        ("types = { Boom = 'death' }", "The events are: SpikeDeath, start."),
        ("format = 'lines'", "needs a program"),
    ] {
        app.write("playheat.toml", format!("[input]\n{settings}\ndrop = ['email']"));
        let said = app.fails(1, &["report", "logs"]);
        assert!(said.contains(says) && (settings.contains("lines") || !said.contains("a@b")), "{settings}: {said}");
    }
    app.write(
        "playheat.toml",
        "[input]\nfields = { cause = 'killer' }\ntypes = { SpikeDeath = 'death', Rare = 'fail' }",
    );
    assert_eq!(app.report("out", &["logs"])["levels"][0]["deaths"], 1);
}

#[test]
fn an_sqlite_file_is_refused_with_the_command_that_exports_it() {
    let app = App::new();
    app.write("saves/my game.db", [&b"SQLite format 3\0"[..], &[0; 99]].concat());
    for given in ["saves", "saves/my game.db"] {
        assert!(app.fails(1, &["report", given]).contains("sqlite3 -header -csv 'saves/my game.db' \"SELECT"));
    }
}
