//! Logs as people, engines and spreadsheets save them, and the right result for each.

use serde_json::{Value, json};

use crate::{
    senders::{assert_has, gzip},
    support::App,
};

const CLEAN: &str = "session,type,level,x,y\ns1,start,Café,0.5,2\ns1,death,Café,41.5,-3\n";
const ROWS: [&str; 2] = [
    r#"{"session":"s1","type":"start","level":"Café","x":0.5,"y":2}"#,
    r#"{"session":"s1","type":"death","level":"Café","x":41.5,"y":-3}"#,
];

/// Imports one file into a game of its own, and returns what was stored.
fn imported(app: &App, content: impl AsRef<[u8]>, settings: &str) -> Vec<Value> {
    let game = uuid::Uuid::new_v4().to_string();
    app.write("log.json", content);
    app.write("playheat.toml", settings);
    app.ok(&["import", "--game", &game, "log.json"]);
    app.exported(&game)
}

fn field(events: &[Value], name: &str) -> Value {
    events.iter().map(|event| event[name].clone()).collect()
}

#[test]
fn every_way_of_saving_gives_the_clean_files_events() {
    let app = App::new();
    let clean: Vec<Value> = ROWS.iter().map(|row| serde_json::from_str(row).unwrap()).collect();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ";").replace('.', ","),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("Playtest 3, Friday\n\n{}", CLEAN.replace('\n', "\n,,,,\n\n")),
        CLEAN.replace("session,type,level", " Session ID , EVENT_TYPE ,Level"),
        CLEAN.replacen("session", ",session", 1).replacen("s1", "0,s1", 1).replace("\ns1", "\n1,s1"),
        ROWS.join("\n"),
        format!("[{}]", ROWS.join(",\n")),
        format!("{{\"Events\": [{}]}}", ROWS.join(",")),
        clean.iter().map(|event| format!("{event:#}\n")).collect(),
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let windows_1252 = CLEAN.chars().map(|letter| letter as u8).collect();
    let binary = [
        utf16,
        windows_1252,
        gzip(CLEAN.as_bytes()),
        include_bytes!("samples/log.xlsx").to_vec(),
        include_bytes!("samples/binary-text.parquet").to_vec(),
    ];
    for content in texts.map(String::into_bytes).into_iter().chain(binary) {
        assert_eq!(imported(&app, &content, ""), clean, "{}", String::from_utf8_lossy(&content));
    }
}

#[test]
fn a_broken_record_is_one_reject_with_its_line() {
    let app = App::new();
    for (content, line) in [
        (format!("{}\n{{\"session\":\"s1\",\"ty", ROWS.join("\n")), 3),
        (format!("// exported\n{}", ROWS.join("\n")), 1),
        (format!("{CLEAN}s1,death,Ca"), 4),
        (format!("{CLEAN}\ns1,death,1,3,5,2\n"), 5),
    ] {
        app.write("log", &content);
        let output = app.command(&["report", "log", "--out", "out"]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("log, line {line}: rejected")), "{output:?}");
        assert_eq!(
            serde_json::from_str::<Value>(&app.read("out/report.json")).unwrap()["input"],
            json!({"read": 3, "repaired": 0, "rejected": 1})
        );
    }
}

