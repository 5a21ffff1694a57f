"""Inspect a labelled set, and gather every score."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from linepatrol.datasets import LabelledPhoto, load_dataset
from linepatrol.errors import DatasetError
from linepatrol.evaluation import mask_scores
from linepatrol.evaluation.box_scores import BoxScores, Counts, Ranked, box_scores, coco_ap, resamples
from linepatrol.evaluation.mask_scores import MaskScores
from linepatrol.evaluation.matching import Matches, match, reports_of
from linepatrol.geometry import iou
from linepatrol.inspector import Inspector
from linepatrol.media import open_frame
from linepatrol.results import MISSING_DISC, STRING, SURFACE_DAMAGE, BoxXYXY, PhotoResult, Record, Settings
from linepatrol.stages import Stages

LEAST_CONFIDENCE = 0.01
ANOMALY_THRESHOLDS = (1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7)
"""The values of T_a that the insulator paper tries."""
_WORST = 12


class Mistake(Record):
    kind: str
    photo: Path
    box: BoxXYXY
    missed: bool
    """A label that was not found; otherwise a report that hit no label."""
    confidence: float
    """For a miss, that of the surest report which overlaps it, however far under the threshold."""


class Evaluation(Record):
    photos: int
    rendered: bool
    settings: Settings
    boxes: dict[str, BoxScores]
    """For each kind that has labels and that the pack looks for."""
    unlabelled_per_100_photos: dict[str, float]
    """Reports of kinds that have no label in the set. They are false alarms if the set is free of that kind."""
    not_looked_for: dict[str, int]
    """Labels of other kinds."""
    masks: list[MaskScores]
    assessed: dict[str, tuple[int, int]]
    """(assessed, found), of strings and of conductors."""
    anomaly_sweep: list[Counts]
    seconds_per_photo: float
    gflops_per_photo: float | None
    """Of the networks, counting a multiply-add as two. None for a pack that does not record its cost."""
    mistakes: list[Mistake]


def evaluate(
    data: str | os.PathLike[str] | Sequence[LabelledPhoto],
    models: str | os.PathLike[str] | None = None,
    *,
    kinds: Mapping[str, str] | None = None,
    method: Literal["learned", "classic"] = "learned",
    strips: bool = False,
    engine: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Score a pack on a labelled folder, or on photos from `load_dataset`. Any photo that cannot be read is an error.

    Each photo is inspected twice: as `inspect` would, and down to a confidence of 0.01 for AP and the sweeps.
    """
    photos = load_dataset(data, kinds) if isinstance(data, str | os.PathLike) else data
    if not photos:
        raise DatasetError("there are no photos to score")
    build = partial(Inspector, models, method=method, strips=strips, engine=engine)
    labels = Counter(label.kind for photo in photos for label in photo.boxes if not label.doubtful)
    sweeps = method == "classic" and labels[MISSING_DISC] > 0
    steps = iter(range(1, (total := len(photos) * (2 + sweeps)) + 1))

    def step() -> None:
        on_progress(next(steps), total)

    def inspect_all(inspector: Inspector) -> list[PhotoResult]:
        results = []
        for photo in photos:
            results.append(result := inspector.inspect(photo.image))
            if result.status != "inspected":
                raise DatasetError(f"{photo.image}: cannot be scored ({result.reason}); take it out of the set")
            step()
        return results

    def matched(results: list[PhotoResult], kind: str) -> list[Matches]:
        return [match(photo, result, kind) for photo, result in zip(photos, results, strict=True)]

    inspector = build()
    flops_before, started = inspector.flops_spent(), time.perf_counter()
    results = inspect_all(inspector)
    seconds, flops = time.perf_counter() - started, inspector.flops_spent()
    everything, draws = inspect_all(build(min_confidence=LEAST_CONFIDENCE)), resamples(photos)
    thresholds = (
        {STRING: inspector.pack.threshold(STRING)} if inspector.settings.on_strings and not strips else {}
    ) | inspector.settings.thresholds

    boxes, mistakes = {}, []
    for kind in filter(labels.get, thresholds):
        by_default = matched(results, kind)
        boxes[kind] = box_scores(
            by_default, matched(everything, kind), thresholds[kind], draws, coco_ap(photos, everything, kind)
        )
        mistakes += _worst(photos, by_default, everything, kind)
    for kind in inspector.settings.thresholds.keys() - boxes.keys():
        mistakes += _worst(photos, matched(results, kind), everything, kind)
    masks = [
        mask_scores.in_whole_photos(photos, results, kind, draws) for kind in (STRING, SURFACE_DAMAGE) if kind in boxes
    ]
    if STRING in boxes:
        masks.append(mask_scores.in_true_boxes(photos, STRING, mask_scores.string_outlines(results), draws))
    if SURFACE_DAMAGE in boxes:
        segmenter = Stages(inspector.pack, engine).segmenter()
        masks.append(mask_scores.in_true_boxes(photos, SURFACE_DAMAGE, segmenter.probabilities, draws))
    strings = [string.assessable for result in results for string in result.strings]
    conductors = [conductor.assessable for result in results for conductor in result.conductors]
    return Evaluation(
        photos=len(photos),
        rendered=any(
            photo.strings is not None or result.rendered for photo, result in zip(photos, results, strict=True)
        ),
        settings=inspector.settings,
        boxes=boxes,
        unlabelled_per_100_photos={
            kind: 100 * sum(len(reports_of(result, kind)) for result in results) / len(photos)
            for kind in inspector.settings.thresholds
            if kind not in boxes
        },
        not_looked_for={kind: count for kind, count in labels.items() if kind not in thresholds},
        masks=[scores for scores in masks if scores],
        assessed={"strings": (sum(strings), len(strings)), "conductors": (sum(conductors), len(conductors))},
        anomaly_sweep=[
            Ranked.of(matched(own, MISSING_DISC)).counts(value, None, 0)
            for value, own in (at_anomaly_thresholds(photos, inspector, step) if sweeps else {}).items()
        ],
        seconds_per_photo=seconds / len(photos),
        gflops_per_photo=None if flops is None or flops_before is None else (flops - flops_before) / len(photos) / 1e9,
        mistakes=sorted(mistakes, key=lambda mistake: mistake.kind),
    )


