"""Video made by moving a 1080p window over real photos: speed beside the peer, gaps reported once, and memory."""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from pathlib import Path

import av
import numpy as np
import psutil
from PIL import Image
from timing import peer, run, show_rounds, start

from linepatrol import Inspector, Survey, assess, inspect_into
from linepatrol.geometry import middle_of, shared_share
from linepatrol.render.clips import FPS, flown, looped, window, write_clip
from linepatrol.runs import default_threads

HD, SECONDS, ZOOM = (1920, 1080), 1.5, 0.75


def tour(photos, size_wh=HD):
    """Each photo in turn, panning and closing in."""
    scale = size_wh[0] / HD[0]
    for file in photos:
        yield from flown(
            np.asarray(Image.open(file)), [(1900, 1100, 0.52 * scale), (2100, 1150, 0.62 * scale)], SECONDS, size_wh
        )


def speed(photos, work, args):
    clip, rounds = write_clip(work / "tour.mp4", tour(photos)), []
    frames = round(len(photos) * SECONDS * FPS)
    print(f"{frames} frames, {8e-6 * clip.stat().st_size * FPS / frames:.0f} Mbit/s; start-up and reports included")
    for number in range(args.rounds):
        ours = frames / run("inspect", clip, "--out", work / str(number)).seconds
        theirs = peer(args.peer_python, "track", clip)
        rounds.append({"linepatrol, frames/s": ours, "peer, frames/s": theirs, "linepatrol / peer": ours / theirs})
    show_rounds(rounds)
    run("inspect", clip, "--out", work / "all", "--fps", FPS)
    some, every = (assess(Survey(work / name)) for name in ("0", "all"))
    # A defect of the sampled run is one of the other's if they lie on each other in one of its frames.
    at = {line.time_s: line.findings for line in every.flight.files}
    pairs = {
        (one.track, other.track, one.kind)
        for line in some.flight.files
        for one in line.findings
        for other in at[line.time_s]
        if shared_share(one.box, other.box) > 0.9
    }
    for name, found, side in (("By default", some, 0), ("From every frame", every, 1)):
        alone = [one.kind for one in found.defects if all(one.best.finding.track != pair[side] for pair in pairs)]
        print(f"{name}: {dict(Counter(one.kind for one in found.defects))}; not in the other: {dict(Counter(alone))}")


def gaps(photos, work, args):
    """Slowly past each gap that the photo gives, and so fast that it crosses the picture in half a second."""
    inspector, times = Inspector(threads=default_threads()), {"in view for 1.5 s": Counter(), "for 0.5 s": Counter()}
    for file in photos:
        rgb = np.asarray(Image.open(file))
        found = [one for one in inspector.inspect(file).findings if one.kind == "missing_disc"]
        for gap, (name, frames, step_px) in itertools.product(
            found, zip(times, (45, 27), (14, HD[0] / 15), strict=True)
        ):
            middles = middle_of(gap.box) + np.outer(np.arange(frames) - frames / 2, (step_px / ZOOM, 1))
            clip = write_clip(work / "gap.mp4", (window(rgb, middle, ZOOM, HD) for middle in middles))
            defects = inspect_into(tempfile.mkdtemp(dir=work), clip, inspector=inspector).defects
            places = [
                middles[round(one.best.photo.time_s * FPS)]
                + (middle_of(one.best.finding.box) - np.divide(HD, 2)) / ZOOM
                for one in defects
                if one.kind == gap.kind
            ]
            reach = np.ptp(np.reshape(gap.box, (2, 2)), axis=0).max()
            times[name][sum(int(np.hypot(*(place - middle_of(gap.box))) < 0.75 * reach) for place in places)] += 1
    for name, counts in times.items():
        print(
            f"Gaps {name}: " + ", ".join(f"{number} reported {times} times" for times, number in sorted(counts.items()))
        )


def memory(photos, work, args):
    """At 640×360, so that it takes minutes."""
    clip = write_clip(work / "small.mp4", tour(photos, (640, 360)))
    with av.open(work / "long.mp4", "w") as long:
        for packet in itertools.islice(looped(clip, long), 30 * 60 * FPS):
            long.mux(packet)
    process, sizes = start("inspect", work / "long.mp4", "--out", work / "long"), []
    while process.poll() is None:
        sizes.append(psutil.Process(process.pid).memory_info().rss / 2**20)
        time.sleep(0.5)
    tenths = " ".join(f"{part.max():.0f}" for part in np.array_split(np.array(sizes), 10))
    print(f"30 minutes of video, exit status {process.returncode}. Most MB in each tenth of the run: {tenths}")


def main() -> None:
    parts = {part.__name__: part for part in (speed, gaps, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of 4000×2250 photos")
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](sorted(args.photos.iterdir()), Path(work), args)


if __name__ == "__main__":
    main()
