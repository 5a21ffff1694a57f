"""A simulated survey of 10,000 photos, with rendered pictures: how fast the review app and the report respond."""

import argparse
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from linepatrol import Survey, assess, write_reports
from linepatrol.render.backgrounds import land
from linepatrol.render.simulation import Errors, Line, SimulatedFlight, fly
from linepatrol.survey.folder import EVIDENCE, PAGE

SHOTS, PRESSES = 14, 60
# From the key to the frame after the one in which another defect, its crop and its photo's small copy are all there.
NEXT = """async (key) => {
  const id = () => document.querySelector("#panel code").textContent, before = id(), started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const there = () => id() !== before && ["crop", "small"].every((name) => document.getElementById(name).complete);
  do await new Promise(requestAnimationFrame); while (!there());
  await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""


def build(out: Path, photos: int) -> Survey:
    """Every photo has a file name and bytes of its own, but only those that will be shown are written."""
    rng, towers = np.random.default_rng(0), -(-photos // SHOTS)
    line = Line.random(rng, towers)
    flight = fly(rng, line, range(towers), datetime(2026, 5, 1), Errors(string_missed=0.6), SHOTS)
    (out / EVIDENCE).mkdir(parents=True)
    for name, size in (("whole", (4000, 3000)), ("small", (1024, 768)), ("crop", (320, 320))):
        Image.fromarray(land(rng, size)).save(out / f"{name}.jpg", quality=92)
    whole = (out / "whole.jpg").read_bytes()
    digest, results = hashlib.sha256(whole), []

    def linked(kind: str, name: str) -> str:
        os.link(out / f"{kind}.jpg", out / (path := f"{EVIDENCE}/{name}.jpg"))
        return path

    for photo in flight.photos[:photos]:
        (own := digest.copy()).update(photo.path.encode())
        id = own.hexdigest()[:12]
        findings = [
            one.model_copy(update={"crop": linked("crop", f"{id}-{n}")}) for n, one in enumerate(photo.findings)
        ]
        changes = {"photo_id": id, "findings": findings, "preview": linked("small", id), "path": photo.path}
        results.append(photo.model_copy(update=changes))
    survey = SimulatedFlight(results).store(out, line)
    found = timed(f"Placing and merging {photos:,} photos", lambda: assess(survey))
    print(f"  {len(found.defects):,} defects at {len(found.sites):,} towers")
    (out / "card").mkdir()
    for defect in sorted(found.defects, key=lambda one: one.order)[: 3 * PRESSES]:
        (out / "card" / defect.best.photo.path).write_bytes(whole + defect.best.photo.path.encode())
    survey.set_fact("photo folders", f'["{(out / "card").as_posix()}"]')
    return survey


def timed(what: str, job):
    started, result = time.perf_counter(), job()
    print(f"{what}: {time.perf_counter() - started:.1f} s", flush=True)
    return result


def review(browser: Browser, out: Path) -> None:
    command = [sys.executable, "-m", "linepatrol", "review", out, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, page = timed("Starting the app", server.stdout.readline).split()[-1], browser.new_page()
            timed("Opening its page", lambda: (page.goto(url), page.wait_for_selector("#crop")))
            page.fill("#reviewer", "benchmark")
            for key, name in (("j", "Next"), ("c", "Confirm and next")):
                times = [(page.wait_for_timeout(500), page.evaluate(NEXT, key))[1] for _ in range(PRESSES)]
                spread = f"95% within {np.percentile(times, 95):.0f}, worst {max(times):.0f}"
                print(f"{name}, twice a second: median {statistics.median(times):.0f} ms, {spread}")
            page.wait_for_selector(f"#progress-text:text('{PRESSES} of ')")
        finally:
            server.kill()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        review(browser, build(Path(work, "large"), 10_000).folder)
        out = build(Path(work, "day"), 2_000).folder
        timed("Writing all its outputs", lambda: write_reports(out))
        page = browser.new_page()
        timed("Opening its report.html", lambda: (page.goto((out / PAGE).as_uri()), page.screenshot()))


if __name__ == "__main__":
    main()
