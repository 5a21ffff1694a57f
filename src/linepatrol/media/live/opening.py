"""From what a user types to a source."""

import re
from collections.abc import Collection
from pathlib import Path

from linepatrol.errors import UsageError, needing
from linepatrol.media.live.feed import Source
from linepatrol.media.live.played import Played
from linepatrol.media.recordings import is_recording


def open_source(text: str, topics: Collection[str] = ()) -> Source:
    kind, _, rest = text.partition(":")
    if kind == "ros2":
        with needing("ros"):
            from linepatrol.media.live.ros2 import Ros2
        return Ros2(text, [*topics, *[rest] * bool(rest)])
    if kind == "ros1":
        try:
            from linepatrol.media.live.ros1 import Ros1
        except ModuleNotFoundError as error:
            raise UsageError(f"this needs ROS 1's {error.name}; source your ROS installation's setup.bash") from error
        return Ros1(text, [*topics, *[rest] * bool(rest)])
    if kind == "camera" or text.startswith("/dev/video") or re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text):
        with needing("video"):
            from linepatrol.media.live.streams import Stream
        return Stream.at(text) if "://" in text else Stream.camera(rest or text)
    if not Path(text).exists() or not is_recording(Path(text)):
        # What was typed may be a mistyped URL with its password, so it is not repeated.
        raise UsageError("the source is not a video or a bag that exists, a URL, camera:N, ros2:TOPIC or ros1:TOPIC")
    return Played(Path(text), topics)
