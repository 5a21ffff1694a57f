"""COCO: one JSON file for a folder."""

import json
from pathlib import Path, PureWindowsPath

from linepatrol.datasets.labels import BoxLabel, kind_of
from linepatrol.errors import DatasetError


def read_coco(file: Path) -> dict[str, list[BoxLabel]]:
    """Boxes by the photo's file stem."""
    try:
        content = json.loads(file.read_bytes())
        kinds = {category["id"]: kind_of(category["name"]) for category in content["categories"]}
        stems = {image["id"]: PureWindowsPath(image["file_name"]).stem for image in content["images"]}
        boxes: dict[str, list[BoxLabel]] = {stem: [] for stem in stems.values()}
        for item in content["annotations"]:
            x, y, width, height = item["bbox"]
            label = BoxLabel(kind=kinds[item["category_id"]], box=(x, y, x + width, y + height))
            boxes[stems[item["image_id"]]].append(label)
    except (KeyError, TypeError, ValueError) as error:
        raise DatasetError(f"{file}: not a COCO label file ({error!r})") from error
    return boxes
