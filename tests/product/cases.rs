//! Small made-up logs with the quirks of real ones. Each folder of `cases/` has `logs/`, perhaps a `playheat.toml`, and
//! `expect.json` with any of:
//!
//! - `report`: values of report.json by dotted path, with levels by name. `[low, high]` is a range.
//! - `quality`: subjects that must each have a `data_quality` finding. No other subject may have one.
//! - `never`: kinds of finding that must be absent.
//! - `refused`: words that the error must hold.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::App;

fn value_at(report: &Value, path: &str) -> Value {
    let levels = report["levels"].as_array().unwrap();
    let mut whole = report.clone();
    whole["level_count"] = levels.len().into();
    whole["levels"] = levels.iter().map(|level| (level["level"].as_str().unwrap(), level.clone())).collect();
    whole.pointer(&format!("/{}", path.replace('.', "/"))).cloned().unwrap_or(json!("missing"))
}

fn is_right(got: &Value, wanted: &Value) -> bool {
    match wanted.as_array().map(Vec::as_slice) {
        Some([Value::String(low), Value::String(high)]) => {
            got.as_str().is_some_and(|got| **low <= *got && *got <= **high)
        }
        Some([low, high]) => (low.as_f64()..=high.as_f64()).contains(&got.as_f64()),
        _ => got == wanted,
    }
}

/// The subjects of the `data_quality` findings.
pub fn doubts(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "data_quality");
    findings.map(|finding| finding["subject"].as_str().unwrap()).collect()
}

fn check(app: &App, case: &Path) {
    let name = case.file_name().unwrap().to_str().unwrap();
    let expect: Value = serde_json::from_slice(&fs::read(case.join("expect.json")).unwrap()).unwrap();
    let listed = |key: &str| expect[key].as_array().into_iter().flatten().map(|item| item.as_str().unwrap());
    let [logs, settings] = ["logs", "playheat.toml"].map(|part| case.join(part).to_str().unwrap().to_owned());
    let mut game = vec!["--game", name];
    game.extend(Path::new(&settings).exists().then_some(["--config", &settings]).into_iter().flatten());
    let with_logs = [&game[..], &[&logs]].concat();

    if expect["refused"].is_array() {
        for command in ["report", "import"] {
            let said = app.fails(1, &[&[command], &with_logs[..]].concat());
            assert!(listed("refused").all(|word| said.contains(word)), "{name}: {said}");
        }
        assert_eq!(app.exported(name), [] as [Value; 0], "{name}: nothing stays stored");
        return;
    }
    let report = app.report("direct", &with_logs);
    for (path, wanted) in expect["report"].as_object().into_iter().flatten() {
        assert!(is_right(&value_at(&report, path), wanted), "{name}: {path} is {}", value_at(&report, path));
    }
    assert_eq!(doubts(&report), listed("quality").collect::<Vec<_>>(), "{name}");
    for finding in report["findings"].as_array().unwrap() {
        assert!(listed("never").all(|kind| finding["kind"] != kind), "{name}: {finding}");
    }
    app.ok(&[&["import"], &with_logs[..]].concat());
    assert!(app.ok(&[&["import"], &with_logs[..]].concat()).starts_with("Imported 0 events"), "{name}");
    assert_eq!(app.report("imported", &game), report, "{name}");
}

#[test]
fn each_case_gives_its_right_result_from_its_files_and_from_postgres() {
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/cases")).unwrap();
    let (app, cases): (_, Vec<_>) = (App::new(), cases.map(|case| case.unwrap().path()).collect());
    assert!(cases.len() >= 24);
    cases.iter().for_each(|case| check(&app, case));
}
