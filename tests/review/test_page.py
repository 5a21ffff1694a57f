"""The real server, in real Chromium."""

import csv
import re
import shutil
import signal
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect

from linepatrol import Survey, assess, inspect_into

expect.set_options(timeout=20_000)


@pytest.fixture
def start():
    servers = []

    def started(out, port=0):
        command = [sys.executable, "-m", "linepatrol", "review", out, "--port", str(port), "--no-browser"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return server, server.stdout.readline().split()[-1]

    yield started
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def tab(browser):
    context, faults = browser.new_context(viewport={"width": 1366, "height": 720}), []

    def opened(url, name="QA"):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(request)
        )
        page.goto(url)
        page.wait_for_selector("#crop")
        page.fill("#reviewer", name)
        page.keyboard.press("Enter")
        return page

    yield opened
    context.close()
    assert not faults


def show(page, id):
    page.fill("#filters input", id)
    page.keyboard.press("Enter")
    expect(page.locator("#panel code")).to_have_text(id)


def keys(page, *pressed, says):
    """A string of several letters is typed."""
    page.evaluate("document.getElementById('toast').value = ''")
    for key in pressed:
        page.keyboard.press(key) if len(key) == 1 or key in ("Enter", "Tab") or "Arrow" in key else page.keyboard.type(
            key
        )
    expect(page.locator("#toast")).to_contain_text(says)


def stored(out):
    return {defect.id: defect for defect in assess(Survey(out)).defects}


def test_a_whole_review(out, start, tab):
    before = stored(out)
    first, second = (one.id for one in sorted(before.values(), key=lambda one: one.order)[:2])
    seen_twice = next(one.id for one in before.values() if len(one.sightings) == 2 and one.place.name == "12")
    server, url = start(out)
    page = tab(url)
    expect(page.locator("#panel code")).to_have_text(first)
    expect(page.locator("#full")).to_have_js_property("naturalWidth", 2400)
    keys(page, "i", "2", "Tab", "L3", "Tab", "<b>=x", "Enter", says="stored")
    expect(page.locator(".history")).to_have_count(3)
    keys(page, "c", says=f"{first}: confirmed")
    keys(page, "x", says=f"{second}: rejected")
    keys(page, "u", says="Undone")
    expect(page.locator("#panel code")).to_have_text(second)
    assert stored(out)[second].verdict == "unreviewed"
    keys(page, "x", says="rejected")

    show(page, seen_twice)
    keys(page, "n", "2", "Enter", says="stored")
    expect(page.locator("#panel")).to_contain_text("Two or more discs missing")
    keys(page, "s", "low", "Enter", says="stored")
    keys(page, "l", says="Split")
    assert len(stored(out)) == len(before) + 1
    (parted,) = stored(out).keys() - before.keys()
    show(page, seen_twice)
    keys(page, "m", parted, "Enter", says="Merged")
    keys(page, "w", "Tower 14", "Enter", says="Moved")
    expect(page.locator("#panel")).to_contain_text("Tower 14")
    keys(page, "u", says="Undone")

    page.keyboard.press("f")
    page.keyboard.press("d")
    page.mouse.move(400, 200)
    page.mouse.down()
    page.mouse.move(440, 230, steps=3)
    page.mouse.up()
    keys(page, "Bird nest", "Enter", says="Added")
    expect(page.locator("#panel h2")).to_have_text("Bird nest")
    expect(page.locator("#crop")).not_to_have_js_property("naturalWidth", 0)

    server.kill()
    server.wait()
    keys(page, "r", says="Not stored")
    for _ in range(2):
        page.wait_for_event("requestfailed", lambda request: "changes" in request.url)
    expect(page.locator("#toast")).to_contain_text("Not stored")
    server, _ = start(out, re.search(r":(\d+)", url)[1])
    page.reload()
    expect(page.locator("#progress-text")).to_have_text(f"3 of {len(before) + 1} reviewed")
    page.click("#downloads summary")
    with page.expect_download() as download:
        page.click("text=Confirmed (CSV)")
    with download.value.path().open(encoding="utf-8-sig") as lines:
        orders = {row["Defect"]: row for row in csv.DictReader(lines)}
    nest, gap = orders.pop("Bird nest"), orders.popitem()[1]
    assert (gap["ID"], gap["Circuit"], gap["Phase"], gap["Note"], nest["Tower or span"], orders) == (
        first,
        "2",
        "L3",
        "<b>=x",
        "12",
        {},
    )
    assert gap["Reviewed by"].startswith("QA, 20")
    merged = stored(out)[seen_twice]
    assert (len(merged.sightings), merged.count, merged.ruling.severity, merged.place.name) == (2, 2, "low", "12")
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0 and "Bird nest" in (out / "report.html").read_text("utf-8")


def test_a_second_tab_is_told_instead_of_overwriting(out, start, tab):
    _, url = start(out)
    one, other = tab(url, "first shift"), tab(url, "second shift")
    other.evaluate("for (let timer = 0; timer < 999; timer++) clearInterval(timer)")  # It has not polled yet.
    id = one.locator("#panel code").inner_text()
    keys(one, "c", says="confirmed")
    keys(other, "x", says=f"Not stored: {id} has changed since it was shown (first shift: confirmed)")
    expect(other.locator("#panel code")).to_have_text(id)
    assert stored(out)[id].verdict == "confirmed"
    keys(other, "x", says="rejected")
    keys(one, "u", says="second shift has decided on it since")


def test_moved_photos_are_said_to_be_and_can_be_found(flight, inspector, string_photo, start, tab, tmp_path):
    (card := tmp_path / "card").mkdir()
    shutil.copy(flight[0].image, card)
    Image.fromarray(string_photo().rgb).save(card / "sound.tif")
    inspect_into(out := tmp_path / "out", card, inspector=inspector)
    (tmp_path / "archive").mkdir()
    card.rename(tmp_path / "archive/2027")
    page = tab(start(out)[1])
    expect(page.locator("#moved")).to_contain_text("no longer where")
    expect(page.locator("#crop")).not_to_have_js_property("naturalWidth", 0)
    page.fill("#moved input", str(out))
    keys(page, "Enter", says="not there")
    page.fill("#moved input", str(tmp_path / "archive"))
    keys(page, "Enter", says="Found")
    expect(page.locator("#moved")).to_be_hidden()
    page.keyboard.press("2")
    expect(page.locator("#panel h2")).to_have_text("sound.tif")
    expect(page.locator("#full")).to_have_js_property("naturalWidth", 1200)
    keys(page, "d", "Shift+ArrowRight", "ArrowUp", "Enter", "flash", "Enter", says="Added")
    keys(page, "c", says="Nothing missed")
    assert [decision.action for decision in Survey(out).decisions()] == ["draw", "pass"]
