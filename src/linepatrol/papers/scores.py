"""What is kept of each row and each system: enough to write the tables again without its weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from linepatrol.damage.boxes import Boxed
from linepatrol.datasets import LabelledPhoto
from linepatrol.errors import UsageError
from linepatrol.evaluation.box_scores import SWEEP, Counts, Ranked, box_scores, resamples
from linepatrol.evaluation.mask_scores import MaskScores
from linepatrol.evaluation.matching import Matches, match
from linepatrol.files import replacing
from linepatrol.results import STRING, Finding, PhotoResult, Record, StringResult
from linepatrol.training.checkpoint import Losses

Boxes = Sequence[Sequence[Boxed]]
"""For each photo."""


class Effort(Record):
    """What a network is, and how much training it had."""

    network: str
    start: str
    parameters: int
    gflops: float
    """For one input, counting a multiply-add as two."""
    input_px: int
    batch: int
    epochs: float
    full_epochs: int
    cpu_minutes: float
    history: list[Losses]


class Detection(Counts):
    labelled: int
    ap50: float
    ap50_interval: tuple[float, float]
    mean_iou: float

    @classmethod
    def of(cls, photos: Sequence[LabelledPhoto], kind: str, reported: Boxes, ranked: Boxes, threshold: float) -> Self:
        """`ranked` goes down to a confidence of 0.01."""
        full = box_scores(
            matched(photos, kind, reported), matched(photos, kind, ranked), threshold, resamples(photos), 0
        )
        return cls.model_validate(full.model_dump() | {"ap50_interval": full.intervals["ap50"]})


class Approach(Record):
    """A row of paper A's table 1."""

    boxes: dict[str, Counts]
    labelled: dict[str, int]
    pixels: MaskScores | None
    """Of surface damage, in whole photos."""
    seconds_per_photo: float


class Gaps(Record):
    """Missing discs in one set."""

    labelled: int
    strings_found: int
    strings_assessed: int
    counts: Counts
    sweep: list[Counts] = []
    """By T_a."""


class Scores(Record):
    title: str
    fingerprint: str
    """Of the settings and the photos, so that two runs never mix in one table."""
    photos: dict[str, int] = {}
    """Test photos, by set."""
    effort: Effort | None = None
    detections: dict[str, Detection] = {}
    """By kind."""
    masks: dict[str, MaskScores] = {}
    """In the true boxes, by set."""
    approaches: dict[str, Approach] = {}
    gaps: dict[str, dict[str, Gaps]] = {}
    """By variant of the system, and by set."""

    def save(self, folder: Path, name: str) -> None:
        with replacing(folder / f"{name}.json") as draft:
            draft.write_text(self.model_dump_json(indent=1, exclude_defaults=True) + "\n", encoding="utf-8")


def read_scores(folder: Path) -> dict[str, Scores]:
    scores = {}
    for file in sorted(folder.glob("[!.]*.json")):
        try:
            scores[file.stem] = Scores.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise UsageError(f"{file}: damaged; delete it to score that row again") from error
    return scores


def boxes_in(result: PhotoResult) -> list[Boxed]:
    strings = [Boxed(STRING, string.box, string.confidence) for string in result.strings]
    return strings + [Boxed(finding.kind, finding.box, finding.confidence) for finding in result.findings]


def matched(photos: Sequence[LabelledPhoto], kind: str, found: Boxes) -> list[Matches]:
    """One rule for every detector: a string that matches no label is false, whether or not it could be assessed."""

    def result(boxes: Sequence[Boxed]) -> PhotoResult:
        own = [one for one in boxes if one.kind == kind]
        if kind == STRING:
            return PhotoResult(
                strings=[StringResult(box=one.box, confidence=one.confidence, assessable=True) for one in own]
            )
        return PhotoResult(findings=[Finding(kind=kind, box=one.box, confidence=one.confidence) for one in own])

    return [match(photo, result(boxes), kind) for photo, boxes in zip(photos, found, strict=True)]


def above(found: Boxes, thresholds: Mapping[str, float]) -> Boxes:
    return [[one for one in boxes if one.confidence >= thresholds[one.kind]] for boxes in found]


def best_threshold(photos: Sequence[LabelledPhoto], kind: str, found: Boxes, default: float) -> float:
    """By F1. Among equals, and where nothing was found, the nearest to the default."""
    if not photos:
        return default
    ranked = Ranked.of(matched(photos, kind, found))
    return float(max((0.02, *SWEEP), key=lambda value: (ranked.counts(value).f1, -abs(value - default))))
