"""The report benchmark's peer: the level table by DuckDB and the death maps by Datashader, from Parquet.

For each line of its input, it makes the report and prints its seconds and its table.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
    FROM read_parquet($files) WHERE type IN ('death', 'complete') GROUP BY ALL),
placed AS (SELECT *, last = max(last) OVER (PARTITION BY player) AS is_last FROM by_player)
SELECT level, count(*) AS players, count(*) FILTER (wins > 0) AS completed, sum(tries) AS tries, sum(wins) AS wins,
       sum(tries - wins) AS deaths, count(*) FILTER (is_last AND wins = 0) AS quits
FROM placed GROUP BY level ORDER BY level::integer
"""
DEATHS = "SELECT level::integer AS level, x::float AS x, y::float AS y FROM read_parquet($files) WHERE type = 'death'"


def draw(path, deaths):
    counts = datashader.Canvas(1024, 1024).points(deaths, "x", "y")
    blurred = gaussian_filter(counts.values.astype(numpy.float32), 8.0, mode="constant", truncate=3.5)
    image = transfer_functions.shade(counts.copy(data=blurred), cmap=inferno, how="log")
    path.write_bytes(image.to_bytesio("png").getvalue())


def report(files, out):
    table = duckdb.execute(LEVEL_TABLE, {"files": files}).fetchall()
    deaths = duckdb.execute(DEATHS, {"files": files}).df()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda level: draw(out / f"{level[0]}.png", level[1]), deaths.groupby("level")))
    return table


def main(folder, out):
    files, out = f"{folder}/**/*.parquet", Path(out)
    out.mkdir(exist_ok=True)
    report(files, out)  # The first run compiles Datashader's kernels, and is not timed.
    for _ in sys.stdin:
        began = time.perf_counter()
        table = report(files, out)
        print(json.dumps([time.perf_counter() - began, table]), flush=True)


main(*sys.argv[1:])
