"""`truth.json`: boxes for scoring, as a list for each photo's name. It can mark a box as doubtful or roomy."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from linepatrol.datasets.formats.sheet import Complain, Sheet
from linepatrol.datasets.labels import BoxLabel
from linepatrol.files import read_text

TITLE = "truth.json"
KEEPS_OUTLINES = False


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.name.lower() == TITLE]


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    for name, labels in json.loads(read_text(file)).items():
        yield Sheet(name, [BoxLabel.model_validate(label) for label in labels])


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    content = {
        sheet.photo: [label.model_dump(exclude={"polygons"}, exclude_defaults=True) for label in sheet.labels]
        for sheet in sheets
    }
    (folder / TITLE).write_text(json.dumps(content), encoding="utf-8")
