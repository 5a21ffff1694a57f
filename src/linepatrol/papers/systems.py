"""Score whole systems, from photo to findings: each paper's pack, and ours."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto
from linepatrol.evaluation.box_scores import Counts, Ranked, resamples
from linepatrol.evaluation.mask_scores import in_whole_photos, string_outlines
from linepatrol.evaluation.run import LEAST_CONFIDENCE, at_anomaly_thresholds
from linepatrol.geometry import Array, Box, bounding_box, outlines
from linepatrol.inspector import Inspector
from linepatrol.media import Frame, open_frame
from linepatrol.papers.scores import Approach, Detection, Gaps, boxes_in, matched
from linepatrol.papers.sets import PhotoSet
from linepatrol.results import BROKEN_STRAND, MISSING_DISC, STRING, SURFACE_DAMAGE, Finding, PhotoResult
from linepatrol.runtime import Pack
from linepatrol.stages import Stages

DAMAGE = (BROKEN_STRAND, SURFACE_DAMAGE)
Look = Callable[[Frame], PhotoResult]
_LEAST_PIECE_PX = 16  # Of the U-Net's own square.


def detector_alone(pack: Pack, thresholds: dict[str, float]) -> Look:
    """Its outline of surface damage is the box."""
    detector = Stages(pack).box_detector("conductors")

    def look(frame: Frame) -> PhotoResult:
        findings = [
            Finding(
                kind=kind,
                box=(x0, y0, x1, y1),
                confidence=confidence,
                polygons=[[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]],
            )
            for kind, (x0, y0, x1, y1), confidence in detector.detect(frame, thresholds)
        ]
        return _result(frame, findings)

    return look


def segmenter_alone(pack: Pack) -> Look:
    """Each piece of its mask is one report, with the box that bounds it."""
    segmenter = Stages(pack).segmenter()

    def look(frame: Frame) -> PhotoResult:
        mask = segmenter.probabilities(frame, (0, 0, *frame.size_wh)) > 0.5
        pieces = [piece for piece in outlines(mask) if cv2.contourArea(piece.astype(np.float32)) >= _LEAST_PIECE_PX]
        pieces = [piece * frame.size_wh / len(mask) for piece in pieces]
        return _result(
            frame,
            [
                Finding(kind=SURFACE_DAMAGE, box=bounding_box(one), confidence=1, polygons=[one.tolist()])
                for one in pieces
            ],
        )

    return look


def approach(photos: Sequence[LabelledPhoto], look: Look) -> Approach:
    started = time.perf_counter()
    results = [look(open_frame(photo.image)) for photo in photos]
    seconds = time.perf_counter() - started
    return Approach(
        boxes={kind: _counts(photos, results, kind, 0) for kind in DAMAGE},
        labelled={kind: sum(len(photo.boxes_of(kind)) for photo in photos) for kind in DAMAGE},
        pixels=in_whole_photos(photos, results, SURFACE_DAMAGE, resamples(photos)),
        seconds_per_photo=seconds / len(photos),
    )


def gaps_by_set(sets: Sequence[PhotoSet], models: Path | None, classic: bool) -> dict[str, Gaps]:
    """Of each set whose test photos have missing discs."""
    scores = {}
    for one in sets:
        if not (
            labelled := sum(
                label.kind == MISSING_DISC and not label.doubtful for photo in one.test for label in photo.boxes
            )
        ):
            continue
        inspector = Inspector(
            models, only="insulators", method="classic" if classic else "learned", strips=one.is_strips
        )
        swept = at_anomaly_thresholds(one.test, inspector) if classic else {}
        value = inspector.settings.anomaly_threshold
        results = swept[value] if value else [inspector.inspect(photo.image) for photo in one.test]
        strings = [string.assessable for result in results for string in result.strings]
        scores[one.name] = Gaps(
            labelled=labelled,
            strings_found=len(strings),
            strings_assessed=sum(strings),
            counts=_counts(one.test, results, MISSING_DISC, value or inspector.settings.thresholds[MISSING_DISC]),
            sweep=[_counts(one.test, own, MISSING_DISC, value) for value, own in swept.items()],
        )
    return scores


def our_detections(photos: Sequence[LabelledPhoto], kinds: Sequence[str], models: Path | None) -> dict[str, Detection]:
    """At the pack's own thresholds."""
    build = partial(Inspector, models, only="insulators" if STRING in kinds else "conductors")
    inspectors = build(), build(min_confidence=LEAST_CONFIDENCE)
    reported, ranked = ([boxes_in(one.inspect(photo.image)) for photo in photos] for one in inspectors)
    return {
        kind: Detection.of(photos, kind, reported, ranked, inspectors[0].pack.threshold(kind))
        for kind in kinds
        if any(photo.boxes_of(kind) for photo in photos)
    }


def our_string_masks(models: Path | None) -> Callable[[Frame, Box], Array]:
    inspector = Inspector(models, only="insulators")
    return lambda frame, crop: string_outlines([inspector.inspect_frame(frame)])(frame, crop)


def _result(frame: Frame, findings: list[Finding]) -> PhotoResult:
    return PhotoResult(width=frame.size_wh[0], height=frame.size_wh[1], findings=findings)


def _counts(photos: Sequence[LabelledPhoto], results: Sequence[PhotoResult], kind: str, threshold: float) -> Counts:
    return Ranked.of(matched(photos, kind, list(map(boxes_in, results)))).counts(threshold, reported_from=0)
