"""What bags and live topics share: choosing topics by their type, and reading `sensor_msgs`."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import cv2
import numpy as np

from linepatrol.errors import UnreadablePhotoError
from linepatrol.geometry import Array
from linepatrol.media.metadata import Metadata, fix
from linepatrol.media.photos import PhotoFile, check_size, eight_bits
from linepatrol.media.recordings.moments import Moment
from linepatrol.results import Position

IMAGE, COMPRESSED, FIX = "Image", "CompressedImage", "NavSatFix"
_FIX_HOLDS_S = 2
# Bytes for each pixel of a row, and the conversion. OpenCV names a Bayer pattern from its second row and column.
_ENCODINGS = {
    "rgb8": (3, None),
    **dict.fromkeys(("bgr8", "8UC3"), (3, cv2.COLOR_BGR2RGB)),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    **dict.fromkeys(("mono8", "8UC1"), (1, cv2.COLOR_GRAY2RGB)),
    "mono16": (2, cv2.COLOR_GRAY2RGB),
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}


class Topics(NamedTuple):
    image: str
    fix: str | None


def choose_topics(source: str, types: Mapping[str, str], wanted: Collection[str]) -> Topics:
    """`types` has each topic's message type, without its package."""

    def one_of(*kinds: str) -> str | None:
        fitting = sorted(topic for topic, kind in types.items() if kind in kinds)
        named = [topic for topic in fitting if topic.strip("/") in {name.strip("/") for name in wanted}]
        if len(fitting := named or fitting) > 1:
            raise UnreadablePhotoError(
                source, f"choose one of its {kinds[0]} topics with --topic: {', '.join(fitting)}"
            )
        return fitting[0] if fitting else None

    usable = {topic.strip("/") for topic, kind in types.items() if kind in (IMAGE, COMPRESSED, FIX)}
    absent = [name for name in wanted if name.strip("/") not in usable]
    if absent or not (image := one_of(IMAGE, COMPRESSED)):
        listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(types.items())) or "none"
        lacking = f"image or position topic {absent[0]}" if absent else "image topic"
        raise UnreadablePhotoError(source, f"it has no {lacking}; its topics are: {listed}")
    return Topics(image, one_of(FIX))


class Messages:
    """Gives each image the latest position."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._fix: tuple[float, Position | None] = 0, None

    def take_fix(self, message: Any, time_s: float) -> None:
        self._fix = time_s, fix(message.latitude, message.longitude) if message.status.status >= 0 else None

    def moment(self, message: Any, time_s: float, taken: datetime | None) -> Moment:
        fixed_s, position = self._fix
        metadata = Metadata(position=position if time_s - fixed_s <= _FIX_HOLDS_S else None, taken=taken)
        if hasattr(message, "encoding"):
            return Moment.of_pixels(time_s, self._rgb(message), metadata)
        frame = PhotoFile(self._source, bytes(message.data), "").frame()
        return Moment.of_pixels(time_s, frame.overview(max(frame.size_wh)), metadata)

    def _rgb(self, image: Any) -> Array:
        if image.encoding not in _ENCODINGS:
            cause = f"its images are {image.encoding!r}; the encodings that are read are {', '.join(_ENCODINGS)}"
            raise UnreadablePhotoError(self._source, cause)
        check_size(self._source, (image.width, image.height))
        (depth, conversion), rows = _ENCODINGS[image.encoding], image.height
        rows += rows // 2 * image.encoding.startswith("nv")
        data = np.frombuffer(image.data, np.uint8)
        if image.step < depth * image.width or len(data) < rows * image.step:
            raise UnreadablePhotoError(self._source, "an image has fewer bytes than its size needs")
        pixels = data[: rows * image.step].reshape(rows, -1)[:, : depth * image.width].reshape(rows, -1, depth)
        if image.encoding == "mono16":
            pixels = eight_bits(pixels.view(">u2" if image.is_bigendian else "<u2"))
        return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)
