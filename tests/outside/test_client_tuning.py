"""Remote tuning in the browser client and the Unity core.

The shared vectors and the replies that the real service cannot be made to give come from a scripted server.
"""

import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
import test_javascript
import test_unity

# The fixtures that launch each client.
browser, site, driver = test_javascript.browser, test_javascript.site, test_unity.driver

VECTORS = json.loads((Path(__file__).parents[2] / "clients" / "tuning-vectors.json").read_text(encoding="utf-8"))
FIRST = {"version": 1, "knobs": {"hp": 10}}
SECOND = {"version": 2, "knobs": {"hp": 20}}
CURVES = """
[curves.enemy_health]
levels = "1..20"
step = 1
pieces = [
  { from = 1, table = [40, 50, 60, 80, 90, 100] },
  { from = 7, linear = { base = 40, slope = 10 } },
  { from = 16, origin = 15, power = { base = 190, scale = 15, exponent = 1.5 } },
]
[curves.time_limit]
levels = "1..20"
floor = 30
pieces = [{ from = 1, every = 3, linear = { base = 60, slope = -2 } }]
[curves.nodes]
levels = "1..20"
cap = 12
pieces = [{ from = 1, every = 2, linear = { base = 3, slope = 1 } }]
"""
EXPERIMENT = """
[experiments.jump_assist.arms.off]
weight = 1
[experiments.jump_assist.arms.on]
weight = 1
knobs = { assist = true }
"""
CHECK_VALUES = {
    ("enemy_health", "7"): 110,
    ("enemy_health", "16"): 205,
    ("enemy_health", "20"): 358,
    ("time_limit", "9"): 54,
    ("nodes", "20"): 12,
}


class Game:
    """Either client, under the browser client's names."""

    def call(self, name: str, *arguments: object) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        """Sends what is left, and quits."""
        raise NotImplementedError

    def begin_fetch(self, levels: list[str] | None = None) -> int:
        return self.call("fetchTuning", levels)

    def outcome(self, fetch: int) -> bool:
        deadline = time.monotonic() + 60
        while (current := self.call("fetched", fetch)) is None:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return current

    def fetch(self, levels: list[str] | None = None) -> bool:
        return self.outcome(self.begin_fetch(levels))


class BrowserGame(Game):
    CALL = """([name, ...rest]) => {
        window.fetches ??= [];
        if (name === "fetched") return fetches[rest[0]];
        if (name !== "fetchTuning") return heat[name](...rest);
        const number = fetches.push(null) - 1;
        heat.fetchTuning(...rest).then((current) => (fetches[number] = current));
        return number;
    }"""

    def __init__(self, tab: test_javascript.Game) -> None:
        self.tab = tab

    def call(self, name: str, *arguments: object) -> Any:
        return self.tab.page.evaluate(self.CALL, [name, *arguments])

    def close(self) -> None:
        assert self.tab.flush()
        self.tab.page.close()


class UnityGame(Game):
    def __init__(self, process: test_unity.Game) -> None:
        self.process = process

    def call(self, name: str, *arguments: object) -> Any:
        return json.loads(self.process.do(f"tuning {json.dumps([name, *arguments])}").get("result", "null"))

    def close(self) -> None:
        assert self.process.do("quit")["unsent"] == 0


Play = Callable[..., Game]


@pytest.fixture(params=["chromium", "mono en-US", "mono de-DE"])
def play(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Play]:
    """Launches one game, as often as it is called, on the same storage."""
    if request.param == "chromium":
        context = request.getfixturevalue("browser").new_context(locale="de-DE")
        port = request.getfixturevalue("site")
        thrown: list[object] = []

        def open_tab(server: Any, enabled: bool = True) -> Game:
            page = context.new_page()
            page.on("pageerror", lambda error: thrown.append(error))
            page.goto(f"http://127.0.0.1:{port}/")
            return BrowserGame(test_javascript.Game(page, server, {"enabled": enabled, "editor": False}))

        yield open_tab
        context.close()
        assert thrown == []
    else:
        program = request.getfixturevalue("driver")
        settings = test_unity.DEFAULTS | {"culture": request.param.split()[1], "storage": tmp_path / "storage"}

        def launch(server: Any, enabled: bool = True) -> Game:
            process = test_unity.Game(program, settings | {"url": server.url, "key": server.key, "enabled": enabled})
            request.addfinalizer(process.kill)
            return UnityGame(process)

        yield launch


@dataclass
class Question:
    path: str
    etag: str | None
    answers: queue.Queue[tuple[int, str]] = field(default_factory=queue.Queue)

    def answer(self, reply: object, status: int = 200) -> None:
        self.answers.put((status, reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)))


