"""The partitioned Parquet export, as a warehouse reads it."""

import datetime
import json

import duckdb

GAMES = ["test", "50% / Über=1"]


def test_duckdb_reads_the_export_by_game_and_day(service, tmp_path):
    days = [datetime.date(2026, 1, 1) + datetime.timedelta(days) for days in range(120)]
    events = [
        {"session": f"s{n % 7}", "player": f"p{n % 7}", "seq": n, "type": "death", "x": n, "tags": {"hero": "mage"}}
        | ({"time": f"{days[n % len(days)]}T23:59:59Z"} if n < 600 else {})
        for n in range(607)
    ]
    (tmp_path / "log.json").write_text(json.dumps(events))
    out = tmp_path / "warehouse"
    for game in GAMES:
        service.run("import", "--game", game, str(tmp_path / "log.json"))
        service.run("export", "--game", game, "--format", "parquet", "--out", str(out))

    def query(sql):
        table = "read_parquet($files, hive_partitioning = true)"
        return duckdb.execute(sql.replace("TABLE", table), {"files": f"{out}/**/*.parquet"}).fetchall()

    assert query("SELECT game, count(*), sum(x) FROM TABLE GROUP BY game ORDER BY game") == [
        (game, 607, sum(range(607))) for game in sorted(GAMES)
    ]
    by_day = "SELECT day, count(*) FROM TABLE WHERE game = 'test' GROUP BY day ORDER BY day NULLS LAST"
    assert query(by_day) == [(day, 5) for day in days] + [(None, 7)]
    assert query("SELECT DISTINCT epoch(time) - epoch(day), tags FROM TABLE WHERE day IS NOT NULL") == [
        (86_399, '{"hero":"mage"}')
    ]

    notes = out / "game=test" / "day=2026-01-01" / "notes.txt"
    notes.write_text("mine")
    service.run("erase", "--game", "test", "--player", "p0")
    service.run("export", "--game", "test", "--format", "parquet", "--out", str(out))
    assert query("SELECT count(*), count(DISTINCT player) FROM TABLE WHERE game = 'test'") == [(607 - 87, 6)]
    assert notes.read_text() == "mine"
