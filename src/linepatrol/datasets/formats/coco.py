"""COCO: one JSON file for a folder, or for each part of a split."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as run_lengths

from linepatrol.datasets.formats.sheet import Complain, Sheet, class_name, outlined
from linepatrol.datasets.labels import BoxLabel
from linepatrol.files import read_text
from linepatrol.geometry import outlines
from linepatrol.media.photos import MAX_PIXELS

TITLE = "COCO"
KEEPS_OUTLINES = True
_FILE = "annotations.json"


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    """A file that is cut short may have lost its categories, and other tools' notes may have some."""
    candidates = [file for file in files if file.suffix.lower() == ".json"]
    return [file for file in candidates if file.name.lower() == _FILE or _lists_images(file)]


def _lists_images(file: Path) -> bool:
    content = file.read_bytes().replace(b"\0", b"")
    return b'"images"' in content and b'"file_name"' in content


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    content = json.loads(read_text(file))
    names = {category["id"]: class_name(category["name"]) for category in content["categories"]}
    sheets = {
        image["id"]: Sheet(image["file_name"], [], (float(image.get("width") or 0), float(image.get("height") or 0)))
        for image in content["images"]
    }
    if len(sheets) < len(content["images"]):
        raise ValueError("two images have the same id")
    for number, item in enumerate(content["annotations"], 1):
        try:
            sheets[item["image_id"]].labels.append(_label(names[item["category_id"]], item))
        except LookupError, TypeError, ValueError:
            needs = "a listed image_id and category_id, and a bbox or a whole outline"
            complain(f"annotation {item.get('id', number)} needs {needs}")
    yield from sheets.values()


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    images, annotations = [], list[dict[str, object]]()
    for image_id, sheet in enumerate(sheets, 1):
        assert sheet.size_wh
        images.append({"id": image_id, "file_name": sheet.photo, "width": sheet.size_wh[0], "height": sheet.size_wh[1]})
        for label in sheet.labels:
            x0, y0, x1, y1 = label.box
            outline_area = sum(cv2.contourArea(np.array(polygon, dtype=np.float32)) for polygon in label.polygons)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": kinds.index(label.kind) + 1,
                    "bbox": [x0, y0, round(x1 - x0, 1), round(y1 - y0, 1)],
                    "area": round(outline_area or (x1 - x0) * (y1 - y0), 1),
                    "segmentation": [np.ravel(polygon).tolist() for polygon in label.polygons],
                    "iscrowd": int(label.doubtful),
                }
            )
    categories = [{"id": number, "name": kind} for number, kind in enumerate(kinds, 1)]
    content = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    (folder / _FILE).write_text(json.dumps(content), encoding="utf-8")


def _label(name: str, item: dict[str, Any]) -> BoxLabel:
    shape, doubtful = item.get("segmentation") or [], any(float(item.get(flag) or 0) for flag in ("iscrowd", "ignore"))
    if isinstance(shape, dict):
        if not 0 < math.prod(shape["size"]) <= MAX_PIXELS:
            raise ValueError
        if isinstance(shape["counts"], list) and sum(shape["counts"]) != math.prod(shape["size"]):
            raise ValueError
        packed = run_lengths.frPyObjects(shape, *shape["size"]) if isinstance(shape["counts"], list) else shape
        shape = outlines(run_lengths.decode(packed))
    outline = outlined(name, shape, doubtful) if len(shape) else None
    if outline and not item.get("bbox"):
        return outline
    x, y, width, height = map(float, item["bbox"])
    polygons = outline.polygons if outline else []
    return BoxLabel(kind=name, box=(x, y, x + width, y + height), polygons=polygons, doubtful=doubtful)
