"""One upright picture, offered as an overview and as detailed crops. How it is decoded stays in here."""

import math
from collections.abc import Callable
from typing import Self

import cv2
import numpy as np

from linepatrol.geometry import Array, Box, Strip, clip_box, grow_box
from linepatrol.media.metadata import Metadata

# This size holds the discs of all but the farthest strings.
_FIRST_DECODE_PX = 1900
# Decoded pixels are enlarged up to this factor before the file is decoded again at full size.
_MAX_ENLARGEMENT = 3


class Frame:
    def __init__(
        self,
        size_wh: tuple[int, int],
        decode: Callable[[float], Array],
        photo_id: str | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        """`decode(scale)` gives upright RGB pixels at that share of the full size, or larger."""
        self.size_wh, self.photo_id, self.metadata = size_wh, photo_id, metadata or Metadata()
        self._decode = decode
        self._spare: Array | None = None
        scale = min(_FIRST_DECODE_PX / max(size_wh), 1.0)
        self._levels = [first := decode(scale)]
        if scale <= 0.5 and self.decoded_scale == 1:
            # Finer pixels wait until they are asked for, so that strings are read alike in every file format.
            self._levels, self._spare = [self._level(scale / 0.97)], first

    @classmethod
    def from_pixels(cls, rgb: Array, photo_id: str | None = None) -> Self:
        return cls((rgb.shape[1], rgb.shape[0]), lambda _: rgb, photo_id)

    def overview(self, max_side_px: int) -> Array:
        """The whole picture, shrunk to fit. Small pictures are not enlarged."""
        scale = min(max_side_px / max(self.size_wh), 1.0)
        if scale > 1.05 * self.decoded_scale:
            self._refine(scale)
        return _shrink(self._level(scale), [max(round(side * scale), 1) for side in self.size_wh])

    def detail(self, box: Box, scale: float) -> tuple[Array, Box]:
        """Pixels of a part, fit to be resampled to `scale` times full size, and the box that they really cover."""
        if self.decoded_scale < min(scale / _MAX_ENLARGEMENT, 1.0):
            self._refine(1.0)
        level = self._level(scale / 1.4)
        sx, sy = level.shape[1] / self.size_wh[0], level.shape[0] / self.size_wh[1]
        x0, y0, x1, y1 = clip_box(box, self.size_wh)
        left, top = min(int(x0 * sx), level.shape[1] - 1), min(int(y0 * sy), level.shape[0] - 1)
        right, bottom = max(math.ceil(x1 * sx), left + 1), max(math.ceil(y1 * sy), top + 1)
        right, bottom = min(right, level.shape[1]), min(bottom, level.shape[0])
        return level[top:bottom, left:right], (left / sx, top / sy, right / sx, bottom / sy)

    def straighten(self, strip: Strip) -> Array:
        return strip.sample(*self.detail(strip.box, strip.scale))

    def crop(self, box: Box, size_wh: tuple[int, int]) -> Array:
        """A box squeezed to a size. What lies outside the picture is black."""
        scales = np.divide(size_wh, np.subtract(box[2:], box[:2]))
        pixels, covers = self.detail(grow_box(box, 2 / scales.min()), float(np.sqrt(scales.prod())))
        step = np.subtract(covers[2:], covers[:2]) / pixels.shape[1::-1]
        shift = (covers[:2] + step / 2 - box[:2]) * scales - 0.5
        return cv2.warpAffine(pixels, np.column_stack([np.diag(scales * step), shift]), size_wh)

    @property
    def decoded_scale(self) -> float:
        """The share of the full size that is at hand without decoding again."""
        return self._scale_of(self._levels[0])

    def decode_for(self, scale: float) -> None:
        """Have every detail at hand that shows at `scale` times full size."""
        if self.decoded_scale < 0.85 * min(scale, 1.0):
            self._refine(1.0)

    def _refine(self, scale: float) -> None:
        finer = self._decode(scale) if self._spare is None else self._spare
        follows = self.decoded_scale > 0.45 * self._scale_of(finer)
        self._levels = [finer, *self._levels] if follows else [finer]

    def _scale_of(self, level: Array) -> float:
        return float(level.shape[1] / self.size_wh[0])

    def _level(self, min_scale: float) -> Array:
        """The smallest of the decoded picture and its halvings that has at least this scale."""
        while self._scale_of(last := self._levels[-1]) / 2 >= 0.97 * min_scale and min(last.shape[:2]) >= 4:
            self._levels.append(_halve(last))
        fit = [level for level in self._levels if self._scale_of(level) >= 0.97 * min_scale]
        return fit[-1] if fit else self._levels[0]


def _halve(pixels: Array) -> Array:
    # At a factor of two, linear interpolation averages 2×2 blocks as INTER_AREA does, and is fast for odd sizes too.
    return cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_LINEAR)


def _shrink(pixels: Array, size_wh: list[int]) -> Array:
    """Resize by less than a factor of two. Within 3% of the size asked for, the pixels are left as they are."""
    if np.allclose(pixels.shape[1::-1], size_wh, rtol=0.03, atol=0) and pixels.shape[1] <= size_wh[0]:
        return pixels
    return cv2.resize(pixels, size_wh, interpolation=cv2.INTER_LINEAR)
