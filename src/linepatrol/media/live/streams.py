"""RTSP and FFmpeg's other streams, and cameras."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Self

import av

from linepatrol.errors import UsageError
from linepatrol.media.live.feed import Source, SourceLostError
from linepatrol.media.metadata import Metadata
from linepatrol.media.recordings import Moment
from linepatrol.media.recordings.video import Decoder

_TIMEOUT_S = 5
_LOW_DELAY = {"rtsp_transport": "tcp", "max_delay": "0", "analyzeduration": "200000", "fpsprobesize": "0"}
_HAD_TO_WAIT_S, _BEHIND_S = 0.002, 1
_HOPELESS = av.HTTPUnauthorizedError, av.HTTPForbiddenError, av.ProtocolNotFoundError


def without_secrets(url: str) -> str:
    """The host alone: cameras take passwords before an @, in the path and in the query."""
    scheme, _, rest = url.partition("://")
    before, _, after = rest.rpartition("@")
    host = re.split(r"[/?#]", after)[0]
    # With an @ in the path or the query, or a forgotten one, what looks like the host may be the password.
    sure = re.fullmatch(r"([\w.-]+|\[[\w:]+\])(:\d{1,5})?", host) and not re.search(r"[/?=]", before)
    return f"{scheme}://{host if sure else 'stream'}"


class Stream(Source):
    def __init__(self, name: str, address: str, device_format: str | None = None) -> None:
        self.name, self._address, self._format, self._has_worked = name, address, device_format, False

    @classmethod
    def at(cls, url: str) -> Self:
        return cls(without_secrets(url), url)

    @classmethod
    def camera(cls, which: str) -> Self:
        """By its number or its path; on Windows, by its name."""
        driver, address = {"win32": ("dshow", f"video={which}"), "darwin": ("avfoundation", which)}.get(
            sys.platform, ("v4l2", f"/dev/video{which}" if which.isdecimal() else which)
        )
        return cls(f"camera:{which}", address, driver)

    def moments(self, clock: Callable[[], float], stopping: threading.Event) -> Iterator[Moment]:
        try:
            with av.open(self._address, "r", self._format, _LOW_DELAY, timeout=_TIMEOUT_S) as container:
                if not container.streams.video:
                    raise SourceLostError("it has no video")
                if (ends := bool(container.duration)) and container.format.name != "rtsp":
                    raise UsageError(f"{self.name}: is a recording, not a stream; give it as a file")
                self._has_worked = True
                yield from self._decoded(container, clock, stopping)
        except (av.FFmpegError, OSError) as error:
            # Only the cause: the error's own text holds the URL.
            cause = "it does not answer" if isinstance(error, av.ExitError) else str(error.strerror)
            if isinstance(error, _HOPELESS) or (self._format and not self._has_worked):
                raise UsageError(f"{self.name}: {cause}") from None
            raise SourceLostError(cause) from None
        if not ends and not stopping.is_set():
            raise SourceLostError("the stream has ended")

    def _decoded(
        self, container: av.container.InputContainer, clock: Callable[[], float], stopping: threading.Event
    ) -> Iterator[Moment]:
        """A reader that has not had to wait for a while is behind, and skips to the next key frame."""
        decoder, skipping, started = Decoder(container, low_delay=True), True, False
        asked = waited = clock()
        for packet in container.demux(decoder.stream):
            if stopping.is_set():
                return
            waited = clock() if clock() - asked > _HAD_TO_WAIT_S else waited
            skipping = not packet.is_keyframe and (skipping or clock() - waited > _BEHIND_S)
            started |= not skipping
            self.skipped += skipping and started and packet.size > 0
            for frame in [] if skipping else decoder.frames(packet):
                yield decoder.moment(frame, clock(), Metadata(taken=datetime.now()))
            asked = clock()
