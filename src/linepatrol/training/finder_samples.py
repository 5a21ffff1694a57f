"""Crops for the finder, with its maps as targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto
from linepatrol.datasets.shapes import string_bands
from linepatrol.finder import maps
from linepatrol.geometry import Array, Band, bounding_box
from linepatrol.media import Frame, open_frame
from linepatrol.render import camera
from linepatrol.render.chance import Rng, either_sign, heading, log_uniform, quarter_turn
from linepatrol.training.samples import RealPhoto, Sample, as_glass, choose_pool

CROP_PX = 256
_CELLS = CROP_PX // maps.STRIDE
_CELL_CENTRES = (np.mgrid[:_CELLS, :_CELLS][::-1].reshape(2, -1).T + 0.5) * maps.STRIDE


class FinderSamples:
    def __init__(self, photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        self._rendered = [photo for photo in photos if photo.strings is not None]
        real = [RealPhoto(photo) for photo in photos if photo.strings is None]
        self._real = {
            "real": [photo for photo in real if photo.bands],
            "empty": [photo for photo in real if not photo.bands],
        }
        self._shares = shares
        self._sizes = {"rendered": len(self._rendered)} | {name: len(pool) for name, pool in self._real.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "rendered":
            labels = self._rendered[index]
            frame = open_frame(labels.image)
            centre = np.divide(frame.size_wh, 2) + rng.uniform(-25, 25, size=2)
            angle = int(rng.integers(4)) * np.pi / 2 + rng.normal(0, 0.05)
            return _crop(
                rng, frame, labels.read_mask(), string_bands(labels), centre, log_uniform(rng, 0.85, 1.2), angle, False
            )
        photo = self._real[pool][index]
        native = min(1024 / max(photo.frame.size_wh), 1)
        centre, scale = rng.uniform(0.15, 0.85, size=2) * photo.frame.size_wh, native * log_uniform(rng, 0.28, 1.2)
        if photo.bands and rng.random() < 0.65:
            band = photo.bands[rng.integers(len(photo.bands))]
            scale = min(native * log_uniform(rng, 0.3, 1.3), rng.uniform(35, 62) / band.radius_px)
            centre = band.at(rng.uniform(0, band.length_px, size=1))[0][0] + rng.normal(0, 45, size=2) / max(scale, 0.7)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else int(rng.integers(4)) * np.pi / 2
        return _crop(rng, photo.frame, photo.mask, photo.bands, centre, scale, angle, True)


def _crop(
    rng: Rng,
    frame: Frame,
    mask: Array | None,
    bands: list[Band],
    centre_xy: Array,
    scale: float,
    angle_rad: float,
    real: bool,
) -> Sample:
    stretch = np.exp(rng.normal(0, 0.06))
    linear = (
        np.array([heading(angle_rad) * stretch, quarter_turn(heading(angle_rad)) * either_sign(rng) / stretch]) * scale
    )
    to_crop = np.column_stack([linear, CROP_PX / 2 - linear @ centre_xy])
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * CROP_PX
    pixels, covers = frame.detail(bounding_box((corners - to_crop[:, 2]) @ np.linalg.inv(linear).T), scale)
    step = np.subtract(covers[2:], covers[:2]) / pixels.shape[1::-1]
    from_pixels = np.column_stack([linear * step, linear @ covers[:2] + to_crop[:, 2]])
    rgb = _warp(pixels, from_pixels, cv2.INTER_LINEAR)
    inside = _warp(np.ones(pixels.shape[:2], np.uint8), from_pixels, cv2.INTER_NEAREST)
    body = np.zeros_like(inside) if mask is None else (_warp(mask, to_crop, cv2.INTER_NEAREST) > 0).astype(np.uint8)
    if real and body.any() and rng.random() < 0.3:
        rgb = as_glass(rng, rgb, body)
    rgb = camera.expose(rng, camera.blur(rng, rgb, rng.uniform(0.4, 1.5)) if real and rng.random() < 0.2 else rgb)

    sample = Sample(rgb * inside[..., None], maps.PROBABILITIES + maps.VALUES, (_CELLS, _CELLS))
    _teach_bands(sample, [band.transformed(to_crop) for band in bands], _per_cell(inside))
    sample.teach("string_body", _per_cell(body))
    return sample


def _teach_bands(sample: Sample, bands: list[Band], inside: Array) -> None:
    """The centre line goes on behind steel and across gaps, so that a string is not broken there."""
    centre, values, weight = np.zeros(_CELLS**2), np.zeros((3, _CELLS**2)), np.zeros(_CELLS**2)
    for band in bands:
        along, across = band.locate(_CELL_CENTRES)
        _, tangents, radii = band.at(along)
        within = np.clip(np.minimum(along, band.length_px - along) / maps.STRIDE + 0.5, 0, 1)
        heat = np.exp(-0.5 * (across / np.maximum(0.35 * radii, 2.8)) ** 2) * within
        own = (heat > centre) & (heat > 0.1)
        dx, dy = tangents[own].T
        values[:, own] = np.log(radii[own] / maps.UNIT_RADIUS_PX), dx * dx - dy * dy, 2 * dx * dy
        weight[own] = heat[own] * min((10 / band.radius_px) ** 0.5, 1)
        centre = np.maximum(centre, heat)
    sample.teach("string_centre", centre.reshape(inside.shape) * inside)
    for name, value in zip(maps.VALUES, values, strict=True):
        sample.teach(name, value.reshape(inside.shape), weight.reshape(inside.shape) * inside)


def _warp(pixels: Array, matrix_2x3: Array, interpolation: int) -> Array:
    # OpenCV puts whole coordinates at pixel centres.
    shifted = np.column_stack([matrix_2x3[:, :2], matrix_2x3 @ (0.5, 0.5, 1) - 0.5])
    return cv2.warpAffine(pixels, shifted, (CROP_PX, CROP_PX), flags=interpolation)


def _per_cell(mask: Array) -> Array:
    return cv2.resize(mask.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
