"""Did the fix work? Comparisons, marks and filters as a designer meets them in Chromium."""

import itertools
import re
import time
from datetime import UTC, datetime, timedelta

import browser as chromium
import designer
from designer import NEW, OLD, PHONE, PIT, Map, deaths, simulate
from playwright.sync_api import expect

browser, studio = chromium.browser, designer.studio
PLAYERS = itertools.count()


def plays(build, players, script, days=5, **fields):
    """Each player does the script's steps, which are `level:type`."""
    steps, began = [step.split(":") for step in script.split()], time.time() - days * 86_400
    return [
        {"session": f"q{who}", "player": f"q{who}", "build": build, "seq": seq, "time": began + seq}
        | {"level": level, "type": kind, **fields}
        for who in itertools.islice(PLAYERS, players)
        for seq, (level, kind) in enumerate(steps)
    ]


def wins(build, level, won, players):
    return plays(build, won, f"{level}:complete") + plays(build, players - won, f"{level}:death")


def open_page(studio, path):
    studio.page.goto(studio.url)
    studio.page.goto(studio.page.url.removesuffix("index.html") + path)


def row(studio, level):
    return studio.page.locator("#comparison tr").filter(has=studio.page.get_by_text(level, exact=True))


def test_compare_gives_each_level_a_verdict(studio):
    sides = {"few": (3, 14, 19), "many": (240, 400, 2_000), "steady": (1_000, 1_010, 2_000), "open": (10, 11, 20)}
    for level, (before, after, players) in sides.items():
        studio.play(wins(OLD, level, before, players) + wins(NEW, level, after, players))
    studio.play(wins(OLD, "cut", 200, 400) + wins(NEW, "fresh", 200, 400))
    open_page(studio, "compare.html?level=few")
    expect(studio.page.locator("#verdict")).to_contain_text(re.compile(r"easier\s+Its win rate went from 16%.* to 74%"))
    expect(row(studio, "many")).to_contain_text(re.compile(r"easier.*12%.*20%.*\+8 points", re.DOTALL))
    expect(row(studio, "open")).to_contain_text(re.compile(r"unknown.*about [\d,]+ more", re.DOTALL))
    for level, verdict in [("steady", "same"), ("cut", "removed"), ("fresh", "added")]:
        expect(row(studio, level).locator(".badge")).to_have_text(verdict)


def test_compare_shows_a_room_s_visits(studio, tmp_path):
    (tmp_path / "playheat.toml").write_text("structure = 'world'")
    studio.service.stop()
    studio.service.start("--dashboard", studio.address, "--config", str(tmp_path / "playheat.toml"))
    for build, dying in [(OLD, 889), (NEW, 48)]:
        studio.play(plays(build, dying, "hall:spawn pit:position pit:death"))
        studio.play(plays(build, 1_000 - dying, "hall:spawn pit:position hall:position"))
    open_page(studio, "compare.html")
    expect(studio.page.locator("#verdict")).to_contain_text(re.compile(r"easier\s+Its deaths per visit went from 0.89"))
    expect(studio.page.locator(".sides section")).to_contain_text(["1,000 visits · 889 deaths", "1,000 visits · 48"])


def test_a_fault_s_story_is_found_changed_and_confirmed(studio):
    page = studio.page
    studio.play(wins(OLD, "cave", 140, 200) + wins(NEW, "cave", 130, 200))
    studio.night()
    page.goto(studio.url)
    card = page.locator("#first .card").first
    expect(card.locator(".caption").first).to_contain_text(f"in build {NEW}")
    expect(card.locator(".story")).to_contain_text(re.compile(rf"build {OLD}.*70%.*build {NEW}.*65%", re.DOTALL))
    expect(page.locator("#levels h2")).to_contain_text("in all builds")

    studio.play(wins("1.2.0", "cave", 190, 200))
    studio.night()
    page.reload()
    expect(page.locator("main > .calm")).to_contain_text("0 new, 0 persisting, 1 fixed.")
    studio.follow(studio.link("The report of"))
    expect(page.locator("#fixed .badge")).to_have_text(["fixed", "better"])
    expect(page.locator("#fixed")).to_contain_text("changed in build 1.2.0, and confirmed by 200 players")
    expect(page.locator("#first .card, #findings, .badge.low")).to_have_count(0)


def test_the_chosen_build_is_the_one_that_is_compared(studio):
    page = studio.page
    for build in ("1", "2", "3"):
        studio.play(plays(build, 30, "a:death a:complete", x=3, y=int(build), platform=f"os{build}"))
    for build, title in [("2", "a: 1 against 2"), ("1", "a: 1 against 3")]:
        studio.open_level("a")
        studio.filter({"Build": build})
        studio.follow(studio.link("Compare builds on this level"))
        expect(page.locator("h1")).to_have_text(title)
    for query, title in [("after=2", "a: 1 against 2"), ("before=1", "a: 1 against 3")]:
        open_page(studio, f"compare.html?{query}")
        expect(page.locator("h1")).to_have_text(title)

    # With nothing to show, the comparison stays in the form.
    open_page(studio, "compare.html?before=1&after=2&since=2099-01-01")
    expect(page.locator("main .calm")).to_have_text("No events match these filters.")
    page.get_by_label("From").fill("")
    studio.filter({})
    expect(page.locator("h1")).to_have_text("a: 1 against 2")
    open_page(studio, "compare.html?platform=os2")
    expect(page.locator("main .calm")).to_have_text("Only one build was played within these filters.")


