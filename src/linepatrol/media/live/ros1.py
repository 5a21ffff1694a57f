"""ROS 1 topics, through the rospy of the user's ROS installation."""

import queue
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import rosgraph
import rospy
import sensor_msgs.msg
from std_msgs.msg import String

from linepatrol.media.live.feed import SourceLostError
from linepatrol.media.live.topics import FINDINGS_TOPIC, RosSource

_BUFFER_BYTES = 2**26  # With less than an image, rospy lets old ones pile up in the socket.


class Ros1(RosSource):
    def __init__(self, name: str, wanted: Collection[str]) -> None:
        super().__init__(name, wanted)
        self._queue = queue.Queue[tuple[str, Any]](maxsize=8)
        self._publisher: Any = None

    def _types(self) -> dict[str, str]:
        try:
            published = rosgraph.Master("/linepatrol").getPublishedTopics("")
        except (OSError, rosgraph.MasterException) as error:
            raise SourceLostError("the ROS master does not answer") from error
        return {topic: kind.rpartition("/")[2] for topic, kind in published}

    def _subscribe(self, topic: str, kind: str) -> None:
        def keep(message: Any) -> None:
            try:
                self._queue.put_nowait((topic, message))
            except queue.Full:
                self.skipped += 1

        if self._publisher is None:
            rospy.init_node("linepatrol", argv=[], anonymous=True, disable_signals=True, disable_rosout=True)
            self._publisher = rospy.Publisher(FINDINGS_TOPIC, String, queue_size=10)
        own = getattr(sensor_msgs.msg, kind)
        rospy.Subscriber(topic, own, keep, queue_size=1, buff_size=_BUFFER_BYTES, tcp_nodelay=True)

    def _received(self, wait_s: float) -> list[tuple[str, Any]]:
        with suppress(queue.Empty):
            return [self._queue.get(timeout=wait_s)]
        return []

    def publish(self, text: str) -> None:
        self._publisher.publish(text)
