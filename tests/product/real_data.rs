//! Public telemetry with known figures. `PLAYHEAT_REAL_DATA` names the folder that holds it.

use serde_json::{Value, json};

use crate::{cases::doubts, support::App};

fn path_of(set: &str, file: &str) -> String {
    let folder = std::path::absolute(std::env::var("PLAYHEAT_REAL_DATA").expect("PLAYHEAT_REAL_DATA is set")).unwrap();
    folder.join(set).join(file).to_str().unwrap().to_owned()
}

/// The report straight from the file, once it has proved equal to the one through `import`.
fn report_both_ways(app: &App, set: &str, file: &str) -> Value {
    let [config, events] = ["playheat.toml", file].map(|name| path_of(set, name));
    let direct = app.report("direct", &[&events, "--config", &config]);
    app.ok(&["import", &events, "--config", &config]);
    assert!(app.ok(&["import", &events, "--config", &config]).starts_with("Imported 0 events"));
    assert_eq!(direct, app.report("imported", &["--config", &config]));
    for picture in app.read("direct/.playheat-files").lines().filter(|name| name.ends_with(".png")) {
        let [one, other] = ["direct", "imported"].map(|out| std::fs::read(app.path(out).join(picture)).unwrap());
        assert!(one == other, "{picture} differs");
    }
    direct
}

fn levels(report: &Value) -> &[Value] {
    report["levels"].as_array().unwrap()
}

fn deaths_in(report: &Value) -> u64 {
    levels(report).iter().map(|level| level["deaths"].as_u64().unwrap()).sum()
}

#[test]
#[ignore = "needs the real data sets, which are not in the repository"]
fn waves_gives_its_completion_rates() {
    let report = report_both_ways(&App::new(), "waves", "events.tsv");
    let expected = [
        ([49, 46, 54, 51], "0.9388 0.8348 0.9790"),
        ([46, 33, 55, 34], "0.7174 0.5745 0.8268"),
        ([31, 29, 32, 29], "0.9355 0.7928 0.9821"),
        ([29, 26, 29, 26], "0.8966 0.7361 0.9642"),
        ([26, 22, 27, 22], "0.8462 0.6647 0.9385"),
        ([22, 18, 23, 18], "0.8182 0.6148 0.9269"),
    ];
    for (level, (counts, rate)) in levels(&report).iter().zip(expected) {
        assert_eq!(["players", "completed", "tries", "wins"].map(|key| level[key].as_u64().unwrap()), counts);
        assert_eq!(
            ["value", "low", "high"]
                .map(|key| format!("{:.4}", level["completion_rate"][key].as_f64().unwrap()))
                .join(" "),
            rate
        );
    }
    let totals =
        ["tries", "wins"].map(|key| levels(&report).iter().map(|level| level[key].as_u64().unwrap()).sum::<u64>());
    assert_eq!((totals, levels(&report).len(), &report["sessions"]), ([675, 566], 35, &json!(49)));
    let worst = levels(&report).iter().max_by_key(|level| level["quits"].as_u64()).unwrap();
    assert_eq!((&worst["level"], &worst["quits"]), (&json!("1"), &json!(13)));
}

