"""The whole command on 2,000 and on 20,000 photos of a long line, with merging and reports.

To take minutes and not hours, 99 photos in 100 are 480×360 pictures of one rendered string, a twentieth of them with a
gap. The others are real ones of 9 MP. Each has its own position and bytes.
"""

import argparse
import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from timing import run

from linepatrol.render.backgrounds import land
from linepatrol.render.canvas import Canvas
from linepatrol.render.flight import Shot, exif_of, xmp_of
from linepatrol.render.scene import develop
from linepatrol.render.strings import StringDesign, draw_string

SHOTS, SIZE_WH = 14, (480, 360)


def picture(seed: int) -> Image.Image:
    rng = np.random.default_rng(seed)
    like = StringDesign.random(rng, 0, material="porcelain")
    design = StringDesign(like.look, like.profile, 12, frozenset([(0, 5)] * (seed % 20 == 0)), 0.3, np.zeros((1, 2)))
    canvas = Canvas(land(rng, SIZE_WH))
    painted = draw_string(canvas, rng, design, np.divide(SIZE_WH, 2), rng.uniform(0, 6.3), 14, on_tower=True)
    return Image.fromarray(develop(canvas, rng, [painted], 0.7).rgb)


def make_archive(folder: Path, count: int, real: list[Path]) -> Path:
    pictures = [picture(seed) for seed in range(40)]
    for number in range(count):
        (file := folder / f"{number // 1000:03}MEDIA" / f"{number:05}.jpg").parent.mkdir(parents=True, exist_ok=True)
        if number % 100 == 1:
            file.write_bytes(real[number // 100 % len(real)].read_bytes() + b"%08d" % number)
            continue
        tower, turn = divmod(number, SHOTS)
        east, north = -7 * np.sin(heading := 2 * np.pi * turn / SHOTS), -7 * np.cos(heading)
        shot = Shot(east, 300 * tower + north, 25, np.degrees(heading), 0, 50)
        pictures[number % len(pictures)].save(
            content := io.BytesIO(), "JPEG", exif=exif_of(shot, number), xmp=xmp_of(shot)
        )
        file.write_bytes(content.getvalue())
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of real photos")
    parser.add_argument("--count", type=int, default=2000, help="in the smaller run")
    args, runs = parser.parse_args(), []
    for count in (args.count, 10 * args.count):
        with tempfile.TemporaryDirectory() as work:
            card = make_archive(Path(work, "card"), count, sorted(args.photos.iterdir()))
            runs.append(own := run("inspect", card, "--out", Path(work, "out")))
        print(f"{count:,} photos: {own.seconds:.0f} s, {own.peak_mb:.0f} MB", flush=True)
    print("Ratios: {:.1f} in time, {:.2f} in memory".format(*np.divide(runs[1], runs[0])))


if __name__ == "__main__":
    main()
