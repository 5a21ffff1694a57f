"""Inspect photo files. Each thread takes a photo from its bytes to its pictures, so decoding overlaps inference."""

import math
from collections import deque
from collections.abc import Container, Generator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress

import cv2
import psutil

from linepatrol.errors import UnreadablePhotoError
from linepatrol.inspector import Inspector
from linepatrol.media import PhotoFile, layout_of
from linepatrol.media.discovery import Input
from linepatrol.results import PhotoResult
from linepatrol.runs.evidence import Evidence

Outcomes = Generator[tuple[int, PhotoResult | str]]
"""Each input's number, with its result or the ID of a photo that is done."""

_THREAD_BYTES, _BYTES_PER_PIXEL = 200e6, 6  # The networks' buffers, and a photo with its halvings and its file.
_LOOKED_AT = 5


def default_threads() -> int:
    # Unlike os.cpu_count, OpenCV's count heeds affinity and a container's quota.
    return cv2.getNumberOfCPUs()


def threads_for(inputs: Sequence[Input]) -> int:
    """One for each core, as far as there is work, and as half the free memory holds photos of this size."""
    work, pixels = [item for item in inputs if not item.status], 20e6
    for item in work[:: len(work) // _LOOKED_AT + 1]:
        with suppress(UnreadablePhotoError):
            if item.file.is_file() and not item.is_recording:
                pixels = max(pixels, math.prod(layout_of(item.file).stored_wh))
    fitting = int(psutil.virtual_memory().available / 2 / (_THREAD_BYTES + _BYTES_PER_PIXEL * pixels))
    jobs = default_threads() if any(item.is_recording for item in work) else len(work)
    return max(min(default_threads(), fitting, jobs), 1)


def on_threads(
    items: Mapping[int, Input], inspector: Inspector, evidence: Evidence, done: set[str], pool: Executor
) -> Outcomes:
    pending: deque[tuple[int, Future[PhotoResult | str]]] = deque()

    def next_one() -> tuple[int, PhotoResult | str]:
        index, future = pending.popleft()
        if isinstance(outcome := future.result(), PhotoResult) and outcome.status == "inspected":
            done.add(outcome.photo_id or "")
        return index, outcome

    for index, item in items.items():
        pending.append((index, pool.submit(inspect_photo, item, inspector, evidence, done)))
        if len(pending) > 4 * inspector.threads:
            yield next_one()
    while pending:
        yield next_one()


def inspect_photo(item: Input, inspector: Inspector, evidence: Evidence, done: Container[str]) -> PhotoResult | str:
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
