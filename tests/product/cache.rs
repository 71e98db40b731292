//! A report from the cache is the report that a cold run gives, whatever has happened to the events.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::{
    dashboard::Dashboard,
    support::{App, eventually, size},
};

const REPORT: [&str; 4] = ["--game", "test", "--until", "2100-01-01"];

/// Makes what has arrived today seem to have arrived `ago` days ago, as midnight or a late commit would.
fn backdate(app: &App, ago: u64) {
    let day = chrono::Utc::now().date_naive() - chrono::Days::new(ago);
    let (today, shift) = ("(now() AT TIME ZONE 'UTC')::date", format!("interval '{} hours'", 24 * ago));
    app.sql(&format!(
        "CREATE TABLE IF NOT EXISTS playheat.event_packs_{} PARTITION OF playheat.event_packs FOR VALUES FROM ('{day}Z') TO ('{}Z');
         UPDATE playheat.event_packs SET arrived_at = arrived_at - {shift} WHERE (arrived_at AT TIME ZONE 'UTC')::date = {today};
         UPDATE playheat.sessions s SET arrived_at = coalesce((SELECT max(arrived_at) FROM playheat.event_packs WHERE session_key = key), s.arrived_at);
         UPDATE playheat.changes SET day = '{day}' WHERE day = {today}",
        day.format("%Y%m%d"),
        day + chrono::Days::new(1)
    ));
}

/// Each cached day's folder, oldest first.
fn cached_days(app: &App) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut days: Vec<_> = inside(app.path(".data/cache")).flat_map(inside).flat_map(inside).collect();
    days.retain(|day| !day.file_name().unwrap().to_string_lossy().starts_with("tries"));
    days.sort();
    days
}

fn files_in(path: &Path) -> Vec<PathBuf> {
    let inside = |entries: fs::ReadDir| entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect();
    fs::read_dir(path).map_or_else(|_| vec![path.to_owned()], inside)
}

/// The first of a cached day's segments.
fn segment(day: &Path) -> PathBuf {
    fs::read_dir(day).unwrap().next().unwrap().unwrap().path()
}

