"""Inspect the frames of a recording or a stream into a survey."""

import hashlib
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass

from linepatrol.inspector import Inspector
from linepatrol.media import Frame
from linepatrol.media.recordings import Moment, Sample
from linepatrol.results import PhotoResult
from linepatrol.runs.evidence import Evidence
from linepatrol.runs.tracking import Settled, Tracker


@dataclass
class Frames:
    """Those of one recording or stream."""

    name: str
    id: str
    inspector: Inspector
    evidence: Evidence
    store: Callable[[PhotoResult], None]
    film: Callable[[PhotoResult, Frame], None] | None = None
    reviewed_s: Container[float] = ()
    """These frames carry a reviewer's decisions over to the tracks of this run."""

    def inspect(self, moment: Moment) -> PhotoResult:
        photo_id = hashlib.sha256(f"{self.id} {moment.time_s:.6f}".encode()).hexdigest()[:12]
        result = self.inspector.inspect_frame(moment.frame(photo_id), self.name)
        return result.model_copy(update={"time_s": round(moment.time_s, 3), "recording": self.id})

    def keep(self, settled: Iterable[Settled]) -> None:
        for result, moment, is_best in settled:
            pictured = is_best or result.time_s in self.reviewed_s
            self.store(self.evidence.of_frame(result, moment.frame()) if pictured else result)
            if self.film:
                self.film(result, moment.frame())

    def inspect_all(self, samples: Iterable[Sample], tracker: Tracker, pool: Executor) -> Iterator[PhotoResult]:
        """This thread decodes and tracks, while the pool inspects."""
        pending: deque[tuple[Sample, Future[PhotoResult]]] = deque()

        def next_one() -> PhotoResult:
            sample, future = pending.popleft()
            result = tracker.add(sample, future.result())
            self.keep(tracker.settled())
            return result

        try:
            for sample in samples:
                pending.append((sample, pool.submit(self.inspect, sample.moment)))
                if len(pending) > self.inspector.threads + 1:
                    yield next_one()
            while pending:
                yield next_one()
        finally:
            self.keep(tracker.settled(all_of_them=True))
