"""Scores of one kind's boxes over a set, with bootstrap intervals."""

import contextlib
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from linepatrol.datasets import LabelledPhoto
from linepatrol.evaluation.matching import Matches, reports_of
from linepatrol.geometry import Array, Box, iou
from linepatrol.results import PhotoResult, Record

RESAMPLES = 500
RECALLS = np.arange(101) / 100
SWEEP = tuple(np.arange(1, 20) / 20)
_BIN_EDGES = (0.2, 0.4, 0.6, 0.8)  # Fainter reports are many and seldom right, which would flatter any model.


class Counts(Record):
    threshold: float
    hits: int
    false_alarms: int
    precision: float
    recall: float
    f1: float


class Bin(Record):
    """Reports of about one confidence. If it is calibrated, that is the share of them that are hits."""

    confidence: float
    reports: int
    hits: int


class BoxScores(Counts):
    labelled: int
    false_alarms_per_100_photos: float
    mean_iou: float
    """Of the hits."""
    ap50: float
    ap50_95: float
    assessed: float
    """The share of the labels that were found, and not set aside as unassessable."""
    intervals: dict[str, tuple[float, float]]
    """95%, from resampling whole scenes."""
    precisions: list[float]
    """At each hundredth of recall."""
    sweep: list[Counts]
    bins: list[Bin]
    calibration_error: float
    """How far a bin's confidence is from its share of hits, on average over the reports."""


class Ranked(NamedTuple):
    """All the reports of a set, surest first."""

    confidences: Array
    hits: Array
    photos: Array
    """The index of each report's photo."""
    labelled: Array
    """For each photo."""

    @classmethod
    def of(cls, matches: Sequence[Matches]) -> Ranked:
        rows = [
            (report.confidence, bool(report.label), index)
            for index, one in enumerate(matches)
            for report in one.reports
        ]
        confidences, hits, photos = np.array(sorted(rows, key=lambda row: -row[0])).reshape(-1, 3).T
        return cls(confidences, hits > 0, photos.astype(int), np.array([one.labelled for one in matches]))

    def counts(self, threshold: float, weights: Array | None = None, reported_from: float | None = None) -> Counts:
        """`weights` says how often each photo counts."""
        weights = np.ones(len(self.labelled), dtype=int) if weights is None else weights
        counted = weights[self.photos] * (self.confidences >= (threshold if reported_from is None else reported_from))
        hits, reported, labelled = int(counted @ self.hits), int(counted.sum()), int(weights @ self.labelled)
        return Counts(
            threshold=threshold,
            hits=hits,
            false_alarms=reported - hits,
            precision=hits / max(reported, 1),
            recall=hits / max(labelled, 1),
            f1=2 * hits / max(reported + labelled, 1),
        )

    def bins(self) -> list[Bin]:
        places = np.digitize(self.confidences, _BIN_EDGES)
        return [
            Bin(confidence=self.confidences[own].mean(), reports=own.sum(), hits=self.hits[own].sum())
            for place in range(1, len(_BIN_EDGES) + 1)
            if (own := places == place).any()
        ]

    def precisions(self, weights: Array | None = None) -> Array:
        """The best precision at each recall or above. Their mean is COCO's average precision."""
        weights = np.ones(len(self.labelled), dtype=int) if weights is None else weights
        hits, reported = np.cumsum(weights[self.photos] * self.hits), np.cumsum(weights[self.photos])
        best = np.maximum.accumulate(np.append(hits / np.maximum(reported, 1), 0)[::-1])[::-1]
        return np.asarray(best[np.searchsorted(hits / max(weights @ self.labelled, 1), RECALLS)])


def resamples(photos: Sequence[LabelledPhoto]) -> Array:
    """How often each photo is drawn, in each of some seeded draws of whole groups."""
    names, groups = np.unique([photo.group or str(photo.image) for photo in photos], return_inverse=True)
    if len(names) < 5:  # Too few to draw from.
        names = groups = np.arange(len(photos))
    return np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)[:, groups]


def interval(values: Array | Sequence[float]) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def box_scores(
    by_default: Sequence[Matches], by_rank: Sequence[Matches], threshold: float, draws: Array, ap50_95: float
) -> BoxScores:
    """From a run at the default thresholds, and one that reports nearly everything."""
    default, ranked = Ranked.of(by_default), Ranked.of(by_rank)
    counts, labelled = default.counts(threshold, reported_from=0), int(default.labelled.sum())
    hits = [(report, report.label) for one in by_default for report in one.reports if report.label]
    draws = draws[draws @ default.labelled > 0]
    drawn = [default.counts(threshold, weights, 0) for weights in draws]
    intervals = {name: interval([getattr(one, name) for one in drawn]) for name in ("precision", "recall", "f1")}
    intervals["ap50"] = interval([ranked.precisions(weights).mean() for weights in draws])
    bins = ranked.bins()
    return BoxScores(
        **counts.model_dump(),
        labelled=labelled,
        false_alarms_per_100_photos=100 * counts.false_alarms / len(by_default),
        mean_iou=sum(iou(report.box, label.box) for report, label in hits) / max(len(hits), 1),
        ap50=ranked.precisions().mean(),
        ap50_95=ap50_95,
        assessed=sum(report.assessable for report, _ in hits) / labelled,
        intervals=intervals,
        precisions=ranked.precisions().round(4).tolist(),
        sweep=[ranked.counts(value) for value in SWEEP],
        bins=bins,
        calibration_error=sum(abs(one.confidence * one.reports - one.hits) for one in bins)
        / max(sum(one.reports for one in bins), 1),
    )


def coco_ap(photos: Sequence[LabelledPhoto], results: Sequence[PhotoResult], kind: str) -> float:
    """AP from IoU 0.5 to 0.95, by COCO's own rules: every kind by its overlap, and no far string excused."""

    def as_coco(items: list[tuple[int, Box, dict[str, float]]]) -> COCO:
        annotations = [
            {
                "id": number,
                "image_id": photo,
                "category_id": 1,
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": (x1 - x0) * (y1 - y0),
            }
            | more
            for number, (photo, (x0, y0, x1, y1), more) in enumerate(items, 1)
        ]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": index} for index in range(len(photos))],
            "categories": [{"id": 1}],
            "annotations": annotations,
        }
        coco.createIndex()
        return coco

    labels = [(index, label) for index, photo in enumerate(photos) for label in photo.boxes if label.kind == kind]
    reports = [(index, report) for index, result in enumerate(results) for report in reports_of(result, kind)]
    with contextlib.redirect_stdout(io.StringIO()):
        scorer = COCOeval(
            as_coco([(index, label.box, {"iscrowd": label.doubtful}) for index, label in labels]),
            as_coco([(index, report.box, {"score": report.confidence}) for index, report in reports]),
            "bbox",
        )
        scorer.evaluate()
        scorer.accumulate()
    return max(float(scorer.eval["precision"][:, :, 0, 0, -1].mean()), 0)
