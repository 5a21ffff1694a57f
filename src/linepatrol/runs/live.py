"""Inspect a live source's newest frame, again and again."""

import hashlib
import os
import statistics
import threading
import time
from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from linepatrol.inspector import Inspector
from linepatrol.media.live import Feed, Source, open_source
from linepatrol.reports import write_outputs
from linepatrol.results import STOPPED, Finding, PhotoResult
from linepatrol.runs.evidence import Evidence
from linepatrol.runs.frames import Frames
from linepatrol.runs.tracking import Tracker
from linepatrol.survey import Assessment, Place, Survey, assess, prepare, read_towers
from linepatrol.survey.recorder import Entry
from linepatrol.survey.store import Setup

Event = dict[str, Any]
_STATUS_S = 5
_BULKY: Any = {"findings": {"__all__": {"curves"}}}


def watch_into(
    out: str | os.PathLike[str],
    source: str,
    *,
    inspector: Inspector | None = None,
    towers: str | os.PathLike[str] | list[Place] | None = None,
    topics: Collection[str] = (),
    on_event: Callable[[Event], None] = lambda event: None,
    stop: threading.Event | None = None,
) -> Assessment:
    """Add what a live source shows to the survey in `out`, until it ends or `stop` is set. Then write the reports."""
    survey, opened, inspector = Survey(out), open_source(source, topics), inspector or Inspector()
    prepare(survey, read_towers(towers) if isinstance(towers, str | os.PathLike) else towers)
    setup = Setup(id=inspector.fingerprint, settings=inspector.settings, started=datetime.now().astimezone())
    entry, lock = Entry(opened.name, None, Path(opened.name)), threading.Lock()
    id = hashlib.sha256(f"{opened.name} {setup.started}".encode()).hexdigest()[:12]

    def tell(event: str, **fields: object) -> None:
        with lock:
            on_event({"event": event, "at": datetime.now().isoformat(timespec="milliseconds"), **fields})

    with survey.recording(setup, []) as recorder:
        frames = Frames(opened.name, id, inspector, Evidence(survey.folder, setup.id), partial(recorder.frame, id))
        recorder.begin(entry, id)
        tell("started", source=opened.name)
        fault: str | None = STOPPED
        try:
            fault = _watch(opened, frames, tell, stop or threading.Event())
        except Exception as error:
            fault = str(getattr(error, "cause", error))
            raise
        finally:
            recorder.end(entry, id, "", fault)
            write_outputs(assessment := assess(survey))
    return assessment


def _watch(source: Source, frames: Frames, tell: Callable[..., None], stop: threading.Event) -> str | None:
    """Returns why it gave less than it should have, if it did."""

    def on_defect(result: PhotoResult, finding: Finding) -> None:
        where = result.model_dump(include={"time_s", "position"})
        tell("defect", **where, **finding.model_dump(include={"track", "kind", "box", "confidence", "disc", "count"}))

    tracker, delays, inspected, told = (
        Tracker(frames.inspector, frames.id, on_defect),
        list[float](),
        0,
        time.monotonic(),
    )
    with Feed(source, tell) as feed:
        try:
            while not (stop.is_set() or feed.ended):
                if newest := feed.newest(0.2):
                    sample, arrived = newest
                    result = tracker.add(sample, frames.inspect(sample.moment))
                    source.publish(result.model_dump_json(exclude=_BULKY))
                    delays.append(time.monotonic() - arrived)
                    inspected += 1
                    frames.keep(tracker.settled())
                elif time.monotonic() - told > _STATUS_S and not delays:
                    frames.keep(tracker.settled(all_of_them=True))
                if time.monotonic() - told > _STATUS_S:
                    delay_ms = round(1000 * statistics.median(delays)) if delays else None
                    tell("status", inspected=inspected, dropped=feed.dropped, delay_ms=delay_ms)
                    told, delays = time.monotonic(), []
        finally:
            frames.keep(tracker.settled(all_of_them=True))
    fault = source.fault or (None if inspected else "no frame arrived")
    tell("stopped", inspected=inspected, dropped=feed.dropped, fault=fault)
    return fault
