"""Scores of one kind's outlines, from the pixels of a whole set taken together."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from linepatrol.conductors.maps import CONTEXT, is_crop
from linepatrol.datasets import LabelledPhoto
from linepatrol.evaluation.box_scores import interval
from linepatrol.finder import boxed_strings
from linepatrol.geometry import Array, Box, clip_box, filled, scale_box
from linepatrol.media import Frame, open_frame
from linepatrol.results import STRING, PhotoResult, Record


class ClassScores(Record):
    dice: float
    iou: float
    precision: float
    recall: float


class MaskScores(Record):
    kind: str
    over: str
    """Which pixels were counted."""
    model_labelled: bool
    """A model drew the true masks, so these are scores of agreement with it."""
    thing: ClassScores
    background: ClassScores
    mean_dice: float
    miou: float
    mpa: float
    pixel_accuracy: float
    dice_interval: tuple[float, float]
    """95%, of the kind's own Dice."""


def in_whole_photos(
    photos: Sequence[LabelledPhoto], results: Sequence[PhotoResult], kind: str, draws: Array
) -> MaskScores | None:
    """Everything that `inspect` outlined, so misses and false alarms count."""

    def table(photo: LabelledPhoto, result: PhotoResult) -> Array:
        parts = result.strings if kind == STRING else [finding for finding in result.findings if finding.kind == kind]
        found = filled(
            [polygon for part in parts for polygon in part.polygons], (result.width or 0, result.height or 0)
        )
        true = photo.read_mask(kind) if photo.boxes_of(kind) else np.zeros_like(found)
        return np.zeros((2, 2)) if true is None else _confusion(_sized(true > 0, found.shape), found)

    if not any(photo.has_outlines(kind) for photo in photos):
        return None
    return _scores(photos, np.array(list(map(table, photos, results, strict=True))), kind, "whole photos", draws)


def in_true_boxes(
    photos: Sequence[LabelledPhoto], kind: str, probabilities: Callable[[Frame, Box], Array], draws: Array
) -> MaskScores | None:
    """A segmenter alone, on a crop round each labelled box. A small picture is a crop already."""

    def tables(photo: LabelledPhoto) -> Iterator[Array]:
        frame, mask = open_frame(photo.image), photo.read_mask(kind)
        assert mask is not None
        frame.decode_for(1)
        mask = _sized(mask > 0, frame.size_wh[::-1])
        crops = [scale_box(box, boxed_strings.CONTEXT if kind == STRING else CONTEXT) for box in photo.boxes_of(kind)]
        for crop in [(0, 0, *frame.size_wh)] if is_crop(frame.size_wh) else crops:
            x0, y0, x1, y1 = (round(side) for side in crop)
            found = cv2.resize(probabilities(frame, (x0, y0, x1, y1)), (x1 - x0, y1 - y0)) > 0.5
            left, top, right, bottom = map(int, clip_box((x0, y0, x1, y1), frame.size_wh))
            yield _confusion(mask[top:bottom, left:right], found[top - y0 : bottom - y0, left - x0 : right - x0])

    outlined = [photo.has_outlines(kind) for photo in photos]
    if not any(outlined):
        return None
    each = [
        np.sum(list(tables(photo)), axis=0) if own else np.zeros((2, 2))
        for photo, own in zip(photos, outlined, strict=True)
    ]
    return _scores(photos, np.array(each), kind, "crops round the true boxes", draws)


def string_outlines(results: Sequence[PhotoResult]) -> Callable[[Frame, Box], Array]:
    """For `in_true_boxes`. The finder takes no box, so the crop is cut from the outlines that it drew unaided."""
    strings = {result.photo_id: result.strings for result in results}

    def mask(frame: Frame, crop: Box) -> Array:
        polygons = [np.subtract(polygon, crop[:2]) for one in strings[frame.photo_id] for polygon in one.polygons]
        return filled(polygons, (round(crop[2] - crop[0]), round(crop[3] - crop[1]))).astype(np.float32)

    return mask


def _sized(mask: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)


def _confusion(true: Array, found: Array) -> Array:
    """Rows are the truth and columns what was found; the background comes first."""
    both, true_count, found_count = (np.count_nonzero(mask) for mask in (true & found, true, found))
    return np.array([[true.size - true_count - found_count + both, found_count - both], [true_count - both, both]])


def _class_scores(table: Array, index: int) -> ClassScores:
    right, true, found = table[index, index], table[index].sum(), table[:, index].sum()
    return ClassScores(
        dice=2 * right / max(true + found, 1),
        iou=right / max(true + found - right, 1),
        precision=right / max(found, 1),
        recall=right / max(true, 1),
    )


def _scores(photos: Sequence[LabelledPhoto], tables: Array, kind: str, over: str, draws: Array) -> MaskScores:
    total = tables.sum(axis=0)
    background, thing = _class_scores(total, 0), _class_scores(total, 1)
    drawn = np.tensordot(draws, tables, 1)
    return MaskScores(
        kind=kind,
        over=over,
        model_labelled=any(photo.model_labelled for photo in photos),
        thing=thing,
        background=background,
        mean_dice=(thing.dice + background.dice) / 2,
        miou=(thing.iou + background.iou) / 2,
        mpa=(thing.recall + background.recall) / 2,
        pixel_accuracy=np.trace(total) / total.sum(),
        dice_interval=interval([_class_scores(table, 1).dice for table in drawn if table[1].any()] or [0]),
    )