@dataclass
class Scripted:
    """Leaves each fetch for the test to answer."""

    url: str = ""
    key: str = "key"
    questions: queue.Queue[Question] = field(default_factory=queue.Queue)

    def begin(self, game: Game, levels: list[str] | None = None) -> tuple[int, Question]:
        return game.begin_fetch(levels), self.questions.get(timeout=30)

    def tune(self, game: Game, reply: object, status: int = 200) -> bool:
        fetch, question = self.begin(game)
        question.answer(reply, status)
        return game.outcome(fetch)


@pytest.fixture
def scripted() -> Iterator[Scripted]:
    script = Scripted()

    class Handler(BaseHTTPRequestHandler):
        def do_OPTIONS(self) -> None:
            self.reply(204, "")

        def do_GET(self) -> None:
            question = Question(self.path, self.headers["If-None-Match"])
            script.questions.put(question)
            self.reply(*question.answers.get())

        def reply(self, status: int, text: str) -> None:
            self.send_response(status)
            for name in ("Allow-Origin", "Allow-Headers", "Expose-Headers"):
                self.send_header(f"Access-Control-{name}", "*")
            self.send_header("ETag", '"kept"')
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        script.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield script
        server.shutdown()


def push(service: Any, folder: Path, text: str) -> None:
    (folder / "tuning.toml").write_text(text)
    service.run("tuning", "push", "--game", "test", str(folder / "tuning.toml"))


def check_values(game: Game) -> dict[tuple[str, str], float]:
    return {(name, level): game.call("knob", name, -1, level) for name, level in CHECK_VALUES}


def tags_by_level(service: Any) -> dict[str, dict[str, str]]:
    return {event["level"]: event.get("tags") or {} for event in service.events() if event["type"] == "start"}


def test_pushed_curves_give_the_check_values_online_and_offline(service: Any, play: Play, tmp_path: Path) -> None:
    push(service, tmp_path, CURVES + EXPERIMENT)
    service.start()
    game = play(service)
    assert set(check_values(game).values()) == {-1}
    assert game.fetch(["7", "9"])
    assert list(check_values(game).values()) == [110, -1, -1, 54, -1]
    # The second of these is answered with a 304.
    assert [game.fetch(), game.fetch()] == [True, True]
    assert check_values(game) == CHECK_VALUES
    game.close()

    service.stop()
    game = play(service)
    assert check_values(game) == CHECK_VALUES
    game.call("start", "offline")
    assert not game.fetch()
    assert check_values(game) == CHECK_VALUES

    service.start()
    assert game.fetch()
    game.close()
    assert tags_by_level(service)["offline"]["tuning"] == "1"


def test_stored_events_have_the_tags_that_were_in_force(service: Any, play: Play, tmp_path: Path) -> None:
    service.start()
    game = play(service)
    assert game.fetch()
    game.call("start", "nothing pushed")

    def switch_to(text: str, arrived: Callable[[], bool]) -> None:
        push(service, tmp_path, text)
        # A running service may take a moment to notice.
        deadline = time.monotonic() + 30
        while not (game.fetch() and arrived()):
            assert time.monotonic() < deadline
            time.sleep(0.2)

    switch_to(CURVES + EXPERIMENT, lambda: game.call("knob", "nodes", -1, "20") == 12)
    arm = "on" if game.call("knob", "assist", False) else "off"
    game.call("start", "tuned")
    game.call("setTag", "ab.jump_assist", "mine")
    game.call("start", "overridden")
    game.call("setTag", "ab.jump_assist", None)
    game.call("start", "restored")
    switch_to(CURVES.replace("cap = 12", "cap = 11"), lambda: game.call("knob", "nodes", -1, "20") == 11)
    game.call("start", "experiment over")
    game.call("setPlayerId", "someone else")
    game.call("start", "new player")
    game.close()

    assert tags_by_level(service) == {
        "nothing pushed": {},
        "tuned": {"tuning": "1", "ab.jump_assist": arm},
        "overridden": {"tuning": "1", "ab.jump_assist": "mine"},
        "restored": {"tuning": "1", "ab.jump_assist": arm},
        "experiment over": {"tuning": "2"},
        "new player": {},
    }


def test_the_vectors(scripted: Scripted, play: Play) -> None:
    game = play(scripted)
    for case in VECTORS["difficulty"]:
        game.call("setPlayerId", case["name"])
        for fight in case["fights"]:
            game.call("recordFight", fight["level"], fight["won"], fight["seconds"], fight["health"])
        assert scripted.tune(game, case["tuning"]), case["name"]
        assert game.call("difficulty", case["wave"]) == pytest.approx(case["multiplier"], abs=1e-6), case["name"]
    for case in VECTORS["knobs"]:
        assert scripted.tune(game, case["tuning"]), case["name"]
        value = game.call("knob", case["knob"], case["fallback"], case["level"])
        assert (value, type(value)) == (case["value"], type(case["value"])), case["name"]


