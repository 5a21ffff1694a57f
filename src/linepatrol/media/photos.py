"""Open a photo file, a PIL image or an array as a frame."""

import hashlib
import io
import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from linepatrol.errors import UnreadablePhotoError
from linepatrol.geometry import Array
from linepatrol.media.frame import Frame
from linepatrol.media.metadata import metadata_of

PhotoSource = str | os.PathLike[str] | Image.Image | Array

PHOTO_SUFFIXES = frozenset({".bmp", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 250_000_000
MAX_SIDE_PX = 32_000  # OpenCV's remap addresses pixels with 16 bits.
MAX_FILE_BYTES = 2 * 1024**3
_HARMLESS = re.compile(r"extraneous bytes before marker 0x(?!d[0-7])|Invalid SOS parameters|unknown JFIF revision")
"""What cameras and editors leave in sound files. Stray bytes before a restart marker are damage."""
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_RESAVE = "if it looks whole in a viewer, save a copy from there"
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE_PX:,} pixels a side"

# Pillow's own guard would warn about real photos of 100 MP and refuse those of 200 MP.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# EXIF orientation: (swap the axes, then the step through rows, the step through columns).
_UPRIGHT = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}


class Layout(NamedTuple):
    stored_wh: tuple[int, int]
    upright_wh: tuple[int, int]
    to_upright: Array
    """The affine map from the stored pixels."""


def layout_of(path: Path) -> Layout:
    """From the header alone. Raises `UnreadablePhotoError` with the cause."""
    with _explained(str(path)), Image.open(path, formats=_FORMATS) as image:
        check_size(str(path), image.size)
        # Pillow shows a TIFF upright, and would decode a PNG to look for tags after its pixels.
        tagged = image.format != "TIFF" and (image.format != "PNG" or "exif" in image.info)
        swap, row_step, column_step = _turn(image) if tagged else (0, 1, 1)
        stored, steps = image.size, np.array([column_step, row_step])
    upright = (stored[1], stored[0]) if swap else stored
    return Layout(
        stored, upright, np.column_stack([np.diag(steps) @ np.eye(2)[:: -1 if swap else 1], (steps < 0) * upright])
    )


def _turn(image: Image.Image) -> tuple[int, int, int]:
    return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0, 1, 1))


def open_frame(source: PhotoSource) -> Frame:
    """Decode a photo, upright. Raises `UnreadablePhotoError` with the cause."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim != 3 or source.shape[2] != 3 or not source.size:
            found = f"{source.dtype} with shape {source.shape}"
            raise UnreadablePhotoError("array", f"expected uint8 RGB with shape (height, width, 3), got {found}")
        check_size("array", source.shape[:2])
        pixels = np.ascontiguousarray(source)
        return Frame.from_pixels(pixels, _content_id(pixels.data))
    if isinstance(source, Image.Image):
        return _frame_of(source, "image", None)
    if not isinstance(source, str | os.PathLike):
        raise UnreadablePhotoError(type(source).__name__, "expected a path, a PIL image or an RGB array")
    return PhotoFile.read(Path(source)).frame()


@dataclass(frozen=True)
class PhotoFile:
    """A file's bytes, which tell whether it is known before any time goes on decoding it."""

    name: str
    data: bytes
    photo_id: str

    @classmethod
    def read(cls, path: Path) -> Self:
        with _explained(str(path)):
            if not stat.S_ISREG((info := path.stat()).st_mode):
                raise UnreadablePhotoError(str(path), "not a regular file")
            if info.st_size > MAX_FILE_BYTES:
                raise UnreadablePhotoError(
                    str(path), f"larger than the limit of {MAX_FILE_BYTES // 1024**3} GiB a file"
                )
            if not (data := path.read_bytes()):
                raise UnreadablePhotoError(str(path), "the file is empty")
        return cls(str(path), data, _content_id(data))

    def frame(self) -> Frame:
        with _explained(self.name):
            return _frame_of(Image.open(io.BytesIO(self.data), formats=_FORMATS), self.name, self)


def _frame_of(image: Image.Image, name: str, file: PhotoFile | None) -> Frame:
    data = file.data if file else None
    check_size(name, image.size)
    fast = data is not None and isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode in ("RGB", "L")
    with _explained(name):
        # Loading comes first: Pillow turns a TIFF upright as it loads, and drops the tag.
        stored = None if fast else _rgb(image)
        swap, row_step, column_step = _turn(image)
        metadata = metadata_of(image)
    width, height = image.size

    def decode(scale: float) -> Array:
        pixels = stored
        if pixels is None:
            # libjpeg-turbo has vector code only for scales of 1/2, 1/4 and 1/8.
            shrink = min(2 ** math.floor(-math.log2(scale)), 8)
            # Most of the time goes on the entropy coding. Full size is little dearer than half, and saves decoding
            # it all again for one conductor.
            shrink = 1 if shrink == 2 else shrink
            with _explained(name):
                pixels = _jpeg(data or b"", -(-width // shrink), -(-height // shrink))
        return np.ascontiguousarray((pixels.swapaxes(0, 1) if swap else pixels)[::row_step, ::column_step])

    photo_id = file.photo_id if file else _content_id(image.tobytes())
    return Frame((height, width) if swap else (width, height), decode, photo_id, metadata)


def _jpeg(data: bytes, min_width: int, min_height: int) -> Array:
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, min_width=min_width, min_height=min_height))
    except ValueError as error:
        if not _HARMLESS.search(str(error)):
            raise
    # Pillow passes over such a warning, and still refuses a file that is cut short.
    return _rgb(Image.open(io.BytesIO(data)))


def _rgb(image: Image.Image) -> Array:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        return np.repeat(eight_bits(np.asarray(image).clip(min=0))[..., None], 3, axis=2)
    if image.mode == "F":
        raise ValueError("floating-point pixels are not supported; save the photo with 8 or 16 bits")
    return np.asarray(image.convert("RGB"))


def eight_bits(values: Array) -> Array:
    """Sensors' 10, 12 and 14 bits are stored in 16 too."""
    return np.asarray(values >> max(int(values.max()).bit_length() - 8, 0), dtype=np.uint8)


def _content_id(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def check_size(name: str, sides: tuple[int, ...]) -> None:
    if not min(sides):
        raise UnreadablePhotoError(name, "the picture has no pixels")
    if math.prod(sides) > MAX_PIXELS or max(sides) > MAX_SIDE_PX:
        raise UnreadablePhotoError(name, _TOO_LARGE)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise UnreadablePhotoError(
            name, "not a JPEG, PNG, TIFF, WebP or BMP picture, or its header is damaged"
        ) from error
    except Image.DecompressionBombError as error:
        raise UnreadablePhotoError(name, _TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"the picture is damaged or cut short ({error}); {_RESAVE}"
        raise UnreadablePhotoError(name, cause) from error
