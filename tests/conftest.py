import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from linepatrol import Inspector, inspect_into
from linepatrol.cli import app
from linepatrol.render.backgrounds import land
from linepatrol.render.canvas import Canvas
from linepatrol.render.conductors import Conductor, span
from linepatrol.render.flight import render_flight, write_tower_list
from linepatrol.render.profiles import random_profile
from linepatrol.render.rods import Lay, Metal
from linepatrol.render.scene import develop
from linepatrol.render.simulation import Errors, Line, fly
from linepatrol.render.strings import StringDesign, draw_string
from linepatrol.render.unit import Look

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def inspector():
    return Inspector()


@pytest.fixture(scope="session")
def flight(tmp_path_factory):
    return render_flight(tmp_path_factory.mktemp("flight"))


@pytest.fixture(scope="session")
def inspected(flight, inspector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspected")
    write_tower_list(folder / "towers.csv")
    inspect_into(folder / "out", flight[0].image.parent, inspector=inspector, towers=folder / "towers.csv")
    return folder / "out"


@pytest.fixture
def out(inspected, tmp_path):
    """The demo flight's output folder, to change at will."""
    return shutil.copytree(inspected, tmp_path / "survey")


@pytest.fixture(scope="session")
def simulated():
    """A line and a flight along it. By default nothing is missed or miscounted, and the position is nearly exact."""
    exact = Errors(0.2, 0.5, 0.1, 0.1, 0.02, string_missed=0, string_hidden=0, gap_missed=0, off_by_one=0)

    def simulate(towers=range(3), line=None, seed=0, year=2026, errors=exact, shots=8, zoomed=0):
        rng = np.random.default_rng(seed)
        line = line or Line.random(rng, max(towers) + 1)
        return line, fly(rng, line, towers, datetime(year, 5, 1), errors, shots, zoomed)

    return simulate


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def cli():
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def string_photo():
    """Render one string in the middle of a picture. `missing` holds (row, disc), from 0 at the cap end."""

    def render(
        missing=(),
        material="glass",
        discs=14,
        rows=1,
        angle_deg=35,
        tilt_deg=20,
        radius=22,
        sag=0.0,
        blur=0.7,
        size=(1200, 900),
        bar_px=0,
        seed=0,
        ground=None,
        damaged=(),
    ):
        rng = np.random.default_rng(seed)
        shell = np.array([0.5, 0.78, 0.74] if material == "glass" else [0.55, 0.25, 0.2])
        look = replace(Look.random(rng, material), shell_rgb=shell, sun=0.5, ambient=0.85)
        offsets = np.outer(np.arange(rows) - (rows - 1) / 2, (0, 2.6))
        profile = random_profile(rng, material)
        design = StringDesign(
            look, profile, discs, frozenset(missing), np.radians(tilt_deg), offsets, sag, damaged=damaged
        )
        canvas, middle = (
            Canvas(land(rng, size) if ground is None else np.full((*size[::-1], 3), ground, np.uint8)),
            np.divide(size, 2),
        )
        painted = draw_string(canvas, rng, design, middle, np.radians(angle_deg), radius)
        if bar_px:
            canvas.next_layer()
            reach = 1000 * np.array([-np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))])
            canvas.beam(middle - reach, middle + reach, bar_px, np.full(3, 0.7), np.full(3, 0.4))
        return develop(canvas, rng, [painted], blur)

    return render


@pytest.fixture(scope="session")
def conductor_photo():
    """Render one conductor through a picture. `dress(conductor, rng, middle)` adds damage or hardware to it."""

    def render(dress=None, width=24, angle_deg=20, blur=0.7, size=(900, 600), seed=0):
        rng = np.random.default_rng(seed)
        canvas = Canvas(cv2.resize(land(rng, (900, 600)), size))
        metal = replace(Metal.random(rng), rgb=np.full(3, 0.75), sun=0.4, ambient=0.7)
        lay = Lay(16, 11, 0.5, 1 + rng.normal(0, 0.03, 16))
        band = span(np.divide(size, 2), np.radians(angle_deg), 1.5 * max(size), width / 2, 0.01)
        conductor = Conductor.draw(canvas, rng, band, metal, lay)
        if dress:
            dress(conductor, rng, conductor.length / 2)
        return develop(canvas, rng, [], blur)

    return render
