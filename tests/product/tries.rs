//! `export --table tries`: the rows that the report counts.

use serde_json::{Value, json};

use crate::support::App;

#[test]
fn the_exported_tries_are_the_report_s_in_every_format() {
    let app = App::new();
    app.write(
        "log.csv",
        "player,time,type,level,cause,x,y,build\n\
         ann,2026-03-01T12:00:00Z,start,=1,,0,0,v1\n\
         ann,2026-03-01T12:00:07.5Z,death,=1,lava,0.1,2,v1\n\
         ann,2026-03-01T12:00:08Z,start,=1,,0,0,v1\n\
         ann,2026-03-01T12:00:20Z,complete,=1,,9,9,v1\n\
         bo,2026-03-02T09:00:00Z,start,=1,,0,0,v2\n",
    );
    app.ok(&["import", "--game", "test", "log.csv"]);
    let export = |flags: &[&str]| app.ok(&[&["export", "--game", "test", "--table", "tries"], flags].concat());
    let rows = |flags| export(flags).lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    let mut anns = rows(&["--player", "ann"]);
    anns[0].as_object_mut().unwrap().remove("session");
    let death = json!({"player": "ann", "level": "=1", "build": "v1", "began": "2026-03-01T12:00:00Z", "ended": "2026-03-01T12:00:07.500Z",
        "seconds": 7.5, "outcome": "death", "cause": "lava", "x": 0.1, "y": 2, "try_number": 1, "replay": false, "quit": false});
    assert_eq!((&anns[0], &anns[1]["outcome"], &anns[1]["try_number"]), (&death, &json!("win"), &json!(2)));

    let (all, level) = (rows(&[]), &app.report("out", &["--game", "test"])["levels"][0]);
    let count = |column: &str, value: Value| json!(all.iter().filter(|row| row[column] == value).count());
    let counts = [count("level", json!("=1")), count("outcome", json!("walk_away")), count("quit", json!(true))];
    assert_eq!(counts, ["tries", "walk_aways", "quits"].map(|key| level[key].clone()));

    let table = export(&["--format", "csv"]);
    assert!(table.starts_with("player,session,level,build,") && table.lines().count() == 4 && !table.contains(",=1"));
    export(&["--format", "parquet", "--out", "tries.parquet"]);
    let file = parquet::file::reader::SerializedFileReader::try_from(app.path("tries.parquet").as_path()).unwrap();
    let read: Vec<String> = file.into_iter().map(|row| row.unwrap().to_string()).collect();
    assert!(
        read.len() == 3 && read.iter().any(|row| row.contains("seconds: 7.5") && row.contains("quit: false")),
        "{read:?}"
    );
}