def at_anomaly_thresholds(
    photos: Sequence[LabelledPhoto], classic: Inspector, on_photo: Callable[[], None] = lambda: None
) -> dict[float, list[PhotoResult]]:
    """The classic method's results at each T_a. A photo's strings are found once."""
    results: dict[float, list[PhotoResult]] = {value: [] for value in ANOMALY_THRESHOLDS}
    for photo in photos:
        strings = classic.find(open_frame(photo.image))._replace(conductors=[])
        for value, own in results.items():
            own.append(classic.with_anomaly_threshold(value).inspect_frame(open_frame(photo.image), parts=strings))
        on_photo()
    return results


def _worst(
    photos: Sequence[LabelledPhoto], matches: list[Matches], everything: list[PhotoResult], kind: str
) -> list[Mistake]:
    """The misses that were furthest from being found, and the surest false alarms."""
    misses, false_alarms = [], []
    for photo, own, result in zip(photos, matches, everything, strict=True):
        mistake = partial(Mistake, kind=kind, photo=photo.image)
        for label in own.misses:
            near = [report.confidence for report in reports_of(result, kind) if iou(report.box, label.box) > 0.1]
            misses.append(mistake(box=label.box, missed=True, confidence=max(near, default=0)))
        false_alarms += [
            mistake(box=one.box, missed=False, confidence=one.confidence) for one in own.reports if not one.label
        ]
    return (
        sorted(misses, key=lambda one: one.confidence)[:_WORST]
        + sorted(false_alarms, key=lambda one: -one.confidence)[:_WORST]
    )
