"""Inspect many files. Each thread takes a photo from its bytes to its pictures, so decoding overlaps inference."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import cv2

from linepatrol.errors import UnreadablePhotoError, UsageError
from linepatrol.inspector import Inspector
from linepatrol.media import open_frame
from linepatrol.media.discovery import Input, discover
from linepatrol.results import STOPPED, PhotoResult
from linepatrol.runs.evidence import with_evidence
from linepatrol.survey import Run, Survey, Totals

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


def inspect_files(
    inputs: Sequence[Input],
    inspector: Inspector,
    survey: Survey,
    full_size: bool = False,
    on_result: Callable[[PhotoResult], None] = lambda result: None,
) -> Totals:
    """Store one result for each input, in order. If the run is stopped, those not reached are stored as skipped."""
    totals = Totals()
    pending: deque[Future[PhotoResult]] = deque()
    run = Run(started=datetime.now().astimezone(), files=len(inputs), settings=inspector.settings)
    with survey.recording(run) as record, ThreadPoolExecutor(inspector.threads + _SPARE_THREADS) as pool:

        def store_next() -> None:
            record(result := pending.popleft().result())
            totals.add(result)
            on_result(result)

        try:
            for item in inputs:
                pending.append(pool.submit(_inspect, item, inspector, survey, full_size))
                if len(pending) > 4 * inspector.threads:
                    store_next()
            while pending:
                store_next()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for item in inputs[totals.files.total() :]:
                record(PhotoResult(path=item.name, status="skipped", reason=STOPPED))
    return totals


def _inspect(item: Input, inspector: Inspector, survey: Survey, full_size: bool) -> PhotoResult:
    if item.status:
        return PhotoResult(path=item.name, status=item.status, reason=item.reason)
    try:
        frame = open_frame(item.file)
        return with_evidence(inspector.inspect_frame(frame, item.name), frame, survey, full_size)
    except UnreadablePhotoError as error:
        return PhotoResult(path=item.name, status="failed", reason=error.cause)
    except OSError:
        raise  # The output cannot be written, and no later photo would fare better.
    except Exception as error:  # A fault of ours on one photo must not cost the rest of the card.
        return PhotoResult(path=item.name, status="failed", reason=f"internal error: {error!r}")
