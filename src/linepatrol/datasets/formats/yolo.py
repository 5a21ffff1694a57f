"""YOLO: a text file for each photo, with boxes or polygons as shares of its size, and a list of class names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import yaml

from linepatrol.datasets.formats.sheet import Complain, Sheet, beside
from linepatrol.datasets.labels import BoxLabel
from linepatrol.errors import DatasetError
from linepatrol.files import read_text
from linepatrol.geometry import bounding_box

TITLE = "YOLO"
KEEPS_OUTLINES = True
_CLASS_LISTS = ("classes.txt", "data.yaml", "data.yml", "dataset.yaml", "obj.names")
_NOT_LABELS = ("classes", "readme", "license", "licence", "train", "val", "valid", "test", "trainval", "notes")
SHARE = 1e6
"""Labels keep a tenth of a pixel, so shares are carried in millionths."""


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    texts = [
        file for file in files if file.suffix.lower() == ".txt" and file.name.lower().split(".")[0] not in _NOT_LABELS
    ]
    listed = {parent: _class_list(file, folder) for parent, file in {file.parent: file for file in texts}.items()}
    return [file for file in texts if listed[file.parent]]


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    """An empty file is a photo with nothing in it."""
    class_list = _class_list(file, folder)
    assert class_list
    names, labels = _names(class_list), []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        try:
            labels += [_label(names, *line.replace(",", ".").split())] if line.strip() else []
        except KeyError, ValueError:
            expected = f"a class from {class_list.name}, then a box or a polygon in numbers from 0 to 1"
            complain(f"line {number}: expected {expected}, got {line[:80]!r}")
    yield Sheet(file.stem, labels, (SHARE, SHARE), in_shares=True)


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    (folder / "labels").mkdir()
    (folder / "classes.txt").write_text("".join(f"{kind}\n" for kind in kinds), encoding="utf-8")
    for sheet in sheets:
        assert sheet.size_wh
        lines = []
        for label in sheet.labels:
            corner, far_corner = np.reshape(label.box, (2, 2))
            points = np.array(_joined(label) if label.polygons else [(corner + far_corner) / 2, far_corner - corner])
            shares = (points / sheet.size_wh).ravel()
            lines.append(f"{kinds.index(label.kind)} {' '.join(f'{share:.6f}' for share in shares)}\n")
        (folder / "labels" / f"{Path(sheet.photo).stem}.txt").write_text("".join(lines), encoding="utf-8")


def _class_list(file: Path, folder: Path) -> Path | None:
    """Exports put it above their train, valid and test folders, of which a user may give just one."""
    return beside(file, folder, _CLASS_LISTS) or beside(
        folder.resolve() / "x", folder.resolve().parent, _CLASS_LISTS[1:4]
    )


def _names(file: Path) -> dict[int, str]:
    """A fault here is not that of any one label file."""
    try:
        text, is_yaml = read_text(file), file.suffix.lower() in (".yaml", ".yml")
        content = yaml.load(text, yaml.BaseLoader) if is_yaml else {"names": text.splitlines()}
        if not (isinstance(content, dict) and isinstance(names := content.get("names"), list | dict)):
            raise ValueError("it has no names")
        return {int(index): name for index, name in (names.items() if isinstance(names, dict) else enumerate(names))}
    except RecursionError as error:
        raise DatasetError(f"{file}: is nested too deeply") from error
    except (ValueError, yaml.YAMLError) as error:
        raise DatasetError(f"{file}: not a list of classes ({' '.join(str(error).split())})") from error


def _label(names: dict[int, str], index: str, *fields: str) -> BoxLabel:
    points = np.array(fields, dtype=float).reshape(-1, 2) * SHARE
    if len(points) < 2 or not float(index).is_integer() or not (np.abs(points - SHARE / 2) < SHARE).all():
        raise ValueError
    name = names[int(float(index))]
    if len(points) == 2:
        return BoxLabel(kind=name, box=(*(points[0] - points[1] / 2), *(points[0] + points[1] / 2)))
    return BoxLabel(kind=name, box=bounding_box(points), polygons=[points.tolist()])


def _joined(label: BoxLabel) -> list[tuple[float, float]]:
    """A row holds one polygon, so further pieces hang from the first by lines of no width."""
    first, *others = label.polygons
    return [*first, *(point for piece in others for point in (first[0], *piece, piece[0]))]