def test_filters_hold(studio):
    page, events = studio.page, simulate(60)
    for event in events:
        event["platform"] = "android" if event["player"] < "p3" else "windows"
        event["tags"] = event["tags"] | ({"killer": event["cause"]} if event["type"] == "death" else {})
    studio.play(events)
    studio.open_level()
    address, win_rate = page.url, studio.figure("Win rate").inner_text()

    studio.filter({"Build": OLD})
    page.go_back()
    expect(studio.figure("Players")).to_have_text("60")
    expect(page.get_by_role("combobox", name="Build")).to_have_value("")

    studio.filter({"killer": "pit"})
    expect(studio.figure("Deaths")).to_have_text(str(len(deaths(events, level="1-2", cause="pit"))))
    expect(studio.figure("Win rate")).to_have_text(win_rate)
    expect(page.locator(".warning").last).to_contain_text("Rates are of all tries")

    android = len({event["player"] for event in events if event["platform"] == "android"})
    for query, players in [
        ("platform=android", android),
        ("platform!=android", 60 - android),
        ("player=p25", 1),
        ("player=p25&player=p26&level=1-2", 2),
        ("session=s7", 1),
        ("hero=mage&hero=knight", 60),
    ]:
        page.goto(f"{address}?{query}")
        expect(studio.figure("Players")).to_have_text(str(players))
        studio.filter({})
        expect(studio.figure("Players")).to_have_text(str(players))
    page.goto(f"{address}?platfrom=android")
    expect(page.locator("main")).to_contain_text("platfrom, which is no field or tag here")
    studio.refused(400)

    yesterday = (datetime.now(UTC) - timedelta(days=1)).date()
    for start in (studio.url, address.partition("levels/")[0]):
        page.goto(f"{start}?until={yesterday}")
        expect(page.locator("header")).to_contain_text(f"only to {yesterday}")
        expect(page.get_by_label("To", exact=True)).to_have_value(str(yesterday))


def test_a_hotspot_stays_open_while_the_map_is_zoomed_and_its_figures_agree(studio):
    page = studio.page
    studio.play(simulate())
    studio.open_level()
    heat, detail = Map(page), page.locator(".detail")
    heat.click(PIT)
    expect(detail).to_contain_text("pit")
    heat.click(PIT)
    page.mouse.wheel(0, -100)
    page.wait_for_url(re.compile("map.view="))
    heat.drag(PIT, -30, 20)
    studio.button("Zoom in").click()
    studio.button("Fit").click()
    expect(detail).to_contain_text("pit")

    heat.root.get_by_text("Risk", exact=True).click()
    heat.hover(PIT)
    expect(heat.readout).to_contain_text(re.compile(r"per 100 passes: \d"))
    card = int(re.search(r"Risk per pass: (\d+)%", detail.inner_text())[1])
    assert abs(float(re.search(r"passes: ([\d.]+)", heat.readout.inner_text())[1]) - card) <= 2
    assert abs(card - 46) < 6


def test_numbers_of_hotspots_do_not_hide_each_other_on_a_phone(studio):
    page = studio.page
    for x in (100, 112, 124, 136, 148, 160):
        studio.play(plays(OLD, 40, "a:death", x=x, y=10))
    studio.play(plays(OLD, 2, "a:death", x=0, y=0.5) + plays(OLD, 2, "a:death", x=400, y=30))
    page.set_viewport_size(PHONE)
    studio.open_level("a")
    Map(page)
    boxes = [spot.bounding_box() for spot in page.locator(".spot").all()]
    assert len(boxes) == 6
    for one, other in itertools.combinations(boxes, 2):
        assert ((one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2) ** 0.5 >= one["width"]
    for number in range(1, 7):
        studio.button(f"Hotspot {number}").tap()
        expect(page.locator(".detail .number")).to_have_text(str(number))


def test_pages_have_no_flags_backticks_or_replay_without_fights(studio):
    page = studio.page
    studio.play(simulate(40) + plays(OLD, 30, "1-1:start 1-1:death"))
    studio.night()
    studio.open_level()
    home = page.url.partition("levels/")[0]
    others = ["index.html", "index.html?cause=lvaa&baseline=1.1.0", "compare.html", "nights.html", "findings.html"]
    for address in [f"{page.url}?type=complete", *(home + path for path in others)]:
        page.goto(address)
        text = page.locator("main").text_content()
        assert not re.search(r"`|--[a-z]|Dynamic difficulty|Nothing to show", text), address