#[test]
fn sessions_come_from_the_row_before_or_from_the_file() {
    let app = App::new();
    assert_eq!(
        field(&imported(&app, "session,type\na,start\n,death\nb,start\n,death\n", ""), "session"),
        json!(["a", "a", "b", "b"])
    );
    app.write("logs/ann/run.csv", "type,x\nstart,0\ndeath,250\n");
    app.write("logs/bo/run.csv", "type,x\nstart,0\ndeath,250\n");
    app.ok(&["import", "--game", "folder", "logs"]);
    assert_eq!(
        field(&app.exported("folder"), "session"),
        json!(["ann/run.csv", "ann/run.csv", "bo/run.csv", "bo/run.csv"])
    );
    app.ok(&["import", "--game", "folder", "logs/bo/run.csv"]);
    std::fs::rename(app.path("logs"), app.path("moved")).unwrap();
    app.write("logs/cy/run.csv", "type,x\nstart,0\ndeath,9\n");
    app.ok(&["import", "--game", "folder", "moved", "logs/cy/run.csv"]);
    assert_eq!(app.exported("folder").len(), 6, "a file is the same one from any folder, and after a move");
    assert_eq!(app.report("strip", &["logs"])["levels"][0]["maps"]["deaths"]["plane"], "x");

    app.write("form.csv", "level_id,level_outcome\n1,success\n1,fail\n1,fail\n1,success\n");
    assert_has(
        &app.report("form", &["form.csv"])["levels"][0],
        &json!({"players": 4, "tries": 4, "wins": 2}),
        "a form",
    );
}

#[test]
fn the_mapping_reaches_what_is_not_recognised() {
    let app = App::new();
    let settings = "[input]\nfields = { level = 'data.level' }\ntypes = { SpikeDeath = 'death' }\ntags = ['mode']\ndrop = ['Email Address', 'data.ip']\nscale = { duration = 0.001 }";
    let events = imported(
        &app,
        "session,type,data,Mode,email_address,duration\n1,SpikeDeath,\"{\"\"level\"\":3,\"\"ip\"\":1}\",hard,a@b,1500\n",
        settings,
    );
    assert_eq!(
        events,
        [
            json!({"session": "1", "type": "death", "level": "3", "cause": "SpikeDeath", "duration": 1.5, "tags": {"mode": "hard"}, "props": {"data": {"level": 3}}})
        ]
    );

    let settings = "[input]\ncolumns = ['type', 'session']\ncolumns_by_type = { DEATH = ['cause', 'x'], START = ['level'] }\ndefaults = { level = 'arena' }";
    let events = imported(&app, "START,a,cave\nDEATH,a,bat,4\nDEATH,b,bat,5\n", settings);
    assert_eq!((field(&events, "level"), field(&events, "x")), (json!(["cave", null, "arena"]), json!([null, 4, 5])));
}

