"""Sweep the two thresholds on validation data: fresh rendered strings, and the real scenes that training held out."""

import argparse
from pathlib import Path

import numpy as np

from linepatrol import Inspector
from linepatrol.datasets import VALIDATION_SHARE, load_dataset, split_by_group
from linepatrol.geometry import iou
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.camera import expose
from linepatrol.render.scenes import close_view

SEED = 99  # No training picture was rendered with it.
GAPS_PER_STRING = 1 / 20
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98)


def runs_of_missing(string):
    for row in string.rows:
        edges = np.flatnonzero(np.diff([0, *(disc.missing for disc in row), 0]))
        yield from (row[start:end] for start, end in edges.reshape(-1, 2))


def holds(finding, run):
    x0, y0, x1, y1 = finding.box
    return any(x0 < disc.x < x1 and y0 < disc.y < y1 for disc in run)


def rendered_gaps(inspector, backgrounds, count):
    """Each gap's confidence and whether its count is exact, the false alarms' confidences, and the strings.

    Every run of missing discs counts, however blurred or hidden.
    """
    hits, exact, false, strings = [], [], [], 0
    for index in range(count):
        rng = np.random.default_rng([SEED, index])
        scene = close_view(rng, backgrounds)
        if not scene.strings:
            continue
        strings += 1
        result = inspector.inspect(expose(rng, scene.rgb))
        # A neighbour at the picture's edge has gaps of its own, which carry no label.
        band = scene.strings[0].band
        findings = [
            f
            for f in result.findings
            if f.kind == "missing_disc"
            and abs(band.locate(np.reshape(f.box, (2, 2)).mean(0)[None])[1][0]) < band.radius_px
        ]
        runs = list(runs_of_missing(scene.strings[0]))
        for run in runs:
            best = max((f for f in findings if holds(f, run)), key=lambda f: f.confidence, default=None)
            hits.append(best.confidence if best else 0)
            exact.append(bool(best) and best.count == len(run))
        false += [f.confidence for f in findings if not any(holds(f, run) for run in runs)]
    return np.array(hits), np.array(exact), np.array(false), strings


def sweep_gaps(inspector, backgrounds, count, real_results):
    hits, exact, false, strings = rendered_gaps(inspector, backgrounds, count)
    sound = [result for photo, result in real_results if not photo.boxes_of("broken_shell")]
    real_false = np.array(
        [
            f.confidence
            for r in sound
            for f in r.findings
            if f.kind == "missing_disc" and r.strings[f.string].confidence > 0.5
        ]
    )
    real_strings = sum(string.confidence > 0.5 for result in sound for string in result.strings)
    print(f"Missing discs: {len(hits)} gaps on {strings} rendered strings, and {real_strings} real sound strings")
    print("threshold  recall  count exact  false/100 rendered  false, real  F1 at one gap in 20 strings")
    for threshold in THRESHOLDS:
        recall, rendered, real = (hits >= threshold).mean(), (false >= threshold).sum(), (real_false >= threshold).sum()
        f1 = 2 * recall / (1 + recall + (rendered + real) / (strings + real_strings) / GAPS_PER_STRING)
        share = exact[hits >= threshold].mean()
        print(f"{threshold:9.2f}{recall:8.3f}{share:13.3f}{100 * rendered / strings:20.1f}{real:13}{f1:8.3f}")


def sweep_strings(real_results):
    labelled = sum(len(photo.boxes_of("string")) for photo, _ in real_results)
    print(f"Strings: {labelled} real ones. Far strings have no label, so precision is too low.")
    print("threshold  recall  precision      F1")
    for threshold in THRESHOLDS[:-2]:
        found = [(photo, [s for s in result.strings if s.confidence >= threshold]) for photo, result in real_results]
        hits = sum(
            any(iou(box, s.box) >= 0.5 for s in strings) for photo, strings in found for box in photo.boxes_of("string")
        )
        reported = sum(len(strings) for _, strings in found)
        print(f"{threshold:9.2f}{hits / labelled:8.3f}{hits / reported:11.3f}{2 * hits / (labelled + reported):8.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="the real folders that were trained on")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    args = parser.parse_args()
    photos = [photo for folder in args.folders for photo in split_by_group(load_dataset(folder), VALIDATION_SHARE)[1]]
    inspector = Inspector(args.models, min_confidence=THRESHOLDS[0])
    real_results = [(photo, inspector.inspect(photo.image)) for photo in photos]
    sweep_strings(real_results)
    sweep_gaps(inspector, Backgrounds(photos), args.count, real_results)


if __name__ == "__main__":
    main()
