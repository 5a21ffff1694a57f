"""What ROS 1 and ROS 2 share: wait for the topics, subscribe, and turn messages into moments."""

import threading
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any

from linepatrol.errors import UnreadablePhotoError
from linepatrol.media.live.feed import Source, SourceLostError
from linepatrol.media.recordings import Moment
from linepatrol.media.recordings.ros_messages import COMPRESSED, IMAGE, Messages, Topics, choose_topics

FINDINGS_TOPIC = "/linepatrol/findings"
_SILENCE_S = 5


class RosSource(Source):
    def __init__(self, name: str, wanted: Collection[str]) -> None:
        self.name, self._wanted, self._messages = name, wanted, Messages(name)
        self._topics: Topics | None = None

    def _types(self) -> dict[str, str]:
        """Of the topics that are published now."""
        raise NotImplementedError

    def _subscribe(self, topic: str, kind: str) -> None:
        raise NotImplementedError

    def _received(self, wait_s: float) -> list[tuple[str, Any]]:
        """Topics and their messages, oldest first."""
        raise NotImplementedError

    def moments(self, clock: Callable[[], float], stopping: threading.Event) -> Iterator[Moment]:
        topics, heard, silence = self._topics or self._subscribed(), clock(), ""
        while not stopping.is_set():
            for topic, message in self._received(0.2):
                if topic == topics.fix:
                    self._messages.take_fix(message, clock())
                    continue
                try:
                    moment = self._messages.moment(message, clock(), datetime.now())
                except UnreadablePhotoError as error:
                    self.skipped, silence = self.skipped + 1, error.cause
                else:
                    heard, silence = clock(), ""
                    yield moment
            if clock() - heard > _SILENCE_S:
                raise SourceLostError(silence or f"no image on {topics.image}")

    def _subscribed(self) -> Topics:
        types = self._types()
        try:
            topics = choose_topics(self.name, types, self._wanted)
        except UnreadablePhotoError as error:
            published = {topic.strip("/") for topic in types}
            if {IMAGE, COMPRESSED} & {*types.values()} and all(name.strip("/") in published for name in self._wanted):
                raise
            raise SourceLostError(error.cause) from None  # Its node may not have started yet.
        for topic in filter(None, topics):
            self._subscribe(topic, types[topic])
        self._topics = topics
        return topics