def test_what_is_not_a_tuning_leaves_the_last_good_copy(scripted: Scripted, play: Play) -> None:
    game = play(scripted)
    assert not scripted.tune(game, "", 304)
    assert scripted.tune(game, FIRST)
    assert not scripted.tune(game, SECOND, 503)
    wrong_shapes = [
        {"version": "2"},
        {"version": -2},
        {"knobs": [20]},
        {"levels": {"1": 5}},
        {"tags": {"a": {}}},
        {"dda": {"win_weight": "1"}},
        {"dda": {"ramp": [0, None]}},
        {"character": {"points": {"base": 1, "min": 2, "max": 1}}},
    ]
    for reply in ["", "<html>", "null", "{}", '{"version": 2', '{"version": 2}x', *(SECOND | s for s in wrong_shapes)]:
        assert not scripted.tune(game, reply), reply
    assert game.call("knob", "hp", 0) == 10
    game.close()
    assert play(scripted).call("knob", "hp", 0) == 10


def test_names_are_encoded_and_an_etag_goes_only_with_its_levels(scripted: Scripted, play: Play) -> None:
    asked = []
    for levels, reply, status in [(["1,2+3", "4"], FIRST, 200), (["1,2+3", "4"], "", 304), (None, FIRST, 200)]:
        game = play(scripted)
        game.call("setPlayerId", "a b&ü")
        fetch, question = scripted.begin(game, levels)
        question.answer(reply, status)
        assert game.outcome(fetch)
        assert game.call("knob", "hp", 0) == 10
        asked.append((question.path, question.etag))
        game.close()
    everything = "/v1/tuning?key=key&player=a%20b%26%C3%BC"
    some = f"{everything}&levels=1%2C2%2B3,4"
    assert asked == [(some, None), (some, '"kept"'), (everything, None)]


def test_late_replies_are_discarded(scripted: Scripted, play: Play) -> None:
    game = play(scripted)
    fetch, overtaken = scripted.begin(game, ["1"])
    assert scripted.tune(game, SECOND)
    overtaken.answer(FIRST)
    assert (game.outcome(fetch), game.call("knob", "hp", 0)) == (True, 20)

    fetch, former_player = scripted.begin(game)
    game.call("setPlayerId", "someone else")
    former_player.answer(FIRST)
    assert (game.outcome(fetch), game.call("knob", "hp", 0)) == (False, 0)
    game.close()
    assert play(scripted).call("knob", "hp", 0) == 0


def test_nothing_is_fetched_or_kept_without_consent(scripted: Scripted, play: Play) -> None:
    game = play(scripted, enabled=False)
    assert not game.fetch()
    assert scripted.questions.empty()
    game.call("setEnabled", True)
    fetch, question = scripted.begin(game)
    game.call("setEnabled", False)
    question.answer(FIRST)
    assert not game.outcome(fetch)
    game.close()
    assert play(scripted).call("knob", "hp", 0) == 0


def test_a_character(scripted: Scripted, play: Play) -> None:
    game = play(scripted)
    assert scripted.tune(game, FIRST | {"character": {"experience": [], "points": None, "caps": {}}})
    assert [game.call("experience", 1, 7), game.call("levelUpPoints", 8), game.call("statCap", "might", 9)] == [7, 8, 9]
    character = {"experience": [100, 150], "points": {"base": 1, "min": 2, "max": 4}, "caps": {"might": 5}}
    assert scripted.tune(game, FIRST | {"character": character})
    assert [game.call("experience", level, 7) for level in range(4)] == [7, 100, 150, 7]
    assert [game.call("statCap", stat, 9) for stat in ("might", "luck")] == [5, 9]
    assert {game.call("levelUpPoints", 8) for _ in range(100)} == {3, 4, 5}


@pytest.mark.parametrize("play", ["mono de-DE"], indirect=True)
def test_unity_rounds_for_an_int_and_ignores_a_damaged_copy(scripted: Scripted, play: Play, tmp_path: Path) -> None:
    game = play(scripted)
    knobs = {"up": 2.5, "down": -2.5, "huge": 1e10}
    assert scripted.tune(game, {"version": 1, "knobs": knobs})
    assert [game.call("wholeKnob", name, 7) for name in knobs] == [3, -3, 7]
    game.close()

    file = tmp_path / "storage" / "tuning"
    kept = json.loads(file.read_text())
    for text in ["", file.read_text()[:-9], json.dumps(kept | {"body": "[]"}), json.dumps(kept | {"player": "other"})]:
        file.write_text(text)
        assert play(scripted).call("wholeKnob", "up", 7) == 7
