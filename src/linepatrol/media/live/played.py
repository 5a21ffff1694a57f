"""A video or a bag, played at the pace at which it was recorded."""

import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from linepatrol.media.live.feed import Source
from linepatrol.media.recordings import Moment, Recording


class Played(Source):
    def __init__(self, path: Path, topics: Collection[str]) -> None:
        self.name, self._recording = path.resolve().name, Recording(path, topics)

    def moments(self, clock: Callable[[], float], stopping: threading.Event) -> Iterator[Moment]:
        began = None
        for moment in self._recording.moments():
            began = clock() - moment.time_s if began is None else began
            if stopping.wait(max(began + moment.time_s - clock(), 0)):
                return
            yield moment
        self.fault = self._recording.fault
