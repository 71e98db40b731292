"""Monday after a playtest: from the first entry to a tester's try, in a report folder and in the dashboard."""

import json
import re

import browser as chromium
import designer
import pytest
from designer import PHONE, Map, simulate
from playwright.sync_api import expect

browser, studio = chromium.browser, designer.studio
REMARK = '</title><b class=injected>The pit & the "bat"</b>'


def playtest(players):
    """Two testers in three give up after their first death at the pit, and the first says why."""
    events, gone = [], set()
    for event in simulate(players):
        if event["player"] not in gone:
            events.append({name: value for name, value in event.items() if name != "build"})
            if event.get("cause") == "pit" and int(event["player"][1:]) % 3:
                words = [{"type": "note", "props": {"text": REMARK}, "value": 2}] * (not gone) + [{"type": "quit"}]
                who = {name: event[name] for name in ("session", "player", "time")}
                events += [who | word | {"seq": event["seq"] + 1 + at} for at, word in enumerate(words)]
                gone.add(event["player"])
    return events, gone


def watch(page, follow):
    """From the overview's first entry to one tester's try, which plays."""
    follow(page.locator("#first .card").first.get_by_role("link", name="Watch the tries").first)
    runners, scrubber = page.locator(".screen.shown .runner"), page.get_by_role("slider", name="Time")
    expect(page.locator(".showing")).to_contain_text(re.compile(r"\d tries together"))
    assert runners.count() > 1
    page.locator(".tries button").nth(1).click()
    expect(runners).to_have_count(1)

    tester = page.locator(".tries a").first
    name = tester.inner_text()
    follow(tester)
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator(".showing")).to_contain_text(re.compile(r"Level 1-2, try \d+: died"))
    expect(page.locator(".screen.shown")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".tries button[aria-pressed=true]")).to_be_in_viewport()
    expect(scrubber).not_to_have_value("0")
    page.get_by_role("button", name="Pause").click()
    paused = runners.get_attribute("d")
    page.wait_for_timeout(300)
    assert runners.get_attribute("d") == paused

    scrubber.fill("0")
    start = runners.bounding_box()
    page.get_by_role("combobox", name="Speed").select_option("8")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(scrubber).to_have_value(re.compile(f"^{float(scrubber.get_attribute('max')):g}$"))
    end, screen = runners.bounding_box(), page.locator(".screen.shown").bounding_box()
    assert start["x"] < end["x"] < screen["x"] + screen["width"] and end["y"] < start["y"]
    loads = "(image) => Object.assign(new Image(), { src: image.getAttribute('href') }).decode()"
    for image in page.locator(".screen.shown image").all():
        image.evaluate(loads)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}])
def test_a_report_folder_plays_a_tester_s_try_with_no_server(browser, service, tmp_path, size):
    events, gone = playtest(12)
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, events)))
    service.run("report", str(tmp_path / "log.jsonl"), "--out", str(tmp_path / "report"))
    page, problems = browser.new_page(viewport=size), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or problems.append(request.url))

    def follow(link):
        with page.expect_navigation():
            link.click()

    page.goto((tmp_path / "report/index.html").as_uri())
    expect(page.locator("#opening")).to_contain_text(f"Level 1-2 loses the most players: {len(gone)} of 12 gave up")
    expect(page.locator("#first blockquote").first).to_contain_text(REMARK)
    expect(page.locator("#testers tbody tr")).to_have_count(12)
    expect(page.locator("#testers td.left")).to_have_count(len(gone))
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    watch(page, follow)
    expect(page.locator(".injected")).to_have_count(0)
    page.close()
    assert problems == []


def test_the_dashboard_finds_any_player_and_pins_their_note(studio):
    page, (events, gone) = studio.page, playtest(230)
    studio.play(events)
    page.goto(studio.url)
    expect(page.locator("#testers")).to_have_count(0)
    watch(page, studio.follow)

    page.goto(studio.url)
    studio.follow(studio.link("Testers"))
    expect(page.locator("main .calm")).to_contain_text("too many players to list")
    speaker = next(event["player"] for event in events if event["type"] == "note")
    page.get_by_role("searchbox", name="Player").fill(speaker)
    studio.follow(studio.button("Apply"))
    studio.follow(page.locator(".testers").get_by_role("link", name=speaker))
    expect(page.locator("header")).to_contain_text("Gave up on Level 1-2")
    expect(page.locator(".tries li").last).to_contain_text(f"“{REMARK}” Rated 2")
    expect(page.locator(".screen.shown .pinned")).to_have_count(1)
    assert speaker in gone

    studio.open_level()
    Map(page)
    studio.button("Note 1").click()
    expect(page.locator(".detail")).to_contain_text(REMARK)
    expect(page.locator(".injected")).to_have_count(0)
    expect(page.locator("#endings tbody")).to_contain_text("the start")
