"""A recording's inspected frames with their results drawn on, as a video."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from linepatrol.files import replacing
from linepatrol.media import Frame
from linepatrol.results import PhotoResult
from linepatrol.runs.drawing import annotate

_WIDTH_PX, _TICK_S = 1280, Fraction(1, 1000)


@contextmanager
def annotated_video(file: Path) -> Iterator[Callable[[PhotoResult, Frame], None]]:
    """Each frame keeps its time, so the video plays at the recording's pace. With no frame there is no file."""
    with ExitStack() as stack:
        stream: Any = None

        def add(result: PhotoResult, frame: Frame) -> None:
            nonlocal stream
            pixels = frame.overview(_WIDTH_PX).copy()
            annotate(pixels, result, pixels.shape[1] / frame.size_wh[0])
            if stream is None:
                container = stack.enter_context(av.open(f"file:{stack.enter_context(replacing(file))}", "w", "mp4"))
                stream = container.add_stream("h264", options={"preset": "veryfast"}, time_base=_TICK_S)
                stream.codec_context.height, stream.codec_context.width = (side + side % 2 for side in pixels.shape[:2])
                stream.codec_context.time_base = _TICK_S
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
            picture.pts, picture.time_base = round((result.time_s or 0) / _TICK_S), _TICK_S
            stream.container.mux(stream.encode(picture))

        yield add
        if stream is not None:
            stream.container.mux(stream.encode())