#[test]
#[ignore = "needs the real data sets, which are not in the repository"]
fn a_shooter_gives_its_death_maps_and_no_completion_rate() {
    let app = App::new();
    let report = report_both_ways(&app, "cwl-ww2", "events.csv");
    assert_eq!((doubts(&report), deaths_in(&report)), (vec!["repeated_deaths"], 41_783));

    // The reference figures count repeated deaths.
    let settings = std::fs::read_to_string(path_of("cwl-ww2", "playheat.toml")).unwrap();
    app.write(
        "playheat.toml",
        format!("repeat_within = '0s'\n{}", settings.replace("maps/", &path_of("cwl-ww2", "maps/"))),
    );
    let report = app.report("as-logged", &[]);
    assert_eq!(["events", "sessions", "players"].map(|key| report[key].as_u64().unwrap()), [87_470, 2_361, 129]);
    let deaths: Vec<_> =
        levels(&report).iter().map(|level| json!([level["deaths"], level["maps"]["deaths"]["drawn"]])).collect();
    assert_eq!(
        json!(deaths),
        json!([[11331, 11314], [3942, 3936], [2949, 2943], [14285, 14251], [5211, 5203], [362, 360], [3717, 3712]])
    );
    assert!(levels(&report).iter().all(|level| level["completion_rate"].is_null() && level["quits"].is_null()));
    assert!(report["findings"].as_array().unwrap().iter().all(|finding| finding["kind"] == "death_hotspot"));
    let shares = levels(&report)
        .iter()
        .filter(|level| level["deaths"].as_u64() > Some(1_000))
        .map(|level| &level["hotspots"][0]["share"]);
    assert!(
        shares.into_iter().all(|share| share.as_f64().unwrap() < 0.2),
        "the ground that is played on is no hotspot"
    );
    let densest = &levels(&report)[2]["hotspots"][0];
    assert!((densest["x"].as_f64().unwrap() - 560.0).hypot(densest["y"].as_f64().unwrap() - 593.0) < 10.0, "{densest}");
}

#[test]
#[ignore = "needs the real data sets, which are not in the repository"]
fn a_battle_royale_gives_traffic_and_risk_and_is_not_called_too_hard() {
    let report = report_both_ways(&App::new(), "fortnite", "events.csv.gz");
    let island = &levels(&report)[0];
    assert_eq!(
        json!([island["deaths"], island["wins"], island["maps"]["traffic"]["drawn"], island["maps"]["risk"]["drawn"]]),
        json!([748, 84, 475_890, 748])
    );
    assert!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|finding| finding["kind"] == "death_hotspot" && finding["players_lost"] == 0)
    );
}

#[test]
#[ignore = "needs the real data sets, which are not in the repository"]
fn evaluation_of_the_first_entry_on_a_few_of_waves_players() {
    use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

    let app = App::new();
    let first_level = |report: &Value| {
        let urgent = report["findings"].as_array().unwrap().iter().filter(|one| one["severity"] != "low");
        urgent.chain(report["leads"].as_array().unwrap()).next().map(|entry| entry["level"].clone())
    };
    let whole = report_both_ways(&app, "waves", "events.tsv");
    assert_eq!(first_level(&whole), Some(json!("1")));
    assert!(whole["opening"]["text"].as_str().unwrap().contains("13 of 46"));

    let events = app.exported("waves");
    let sessions =
        Vec::from_iter(std::collections::BTreeSet::from_iter(events.iter().map(|event| event["session"].as_str())));
    for players in [12, 25] {
        let (draws, mut named) = (crate::support::size(20, 200), [0; 3]);
        for seed in 0..draws {
            let drawn: Vec<_> = sessions.sample(&mut StdRng::seed_from_u64(seed), players).collect();
            let own = events.iter().filter(|event| drawn.contains(&&event["session"].as_str()));
            let report = json!(crate::support::report_of(&own.cloned().collect::<Vec<_>>(), ""));
            let counts = |level: &Value| ["players", "completed"].map(|key| level[key].as_f64().unwrap());
            let ranks: [fn([f64; 2]) -> f64; 2] = [|[all, won]| all - won, |[all, won]| 1.0 - won / all];
            // A tie goes to the earlier level.
            let [by_count, by_share] = ranks.map(|rank| {
                let worst =
                    levels(&report).iter().rev().max_by(|one, other| rank(counts(one)).total_cmp(&rank(counts(other))));
                worst.map(|level| level["level"].clone())
            });
            for (named, level) in named.iter_mut().zip([first_level(&report), by_count, by_share]) {
                *named += u64::from(level == Some(json!("1")));
            }
        }
        println!(
            "of {draws} draws of {players}, level 1 is first in ours, by non-finishers, and by their share: {named:?}"
        );
        assert!(named[0] >= named[1].max(named[2]));
    }
}
