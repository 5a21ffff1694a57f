"""Photos per second: linepatrol writing all its outputs, the peer, and decoding alone, in turns in one run."""

import argparse
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import simplejpeg

from linepatrol.runs import default_threads
from linepatrol.survey import Survey
from linepatrol.survey.folder import STORE


def make_card(source: Path, folder: Path, count: int) -> None:
    """Copies with distinct bytes, so that nothing can be served from a cache of results."""
    originals = sorted(file for file in source.iterdir() if file.suffix.lower() in (".jpg", ".jpeg"))
    folder.mkdir()
    for index in range(count):
        (folder / f"{index:05}.jpg").write_bytes(originals[index % len(originals)].read_bytes() + b"%08d" % index)


def stored(out: Path) -> int:
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"{(out / STORE).as_uri()}?mode=ro", uri=True)) as store,
    ):
        return store.execute("SELECT count(*) FROM photos").fetchone()[0]
    return 0


def run_linepatrol(card: Path, out: Path, count: int) -> dict[str, float]:
    """Watches the command from outside. The rate runs from a twentieth of the way in to the exit, report included."""
    shutil.rmtree(out, ignore_errors=True)
    started = time.perf_counter()
    command = [sys.executable, "-m", "linepatrol", "inspect", str(card), "--out", str(out)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def wait_for(lines: int) -> tuple[float, int]:
        while (done := stored(out)) < lines:
            if process.poll() is not None:
                sys.exit("linepatrol ended early")
            time.sleep(0.02)
        return time.perf_counter(), done

    (first, _), (warm, done) = wait_for(1), wait_for(count // 20)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("linepatrol failed")
    rate = (count - done) / (time.perf_counter() - warm)
    return {
        "linepatrol, photos/s": rate,
        "findings written": sum(len(photo.findings) for photo in Survey(out).results()),
        "first result, s": first - started,
        "peak memory, MB": usage.ru_maxrss / 1024,
    }


def decode_only(card: Path, shrink: int) -> float:
    def decode(file: Path) -> None:
        data = file.read_bytes()
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        simplejpeg.decode_jpeg(data, min_height=height // shrink, min_width=width // shrink)

    started = time.perf_counter()
    with ThreadPoolExecutor(default_threads()) as pool:
        return len(list(pool.map(decode, card.iterdir()))) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs of one size")
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("--files", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        card = Path(scratch, "card")
        make_card(args.photos, card, args.files)
        peer = [args.peer_python, Path(__file__).with_name("peer.py"), card, Path(scratch, "peer")]
        for _ in range(args.rounds):
            row = run_linepatrol(card, Path(scratch, "out"), args.files)
            row["peer, photos/s"] = float(subprocess.check_output(peer, text=True).split()[-1])
            row["decoding at full size, photos/s"] = decode_only(card, 1)
            row["decoding at half size, photos/s"] = decode_only(card, 2)
            row["linepatrol / peer"] = row["linepatrol, photos/s"] / row["peer, photos/s"]
            rounds.append(row)
    print(f"{args.files} files, {default_threads()} threads; median (least to greatest) of {args.rounds} rounds")
    for name in rounds[0]:
        values = [row[name] for row in rounds]
        print(f"{name:34}{statistics.median(values):8.2f}  ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
