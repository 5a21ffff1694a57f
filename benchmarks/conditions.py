"""The real flight photos in worse conditions, which are simulated, read by the independent scorer."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from accuracy import scored
from PIL import Image

OTHER_KINDS = ("broken_shell", "flashover", "broken_strand", "surface_damage")


def fog(rgb):
    """Only 45% of the light gets through, and the rest is the fog's own."""
    return 0.45 * rgb + 0.55 * np.array([205, 210, 215], np.float32)


def dusk(rgb):
    """Three stops under, in bluish light, with a small sensor's noise."""
    light = (rgb / np.float32(255)) ** 2.2 * np.array([0.8, 1, 1.3], np.float32) / 8
    return 255 * light ** (1 / 2.2) + 4 * np.random.default_rng(0).standard_normal(rgb.shape, np.float32)


def blur(rgb):
    return cv2.GaussianBlur(rgb, (0, 0), 2)


CONDITIONS = {"fog": (fog, 95), "dusk": (dusk, 95), "blur": (blur, 95), "JPEG 50": (np.asarray, 50)}


def show(name, scores):
    gaps, others = scores["missing_disc"], sum(scores[kind]["reported"] for kind in OTHER_KINDS)
    line = "F1 {f1:.3f}, {hits} of {labelled} found, {false_alarms} false gaps".format(**gaps)
    print(f"{name:9}{line}, {others} other false findings, {scores['strings']['assessed']} strings assessed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options are passed on to 'linepatrol inspect'.")
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/ and score.py")
    args, options = parser.parse_known_args()
    show("as shot", scored(args.shared, "flight", options))
    for name, (change, quality) in CONDITIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            for file in (args.shared / "data/flight/test/images").iterdir():
                with Image.open(file) as image:
                    changed = Image.fromarray(change(np.asarray(image)).clip(0, 255).astype(np.uint8))
                    changed.save(Path(folder, file.name), quality=quality, exif=image.getexif())
            show(name, scored(args.shared, "flight", options, Path(folder)))


if __name__ == "__main__":
    main()
