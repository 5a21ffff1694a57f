"""Video for tests and benchmarks, made by moving a camera's window over a picture."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from linepatrol.geometry import Array

FPS = 30


def window(rgb: Array, middle_xy: Array, zoom: float, size_wh: tuple[int, int], roll_deg: float = 0) -> Array:
    """Past the picture's edge, its last pixels go on."""
    matrix = cv2.getRotationMatrix2D(np.asarray(middle_xy, dtype=float).tolist(), roll_deg, zoom)
    matrix[:, 2] += np.divide(size_wh, 2) - middle_xy
    return cv2.warpAffine(rgb, matrix, size_wh, borderMode=cv2.BORDER_REPLICATE)


def flown(
    rgb: Array, path: Iterable[tuple[float, float, float]], seconds: float, size_wh: tuple[int, int]
) -> Iterator[Array]:
    """Frames along (x, y, zoom) points that are evenly spread in time, with a gimbal's sway."""
    points = np.array(list(path), dtype=float)
    for time_s in np.arange(round(seconds * FPS)) / FPS:
        x, y, zoom = (np.interp(time_s, np.linspace(0, seconds, len(points)), values) for values in points.T)
        sway = 4 * np.sin(time_s * np.array([5.1, 3.7])) / zoom
        yield window(rgb, np.array([x, y]) + sway, zoom, size_wh, 1.5 * np.sin(1.3 * time_s))


def looped(clip: Path, output: av.container.OutputContainer) -> Iterator[av.Packet[av.VideoStream]]:
    """A clip's packets for another container, over and over, with their times running on."""
    with av.open(clip) as source:
        stream, ticks = output.add_stream_from_template(own := source.streams.video[0]), 0
        while True:
            source.seek(0)
            for packet in source.demux(own):
                if packet.pts is not None and packet.dts is not None:
                    packet.stream, packet.pts, packet.dts = stream, packet.pts + ticks, packet.dts + ticks
                    yield packet
            ticks += own.duration or 0


def write_clip(
    file: Path,
    frames: Iterable[Array],
    times_s: Iterable[float] | None = None,
    codec: str = "libx264",
    rotation_deg: int = 0,
    options: Mapping[str, str] | None = None,
) -> Path:
    """With its index first, and a key frame each second. `rotation_deg` turns it anticlockwise for display."""
    settings = {"preset": "superfast", "crf": "20", "g": str(FPS), **(options or {})}
    settings |= {"x265-params": "log-level=none"} if codec == "libx265" else {}
    times, tick_s = iter(times_s) if times_s else (count / FPS for count in range(10**9)), Fraction(1, 30000)
    with av.open(str(file), "w", container_options={"movflags": "faststart"}) as container:
        stream: Any = container.add_stream(codec, FPS, options=settings)
        stream.time_base = stream.codec_context.time_base = tick_s
        for number, rgb in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
                stream.set_display_rotation(rotation_deg)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            frame.pts, frame.time_base = round(next(times) / tick_s), tick_s
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file
