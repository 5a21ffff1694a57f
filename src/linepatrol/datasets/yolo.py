"""YOLO: a text file for each photo, with boxes as shares of its size, and `classes.txt`."""

from pathlib import Path

from PIL import Image

from linepatrol.datasets.labels import BoxLabel, kind_of
from linepatrol.errors import DatasetError


def read_yolo(classes_file: Path, label_files: list[Path], images: dict[str, Path]) -> dict[str, list[BoxLabel]]:
    """Boxes by file stem. An empty file is a photo with nothing in it."""
    kinds = dict(enumerate(map(kind_of, classes_file.read_text(encoding="utf-8-sig").splitlines())))
    boxes: dict[str, list[BoxLabel]] = {}
    for file in label_files:
        found = boxes.setdefault(file.stem, [])
        if file.stem not in images:
            continue
        with Image.open(images[file.stem]) as image:
            width, height = image.size
        for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
            if not (fields := line.split()):
                continue
            try:
                x, y, w, h = map(float, fields[1:])
                box = ((x - w / 2) * width, (y - h / 2) * height, (x + w / 2) * width, (y + h / 2) * height)
                found.append(BoxLabel(kind=kinds[int(fields[0])], box=box))
            except (KeyError, ValueError) as error:
                expected = f"a class from {classes_file.name} and four numbers"
                raise DatasetError(f"{file}, line {number}: expected {expected}, got {line!r}") from error
    return boxes
