"""Read a source in a thread of its own, keep its newest frame, and connect again when it is lost."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Self

from linepatrol.geometry import Array
from linepatrol.media.recordings.moments import Moment, Sample, remember, witnesses_among

_RETRY_S = 1
_MOST_GREYS = 120


class SourceLostError(Exception):
    """It may come back."""


class Source:
    name: str
    """As it is shown and stored: with no password."""
    skipped = 0
    """Frames that were not even decoded, to catch up."""
    fault: str | None = None
    """Why one that has ended gave less than the whole."""

    def moments(self, clock: Callable[[], float], stopping: threading.Event) -> Iterator[Moment]:
        """From one connection, as they arrive. Raises `SourceLostError`, or returns if there will be no more."""
        raise NotImplementedError

    def publish(self, text: str) -> None:
        """Hand a result back, where the source has a way."""


class Feed:
    def __init__(self, source: Source, on_event: Callable[..., None]) -> None:
        self._source, self._on_event, self._started = source, on_event, time.monotonic()
        self._news, self._stopping = threading.Condition(), threading.Event()
        self._recent, self._greys = deque[Moment](), deque[Array](maxlen=_MOST_GREYS)
        self._arrived, self._received, self._taken, self._ended = 0.0, 0, 0, False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stopping.set()
        self._thread.join(6)

    @property
    def ended(self) -> bool:
        return self._ended and not self._greys

    @property
    def dropped(self) -> int:
        with self._news:
            return self._received - self._taken - bool(self._greys) + self._source.skipped

    def newest(self, wait_s: float) -> tuple[Sample, float] | None:
        """With the time at which it arrived. None if there is no new one by then."""
        with self._news:
            self._news.wait_for(lambda: self._greys or self._ended, wait_s)
            if self._error:
                raise self._error
            if not self._greys:
                return None
            sample = Sample(moment := self._recent[-1], list(self._greys), witnesses_among(self._recent, moment))
            self._greys.clear()
            self._taken += 1
            return sample, self._arrived

    def _read(self) -> None:
        told: str | None = ""
        try:
            while not self._stopping.is_set():
                try:
                    for moment in self._source.moments(lambda: time.monotonic() - self._started, self._stopping):
                        if told is not None:
                            self._on_event("connected", width=moment.size_wh[0], height=moment.size_wh[1])
                            told = None
                        self._keep(moment)
                    break
                except SourceLostError as error:
                    if told != str(error):
                        self._on_event("disconnected", reason=(told := str(error)))
                    self._stopping.wait(_RETRY_S)
        except Exception as error:
            self._error = error
        with self._news:
            self._ended = True
            self._news.notify()

    def _keep(self, moment: Moment) -> None:
        with self._news:
            remember(moment, self._recent)
            self._greys.append(moment.grey)
            self._arrived, self._received = time.monotonic(), self._received + 1
            self._news.notify()
