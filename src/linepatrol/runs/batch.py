"""Inspect many files. Each thread takes a photo from its bytes to its pictures, so decoding overlaps inference."""

import os
from collections import Counter, deque
from collections.abc import Callable, Container, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import cv2

from linepatrol.errors import UnreadablePhotoError, UsageError
from linepatrol.inspector import Inspector
from linepatrol.media import PhotoFile
from linepatrol.media.discovery import Input, discover
from linepatrol.reports import write_outputs
from linepatrol.results import PhotoResult
from linepatrol.runs.evidence import Evidence
from linepatrol.survey import Assessment, Place, Survey, assess, prepare, read_towers
from linepatrol.survey.store import Entry, Setup

KNOWN = "known"
PathLike = str | os.PathLike[str]
_SPARE_THREADS = 1  # Keeps a core busy while another thread waits for a model or for the disk.
_MAX_THREADS = 8  # A cap on memory: each thread holds a decoded photo.


def default_threads() -> int:
    # Unlike os.cpu_count, OpenCV's count heeds affinity and a container's quota.
    return min(cv2.getNumberOfCPUs(), _MAX_THREADS)


def list_inputs(paths: Sequence[Path], survey: Survey) -> list[Input]:
    if survey.folder.exists() and not survey.folder.is_dir():
        raise UsageError(f"{survey.folder}: is a file; results need a folder")
    for path in paths:
        if any(
            survey.owns(part) and part.parent == survey.folder.resolve()
            for part in (path.resolve(), *path.resolve().parents)
        ):
            raise UsageError(f"{path}: is output that this run would replace; choose another --out")
    inputs = discover(paths, survey.owns)
    if all(item.status == "skipped" for item in inputs):
        reasons = "; ".join(sorted({item.reason or "" for item in inputs})) or "no files"
        raise UsageError(f"nothing to inspect in {', '.join(map(str, paths))} ({reasons})")
    return inputs


def inspect_into(
    out: PathLike,
    *paths: PathLike,
    inspector: Inspector | None = None,
    towers: PathLike | list[Place] | None = None,
    full_size: bool = False,
) -> Assessment:
    """Add photos and folders to the survey in `out`, and write its reports."""
    survey = Survey(out)
    inputs, listed = (
        list_inputs(list(map(Path, paths)), survey),
        read_towers(towers) if isinstance(towers, str | os.PathLike) else towers,
    )
    inspector = inspector or Inspector(threads=default_threads())
    prepare(survey, listed)
    inspect_files(inputs, inspector, survey, full_size)
    write_outputs(assessment := assess(survey))
    return assessment


def inspect_files(
    inputs: Sequence[Input],
    inspector: Inspector,
    survey: Survey,
    full_size: bool = False,
    on_file: Callable[[], None] = lambda: None,
) -> Counter[str]:
    """Add the inputs to a survey, in order. Counts them by status, and those that it had done already as `KNOWN`."""
    tag = inspector.fingerprint + "f" * full_size
    setup, evidence = (
        Setup(id=tag, settings=inspector.settings, started=datetime.now().astimezone()),
        Evidence(survey.folder, tag, full_size),
    )
    entries, done, counts = [_entry(item) for item in inputs], survey.done(tag), Counter[str]()
    pending: deque[Future[PhotoResult | str]] = deque()
    with survey.recording(setup, entries) as record, ThreadPoolExecutor(inspector.threads + _SPARE_THREADS) as pool:

        def store_next() -> None:
            record(entries[counts.total()], outcome := pending.popleft().result())
            counts[KNOWN if isinstance(outcome, str) else outcome.status] += 1
            if isinstance(outcome, PhotoResult) and outcome.status == "inspected":
                done.add(outcome.photo_id or "")
            on_file()

        try:
            for item in inputs:
                pending.append(pool.submit(_inspect, item, inspector, evidence, done))
                if len(pending) > 4 * inspector.threads:
                    store_next()
            while pending:
                store_next()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return counts


def _entry(item: Input) -> Entry:
    size = os.path.getsize(item.file) if os.path.isfile(item.file) else None  # noqa: PTH113, PTH202 - Path.is_file can raise.
    return Entry(item.name, size, item.file.parent.resolve() / item.file.name)


def _inspect(item: Input, inspector: Inspector, evidence: Evidence, done: Container[str]) -> PhotoResult | str:
    """A result, or the ID of a photo that is done."""
    if item.status:
        return PhotoResult(path=item.name, status=item.status, reason=item.reason)
    photo_id = None
    try:
        if (photo_id := (file := PhotoFile.read(item.file)).photo_id) in done:
            return photo_id
        frame = file.frame()
        return evidence.added_to(inspector.inspect_frame(frame, item.name), frame)
    except UnreadablePhotoError as error:
        return PhotoResult(path=item.name, photo_id=photo_id, status="failed", reason=error.cause)
    except OSError:
        raise  # The output cannot be written, and no later photo would fare better.
    except Exception as error:  # A fault of ours on one photo must not cost the rest of the card.
        return PhotoResult(path=item.name, photo_id=photo_id, status="failed", reason=f"internal error: {error!r}")
