"""Photos per second: linepatrol writing all its outputs, the peers, and decoding alone, in turns in one run."""

import argparse
import shutil
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import simplejpeg
from timing import finish, make_card, peer, run, show_rounds, start

from linepatrol.runs import default_threads
from linepatrol.survey import Survey
from linepatrol.survey.folder import STORE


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
    process = start("inspect", card, "--out", out)

    def wait_for(lines: int) -> tuple[float, int]:
        while (done := stored(out)) < lines:
            if process.poll() is not None:
                sys.exit("linepatrol ended early")
            time.sleep(0.02)
        return time.perf_counter(), done

    (first, _), (warm, done) = wait_for(1), wait_for(count // 20)
    peak_mb = finish(process)
    rate = (count - done) / (time.perf_counter() - warm)
    return {
        "linepatrol, photos/s": rate,
        "findings written": sum(len(photo.findings) for photo in Survey(out).results()),
        "first result, s": first - started,
        "peak memory, MB": peak_mb,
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
    parser.add_argument("--files", type=int, default=480)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        card = make_card(sorted(args.photos.iterdir()), Path(scratch, "card"), args.files)
        one = min(card.iterdir())
        for number in range(args.rounds):
            row = run_linepatrol(card, Path(scratch, "out"), args.files)
            others = {
                "peer": peer(args.peer_python, "photos", card),
                "peer with SAHI": peer(args.peer_python, "sahi", card),
                "decoding at full size": decode_only(card, 1),
                "decoding at half size": decode_only(card, 2),
            }
            for name, rate in others.items():
                row |= {f"{name}, photos/s": rate, f"linepatrol / {name}": row["linepatrol, photos/s"] / rate}
            cold = run("inspect", one, "--out", Path(scratch, f"one-{number}")).seconds
            theirs = peer(args.peer_python, "command", one)
            rounds.append(
                row | {"one photo, s": cold, "peer's command, s": theirs, "one photo / peer's": cold / theirs}
            )
    print(f"{args.files} files, {default_threads()} threads")
    show_rounds(rounds)


if __name__ == "__main__":
    main()