#[test]
fn what_could_be_read_two_ways_is_settled_by_the_file_or_refused() {
    let app = App::new();
    let dated = |dates: &str| {
        format!("session,type,time\n{}", dates.split(' ').map(|date| format!("s,death,{date}\n")).collect::<String>())
    };
    assert_eq!(imported(&app, dated("11/12/2025 25/12/2025"), "")[0]["time"], "2025-12-11T00:00:00Z");
    assert_eq!(imported(&app, dated("11/12/2025"), "input.date_order = 'mdy'")[0]["time"], "2025-11-12T00:00:00Z");
    assert_eq!(field(&imported(&app, "session;type;x\ns;death;1.234\ns;death;0,5\n", ""), "x"), json!([1234, 0.5]));
    for (content, says) in [
        (dated("11/12/2025").as_str(), "line 2: `time` \"11/12/2025\" could have the day or the month first"),
        ("session,type,x\ns,death,\"1,234\"\n", "set `decimal"),
        ("who,what\nann,fell\n", "The columns are: who, what"),
        (r#"{"deaths": [{"x": 1}], "kills": []}"#, "fields = { type"),
        ("session,type\n2.3E+16,death\n", "rounded"),
    ] {
        app.write("bad", content);
        let said = app.fails(1, &["import", "--game", "test", "bad"]);
        assert!(said.contains(says), "{said}");
    }
    app.write("bad", include_bytes!("samples/dates-as-numbers.xlsx"));
    assert!(app.fails(1, &["import", "--game", "test", "bad"]).contains("could be a date or seconds"));
}

#[test]
fn importing_again_adds_only_new_rows_and_a_new_mapping_needs_replace() {
    let app = App::new();
    for header in ["session,type,seq", "session,type,n"] {
        let import = |flags: &[&str]| app.ok(&[&["import", "--game", header, "log.csv"], flags].concat());
        app.write("playheat.toml", "");
        app.write("log.csv", format!("{header}\ns,Boom,0\ns,Boom,1\n"));
        assert!(import(&[]).starts_with("Imported 2 events"));
        app.write(
            "log.csv",
            format!("{header}\ns,Boom,0\ns,Boom,1\ns,Boom,{}\n", if header.ends_with("seq") { 2 } else { 1 }),
        );
        assert!(import(&[]).starts_with("Imported 1 event "));
        app.write("playheat.toml", "input.types = { Boom = 'death' }");
        assert!(app.fails(1, &["import", "--game", header, "log.csv"]).contains("--replace"));
        import(&["--replace"]);
        assert_eq!(field(&app.exported(header), "type"), json!(["death", "death", "death"]));
    }
}

#[test]
fn every_export_format_imports_to_the_same_events() {
    let app = App::new();
    let full = json!({"session": "=1+1", "player": "p", "seq": 0, "id": "e", "time": "2026-03-01T12:00:00.250Z", "type": "death", "level": "-a,\"b\"\nc",
        "x": -1.5, "y": 2, "z": 3, "from_x": 4, "from_y": 5, "from_z": 6, "name": "n", "cause": "@c", "value": 0.1, "health": 0.5, "duration": 7,
        "build": "1.10", "platform": "os", "tags": {"hero": "mage"}, "props": {"a": [1, {"b": 9223372036854775807_i64}]}});
    let events = [full, json!({"session": "s", "time": 12.5, "type": "start"})];
    app.write("in.jsonl", format!("{}\n{}\n", events[0], events[1]));
    app.ok(&["import", "--game", "test", "in.jsonl"]);
    for format in ["jsonl", "csv", "parquet"] {
        app.ok(&["export", "--game", "test", "--format", format, "--out", "out"]);
        assert_eq!(imported(&app, std::fs::read(app.path("out")).unwrap(), ""), events, "{format}");
    }
    assert!(app.ok(&["export", "--game", "test", "--format", "csv"]).contains("\n'=1+1,"));
}

#[test]
fn init_writes_settings_that_work_once_their_comments_are_taken_off() {
    let app = App::new();
    app.write("log.csv", "sid,event_name,data,mood\n1,BEGIN.0,\"{\"\"level\"\":4}\",ok\n1,COMPLETE.0,,ok\n");
    let said = app.ok(&["init", "log.csv"]);
    assert!(
        said.contains("level (from data.level)")
            && said.contains("props: mood")
            && said.contains("BEGIN.0, COMPLETE.0"),
        "{said}"
    );
    app.write("playheat.toml", app.read("playheat.toml").replace("# \"", "\""));
    assert_has(&app.report("out", &["log.csv"])["levels"][0], &json!({"level": "4", "tries": 1, "wins": 1}), "init");
    assert!(app.fails(1, &["init"]).contains("exists already"));
}

#[test]
fn files_too_large_for_memory_give_the_report_that_the_database_does() {
    let app = App::new();
    // Sessions run side by side, so that each is cut where the events are put aside. Some sign in only at the end.
    let row = |n: u32| {
        let (session, step) = (n % 1_001, n / 1_001);
        let player = if session % 7 > 0 || step == 999 { format!("p{}", session / 2) } else { String::new() };
        let kind = match (step % 50, (session + step / 50) % 3) {
            (0, _) => "start",
            (49, 0) => "complete",
            (49, _) => "death",
            _ => "step",
        };
        format!("s{session},{player},{},{kind},{}\n", 1_772_366_400 + session * 9 + step, step / 250)
    };
    app.write("log.csv", "session,player,time,type,level\n".to_owned() + &(0..1_001_000).map(row).collect::<String>());
    app.ok(&["import", "--game", "test", "log.csv"]);
    let from_files = app.report("files", &["--game", "test", "log.csv"]);
    assert_eq!((&from_files["players"], &from_files["sessions"]), (&json!(501), &json!(1_001)));
    assert!(from_files == app.report("stored", &["--game", "test"]));
}
