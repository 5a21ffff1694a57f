"""Windows of straightened strings and conductors for the damage detectors, with heat maps and reaches as targets."""

from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from linepatrol.conductors import maps as conductor_maps
from linepatrol.damage import maps
from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.geometry import Array, Band
from linepatrol.insulators import whole_picture
from linepatrol.media import Frame, open_frame
from linepatrol.render import camera
from linepatrol.render.chance import Rng, heading, log_uniform
from linepatrol.training.samples import OpenPhoto, Sample, as_glass, choose_pool
from linepatrol.training.windows import Window

_SIZE_WH = (208, maps.STRIP_HEIGHT)
_YS, _XS = (np.mgrid[: _SIZE_WH[1] // maps.STRIDE, : _SIZE_WH[0] // maps.STRIDE] + 0.5) * maps.STRIDE
_DIRECTIONS = np.stack([np.cos(maps.DIRECTIONS_RAD), np.sin(maps.DIRECTIONS_RAD)], axis=1)
_MIDDLE = np.abs(_YS - maps.STRIP_HEIGHT / 2) < 2 * maps.STRIDE
# In conductor diameters. An outer strand is about a seventh of one, and is lost in a blur of its own width.
_BLURRED_FROM, _BLURRED_AT = 0.12, 0.17


class _DamageSamples:
    PROBABILITIES: ClassVar[tuple[str, ...]] = ()
    VALUES: ClassVar[tuple[str, ...]] = ()

    def __init__(self, kinds: tuple[str, ...], photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        self._kinds, self._shares = kinds, shares
        self._rendered = [photo for photo in photos if photo.strings is not None]
        self._real = [OpenPhoto(photo) for photo in photos if photo.strings is None]

    def _damage(self, photo: LabelledPhoto, band: Band) -> list[Array]:
        """The middles of the labelled damage on a band."""
        labels = [label for label in photo.boxes if label.kind in self._kinds]
        boxes = np.reshape([label.box for label in labels], (-1, 2, 2))
        middles = np.reshape([label.anchor or label.corners.mean(axis=0) for label in labels], (-1, 2))
        return list(middles[np.abs(band.locate(middles)[1]) < 1.3 * band.radius_px + np.ptp(boxes, axis=1).max(axis=1)])

    def _focus(self, rng: Rng, photo: LabelledPhoto, band: Band, share: float) -> Array | None:
        damage = self._damage(photo, band)
        return damage[rng.integers(len(damage))] if damage and rng.random() < share else None

    def _sample(self, rgb: Array, window: Window, photo: LabelledPhoto, least_reach_px: float = 0) -> Sample:
        """Damage that is cut off, or that is smaller than `least_reach_px`, is taught neither way."""
        outputs = (*self._kinds, *self.PROBABILITIES, *maps.VALUES, *self.VALUES)
        sample = Sample(window.oriented(rgb), outputs, _XS.shape)
        heat, weight = np.zeros((len(self._kinds), *_XS.shape)), np.ones((len(self._kinds), *_XS.shape))
        weight[[not photo.tells_of(kind) for kind in self._kinds]] = 0
        values, value_weights = np.zeros((2, len(maps.VALUES), *_XS.shape))
        for label in photo.boxes:
            if label.kind not in self._kinds:
                continue
            kind, (middle, reaches, known, shown) = self._kinds.index(label.kind), _shape(window, label)
            reach = np.maximum(reaches[[0, 2]], 1)
            peak, spread = middle, np.maximum(0.33 * reach, 3)
            if label.anchor:
                peak, spread = window.place(np.array([label.anchor]))[0], np.array([10, 6])
                known, shown = known * (shown > 0.65), float(20 < peak[0] < _SIZE_WH[0] - 20)
            if shown < 0.65 or reach.max() < least_reach_px:
                weight[kind] *= (np.abs(_XS - middle[0]) > reach[0] + 4) | (np.abs(_YS - middle[1]) > reach[1] + 4)
                continue
            own = np.exp(-0.5 * (((_XS - peak[0]) / spread[0]) ** 2 + ((_YS - peak[1]) / spread[1]) ** 2))
            own /= max(own.max(), 0.1)
            share = np.clip(5 / np.sqrt(spread.prod()), 0.45, 1.3)  # Or large damage would outweigh small.
            nearest = (own > heat.max(axis=0)) & (own > 0.25)
            values[0, nearest], values[1, nearest] = (middle[0] - _XS[nearest]), (middle[1] - _YS[nearest])
            values[:2, nearest] /= maps.UNIT_PX
            values[2:, nearest] = np.log(np.maximum(reaches, 1) / maps.UNIT_PX)[:, None]
            value_weights[:, nearest] = np.r_[[share * known.any()] * 2, known][:, None] * own[nearest] * share**2
            weight[kind][own > 0.1] *= share
            heat[kind] = np.maximum(heat[kind], own)
        for name, target, counted in zip(
            (*self._kinds, *maps.VALUES), (*heat, *values), (*weight, *value_weights), strict=True
        ):
            sample.teach(name, target, counted)
        return sample


def _shape(window: Window, label: BoxLabel) -> tuple[Array, Array, Array, float]:
    """A label's middle in the window, its reaches, how well each is known, and the share of it that is in view."""
    if label.polygons:
        points = window.place(np.concatenate(label.polygons))
        in_view = ((points >= 0) & (points <= _SIZE_WH)).all(axis=1)
        whole = np.clip(points, (-np.inf, 0), (np.inf, _SIZE_WH[1]))
        shown = np.ptp(points[in_view, 0]) / (np.ptp(whole[:, 0]) + 1e-6) if in_view.sum() > 2 else 0
        spans = (points[in_view] if shown >= 0.65 else whole) @ _DIRECTIONS.T
        middle = (spans.max(axis=0) + spans.min(axis=0)) @ _DIRECTIONS / len(_DIRECTIONS)
        return middle, np.ptp(spans, axis=0) / 2, np.full(len(_DIRECTIONS), 0.5), float(shown)
    x0, y0, x1, y1 = label.box
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    middle, *edges = window.place(np.array([(x, y), (x1, y), (x, y1)]))
    sides = [edge - middle for edge in edges]
    near = np.array([maps.nearness(np.arctan2(side[1], side[0])) + 0.02 for side in sides])
    reaches = np.exp(np.log([np.hypot(*side) + 0.5 for side in sides]) @ near / near.sum(axis=0))
    reach = reaches[[0, 2]]
    seen = np.clip(middle + reach, 0, _SIZE_WH) - np.clip(middle - reach, 0, _SIZE_WH)
    return middle, reaches, near.sum(axis=0), float((seen / np.minimum(2 * reach, _SIZE_WH)).min())


def _exposed(rng: Rng, frame: Frame, window: Window, pixels: Array | None = None) -> Array:
    pixels = frame.straighten(window.strip) if pixels is None else pixels
    inside = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) > 0).view(np.uint8)
    exposed = camera.expose(rng, pixels)
    return cv2.bitwise_and(exposed, exposed, mask=inside)


class ShellSamples(_DamageSamples):
    def __init__(self, kinds: tuple[str, ...], photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        super().__init__(kinds, photos, shares)
        self._rendered = [photo for photo in self._rendered if photo.strings]
        strings = [(photo, band) for photo in self._real for band in photo.bands if band.radius_px >= 8]
        self._strings = {
            # Once for each piece of damage, so that each is seen as often.
            "damaged": [(photo, band) for photo, band in strings for _ in self._damage(photo.labels, band)[:3]],
            "sound": [(photo, band) for photo, band in strings if not self._damage(photo.labels, band)],
            "strips": [(photo, whole_picture(photo.frame.size_wh).band) for photo in self._real if photo.is_strip],
        }
        self._drawn = {
            "rendered": self._rendered,
            "rendered_damage": [photo for photo in self._rendered if any(map(photo.boxes_of, kinds))],
        }
        self._sizes = {name: len(pool) for name, pool in self._drawn.items()}
        self._sizes |= {name: len(pool) for name, pool in self._strings.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool in self._drawn:
            labels = self._drawn[pool][index]
            frame, band, mask = open_frame(labels.image), (labels.strings or [])[0].band, None
            if (focus := self._focus(rng, labels, band, 0.6)) is None:
                # Sockets and clamps are what passes for damage on a sound string.
                ends = [end for end in band.axis_xy[[0, -1]] if ((end > 0) & (end < frame.size_wh)).all()]
                focus = [np.divide(frame.size_wh, 2), *ends][rng.integers(1 + len(ends))]
        else:
            photo, band = self._strings[pool][index]
            labels, frame, mask = photo.labels, photo.frame, photo.mask
            focus = self._focus(rng, labels, band, 0.8)
            if focus is None and rng.random() < 0.5:
                focus = band.axis_xy[rng.choice([0, -1])]
        if band.length_px < 4 * band.radius_px and rng.random() < 0.4:  # The finder can hardly tell which way it runs.
            turn = cv2.getRotationMatrix2D(band.axis_xy.mean(axis=0).tolist(), rng.normal(0, 30), 1)
            band = band.transformed(turn)
        usual = np.clip(2 * band.radius_px, 24, 48) if rng.random() < 0.8 else rng.uniform(24, 40)
        window = Window.cut(rng, band, _SIZE_WH, usual * np.exp(rng.normal(0, 0.16)), 0.1, focus)
        pixels = frame.straighten(window.strip)
        if pool == "sound" and mask is not None and rng.random() < 0.15:
            body = (window.strip.sample(mask, (0, 0, *frame.size_wh)) > 0).astype(np.uint8)
            pixels = as_glass(rng, pixels, body) if body.any() else pixels
        elif rng.random() < 0.25:
            pixels = np.ascontiguousarray(pixels[..., rng.permutation(3)])
        if rng.random() < (0.12 if pool == "damaged" else 0.25):
            pixels = camera.blur(rng, pixels, rng.uniform(0.5, 1.5 if "damage" in pool else 2.6))
        return self._sample(_exposed(rng, frame, window, pixels), window, labels)


class ConductorSamples(_DamageSamples):
    PROBABILITIES = conductor_maps.PROBABILITIES
    VALUES = conductor_maps.VALUES

    def __init__(self, kinds: tuple[str, ...], photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        super().__init__(kinds, photos, shares)
        self._rendered = [photo for photo in self._rendered if photo.conductors is not None]
        bands = [(photo, band) for photo in self._real for band in photo.conductors]
        self._conductors = {
            "damaged": [(photo, band) for photo, band in bands if self._damage(photo.labels, band)],
            "sound": [(photo, band) for photo, band in bands if not self._damage(photo.labels, band)],
        }
        self._scenery = [
            photo for photo in self._real if not any(map(photo.labels.boxes_of, kinds)) and not photo.conductors
        ]
        self._sizes = {"rendered": len(self._rendered), "empty": len(self._scenery)}
        self._sizes |= {name: len(pool) for name, pool in self._conductors.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "empty":
            return self._nothing(rng, self._scenery[index])
        if pool != "rendered":
            photo, band = self._conductors[pool][index]
            return self._conductor(rng, photo.frame, photo.labels, band)
        labels = self._rendered[index]
        frame = open_frame(labels.image)
        if labels.conductors:
            return self._conductor(rng, frame, labels, labels.conductors[0].band)
        middle = np.divide(frame.size_wh, 2)
        window = self._cut(rng, Band.straight(middle * (0, 1), middle * (2, 1), 12), middle, 0.1)
        sample = self._sample(_exposed(rng, frame, window), window, labels)
        sample.teach("conductor", 0.0, _MIDDLE)
        return sample

    def _cut(self, rng: Rng, band: Band, focus_xy: Array | None, zoom_spread: float, zoom: float = 1) -> Window:
        level = Band.of(band.axis_xy, band.radius_px)
        radius = band.radius_px * conductor_maps.strip_scale(band.radius_px) * zoom * np.exp(rng.normal(0, zoom_spread))
        return Window.cut(rng, level, _SIZE_WH, radius, max(0.09, rng.uniform(0, 4) / radius), focus_xy)

    def _conductor(self, rng: Rng, frame: Frame, labels: LabelledPhoto, band: Band) -> Sample:
        real, focus = labels.strings is None, self._focus(rng, labels, band, 0.8)
        if focus is None and not real:
            focus = np.divide(frame.size_wh, 2)
        wide, zoom = band.radius_px > 15, 1.0
        if real and rng.random() < (0.2 if wide else 0.5):
            zoom = rng.uniform(0.3, 0.7) if wide else rng.uniform(1, 2)
        window = self._cut(rng, band, focus, 0.18 if real else 0.1, zoom)
        pixels = frame.straighten(window.strip)
        if real and wide and rng.random() < 0.5:
            pixels = self._outdoors(rng, pixels, window, band, labels)
        sample = self._sample(_exposed(rng, frame, window, pixels), window, labels, 11 * (zoom < 1))
        points = window.strip.to_photo(np.stack([_XS[0], np.full_like(_XS[0], maps.STRIP_HEIGHT / 2)], axis=1))
        along = band.locate(points)[0]
        on = ((points > 0) & (points < frame.size_wh)).all(axis=1) & (along > 0) & (along < band.length_px)
        blurred = np.interp(labels.blur_px / (2 * band.radius_px), [_BLURRED_FROM, _BLURRED_AT], [0, 1])
        sample.weights[: len(self._kinds)] *= 1 - blurred * (sample.targets[: len(self._kinds)] > 0.05)
        sample.teach("conductor", 1.0, _MIDDLE * on)
        sample.teach("blurred", blurred, _MIDDLE * on * (zoom <= 1))
        radii = band.at(along)[2] * window.strip.scale
        sample.teach("log_radius", np.log(radii / maps.UNIT_PX), _MIDDLE * on * (0.3 if real else 1))
        return sample

    def _outdoors(self, rng: Rng, pixels: Array, window: Window, band: Band, labels: LabelledPhoto) -> Array:
        """Other scenery behind a real conductor, so that its own is no clue."""
        if not self._scenery:
            return pixels
        scenery = self._scenery[rng.integers(len(self._scenery))].frame
        corner = rng.uniform(0, 0.6, size=2) * scenery.size_wh
        behind = cv2.resize(
            scenery.crop((*corner, *(corner + np.multiply(scenery.size_wh, 0.4))), (208, 208)), _SIZE_WH
        )
        own = np.zeros(_SIZE_WH[::-1], dtype=np.uint8)
        shapes = [band.extended(band.length_px, band.length_px).polygon(1.03)]
        shapes += [label.corners for label in labels.boxes]
        for shape in shapes:
            cv2.fillPoly(own, [window.strip.from_photo(shape).astype(np.int32)], (1,))
        share = cv2.blur(own.astype(np.float32), (3, 3))
        return cv2.blendLinear(pixels, behind, share, 1 - share)

    def _nothing(self, rng: Rng, photo: OpenPhoto) -> Sample:
        """Something long in a real photo. It has no damage, and is no conductor unless it could be a wire."""
        lines = photo.thin_lines if photo.thin_lines and rng.random() < 0.6 else photo.lines
        lines = photo.bands if photo.bands and rng.random() < 0.15 else lines
        band = lines[rng.integers(len(lines))] if lines else whole_picture(photo.frame.size_wh).band
        # A zoom lens shows the same things larger.
        zoom = log_uniform(rng, 0.7, 2.2)
        scale = conductor_maps.strip_scale(band.radius_px * zoom) * zoom
        window = Window.cut(rng, band, _SIZE_WH, band.radius_px * scale, 0.3, None)
        sample = self._sample(_exposed(rng, photo.frame, window), window, photo.labels)
        wires = window.strip.sample(photo.possible_wires.view(np.uint8), (0, 0, *photo.frame.size_wh))
        sample.teach("conductor", 0.0, _MIDDLE * (lines is photo.bands or wires[56:-56].max(axis=0).mean() < 0.35))
        return sample


class ObjectSamples(_DamageSamples):
    """Level windows of pictures that are at the size at which they will be searched."""

    def __init__(self, kinds: tuple[str, ...], photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        super().__init__(kinds, photos, shares)
        self._labelled = [(photo, label) for photo in self._real for label in photo.labels.boxes if label.kind in kinds]
        self._sizes = {"rendered": len(self._rendered), "labelled": len(self._labelled), "anywhere": len(self._real)}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "labelled":
            photo, label = self._labelled[index]
            middle = label.corners.mean(axis=0) + rng.normal(0, 14, size=2)
        else:
            photo = OpenPhoto(self._rendered[index]) if pool == "rendered" else self._real[index]
            middle = rng.uniform(0, photo.frame.size_wh)
        reach = heading(rng.normal(0, 0.1)) * _SIZE_WH[0]
        window = Window.cut(
            rng, Band.straight(middle - reach, middle + reach, 1), _SIZE_WH, np.exp(rng.normal(0, 0.25)), 0, middle
        )
        return self._sample(_exposed(rng, photo.frame, window), window, photo.labels)
