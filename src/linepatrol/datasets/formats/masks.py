"""PNG masks: a picture for each photo, black where there is nothing.

With a `classes.txt`, the value n marks its n-th line. Without one there is a single class, surface damage, in any
colour: the conductor paper's is red.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from linepatrol.datasets.formats.sheet import Complain, Sheet, beside, outlined
from linepatrol.datasets.labels import mask_values
from linepatrol.files import read_text
from linepatrol.geometry import filled, outlines
from linepatrol.results import SURFACE_DAMAGE

TITLE = "PNG masks"
KEEPS_OUTLINES = True
FOLDERS = ("masks", "model-masks", "segmentationclass", "segmentationobject")
_COLOURS = (255, 0, 0, 0, 200, 0, 255, 220, 0, 0, 110, 255, 220, 0, 220, 0, 220, 220)
_BACKGROUNDS = ("background", "_background_", "__background__")
_VOID = 255  # VOC's mark for the edges of things.


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() == ".png" and is_mask(file, folder)]


def is_mask(file: Path, folder: Path) -> bool:
    return any(part.lower() in FOLDERS for part in file.relative_to(folder).parts[:-1])


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    values = mask_values(file)
    if class_list := beside(file, folder, ["classes.txt"]):
        lines = [line for line in read_text(class_list).rstrip().splitlines() if line.strip() not in _BACKGROUNDS]
        names = dict(enumerate(lines, 1))
    else:
        names = {1: SURFACE_DAMAGE}
    present = [int(value) for value in np.flatnonzero(np.bincount(values.ravel())) if value]
    if len(names) == 1 and len(present) > 1 and max(present) < 32:
        complain(f"holds the values {', '.join(map(str, present))}; list their classes in a classes.txt, one a line")
    labels = []
    for value, marked in [(1, values > 0)] if len(names) == 1 else [(value, values == value) for value in present]:
        if value not in names:
            if value != _VOID:
                complain(f"the value {value} has no line in classes.txt")
            continue
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
        for number, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
            polygons = [
                polygon + np.array([x, y]) for polygon in outlines(pieces[y : y + height, x : x + width] == number)
            ]
            if polygons:
                labels.append(
                    outlined(names[value], polygons).model_copy(update={"box": (x, y, x + width, y + height)})
                )
    yield Sheet(file.stem, labels, values.shape[::-1])


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    """A label with no outline fills its box. Smaller things are painted over larger."""
    (folder / "masks").mkdir()
    (folder / "classes.txt").write_text("".join(f"{kind}\n" for kind in kinds), encoding="utf-8")
    for sheet in sheets:
        assert sheet.size_wh
        size = int(sheet.size_wh[0]), int(sheet.size_wh[1])
        values = np.zeros(size[::-1], dtype=np.uint8)
        for label in sorted(sheet.labels, key=lambda label: -np.prod(np.subtract(label.box[2:], label.box[:2]))):
            values[filled(label.polygons or [label.corners], size)] = kinds.index(label.kind) + 1
        image = Image.fromarray(values)
        image.putpalette([0, 0, 0, *(_COLOURS * 43)[: 3 * 255]])
        image.save(folder / "masks" / f"{Path(sheet.photo).stem}.png")
