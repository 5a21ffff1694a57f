"""The renderer's own format: `labels.jsonl`, one `LabelledPhoto` a line, with paths relative to it."""

from pathlib import Path

from pydantic import ValidationError

from linepatrol.datasets.labels import LabelledPhoto
from linepatrol.errors import DatasetError

LABELS_FILE = "labels.jsonl"


def read_rendered(file: Path) -> list[LabelledPhoto]:
    photos = []
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                photo = LabelledPhoto.model_validate_json(line)
            except ValidationError as error:
                raise DatasetError(f"{file}, line {number}: {error.errors()[0]['msg']}") from error
            photo.image = file.parent / photo.image
            photo.mask = photo.mask and file.parent / photo.mask
            photos.append(photo)
    return photos
