"""Tell a recording, name it by its content, and read it with the library that it needs."""

import hashlib
from collections.abc import Collection, Generator
from dataclasses import dataclass
from pathlib import Path

from linepatrol.errors import UnreadablePhotoError, UsageError, needing
from linepatrol.media.recordings.moments import Moment
from linepatrol.media.recordings.telemetry import telemetry_beside

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".avi", ".ts", ".mts"})
_ROS2_SUFFIXES = frozenset({".mcap", ".db3"})
_PIECE_BYTES, _PIECES = 2**18, 16


def is_recording(path: Path) -> bool:
    """A folder is one if it is a ROS 2 bag."""
    try:
        if path.is_dir():
            names = list(path.iterdir()) if (path / "metadata.yaml").is_file() else []
            return any(_ROS2_SUFFIXES.intersection(name.suffixes) for name in names)
    except OSError:
        return False
    return path.suffix.lower() in VIDEO_SUFFIXES | _ROS2_SUFFIXES | {".bag"}


@dataclass
class Recording:
    path: Path
    topics: Collection[str] = ()
    fault: str | None = None
    """Why `moments` gave less than the whole."""
    length_s: float = 0
    """Known once `moments` has begun."""

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES and not self.path.is_dir()

    def identity(self) -> tuple[str, str]:
        """An ID of its pictures, and one of where their positions come from, which is empty if there is nothing.

        They are made of pieces from all through the files: reading gigabytes would hold up every run.
        """
        if self.is_video:
            telemetry = telemetry_beside(self.path)
            return _digest([self.path], ""), _digest([telemetry], "") if telemetry else ""
        whole = self.path.iterdir() if self.path.is_dir() else ()
        content = _digest(sorted(one for one in whole if _ROS2_SUFFIXES.intersection(one.suffixes)) or [self.path], "")
        with needing("ros"):
            from linepatrol.media.recordings.bags import topics_of
        topics = topics_of(self.path, self.topics)
        return _digest([], content + topics.image), topics.fix or ""

    def moments(self) -> Generator[Moment]:
        """Raises nothing that a file can cause: see `fault`."""

        def on_fault(fault: str) -> None:
            self.fault = fault

        def on_length(length_s: float) -> None:
            self.length_s = length_s

        try:
            if self.is_video:
                with needing("video"):
                    from linepatrol.media.recordings.video import video_moments
                yield from video_moments(self.path, on_fault, on_length)
            else:
                with needing("ros"):
                    from linepatrol.media.recordings.bags import bag_moments
                yield from bag_moments(self.path, self.topics, on_fault, on_length)
        except UnreadablePhotoError as error:
            self.fault = error.cause
        except (UsageError, OSError) as error:
            self.fault = str(error)


def _digest(files: list[Path], more: str) -> str:
    digest = hashlib.sha256(more.encode())
    for file in files:
        if not file.is_file():
            raise UnreadablePhotoError(str(file), "not a regular file")
        try:
            with file.open("rb") as content:
                if not (size := content.seek(0, 2)) and len(files) == 1 and file.suffix.lower() != ".srt":
                    raise UnreadablePhotoError(str(file), "the file is empty")
                digest.update(b"%d" % size)
                for piece in range(_PIECES):
                    content.seek(max(size - _PIECE_BYTES, 0) * piece // (_PIECES - 1))
                    digest.update(content.read(_PIECE_BYTES))
        except OSError as error:
            raise UnreadablePhotoError(str(file), error.strerror or str(error)) from error
    return digest.hexdigest()[:12]
