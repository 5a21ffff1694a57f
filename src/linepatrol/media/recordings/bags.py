"""Read ROS 1 and ROS 2 bags with rosbags, which needs no ROS."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from linepatrol.errors import UnreadablePhotoError
from linepatrol.media.recordings.moments import Moment
from linepatrol.media.recordings.ros_messages import Messages, Topics, choose_topics
from linepatrol.results import clock

_A_SET_CLOCK_S = 10**9  # A computer without a clock, or a simulation, counts from 1970.


class _BagPath(Path):
    """rosbags tells the kind of a bag by a suffix in lower case, and formats its path into an SQLite URI as it is."""

    @property
    def suffix(self) -> str:
        return "" if self.is_dir() else Path(self).suffix.lower()

    def __format__(self, spec: str) -> str:
        return str(self).replace("%", "%25").replace("#", "%23").replace("?", "%3F")


def _reader(bag: Path) -> AnyReader:
    """Older ROS 2 bags hold no message definitions. Those of images and positions have never changed."""
    return AnyReader([_BagPath(bag)], default_typestore=get_typestore(Stores.LATEST))


def _types(reader: AnyReader) -> dict[str, str]:
    return {one.topic: one.msgtype.rpartition("/")[2] for one in reader.connections if one.msgcount}


def topics_of(bag: Path, wanted: Collection[str]) -> Topics:
    try:
        with _reader(bag) as reader:
            types = _types(reader)
    except Exception as error:  # Each kind of storage fails in its own way.
        raise UnreadablePhotoError(str(bag), f"the bag cannot be read ({error})") from error
    return choose_topics(str(bag), types, wanted)


def bag_moments(
    bag: Path, wanted: Collection[str], on_fault: Callable[[str], None], on_length: Callable[[float], None]
) -> Iterator[Moment]:
    """Times are those at which the messages were recorded, from the bag's start."""
    messages, last_s, unread, cause = Messages(str(bag)), None, 0, ""
    try:
        with _reader(bag) as reader:
            topics = choose_topics(str(bag), _types(reader), wanted)
            on_length(reader.duration / 1e9)
            for connection, time_ns, data in reader.messages(
                [one for one in reader.connections if one.topic in topics]
            ):
                message, time_s = reader.deserialize(data, connection.msgtype), (time_ns - reader.start_time) / 1e9
                if connection.topic == topics.fix:
                    messages.take_fix(message, time_s)
                elif last_s is None or time_s > last_s:
                    taken = datetime.fromtimestamp(time_ns / 1e9) if time_ns / 1e9 > _A_SET_CLOCK_S else None
                    try:
                        moment, last_s = messages.moment(message, time_s, taken), time_s
                    except UnreadablePhotoError as error:
                        unread, cause = unread + 1, error.cause
                    else:
                        yield moment
    except UnreadablePhotoError:
        raise
    except Exception as error:
        where = "" if last_s is None else f" after {clock(last_s)}; the frames up to there were inspected"
        on_fault(f"the bag cannot be read{where} ({error})")
        return
    if unread:
        on_fault(f"{unread:,} of its images could not be read: {cause}")
