//! The same promises on a Citus cluster. `PLAYHEAT_CITUS_URL` names a superuser's database on its coordinator, in which
//! at least two workers are registered. The test crashes a worker, so it must be a cluster for tests alone.

use std::{thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{
    durability::{FLAGS, exactly_once_under},
    support::{App, Service, eventually, size},
};

/// A database of its own on every node, and the workers' hosts and ports.
fn on_the_cluster() -> (App, Vec<String>) {
    let cluster =
        std::env::var("PLAYHEAT_CITUS_URL").expect("PLAYHEAT_CITUS_URL must name a cluster; see docs/operations.md");
    let mut app = App::new();
    let database = app.sql("SELECT current_database()").remove(0);
    let nodes = |test: &str| {
        app.sql_on(
            &cluster,
            &format!("SELECT format('%L, %s', nodename, nodeport) FROM pg_dist_node WHERE groupid {test}"),
        )
    };
    let (coordinator, workers) = (nodes("= 0").remove(0), nodes("<> 0"));
    assert!(workers.len() >= 2, "the cluster needs two workers");
    let (server, options) =
        cluster.rsplit_once('/').map(|(server, rest)| (server, rest.find('?').map_or("", |at| &rest[at..]))).unwrap();
    let login = server.rsplit_once('@').map_or("postgres://".to_owned(), |(login, _)| format!("{login}@"));
    for node in workers
        .iter()
        .map(|node| format!("{login}{}", node.replace('\'', "").replace(", ", ":")))
        .chain([server.to_owned()])
    {
        app.sql_on(&format!("{node}/postgres{options}"), &format!("CREATE DATABASE {database}"));
        app.sql_on(&format!("{node}/{database}{options}"), "CREATE EXTENSION citus");
    }
    app.url = format!("{server}/{database}{options}");
    app.key = app.ok(&["game", "add", "test"]).trim().to_owned();
    assert!(app.fails(1, &["db", "distribute"]).contains("citus_add_node"));
    app.sql(&format!("SELECT citus_set_coordinator_host({coordinator})"));
    workers.iter().for_each(|worker| drop(app.sql(&format!("SELECT citus_add_node({worker})"))));
    (app, workers)
}

fn drop_from_the_cluster(app: &App) {
    let (cluster, database) =
        (std::env::var("PLAYHEAT_CITUS_URL").unwrap(), app.sql("SELECT current_database()").remove(0));
    app.sql_on(&cluster, &format!("DROP DATABASE {database} WITH (FORCE)"));
    app.sql_on(&cluster, &format!("SELECT run_command_on_workers('DROP DATABASE {database} WITH (FORCE)')"));
}

/// Ingest, import, erasure and retention. `midway` runs once there are events.
fn a_game_s_life(app: &App, midway: impl FnOnce()) -> Vec<Value> {
    let service = app.serve(&[]);
    let events = |players: std::ops::Range<u32>, numbered: bool| {
        let event = |n: u32| {
            let kind = ["start", "death", "start", "complete"][n as usize % 4];
            json!({"session": n / 8, "player": format!("p{}", n / 16), "seq": numbered.then_some(n % 8), "time": 1_770_000_000 + n,
                "type": kind, "level": n % 8 / 4, "tags": {"own": n / 16}})
        };
        json!((16 * players.start..16 * players.end).map(event).collect::<Vec<_>>()).to_string()
    };
    let report = || app.report("out", &["--game", "test", "--until", "2100-01-01"]);
    assert_eq!(service.counts(events(0..20, true)), [320, 0, 0]);
    midway();
    assert_eq!(
        [events(10..30, true), events(30..40, true), events(40..50, false), events(45..50, false)]
            .map(|body| service.counts(body)[0]),
        [160, 160, 160, 0]
    );
    for players in [50..70, 50..60] {
        app.write("log.json", events(players, true));
        app.ok(&["import", "--game", "test", "--replace", "log.json"]);
    }
    let mut seen = vec![report()];
    assert!(app.ok(&["erase", "--game", "test", "--player", "p3"]).contains("16 events"));
    assert_eq!(service.counts(events(3..4, true)), [0, 0, 16]);
    assert!(app.ok(&["game", "status", "test"]).contains("Events        944"));
    seen.extend([report(), json!(app.exported("test")), json!([app.count("names"), app.count("deaths")])]);

    app.sql("CREATE TABLE playheat.event_packs_20200101 PARTITION OF playheat.event_packs FOR VALUES FROM ('2020-01-01Z') TO ('2020-01-02Z')");
    app.sql("UPDATE playheat.sessions SET arrived_at = '2020-01-01 12:00Z' WHERE player LIKE 'p4_'");
    app.sql("UPDATE playheat.event_packs e SET arrived_at = s.arrived_at FROM playheat.sessions s WHERE s.key = e.session_key AND player LIKE 'p4_'");
    let _retention = app.serve(&["--retention-days", "30"]);
    eventually("the old day is dropped", || [app.count("events"), app.count("keyed")] == [784, 0]);
    app.ok(&["game", "remove", "test", "--yes"]);
    assert_eq!([app.count("event_packs"), app.count("sessions")], [0, 0]);
    seen
}

#[test]
#[ignore = "needs a Citus cluster"]
fn a_cluster_gives_the_same_results_and_loses_nothing_when_a_worker_dies() {
    let (plain, (app, _)) = (App::new(), on_the_cluster());
    assert!(plain.fails(1, &["db", "distribute"]).contains("CREATE EXTENSION citus"));
    let distribute = || {
        assert!(app.ok(&["db", "distribute"]).contains("workers") && app.ok(&["db", "distribute"]).contains("already"));
        let on_each = "SELECT count(DISTINCT nodeport::text || nodename) FROM playheat.sessions
                       JOIN citus_shards ON shardid = get_shard_id_for_distribution_column('playheat.sessions', key)";
        let keys =
            app.sql("SELECT string_agg(quote_literal(key) || '::uuid', '), (') FROM playheat.sessions").remove(0);
        assert_ne!(
            app.sql(&on_each.replace("FROM playheat.sessions", &format!("FROM (VALUES ({keys})) keys (key)"))),
            ["1"]
        );
    };
    assert!(a_game_s_life(&app, distribute) == a_game_s_life(&plain, || {}));
    drop_from_the_cluster(&app);

    let (app, workers) = on_the_cluster();
    app.ok(&["db", "distribute"]);
    let flags = [FLAGS[0], "3s"];
    let services = [0, 1].map(|_| Service::start(&app.url, &app.key, 0, &flags));
    exactly_once_under(&app, services, size(6, 30), |fault, services, pause| {
        if fault % 3 == 2 {
            services[0].process.kill().unwrap();
            sleep(pause);
            services[0] = Service::start(&app.url, &app.key, services[0].port, &flags);
            return;
        }
        // A backend that is killed takes its whole server down, which then recovers.
        let (host, port) = workers[fault % 3].split_once(", ").unwrap();
        let on_worker = |sql: &str| {
            app.sql(&format!(
                "SELECT success FROM master_run_on_worker(ARRAY[{host}], ARRAY[{port}], ARRAY[$${sql}$$], false)"
            ))
        };
        assert_eq!(on_worker("COPY (SELECT 1) TO PROGRAM 'kill -9 $PPID'"), ["f"]);
        sleep(Duration::from_millis(200));
        eventually("the worker is back", || on_worker("SELECT 1") == ["t"]);
    });
    assert_eq!(app.report("out", &["--game", "test"])["events"], app.count("events"));
    drop_from_the_cluster(&app);
}