/// With a cache of its own, which starts empty.
fn cold_report(app: &App) -> Value {
    let data = tempfile::tempdir().unwrap();
    assert!(
        app.command(&[&["report", "--out", "cold"], &REPORT[..]].concat())
            .env("PLAYHEAT_DATA_DIR", data.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    serde_json::from_str(&app.read("cold/report.json")).unwrap()
}

/// Stretches of sessions in any order, so that many arrive late or span midnight. Every third has no `seq`.
fn some_events(dice: &mut StdRng, stretches: usize) -> Vec<Value> {
    let stretch = |_| {
        let (session, first) = (dice.random_range(0..stretches * 2), dice.random_range(0..6) * 8);
        let event = move |seq: usize| {
            let kind = ["start", "checkpoint", "death", "start", "damage", "complete", "kill"][(seq + session) % 7];
            json!({"session": format!("s{session}"), "player": (session % 5 > 0).then(|| format!("p{}", session / 3)), "type": kind,
                "seq": (session % 3 > 0).then_some(seq), "time": 1_770_000_000 + session * 999 + seq, "level": seq.is_multiple_of(4).then_some(seq / 16),
                "cause": format!("c{}", session % 4), "build": format!("1.{}", session % 2), "health": seq as f64 / 64.0})
        };
        (first..first + 8).map(event)
    };
    (0..stretches).flat_map(stretch).collect()
}

#[test]
fn late_events_midnights_erasure_and_retention_give_the_figures_of_a_cold_run() {
    for seed in 0..size(1, 10) {
        let app = App::new();
        let (dashboard, mut dice, mut yesterday) = (Dashboard::start(&app, &[]), StdRng::seed_from_u64(seed), 40);
        for step in 0..15 {
            match step % 5 {
                0 | 1 | 3 => drop(dashboard.service.counts(json!(some_events(&mut dice, 30)).to_string())),
                2 => drop(app.ok(&["erase", "--game", "test", "--player", &format!("p{}", dice.random_range(0..20))])),
                _ => {
                    app.write("more.json", json!(some_events(&mut dice, 10)).to_string());
                    app.ok(&["import", "--game", "test", "--replace", "more.json"]);
                }
            }
            match dice.random_range(0..3) {
                0 => backdate(&app, dice.random_range(yesterday..=40)),
                1 => {
                    yesterday -= 1;
                    backdate(&app, yesterday);
                }
                _ => {}
            }
            if step == 12 {
                let _retention = app.serve(&["--retention-days", "39"]);
                eventually("the oldest day is dropped", || {
                    app.count("changes WHERE day < (now() AT TIME ZONE 'UTC')::date - 39") == 0
                });
            }
            let warm = app.report("warm", &REPORT);
            assert_eq!(warm["events"], app.count("events"));
            assert!(warm == cold_report(&app), "seed {seed}, step {step}");
            // The dashboard's table is from the cached tries, which have only ever been added to.
            assert_eq!(dashboard.page("levels.csv"), app.read("cold/levels.csv"), "seed {seed}, step {step}");
            assert_eq!(
                app.sql("SELECT count(*) FROM (SELECT FROM playheat.changes GROUP BY day HAVING sum(events) > 0) days"),
                [cached_days(&app).len().to_string()]
            );
        }
    }
}

#[test]
fn days_split_into_unlike_numbers_of_files_give_the_figures_of_the_files_themselves() {
    let (app, mut dice) = (App::new(), StdRng::seed_from_u64(1));
    let mut events = some_events(&mut dice, 14_000);
    events.sort_by_key(|event| event["time"].as_u64().unwrap() % 1_000);
    events.dedup();
    for (ago, range) in [(3, 0..100_000), (2, 100_000..100_500), (1, 100_500..events.len())] {
        app.write(&format!("logs/{}.json", 9 - ago), json!(events[range]).to_string());
        app.ok(&["import", "--game", "test", &format!("logs/{}.json", 9 - ago)]);
        backdate(&app, ago);
    }
    assert!(app.report("stored", &REPORT) == app.report("files", &[&REPORT[..], &["logs"]].concat()));
    let files: Vec<_> = cached_days(&app).iter().map(|day| fs::read_dir(segment(day)).unwrap().count() - 2).collect();
    assert!(files[0] > 2 && files[1] == 1, "{files:?}");
}

#[test]
fn a_cached_day_is_not_read_again_unless_it_is_damaged_or_erased_from() {
    let (app, mut dice) = (App::new(), StdRng::seed_from_u64(1));
    let service = app.serve(&[]);
    service.counts(json!(some_events(&mut dice, 30)).to_string());
    service.counts(r#"{"session": "secret-session", "player": "ann", "seq": 0, "type": "death"}"#);
    backdate(&app, 1);
    let whole = app.report("out", &REPORT);
    let file = |name: &str| segment(&cached_days(&app)[0]).join(name);
    let flip = |path: PathBuf| {
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(path, bytes)
    };
    let damages: [&dyn Fn() -> std::io::Result<()>; 4] =
        [&|| flip(file("0.parquet")), &|| flip(file("manifest")), &|| fs::remove_file(file("0.parquet")), &|| {
            fs::write(file("manifest"), "")
        }];
    for damage in damages {
        damage().unwrap();
        assert!(app.fails(0, &[&["report", "--out", "out"], &REPORT[..]].concat()).contains("damaged"));
        assert!(serde_json::from_str::<Value>(&app.read("out/report.json")).unwrap() == whole);
    }

    app.ok(&["erase", "--game", "test", "--player", "ann"]);
    assert_eq!(cached_days(&app), [] as [PathBuf; 0]);
    let events = app.report("out", &REPORT)["events"].as_u64().unwrap();
    // Behind playheat's back, so that only the cache still has them.
    app.sql("DELETE FROM playheat.event_packs");
    service.counts(r#"{"session": "today", "seq": 0, "type": "death"}"#);
    assert_eq!(app.report("out", &REPORT)["events"], events + 1);
    app.ok(&["game", "remove", "test", "--yes"]);
    assert_eq!(cached_days(&app), [] as [PathBuf; 0]);
}

#[test]
fn a_quick_report_has_the_same_table_and_death_maps() {
    let app = App::new();
    let mut events = some_events(&mut StdRng::seed_from_u64(1), 100);
    (0..).zip(&mut events).for_each(|(n, event)| event["position"] = json!([n % 17, n % 11]));
    app.write("log.json", json!(events).to_string());
    let [whole, quick] = [("whole", &[][..]), ("quick", &["--quick"])]
        .map(|(out, flags)| app.report(out, &[&["log.json"], flags].concat()));
    assert_eq!(app.read("whole/levels.csv"), app.read("quick/levels.csv"));
    let maps = [&whole, &quick].map(|report| &report["levels"][1]["maps"]);
    assert_eq!(maps[1], &json!({"deaths": maps[0]["deaths"]}));
    let layer = |out: &str| fs::read(app.path(out).join(maps[0]["deaths"]["layer"].as_str().unwrap())).unwrap();
    assert!(layer("whole") == layer("quick") && app.read("quick/index.html").contains("no findings were looked for"));
}

#[test]
fn the_cached_tries_give_the_table_of_a_whole_report_in_every_structure_and_under_every_filter() {
    for settings in
        ["", "structure = 'arena'", "structure = 'world'", "structure = 'runs'", "[exclude]\ncause = ['c1']"]
    {
        let (app, mut dice) = (App::new(), StdRng::seed_from_u64(2));
        app.write("playheat.toml", format!("game = 'test'\n{settings}"));
        let dashboard = Dashboard::start(&app, &["--config", &app.path("playheat.toml").display().to_string()]);
        for (filter, flags) in [
            ("", &[][..]),
            ("build=1.1", &["--build", "1.1"]),
            ("cause=c2", &["--where", "cause=c2"]),
            ("since=2026-02-03", &["--since", "2026-02-03"]),
        ] {
            dashboard.service.counts(json!(some_events(&mut dice, 60)).to_string());
            app.report("out", flags);
            assert_eq!(
                dashboard.page(&format!("levels.csv?{filter}")),
                app.read("out/levels.csv"),
                "{settings} {filter}"
            );
        }
    }
}

#[test]
fn a_cache_that_is_deleted_or_damaged_under_a_dashboard_costs_only_time() {
    let app = App::new();
    let dashboard = Dashboard::start(&app, &[]);
    let cache = dashboard.service.data.path().join("cache");
    dashboard.service.counts(json!(some_events(&mut StdRng::seed_from_u64(1), 60)).to_string());
    let delete = || fs::remove_dir_all(&cache).unwrap();
    let damage = || {
        let is_table = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "parquet");
        let tables: Vec<_> = files_in(&cache).into_iter().filter(is_table).collect();
        assert!(tables.iter().any(|table| table.to_string_lossy().contains("/tries-")));
        tables.iter().for_each(|table| fs::write(table, "damaged").unwrap());
    };
    let mishaps: [(&dyn Fn(), _, _); 4] = [
        (&delete, "levels.csv", "1.0"),
        (&delete, "summary.md", "1.1"),
        (&damage, "levels.csv", "1.1"),
        (&damage, "summary.md", "1.0"),
    ];
    for (step, (mishap, file, build)) in mishaps.into_iter().enumerate() {
        dashboard.page(&format!("levels.csv?since=202{step}-01-01"));
        app.report("out", &["--game", "test", "--build", build]);
        mishap();
        assert_eq!(dashboard.page(&format!("{file}?build={build}")), app.read(&format!("out/{file}")));
    }
}

#[test]
fn a_report_needs_no_cache_that_can_be_written() {
    let app = App::new();
    app.serve(&[]).counts(json!(some_events(&mut StdRng::seed_from_u64(1), 60)).to_string());
    let whole = app.report("out", &REPORT);
    fs::remove_dir_all(app.path(".data/cache")).unwrap();
    app.write(".data/cache", "not a folder");
    assert!(app.fails(0, &[&["report", "--out", "out"], &REPORT[..]].concat()).contains("Cannot keep a cache"));
    assert!(app.report("out", &REPORT) == whole);
}
