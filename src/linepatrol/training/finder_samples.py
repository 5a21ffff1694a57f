"""Crops for the finder, with its maps as targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto
from linepatrol.finder import maps
from linepatrol.geometry import Array, Band
from linepatrol.render import camera
from linepatrol.render.chance import Rng, either_sign, heading, log_uniform, quarter_turn
from linepatrol.results import CONDUCTOR, STRING
from linepatrol.training.samples import OpenPhoto, Sample, as_glass, choose_pool, warp

CROP_PX = 256
_LEAST_SPREAD_PX = {STRING: 2.8, CONDUCTOR: 2.4}
_CELLS = CROP_PX // maps.STRIDE
_CELL_CENTRES = (np.mgrid[:_CELLS, :_CELLS][::-1].reshape(2, -1).T + 0.5) * maps.STRIDE


class FinderSamples:
    def __init__(self, photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        self._rendered = [photo for photo in photos if photo.strings is not None]
        real = [OpenPhoto(photo) for photo in photos if photo.strings is None]
        self._real = {
            "real": [photo for photo in real if photo.bands],
            "conductors": [photo for photo in real if not photo.bands and photo.conductors],
            "empty": [photo for photo in real if not photo.bands and not photo.labels.boxes and not photo.conductors],
        }
        self._shares = shares
        self._sizes = {"rendered": len(self._rendered)} | {name: len(pool) for name, pool in self._real.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "rendered":
            photo = OpenPhoto(self._rendered[index])
            centre = np.divide(photo.frame.size_wh, 2) + rng.uniform(-25, 25, size=2)
            angle = int(rng.integers(4)) * np.pi / 2 + rng.normal(0, 0.05)
            return _crop(rng, photo, centre, log_uniform(rng, 0.85, 1.2), angle)
        photo = self._real[pool][index]
        native = min(1024 / max(photo.frame.size_wh), 1)
        centre, scale = rng.uniform(0.15, 0.85, size=2) * photo.frame.size_wh, native * log_uniform(rng, 0.28, 1.2)
        if (bands := photo.bands or photo.conductors) and rng.random() < (0.65 if photo.bands else 1):
            band = bands[rng.integers(len(bands))]
            scale = min(native * log_uniform(rng, 0.3, 1.3), rng.uniform(35, 62) / band.radius_px)
            centre = band.at(rng.uniform(0, band.length_px, size=1))[0][0] + rng.normal(0, 45, size=2) / max(scale, 0.7)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else int(rng.integers(4)) * np.pi / 2
        return _crop(rng, photo, centre, scale, angle)


def _crop(rng: Rng, photo: OpenPhoto, centre_xy: Array, scale: float, angle_rad: float) -> Sample:
    stretch, real = np.exp(rng.normal(0, 0.06)), photo.labels.strings is None
    linear = (
        np.array([heading(angle_rad) * stretch, quarter_turn(heading(angle_rad)) * either_sign(rng) / stretch]) * scale
    )
    to_crop = np.column_stack([linear, CROP_PX / 2 - linear @ centre_xy])
    rgb, inside = warp(photo.frame, to_crop, CROP_PX)
    body = np.zeros_like(inside)
    if photo.bands and photo.mask is not None:
        body = _warp_mask(photo.mask, to_crop, photo.frame.size_wh)
    if real and body.any() and rng.random() < 0.3:
        rgb = as_glass(rng, rgb, body)
    rgb = camera.expose(rng, camera.blur(rng, rgb, rng.uniform(0.4, 1.5)) if real and rng.random() < 0.2 else rgb)

    sample = Sample(rgb * inside[..., None], maps.PROBABILITIES + maps.VALUES, (_CELLS, _CELLS))
    _teach_bands(sample, STRING, [band.transformed(to_crop) for band in photo.bands], _per_cell(inside))
    sample.teach("string_body", _per_cell(body))
    if photo.labels.conductors is not None:
        _teach_bands(sample, CONDUCTOR, [band.transformed(to_crop) for band in photo.conductors], _per_cell(inside))
    elif real:
        wires = _warp_mask(photo.possible_wires.view(np.uint8), to_crop, photo.frame.size_wh) * (1 - body)
        sample.teach("conductor_centre", 0.0, _per_cell(cv2.dilate(wires, np.ones((5, 5), np.uint8))) == 0)
    return sample


def _teach_bands(sample: Sample, part: str, bands: list[Band], inside: Array) -> None:
    """The centre line goes on behind steel and across gaps, so that a band is not broken there."""
    centre, values, weight = np.zeros(_CELLS**2), np.zeros((3, _CELLS**2)), np.zeros(_CELLS**2)
    for band in bands:
        along, across = band.locate(_CELL_CENTRES)
        near = np.flatnonzero(np.abs(across) < 1.5 * band.radii_px.max() + 9)
        along, across = along[near], across[near]
        _, tangents, radii = band.at(along)
        within = np.clip(np.minimum(along, band.length_px - along) / maps.STRIDE + 0.5, 0, 1)
        heat = np.exp(-0.5 * (across / np.maximum(0.35 * radii, _LEAST_SPREAD_PX[part])) ** 2) * within
        own = (heat > centre[near]) & (heat > 0.1)
        dx, dy = tangents[own].T
        values[:, near[own]] = np.log(radii[own] / maps.UNIT_RADIUS_PX), dx * dx - dy * dy, 2 * dx * dy
        weight[near[own]] = heat[own] * min((10 / band.radius_px) ** 0.5, 1)
        centre[near] = np.maximum(centre[near], heat)
    sample.teach(f"{part}_centre", centre.reshape(inside.shape) * inside)
    for name, value in zip(maps.BAND_VALUES, values, strict=True):
        sample.teach(f"{part}_{name}", value.reshape(inside.shape), weight.reshape(inside.shape) * inside)


def _warp_mask(mask: Array, to_crop_2x3: Array, photo_size_wh: tuple[int, int]) -> Array:
    """A mask of the whole photo, at any size."""
    linear = to_crop_2x3[:, :2] * photo_size_wh[0] / mask.shape[1]
    # OpenCV puts whole coordinates at pixel centres.
    shifted = np.column_stack([linear, linear @ (0.5, 0.5) + to_crop_2x3[:, 2] - 0.5])
    return (cv2.warpAffine(mask, shifted, (CROP_PX, CROP_PX), flags=cv2.INTER_NEAREST) > 0).astype(np.uint8)


def _per_cell(mask: Array) -> Array:
    return cv2.resize(mask.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
