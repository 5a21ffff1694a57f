"""Decode video with PyAV."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from linepatrol.errors import UnreadablePhotoError
from linepatrol.geometry import Array
from linepatrol.media.metadata import Metadata
from linepatrol.media.recordings.moments import Moment, grey_size
from linepatrol.media.recordings.telemetry import Telemetry, telemetry_beside
from linepatrol.results import clock

MAX_FRAME_PIXELS = 8192 * 8192
# FFmpeg goes by content, and a playlist named as a video would send it to other files or to the network.
_FILES_ONLY = {"protocol_whitelist": "file", "format_whitelist": "mov,matroska,avi,mpegts"}
_SLACK_S = 0.2
_NO_INDEX = (
    "not a video, or one that was cut off before its index was written; "
    "switching the drone on with the card in it may repair it"
)


def open_video(file: Path) -> InputContainer:
    try:
        container = av.open(f"file:{file}", container_options=_FILES_ONLY)
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else _NO_INDEX
        raise UnreadablePhotoError(str(file), cause) from None
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise UnreadablePhotoError(str(file), "it holds no video that can be decoded")
    return container


class Decoder:
    """A container's first video, packet by packet."""

    def __init__(self, container: InputContainer, low_delay: bool = False) -> None:
        self.stream, self._shrinker = container.streams.video[0], VideoReformatter()
        self._owed, self._corrupt, self._interlaced = 0, 0, False
        self._first_key: int | None = None
        # Threads that take a frame each hold as many frames back.
        self.stream.codec_context.thread_type = "SLICE" if low_delay else "AUTO"
        self.stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}

    @property
    def damaged(self) -> int:
        """Known once the last packet is in. H.265 drops a bad frame, and those that lean on it, without a word."""
        return self._corrupt + (0 if self._interlaced else max(self._owed, 0))

    def frames(self, packet: av.Packet[Any]) -> list[av.VideoFrame]:
        if self._first_key is None and packet.is_keyframe:
            self._first_key = packet.pts or 0
        # What shows before the first key frame leans on frames that were cut away.
        shown = self._first_key is not None and (packet.pts is None or packet.pts >= self._first_key)
        self._owed += bool(shown and packet.size and not packet.is_discard)
        try:
            frames = self.stream.decode(packet)
        except av.InvalidDataError, av.ArgumentError:
            return []
        self._owed -= len(frames)
        self._corrupt += sum(frame.is_corrupt for frame in frames)
        self._interlaced |= any(frame.interlaced_frame for frame in frames)  # Each field may be a packet.
        return frames

    def moment(self, frame: av.VideoFrame, time_s: float, metadata: Metadata) -> Moment:
        size, turns = (frame.width, frame.height), round(frame.rotation / 90) % 4

        def decode(scale: float) -> Array:
            width, height = (max(side >> math.floor(-math.log2(scale)), 1) for side in size)
            pixels = VideoReformatter().reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray()
            return np.ascontiguousarray(np.rot90(pixels, turns))

        grey = self._shrinker.reformat(frame, *grey_size(size), "gray", interpolation="AREA").to_ndarray()
        upright = (size[1], size[0]) if turns % 2 else size
        return Moment(time_s, np.rot90(grey, turns).copy(), upright, decode, metadata)


def video_moments(file: Path, on_fault: Callable[[str], None], on_length: Callable[[float], None]) -> Iterator[Moment]:
    """Every frame that can be decoded. What could not be is told to `on_fault` at the end."""
    telemetry, time_s, end_s, broke, corrupt = Telemetry(telemetry_beside(file)), -1.0, 0.0, False, 0
    with open_video(file) as container:
        stream = (decoder := Decoder(container)).stream
        tick_s, first, step_s = (
            float(stream.time_base or 0),
            stream.start_time or 0,
            1 / float(stream.average_rate or 30),
        )
        # Matroska gives only the whole file's length, from time 0 to the end of its longest stream.
        from_s, length_s = first * tick_s, (stream.duration or 0) * tick_s
        from_s, length_s = (from_s, length_s) if length_s else (0, (container.duration or 0) / av.time_base)
        on_length(length_s)
        try:
            for packet in container.demux(stream) if stream.duration else container.demux():
                if packet.size and (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                    own_tick_s, broke, corrupt = float(packet.time_base or 0), packet.is_corrupt, corrupt + broke
                    end_s = max(end_s, ticks * own_tick_s - from_s + ((packet.duration or 0) * own_tick_s or step_s))
                for frame in decoder.frames(packet) if packet.stream is stream else ():
                    own_s = -1 if frame.pts is None else (frame.pts - first) * tick_s
                    time_s = own_s if own_s > time_s else max(time_s + step_s, 0)
                    yield decoder.moment(frame, time_s, telemetry.at(time_s))
        except av.FFmpegError:
            broke = True
    if time_s < 0:
        on_fault("none of its frames could be decoded")
    elif broke or end_s < length_s - _SLACK_S:
        whole = f" of {clock(length_s)}" * (end_s < length_s - _SLACK_S)
        on_fault(f"the video is cut short at {clock(time_s)}{whole}; the frames up to there were inspected")
    elif damaged := max(decoder.damaged, corrupt):
        on_fault(f"{damaged:,} of its frames are damaged; the others were inspected")
