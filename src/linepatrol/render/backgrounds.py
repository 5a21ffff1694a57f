"""What lies behind the line: parts of photos, with their wires painted out, and procedural land and sky."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto, wires
from linepatrol.geometry import Array
from linepatrol.media import open_frame
from linepatrol.render.chance import Rng, colour, log_uniform
from linepatrol.render.skins import Skins, shows_close_conductor

_MAX_PHOTOS, _MAX_SIDE_PX = 800, 1200  # About 2.5 GB of decoded pixels at the most.


class Backgrounds:
    def __init__(self, photos: Sequence[LabelledPhoto] = ()) -> None:
        self.skins = Skins(photos)
        photos = [photo for photo in photos if not shows_close_conductor(photo)]
        self._photos = photos[:: len(photos) // _MAX_PHOTOS + 1]
        self._decoded: dict[int, tuple[Array, Array]] = {}

    def pick(self, rng: Rng, size_wh: tuple[int, int]) -> Array:
        if self._photos and rng.random() < 0.86:
            for _ in range(20):
                if (part := self._cut(rng, size_wh)) is not None:
                    return part
        return sky(rng, size_wh) if rng.random() < 0.45 else land(rng, size_wh)

    def _cut(self, rng: Rng, size_wh: tuple[int, int]) -> Array | None:
        """A random part of a photo, or None if it holds anything that has a label."""
        pixels, strings = self._photo(int(rng.integers(len(self._photos))))
        turned = rng.random() < 0.4
        wanted = np.array(size_wh[::-1] if turned else size_wh)
        size = np.array(pixels.shape[1::-1])
        part = np.maximum(wanted * min(log_uniform(rng, 0.35, 1.6), *(size / wanted)), 1).astype(int)
        x, y = rng.integers(size - part + 1)
        if strings[y : y + part[1], x : x + part[0]].any():
            return None
        cut = cv2.resize(pixels[y : y + part[1], x : x + part[0]], wanted.tolist())
        cut = (cut.swapaxes(0, 1) if turned else cut)[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
        gains = rng.uniform(0.6, 1.25) * rng.uniform(0.9, 1.1, size=3)
        return cv2.transform(np.ascontiguousarray(cut), np.diag(gains))

    def _photo(self, index: int) -> tuple[Array, Array]:
        if index not in self._decoded:
            photo = self._photos[index]
            frame = open_frame(photo.image)
            pixels = _without_wires(frame.overview(_MAX_SIDE_PX))
            strings = np.zeros(pixels.shape[:2], dtype=bool)
            for box in (label.box for label in photo.boxes):
                x0, y0, x1, y1 = (max(int(side * pixels.shape[1] / frame.size_wh[0]), 0) for side in box)
                strings[y0:y1, x0:x1] = True
            self._decoded[index] = pixels, strings
        return self._decoded[index]


def _without_wires(rgb: Array) -> Array:
    size = rgb.shape[1], rgb.shape[0]
    mask = wires.possible_wires(wires.thin_lines(rgb), size).view(np.uint8)
    # Painting in at full size takes longer than rendering a dozen pictures.
    small = [max(side // 4, 2) for side in size]
    small_rgb, small_mask = (cv2.resize(part, small, interpolation=cv2.INTER_AREA) for part in (rgb, 255 * mask))
    return cv2.copyTo(cv2.resize(cv2.inpaint(small_rgb, small_mask, 2, cv2.INPAINT_TELEA), size), mask, rgb.copy())


def land(rng: Rng, size_wh: tuple[int, int]) -> Array:
    """Grass and bare soil, mottled at every scale."""
    grass, soil = (
        colour(rng, (0.14, 0.33), (0.25, 0.6), (0.25, 0.55)),
        colour(rng, (0.04, 0.13), (0.15, 0.45), (0.4, 0.75)),
    )
    cover = np.clip(0.5 + 0.7 * _noise(rng, size_wh, (400, 120, 35, 9), 0.6), 0, 1)[..., None]
    grain = 1 + rng.uniform(0.05, 0.16) * _noise(rng, size_wh, (40, 14, 5, 2), 1.0)[..., None]
    return _pixels((soil.astype(np.float32) + (grass - soil).astype(np.float32) * cover) * grain)


def sky(rng: Rng, size_wh: tuple[int, int]) -> Array:
    clear, cloud = colour(rng, (0.55, 0.64), (0.02, 0.6), (0.6, 1)), colour(rng, (0.5, 0.7), (0, 0.08), (0.65, 1))
    cover = np.clip(rng.uniform(-0.3, 1) + 0.5 * _noise(rng, size_wh, (500, 160, 50, 16), 0.5), 0, 1)[..., None]
    return _pixels(clear + (cloud - clear) * cover)


def _noise(rng: Rng, size_wh: tuple[int, int], wavelengths_px: tuple[int, ...], falloff: float) -> Array:
    total = np.zeros(size_wh[::-1], dtype=np.float32)
    for octave, wavelength in enumerate(wavelengths_px):
        grid = rng.standard_normal((size_wh[1] // wavelength + 2, size_wh[0] // wavelength + 2), dtype=np.float32)
        total += falloff**octave * cv2.resize(grid, size_wh, interpolation=cv2.INTER_CUBIC)
    return total


def _pixels(rgb: Array) -> Array:
    return np.asarray(np.clip(rgb * 255, 0, 255), dtype=np.uint8)
