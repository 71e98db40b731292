"""The report benchmark's peer: the level table by DuckDB and the death maps by Datashader, from Parquet.

Each line of its input names a job and an SQL condition. It prints the seconds that the job took, and its answer.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import datashader
import duckdb
import numpy
from datashader import transfer_functions
from datashader.colors import inferno
from scipy.ndimage import gaussian_filter

# Every try of this game has an outcome and every player is gone, so tries need not be pieced together.
LEVEL_TABLE = """
WITH by_player AS (
    SELECT level, player, count(*) AS tries, count(*) FILTER (type = 'complete') AS wins, max(time) AS last
    FROM events WHERE type IN ('death', 'complete') AND {} GROUP BY ALL),
placed AS (SELECT *, last = max(last) OVER (PARTITION BY player) AS is_last FROM by_player)
SELECT level, count(*) AS players, count(*) FILTER (wins > 0) AS completed, sum(tries) AS tries, sum(wins) AS wins,
       sum(tries - wins) AS deaths, count(*) FILTER (is_last AND wins = 0) AS quits
FROM placed GROUP BY level ORDER BY level::integer
"""
DEATHS = "SELECT level::integer AS level, x::float AS x, y::float AS y FROM events WHERE type = 'death' AND {}"


def draw(path: Path, deaths: Any) -> None:
    counts = datashader.Canvas(1024, 1024).points(deaths, "x", "y")
    blurred = gaussian_filter(counts.values.astype(numpy.float32), 8.0, mode="constant", truncate=3.5)
    image = transfer_functions.shade(counts.copy(data=blurred), cmap=inferno, how="log")
    path.write_bytes(image.to_bytesio("png").getvalue())


def table(condition: str, _out: Path) -> list[Any]:
    return duckdb.execute(LEVEL_TABLE.format(condition)).fetchall()


def deaths(condition: str, _out: Path) -> int:
    """Only the points of a map, with nothing drawn."""
    return len(duckdb.execute(DEATHS.format(condition)).df())


def report(condition: str, out: Path) -> list[Any]:
    points = duckdb.execute(DEATHS.format(condition)).df()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda level: draw(out / f"{level[0]}.png", level[1]), points.groupby("level")))
    return table(condition, out)


def main(folder: str, out: str) -> None:
    duckdb.read_parquet(f"{folder}/**/*.parquet").create_view("events")
    Path(out).mkdir(exist_ok=True)
    report("level = '1'", Path(out))  # The first run compiles Datashader's kernels, and is not timed.
    for line in sys.stdin:
        job, condition = line.split(" ", 1)
        began = time.perf_counter()
        answer = {"table": table, "deaths": deaths, "report": report}[job](condition, Path(out))
        print(json.dumps([time.perf_counter() - began, answer]), flush=True)


main(*sys.argv[1:])
