"""Every feature that has no peer, small and large, through the command line and through Python.

The command's times include its start-up. Python's are of the call alone, with its imports and models loaded.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import make_card, run

from linepatrol import Inspector, Survey, assess, inspect_into, write_reports
from linepatrol.cli.allocator import keep_freed_memory
from linepatrol.datasets import load_dataset
from linepatrol.evaluation import evaluate
from linepatrol.render.dataset import render_dataset
from linepatrol.render.simulation import Errors, Line, fly
from linepatrol.reports import write_outputs
from linepatrol.runs import default_threads
from linepatrol.survey import folder


def row(name, command, call):
    own = run(*command) if command else None
    started = time.perf_counter()
    result = call()
    cells = f"{own.seconds:10.2f}{own.peak_mb:8.0f}" if own else " " * 18
    print(f"{name:48}{cells}{time.perf_counter() - started:10.2f}", flush=True)
    return result


def mosaic(photos, size_wh, side, file):
    """Of photos that no speed was tuned on. Grain gives them a camera's file size."""
    whole, (width, height) = Image.new("RGB", size_wh), np.floor_divide(size_wh, side)
    for index, photo in enumerate(photos[: side**2]):
        whole.paste(Image.open(photo).resize((width, height)), (index % side * width, index // side * height))
    grain = np.random.default_rng(0).integers(0, 9, (*size_wh[::-1], 1), np.uint8)
    Image.fromarray(np.minimum(np.asarray(whole), 247) + grain).save(file, quality=92)
    return file


def inspecting(data, new):
    inspector, strings = Inspector(threads=default_threads()), sorted((data / "cplid/train/images").iterdir())[::9]
    cards = {
        f"12 photos of {size[0] * size[1] / 1e6:.0f} MP": [mosaic(strings, size, 1, new(".jpg"))]
        for size in ((1152, 864), (4000, 2250), (5472, 3648), (8000, 6000))
    }
    cards["12 photos of 20 MP, of 16 scenes each"] = [mosaic(strings, (5472, 3648), 4, new(".jpg"))]
    cards["12 conductor close-ups"] = sorted((data / "rope/train/images").iterdir())[::60]
    for name, photos in cards.items():
        card = make_card(photos, new(), 12)
        row(
            f"inspect {name}",
            ("inspect", card, "--out", new()),
            partial(inspect_into, new(), card, inspector=inspector),
        )


def learning(data, new):
    from linepatrol.training.recipe_files import load_recipe
    from linepatrol.training.train import train

    for name in ("polygons/test", "rope/train"):
        row(f"load and check {name}", ("dataset", "check", data / name), partial(load_dataset, data / name))
    for count in (10, 100):
        command = "dataset", "render", "close", "--count", count, "--out", (close := new())
        row(f"render {count} strings", command, partial(list, render_dataset("close", new(), count, 0)))
    command = "train", "reader", close, "--steps", 5, "--out", new()
    row("train the reader for 5 steps", command, lambda: train(load_recipe("reader", {"steps": 5}), [close], new()))
    for name in ("polygons/test", "porcelain/test"):
        row(f"evaluate {name}", ("evaluate", data / name, "--out", new()), partial(evaluate, data / name))


def reporting(data, new):
    for towers in (3, 50):
        line = Line.random(rng := np.random.default_rng(1), towers)
        flight = fly(rng, line, range(towers), datetime(2026, 5, 1), Errors(), 14)
        out = flight.store(new(), line).folder
        copies = [shutil.copytree(out, new()) for _ in range(2)]
        row(f"merge and report {len(flight.photos)} photos", ("report", copies[0]), partial(write_reports, copies[1]))
        found = row("  placing and merging", None, partial(assess, Survey(out)))
        for name in folder.REPORTS:
            row(f"  {name}", None, partial(write_outputs, found, [name]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    data, numbers = parser.parse_args().shared / "data", itertools.count()
    keep_freed_memory()
    print(f"{'':48}{'command, s':>10}{'MB':>8}{'Python, s':>10}")
    with tempfile.TemporaryDirectory() as work:
        for part in (inspecting, reporting, learning):
            part(data, lambda suffix="": Path(work, f"{next(numbers)}{suffix}"))


if __name__ == "__main__":
    main()
