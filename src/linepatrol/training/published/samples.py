"""Training samples as the papers make them: whole pictures or crops, squeezed to a square."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.conductors.maps import is_crop
from linepatrol.damage.boxes import squeezed
from linepatrol.datasets import LabelledPhoto
from linepatrol.geometry import Array, Box, scale_box
from linepatrol.media import Frame, open_frame
from linepatrol.render.chance import Rng, either_sign, heading, quarter_turn
from linepatrol.training.samples import Sample

_MAX_TURN_DEG = 20
_MOSAIC_SCALES = (0.55, 1.15)
_LEAST_SHOWN = 0.4  # Of a box, for it to keep its label at a mosaic's seam.


class _Kept[Read](dict[int, Read]):
    """Reads each picture once. Unlike functools.cache, it can be sent to a worker process."""

    def __init__(self, read: Callable[[int], Read]) -> None:
        self._read = read

    def __missing__(self, index: int) -> Read:
        return self.setdefault(index, self._read(index))


@dataclass(frozen=True)
class BoxSample:
    rgb: Array
    boxes_xyxy: Array
    kinds: Array


class BoxSamples:
    def __init__(
        self, photos: Sequence[LabelledPhoto], kinds: Sequence[str], side_px: int, augment: bool, mosaic: float
    ) -> None:
        self._photos = [photo for photo in photos if all(map(photo.tells_of, kinds))]
        self._kinds, self._side, self._augment, self._mosaic = list(kinds), side_px, augment, mosaic
        self._plain = _Kept(self._read)

    def __len__(self) -> int:
        return len(self._photos)

    def __call__(self, rng: Rng) -> BoxSample:
        whole = (0, 0, self._side, self._side)
        sample = self._four(rng) if rng.random() < self._mosaic else self._placed(rng, whole, 1)
        return BoxSample(degraded(rng, sample.rgb), sample.boxes_xyxy, sample.kinds) if self._augment else sample

    def _read(self, index: int) -> BoxSample:
        frame = open_frame((photo := self._photos[index]).image)
        labels = [label for label in photo.boxes if label.kind in self._kinds and not label.doubtful]
        boxes = np.reshape([label.box for label in labels], (-1, 4)) * self._side / np.tile(frame.size_wh, 2)
        return BoxSample(
            squeezed(frame, self._side), boxes, np.array([self._kinds.index(one.kind) for one in labels], int)
        )

    def _four(self, rng: Rng) -> BoxSample:
        """Mosaic: four pictures meet at a random point."""
        side, (x, y) = self._side, (rng.uniform(0.3, 0.7, size=2) * self._side).astype(int).tolist()
        quarters = ((0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side))
        parts = [self._placed(rng, quarter, rng.uniform(*_MOSAIC_SCALES)) for quarter in quarters]
        rgb = np.vstack([np.hstack([part.rgb for part in row]) for row in (parts[:2], parts[2:])])
        return BoxSample(
            rgb, np.concatenate([one.boxes_xyxy for one in parts]), np.concatenate([one.kinds for one in parts])
        )

    def _placed(self, rng: Rng, window: tuple[int, int, int, int], scale: float) -> BoxSample:
        """The pixels of a window that shows some part of a picture, and its boxes where the window lies."""
        source, size = self._plain[int(rng.integers(len(self)))], np.subtract(window[2:], window[:2])
        linear = scale * (turn(rng) if self._augment else np.eye(2))
        middle = size / 2 + rng.uniform(-0.5, 0.5, size=2) * (scale * self._side - size)
        shift = middle - linear @ np.full(2, self._side / 2)
        corners = source.boxes_xyxy.reshape(-1, 2, 2)
        # A turned box is that of the ellipse in it. That of its corners would grow with each degree.
        middles, reaches = (
            corners.mean(axis=1) @ linear.T + shift,
            np.sqrt((np.ptp(corners, axis=1) / 2) ** 2 @ linear.T**2),
        )
        low, high = (np.clip(middles + sign * reaches, 0, size) for sign in (-1, 1))
        kept = ((high - low).prod(axis=1) >= _LEAST_SHOWN * 4 * reaches.prod(axis=1)) & (high > low).all(axis=1)
        boxes = np.hstack([low, high])[kept] + np.tile(window[:2], 2)
        return BoxSample(_warped(source.rgb, linear, shift, size.tolist()), boxes, source.kinds[kept])


class MaskSamples:
    """The mask of a kind, in a crop of each of its boxes or in the whole picture."""

    def __init__(
        self,
        photos: Sequence[LabelledPhoto],
        kind: str,
        output: str,
        side_px: int,
        context: float | None,
        augment: bool,
    ) -> None:
        """`context` is a crop's sides in those of its box, or None for whole pictures."""
        self._kind, self._output, self._side, self._augment = kind, output, side_px, augment
        self._views: list[tuple[LabelledPhoto, int | None]] = []
        for photo in photos:
            outlined, boxes = photo.has_outlines(kind), photo.boxes_of(kind)
            if context is None or (photo.size_wh and is_crop(photo.size_wh)):
                self._views += [(photo, None)] * (outlined or (not boxes and photo.tells_of(kind)))
            elif outlined:
                self._views += [(photo, number) for number in range(len(boxes))]
        self._context, self._plain = context or 1, _Kept(self._read)

    def __len__(self) -> int:
        return len(self._views)

    def __call__(self, rng: Rng) -> Sample:
        rgb, mask = self._plain[int(rng.integers(len(self)))]
        if self._augment:
            linear, middle = turn(rng), np.full(2, self._side / 2)
            rgb, mask = (_warped(one, linear, middle - linear @ middle, [self._side] * 2) for one in (rgb, mask))
        sample = Sample(degraded(rng, rgb) if self._augment else rgb, (self._output,), mask.shape)
        sample.teach(self._output, mask > 127)
        return sample

    def _read(self, index: int) -> tuple[Array, Array]:
        photo, number = self._views[index]
        frame = open_frame(photo.image)
        frame.decode_for(1)
        numbers = photo.read_mask(self._kind) if photo.boxes_of(self._kind) else np.zeros((1, 1), np.uint8)
        assert numbers is not None
        mask = cv2.resize((numbers > 0) * np.uint8(255), frame.size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
        crop: Box = (
            (0, 0, *frame.size_wh) if number is None else scale_box(photo.boxes_of(self._kind)[number], self._context)
        )
        size = (self._side, self._side)
        return frame.crop(crop, size), Frame.from_pixels(mask).crop(crop, size)


def turn(rng: Rng) -> Array:
    """Paper A's flip and rotation, each for half of the samples."""
    angle = np.radians(rng.uniform(-_MAX_TURN_DEG, _MAX_TURN_DEG)) * (rng.random() < 0.5)
    return np.column_stack([heading(angle) * either_sign(rng), quarter_turn(heading(angle))])


def degraded(rng: Rng, rgb: Array) -> Array:
    """Paper A's brightness, blur and noise."""
    pixels: Array = rgb * np.float32(rng.uniform(0.7, 1.3))
    if rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1.2))
    if rng.random() < 0.3:
        pixels = pixels + rng.standard_normal(rgb.shape, dtype=np.float32) * rng.uniform(1, 8)
    return np.asarray(pixels.clip(0, 255).astype(np.uint8))


def _warped(pixels: Array, linear: Array, shift: Array, size_wh: list[int]) -> Array:
    # OpenCV puts whole coordinates at pixel centres.
    return cv2.warpAffine(pixels, np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5]), size_wh)
