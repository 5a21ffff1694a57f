"""Rows that Ultralytics trains. It is AGPL and runs in an environment of its own, so files pass to and fro."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError

from linepatrol.damage.boxes import Boxed, squeezed
from linepatrol.datasets import LabelledPhoto
from linepatrol.errors import UsageError
from linepatrol.files import replacing
from linepatrol.media import open_frame
from linepatrol.results import STRING

JOB_FILE, ANSWER_FILE = "job.json", "boxes.json"


class Answer(BaseModel):
    """What benchmarks/ultralytics_rows.py leaves beside a job."""

    job: dict[str, JsonValue]
    parameters: int
    gflops: float
    steps: int
    seconds: float
    cpu_seconds: float
    validation_losses: list[float]
    boxes: dict[str, list[list[tuple[float, float, float, float, float]]]]
    """By part and by photo: corners as shares of the sides, and a confidence."""

    def found(self, part: str, photos: Sequence[LabelledPhoto]) -> list[list[Boxed]]:
        return [
            [Boxed(STRING, tuple(np.multiply(box[:4], np.tile(_size(photo), 2)).tolist()), box[4]) for box in boxes]
            for photo, boxes in zip(photos, self.boxes[part], strict=True)
        ]


def answer_to(
    folder: Path, job: Mapping[str, JsonValue], parts: Mapping[str, Sequence[LabelledPhoto]]
) -> Answer | None:
    if not (file := folder / ANSWER_FILE).exists():
        return None
    try:
        answer = Answer.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise UsageError(f"{file}: damaged; delete it to run that row again") from error
    if answer.job != job or any(len(boxes) != len(parts[part]) for part, boxes in answer.boxes.items()):
        raise UsageError(f"{file}: is from a run with other data or another budget; choose another --out")
    return answer


def write_job(
    folder: Path, job: Mapping[str, JsonValue], parts: Mapping[str, Sequence[LabelledPhoto]], side_px: int
) -> None:
    """The same squeezed pictures that the other rows see, in YOLO's layout."""
    for old in ("images", "labels"):
        shutil.rmtree(folder / old, ignore_errors=True)
    for part, photos in parts.items():
        for number, photo in enumerate(photos):
            pixels = cv2.cvtColor(squeezed(open_frame(photo.image), side_px), cv2.COLOR_RGB2BGR)
            with replacing(folder / "images" / part / f"{number:07}.png") as draft:
                draft.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
            corners = np.reshape(photo.boxes_of(STRING), (-1, 2, 2)) / _size(photo)
            rows = np.hstack([corners.mean(axis=1), np.ptp(corners, axis=1)])
            with replacing(folder / "labels" / part / f"{number:07}.txt") as draft:
                draft.write_text("".join("0 {} {} {} {}\n".format(*row) for row in rows), encoding="utf-8")
    with replacing(folder / JOB_FILE) as draft:
        draft.write_text(json.dumps(dict(job), indent=1), encoding="utf-8")


def _size(photo: LabelledPhoto) -> tuple[int, int]:
    return photo.size_wh or open_frame(photo.image).size_wh
