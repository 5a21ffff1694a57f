"""Counts of missing discs, and false alarms on sound glass, on freshly rendered strings of random makes."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from linepatrol import Inspector
from linepatrol.datasets import VALIDATION_SHARE, load_dataset, split_by_group
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.camera import expose
from linepatrol.render.canvas import Canvas
from linepatrol.render.scene import develop
from linepatrol.render.scenes import MIN_CONTRAST
from linepatrol.render.strings import StringDesign, draw_string

SEED = 98  # No training picture was rendered with it.
SIZE_WH = (832, 640)


def picture(rng, backgrounds, material, run):
    """A single string of 10 to 20 discs, 28 to 52 px wide, tilted by up to 45°, with a run missing anywhere on it."""
    discs = int(rng.integers(10, 21))
    first = int(rng.integers(discs - run + 1))
    design = replace(
        StringDesign.random(rng, 0, material=material),
        discs=discs,
        missing=frozenset((0, first + step) for step in range(run)),
        tilt_rad=np.radians(rng.uniform(-45, 45)),
        row_offsets=np.zeros((1, 2)),
        damaged=(),
    )
    canvas = Canvas(backgrounds.pick(rng, SIZE_WH))
    radius = min(rng.uniform(14, 26), 0.8 * min(SIZE_WH) / design.length)
    painted = draw_string(canvas, rng, design, np.divide(SIZE_WH, 2), rng.uniform(0, 2 * np.pi), radius)
    groups = [
        "at an end" if first in (0, discs - run) else "between discs",
        "plain to see" if painted.contrast >= MIN_CONTRAST else "faint against the ground",
    ]
    return expose(rng, develop(canvas, rng, [painted], rng.uniform(0.4, 1.1)).rgb), groups


def share(count, total):
    """With Wilson's 95% interval."""
    middle, reach = count + 1.92, 1.96 * (count * (total - count) / total + 0.96) ** 0.5
    low, high = max(middle - reach, 0) / (total + 3.84), (middle + reach) / (total + 3.84)
    return f"{count} of {total}, {count / total:.1%} ({low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--count", type=int, default=60, help="strings for each length of run")
    parser.add_argument("--seed", type=int, default=SEED)
    args = parser.parse_args()
    sets = (load_dataset(args.shared / "data" / name / "train") for name in ("cplid", "porcelain", "wires"))
    backgrounds = Backgrounds([photo for own in sets for photo in split_by_group(own, VALIDATION_SHARE)[1]])
    inspector, exact, tried, reported = Inspector(args.models), Counter(), Counter(), 0
    for run in range(1, 6):
        for index in range(args.count):
            rng = np.random.default_rng([args.seed, run, index])
            rgb, groups = picture(rng, backgrounds, ("glass", "porcelain")[index % 2], run)
            counts = [one.count for one in inspector.inspect(rgb).findings if one.kind == "missing_disc"]
            groups += ["all", f"{run} missing"]
            tried.update(groups)
            exact.update(groups * (counts == [run]))
            reported += bool(counts)
    for group in sorted(tried):
        print(f"Exact count, {group}: {share(exact[group], tried[group])}")
    print(f"Reported at all: {share(reported, tried['all'])}")
    results = [
        inspector.inspect(picture(np.random.default_rng([args.seed, 0, index]), backgrounds, "glass", 0)[0])
        for index in range(5 * args.count)
    ]
    print(
        f"Sound glass strings with a false finding: {share(sum(bool(one.findings) for one in results), len(results))}"
    )
    print(f"  by kind: {dict(Counter(finding.kind for one in results for finding in one.findings))}")
    print(f"  assessed: {share(sum(any(s.assessable for s in one.strings) for one in results), len(results))}")


if __name__ == "__main__":
    main()
