"""Small breaks in large photos: conductors rendered into 20 MP frames, over real photos that trained nothing."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from linepatrol.media import open_frame
from linepatrol.render.camera import expose
from linepatrol.render.spans import zoom_photo

SIZE_WH = (5472, 3648)
BREAK_PX = 30
WIDTHS_PX = (14, 18, 24, 32)


def background(rng: np.random.Generator, towers: list[Path], ground: list[Path]) -> np.ndarray:
    """A tower photo enlarged, or a small photo of the ground repeated at its own sharpness."""
    if rng.random() < 0.5:
        return cv2.resize(open_frame(rng.choice(towers)).overview(max(SIZE_WH)), SIZE_WH)
    tile = open_frame(rng.choice(ground)).overview(max(SIZE_WH))
    return cv2.copyMakeBorder(tile, 0, SIZE_WH[1] - len(tile), 0, SIZE_WH[0] - tile.shape[1], cv2.BORDER_REFLECT)


def render(data: Path, folder: Path, count: int, seed: int) -> None:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    towers, ground = (sorted((data / name / "test/images").iterdir()) for name in ("flight", "wires"))
    truth = {}
    for index in range(count):
        rng, width = np.random.default_rng([seed, index]), WIDTHS_PX[index % len(WIDTHS_PX)]
        scene = zoom_photo(rng, background(rng, towers, ground), width / 2, BREAK_PX)
        name = f"{width}-{index:03}.jpg"
        (folder / "images" / name).write_bytes(
            simplejpeg.encode_jpeg(expose(rng, scene.rgb), 90, colorsubsampling="420")
        )
        truth[name] = [{"kind": label.kind, "box": label.box} for label in scene.boxes]
    (folder / "truth.json").write_text(json.dumps(truth), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options are passed on to 'linepatrol inspect'.")
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/ and score.py")
    parser.add_argument("--work", type=Path, default=Path("work/zoom"), help="where the frames are kept")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=99)
    args, options = parser.parse_known_args()
    folder = args.work / f"{args.seed}-{args.count}"
    if not (folder / "truth.json").exists():
        render(args.shared / "data", folder, args.count, args.seed)
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [sys.executable, "-m", "linepatrol", "inspect", folder / "images", "--out", folder / "out", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    truth = json.loads((folder / "truth.json").read_bytes())
    sides = [
        max(x1 - x0, y1 - y0) for labels in truth.values() for x0, y0, x1, y1 in (label["box"] for label in labels)
    ]
    print(f"{len(truth)} rendered frames; the longer side of a break's box is {np.median(sides):.0f} px (median)")
    for width in ("", *WIDTHS_PX):
        part = {name: labels for name, labels in truth.items() if name.startswith(str(width))}
        (folder / "part.json").write_text(json.dumps(part), encoding="utf-8")
        scorer = [
            sys.executable,
            args.shared / "score.py",
            folder / "part.json",
            folder / "out/results.jsonl",
            "--json",
        ]
        scores = json.loads(subprocess.check_output(scorer))
        line = "recall {recall:.3f}, {hits} of {labelled}, {false_alarms} other boxes".format(**scores["broken_strand"])
        name = f"{width} px wide" if width else "all"
        print(f"  {name:11} {line}, {scores['surface_damage']['reported']} false surface damage")


if __name__ == "__main__":
    main()
