"""Crops round surface damage for the segmenter, with their masks as targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.conductors import maps
from linepatrol.datasets import LabelledPhoto
from linepatrol.geometry import Array, Box, bounding_box, grow_box, iou
from linepatrol.media import Frame, open_frame
from linepatrol.render import camera
from linepatrol.render.chance import Rng, either_sign, heading, log_uniform, quarter_turn
from linepatrol.results import SURFACE_DAMAGE
from linepatrol.training.samples import OpenPhoto, Sample, choose_pool, warp


class SegmenterSamples:
    def __init__(self, photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        outlined = [photo for photo in photos if photo.has_outlines(SURFACE_DAMAGE)]
        self._rendered = [photo for photo in outlined if _is_sharp_rendering(photo)]
        real = [OpenPhoto(photo) for photo in outlined if photo.strings is None]
        self._real = {
            "real": [photo for photo in real if not maps.is_crop(photo.frame.size_wh)],
            "crops": [photo for photo in real if maps.is_crop(photo.frame.size_wh)],
        }
        self._sound = [photo for photo in photos if photo.conductors]
        self._shares = shares
        self._sizes = {"rendered": len(self._rendered), "sound": len(self._sound)}
        self._sizes |= {name: len(pool) for name, pool in self._real.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "sound":
            return _sound(rng, self._sound[index])
        photo = OpenPhoto(self._rendered[index]) if pool == "rendered" else self._real[pool][index]
        assert photo.damage_mask is not None
        if pool == "crops":
            return _whole(rng, photo.frame, photo.damage_mask)
        boxes = photo.labels.boxes_of(SURFACE_DAMAGE)
        box = boxes[rng.integers(len(boxes))]
        # Rendered boxes are tight, and people's are not.
        margin = rng.uniform(0, 0.1) * (box[2] - box[0] + box[3] - box[1]) / 2 * (pool == "rendered")
        return _crop(rng, photo.frame, photo.damage_mask, maps.with_context(grow_box(box, margin)), 0.08)


def _is_sharp_rendering(photo: LabelledPhoto) -> bool:
    return photo.strings is not None and all(
        photo.blur_px < 0.25 * one.radii_px[0] for one in (photo.conductors or [])[:1]
    )


def _sound(rng: Rng, photo: LabelledPhoto) -> Sample:
    """A false candidate, which the mask must be able to drop."""
    frame, band = open_frame(photo.image), (photo.conductors or [])[0].band
    place = band.at(rng.uniform(0.25, 0.75, size=1) * band.length_px)[0] + rng.normal(0, 0.3 * band.radius_px, size=2)
    reach = band.radius_px * log_uniform(rng, 0.4, 1.6) * rng.uniform(0.7, 1.4, size=2)
    box = maps.with_context(bounding_box(place + np.outer([-1, 1], reach)))
    mask = photo.read_mask(SURFACE_DAMAGE)
    sample = _crop(rng, frame, np.zeros(frame.size_wh[::-1], dtype=np.uint8) if mask is None else mask, box, 0)
    # Damage that has a box and no mask teaches nothing.
    sample.weights *= mask is not None or not any(iou(box, other) for other in photo.boxes_of(SURFACE_DAMAGE))
    return sample


def _whole(rng: Rng, frame: Frame, mask: Array) -> Sample:
    """A picture that is a crop already, turned and mirrored. Its damage is often faint, so its light seldom changes."""
    size, turns, step = (maps.CROP_PX, maps.CROP_PX), int(rng.integers(4)), int(either_sign(rng))
    rgb, share = (
        np.ascontiguousarray(np.rot90(pixels, turns)[::step])
        for pixels in (
            frame.crop((0, 0, *frame.size_wh), size),
            cv2.resize((mask > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA),
        )
    )
    sample = Sample(camera.expose(rng, rgb) if rng.random() < 0.3 else rgb, (maps.MASK,), size)
    sample.teach(maps.MASK, share > 0.45)
    return sample


def _crop(rng: Rng, frame: Frame, mask: Array, box: Box, jitter: float) -> Sample:
    """The box squeezed into a square, turned and mirrored. `jitter` is the detector's error, as a share of it."""
    sides = np.subtract(box[2:], box[:2]) * np.exp(rng.normal(0, jitter + 0.03, size=2))
    middle = np.add(box[:2], box[2:]) / 2 + rng.normal(0, 0.3 * jitter + 0.01, size=2) * sides
    way = heading(int(rng.integers(4)) * np.pi / 2 + rng.normal(0, 1.5 * jitter))
    linear = np.array([way, quarter_turn(way) * either_sign(rng)]) * maps.CROP_PX / sides
    to_crop = np.column_stack([linear, maps.CROP_PX / 2 - linear @ middle])
    rgb, inside = warp(frame, to_crop, maps.CROP_PX)
    sample = Sample(camera.expose(rng, rgb) * inside[..., None], (maps.MASK,), inside.shape)
    marked = Frame.from_pixels(cv2.compare(mask.astype(np.uint8), np.zeros(mask.shape, np.uint8), cv2.CMP_GT))
    sample.teach(maps.MASK, warp(marked, to_crop, maps.CROP_PX)[0] > 127)
    return sample
