"""Inspect many files into a survey."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from linepatrol.errors import UnreadablePhotoError, UsageError, needing
from linepatrol.inspector import Inspector
from linepatrol.media.discovery import Input, discover
from linepatrol.media.recordings import Recording, sampled
from linepatrol.reports import write_outputs
from linepatrol.results import PhotoResult
from linepatrol.runs.evidence import Evidence
from linepatrol.runs.frames import Frames
from linepatrol.runs.photos import Outcomes, on_threads, threads_for
from linepatrol.runs.tracking import Tracker
from linepatrol.survey import Assessment, Place, Survey, assess, prepare, read_towers
from linepatrol.survey.folder import annotated_video_of
from linepatrol.survey.recorder import Entry, Recorder
from linepatrol.survey.store import Setup

KNOWN = "known"
PathLike = str | os.PathLike[str]
_SPARE_THREADS = 1  # Keeps a core busy while another thread waits for a model or for the disk.
_LEAST_FPS = 0.1


@dataclass(frozen=True)
class RunOptions:
    full_size: bool = False
    fps: float = 4
    annotate_video: bool = False
    topics: tuple[str, ...] = ()
    ray: str | None = None

    def __post_init__(self) -> None:
        if not _LEAST_FPS <= self.fps < math.inf:
            raise UsageError(f"fps must be a number from {_LEAST_FPS} up, not {self.fps}")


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
    fps: float = RunOptions.fps,
    annotate_video: bool = False,
    topics: Sequence[str] = (),
    ray: str | None = None,
) -> Assessment:
    """Add photos, videos, bags and folders to the survey in `out`, and write its reports."""
    survey, options = Survey(out), RunOptions(full_size, fps, annotate_video, tuple(topics), ray)
    inputs = list_inputs(list(map(Path, paths)), survey)
    listed = read_towers(towers) if isinstance(towers, str | os.PathLike) else towers
    inspector = inspector or Inspector(threads=threads_for(inputs))
    prepare(survey, listed)
    inspect_files(inputs, inspector, survey, options)
    write_outputs(assessment := assess(survey))
    return assessment


def inspect_files(
    inputs: Sequence[Input],
    inspector: Inspector,
    survey: Survey,
    options: RunOptions = RunOptions(),
    on_progress: Callable[[float], None] = lambda files: None,
) -> Counter[str]:
    """Add the inputs to a survey, photos first. Counts them by status, and those done already as `KNOWN`."""
    tag = inspector.fingerprint + "f" * options.full_size
    setup = Setup(id=tag, settings=inspector.settings, started=datetime.now().astimezone())
    evidence, entries = Evidence(survey.folder, tag, options.full_size), [_entry(item) for item in inputs]
    photos, counts = {index: item for index, item in enumerate(inputs) if not item.is_recording}, Counter[str]()
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(inspector.threads + _SPARE_THREADS)
        stack.callback(pool.shutdown, cancel_futures=True)
        outcomes: Outcomes
        if options.ray and photos:
            with needing("ray"):
                from linepatrol.runs import cluster
            stack.enter_context(cluster.joined(options.ray))
            outcomes = cluster.on_cluster(photos, inspector, evidence, survey.done(tag))
        else:
            outcomes = on_threads(photos, inspector, evidence, survey.done(tag), pool)
        recorder = stack.enter_context(survey.recording(setup, entries))
        for index, outcome in stack.enter_context(closing(outcomes)):
            recorder.file(entries[index], outcome)
            counts[KNOWN if isinstance(outcome, str) else outcome.status] += 1
            on_progress(counts.total())
        run = _Recordings(inspector, survey, options, evidence, recorder, pool)
        for item, entry in zip(inputs, entries, strict=True):
            if item.is_recording:
                status = run.inspect(item, entry, lambda share: on_progress(counts.total() + share))
                counts[status] += 1
                on_progress(counts.total())
    return counts


def _entry(item: Input) -> Entry:
    size = os.path.getsize(item.file) if os.path.isfile(item.file) else None  # noqa: PTH113, PTH202 - Path.is_file can raise.
    return Entry(item.name, size, item.file.parent.resolve() / item.file.name)


@dataclass
class _Recordings:
    inspector: Inspector
    survey: Survey
    options: RunOptions
    evidence: Evidence
    recorder: Recorder
    pool: Executor

    def inspect(self, item: Input, entry: Entry, on_progress: Callable[[float], None]) -> str:
        """Returns its status."""
        recording = Recording(item.file, self.options.topics)
        try:
            id, positions = recording.identity()
        except (UnreadablePhotoError, UsageError) as error:
            self.recorder.file(entry, PhotoResult(status="failed", reason=str(getattr(error, "cause", error))))
            return "failed"
        done_as = f"{self.evidence.tag} {self.options.fps:g} {positions}"
        film = self.survey.folder / annotated_video_of(item.file.stem, id) if self.options.annotate_video else None
        # A copy that has lost its .SRT must not take the positions from the original.
        if (self.survey.done_as(id) or "").startswith(done_as) and (not film or film.exists()):
            self.recorder.file(entry, id)
            return KNOWN
        reviewed_s = self.recorder.begin(entry, id)
        with ExitStack() as stack:
            frames = Frames(
                item.name, id, self.inspector, self.evidence, lambda result: self.recorder.frame(id, result)
            )
            frames.reviewed_s = reviewed_s
            if film:
                with needing("video"):
                    from linepatrol.runs.annotated_video import annotated_video
                frames.film = stack.enter_context(annotated_video(film))
            # The tracks of a frame that is kept from an earlier run must not be taken for this run's.
            tracker = Tracker(self.inspector, f"{id[:8]}-{self.evidence.tag[:4]}-{self.options.fps:g}")
            samples = sampled(stack.enter_context(closing(recording.moments())), self.options.fps, reviewed_s)
            try:
                for result in frames.inspect_all(samples, tracker, self.pool):
                    on_progress(min((result.time_s or 0) / (recording.length_s or math.inf), 1))
            except OSError:
                raise  # The output cannot be written.
            except Exception as error:  # One recording must not cost the rest of the card.
                recording.fault = (
                    error.cause if isinstance(error, UnreadablePhotoError) else f"internal error: {error!r}"
                )
        self.recorder.end(entry, id, done_as, recording.fault)
        return "failed" if recording.fault else "inspected"
