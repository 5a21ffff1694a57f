"""Pair what was reported in a photo with its labels, one to one and surest first."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.geometry import Box, grow_box, iou
from linepatrol.results import MISSING_DISC, STRING, PhotoResult

_LEAST_IOU = 0.5
_FAR_STRINGS = 3  # People leave far strings unlabelled. So many a photo are excused, if they were not assessed.


class Report(NamedTuple):
    box: Box
    confidence: float
    assessable: bool = True
    label: BoxLabel | None = None
    """What it hit."""


@dataclass
class Matches:
    """Of one kind in one photo. Reports that are excused, or that hit a doubtful label, are in neither list."""

    labelled: int
    reports: list[Report] = field(default_factory=list)
    misses: list[BoxLabel] = field(default_factory=list)


def reports_of(result: PhotoResult, kind: str) -> list[Report]:
    if kind == STRING:
        return [Report(string.box, string.confidence, string.assessable) for string in result.strings]
    return [Report(finding.box, finding.confidence) for finding in result.findings if finding.kind == kind]


def match(photo: LabelledPhoto, result: PhotoResult, kind: str) -> Matches:
    labels = [label for label in photo.boxes if label.kind == kind]
    matches, free, excuses = Matches(sum(not label.doubtful for label in labels)), list(labels), _FAR_STRINGS
    for report in sorted(reports_of(result, kind), key=lambda report: -report.confidence):
        if fitting := [label for label in free if _fits(report.box, label)]:
            free.remove(label := max(fitting, key=lambda label: (not label.doubtful, iou(report.box, label.box))))
            matches.reports += [] if label.doubtful else [report._replace(label=label)]
        elif excuses and not report.assessable and all(iou(report.box, label.box) < 0.05 for label in labels):
            excuses -= 1
        else:
            matches.reports.append(report)
    matches.misses = [label for label in free if not label.doubtful]
    return matches


def _fits(box: Box, label: BoxLabel) -> bool:
    """People box a gap in many ways, so it goes by its middle, provided that the report is not far too large."""
    if label.kind != MISSING_DISC:
        return iou(box, label.box) >= _LEAST_IOU
    size = max(np.subtract(label.box[2:], label.box[:2]))
    allowed, sides = grow_box(label.box, 0 if label.roomy else size / 4), np.subtract(box[2:], box[:2])
    middle = np.add(box[:2], box[2:]) / 2
    return bool(((sides > 0) & (sides <= 4 * size) & (allowed[:2] <= middle) & (middle <= allowed[2:])).all())
