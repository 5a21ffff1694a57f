"""Give box-only labels the shapes that the stages train on. All that is added here is model-labelled."""

import cv2
import numpy as np

from linepatrol.datasets import BandLabel, BoxLabel, LabelledPhoto
from linepatrol.geometry import Array, Band, bounding_box, iou, outlines
from linepatrol.media import Frame
from linepatrol.results import CONDUCTOR, STRING, PhotoResult

_SURE = 0.5
_CUT_PX = 192


def with_shapes(photo: LabelledPhoto, frame: Frame, found: PhotoResult) -> LabelledPhoto:
    """Strings and conductors from the labels where the user gave any, and else from what the pack `found`."""
    labels = [_outlined(label, frame, found) if label.kind == STRING else label for label in photo.with_outlines()]
    if not photo.tells_of(STRING) and max(frame.size_wh) < 3 * min(frame.size_wh):  # A longer one is a strip.
        labels += [
            BoxLabel(kind=STRING, box=one.box, polygons=one.polygons) for one in found.strings if one.confidence > _SURE
        ]
    if photo.tells_of(CONDUCTOR):
        numbers = photo.read_mask(CONDUCTOR)
        masks = [] if numbers is None else [numbers == number for number in range(1, int(numbers.max()) + 1)]
        bands = [Band.around(mask) for mask in masks if mask.sum() > 20]
    else:
        bands = [Band.of(one.axis, one.width_px / 2) for one in found.conductors if one.confidence > _SURE]
    conductors = [BandLabel(axis=band.axis_xy.tolist(), radii_px=band.radii_px.tolist()) for band in bands]
    return photo.model_copy(update={"boxes": labels, "mask": None, "conductors": conductors, "size_wh": frame.size_wh})


def _outlined(label: BoxLabel, frame: Frame, found: PhotoResult) -> BoxLabel:
    """The outline of the string that the pack sees there, however faintly, stretched to the user's box."""
    if label.polygons:
        return label
    best = max(found.strings, key=lambda string: iou(string.box, label.box), default=None)
    polygons = list(map(np.array, best.polygons)) if best and iou(best.box, label.box) > 0.6 else _cut_out(label, frame)
    own, wanted = np.reshape(bounding_box(np.concatenate(polygons)), (2, 2)), np.reshape(label.box, (2, 2))
    scale = np.ptp(wanted, axis=0) / np.maximum(np.ptp(own, axis=0), 1e-3)
    stretched = [((polygon - own[0]) * scale + wanted[0]).tolist() for polygon in polygons]
    return BoxLabel.model_validate(label.model_dump() | {"polygons": stretched})


def _cut_out(label: BoxLabel, frame: Frame) -> list[Array]:
    """A string fills a slim box. In any other it is what differs in colour from the box's surroundings."""
    sides = np.subtract(label.box[2:], label.box[:2])
    if sides.max() > 3 * sides.min():
        return [label.corners]
    inner = np.maximum(sides / sides.max() * _CUT_PX, 8).astype(int)
    margin = _CUT_PX // 8
    reach = margin * sides / inner
    pixels = frame.crop((*(label.box[:2] - reach), *(label.box[2:] + reach)), tuple((inner + 2 * margin).tolist()))
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    marks = cv2.grabCut(
        pixels,
        np.zeros(pixels.shape[:2], np.uint8),
        (margin, margin, *inner.tolist()),
        *models,
        3,
        cv2.GC_INIT_WITH_RECT,
    )[0]
    mask = cv2.morphologyEx((marks == cv2.GC_PR_FGD).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return (outlines(mask) if mask.sum() > 0.1 * inner.prod() else []) or [label.corners]
