"""What the speed benchmarks share."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

COMMAND = [sys.executable, "-m", "linepatrol"]


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def start(*arguments) -> subprocess.Popen:
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)


def finish(process: subprocess.Popen) -> float:
    """Its peak memory in MB, as Linux counts it. `getrusage` would count this process's too."""
    peak_kb = 0
    while process.poll() is None:
        if found := re.search(rb"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_bytes()):
            peak_kb = int(found[1])
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"failed: {process.args}")
    return peak_kb / 1024


def run(*arguments) -> Run:
    started = time.perf_counter()
    peak_mb = finish(start(*arguments))
    return Run(time.perf_counter() - started, peak_mb)


def peer(python: Path, mode: str, source: Path) -> float:
    command = [python, Path(__file__).with_name("peer.py"), mode, source, python.parents[1] / "work"]
    return float(subprocess.check_output(command, text=True).split()[-1])


def make_card(originals: list[Path], folder: Path, count: int) -> Path:
    """Copies with distinct bytes, so that nothing can be served from a cache of results."""
    folder.mkdir()
    for index in range(count):
        (folder / f"{index:05}.jpg").write_bytes(originals[index % len(originals)].read_bytes() + b"%08d" % index)
    os.sync()  # Or the writing would go on while the first program is timed.
    return folder


def show_rounds(rounds: list[dict[str, float]]) -> None:
    print(f"Median (least to greatest) of {len(rounds)} rounds, taken in turns")
    for name in rounds[0]:
        values = [row[name] for row in rounds]
        print(f"{name:40}{statistics.median(values):8.2f}  ({min(values):.2f} to {max(values):.2f})")
