"""Labelme: a JSON file for each photo. Shapes of one class with one `group_id` are one thing."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from linepatrol.datasets.formats.sheet import Complain, Sheet, class_name, outlined
from linepatrol.files import read_text
from linepatrol.geometry import Array, Band, outlines
from linepatrol.media.photos import check_size

TITLE = "Labelme"
KEEPS_OUTLINES = True
_PEN_RADIUS_PX = 5  # What Labelme gives points and lines in its own masks.
_CIRCLE = np.stack([np.cos(turn := np.linspace(0, 2 * np.pi, 24, endpoint=False)), np.sin(turn)], axis=1)


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Any JSON file that is named after a photo counts too, or a damaged one would pass unnoticed."""
    stems = {file.stem for file in files if file.suffix.lower() != ".json"}
    candidates = [file for file in files if file.suffix.lower() == ".json"]
    return [file for file in candidates if file.stem in stems or b'"shapes"' in file.read_bytes().replace(b"\0", b"")]


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    """`imagePath` is often another machine's, and is not used."""
    content = json.loads(read_text(file))
    things: dict[tuple[str, bool, object], list[Array]] = defaultdict(list)
    for number, shape in enumerate(content["shapes"], 1):
        try:
            group, pieces = shape.get("group_id"), _pieces(shape)
            doubtful = bool((shape.get("flags") or {}).get("doubtful"))
            things[class_name(shape["label"]), doubtful, ("alone", number) if group is None else group] += pieces
        except LookupError, OSError, TypeError, ValueError, Image.DecompressionBombError:
            complain(f"shape {number} is not a whole {shape.get('shape_type') or 'polygon'} with a label")
    yield Sheet(
        file.stem,
        [outlined(name, pieces, doubtful) for (name, doubtful, _), pieces in things.items() if pieces],
        (float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0)),
        embedded=base64.b64decode(content.get("imageData") or "") or None,
    )


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    """Beside the photos, where Labelme looks for them."""
    for sheet in sheets:
        assert sheet.size_wh
        shapes = [
            {
                "label": label.kind,
                "points": points,
                "group_id": number if len(label.polygons) > 1 else None,
                "shape_type": "polygon" if label.polygons else "rectangle",
                "flags": {"doubtful": True} if label.doubtful else {},
            }
            for number, label in enumerate(sheet.labels)
            for points in label.polygons or [[label.box[:2], label.box[2:]]]
        ]
        content: dict[str, object] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": sheet.photo,
            "imageData": None,
        }
        sizes = {"imageWidth": sheet.size_wh[0], "imageHeight": sheet.size_wh[1]}
        file = folder / "images" / f"{Path(sheet.photo).stem}.json"
        file.write_text(json.dumps(content | sizes, indent=1), encoding="utf-8")


def _pieces(shape: dict[str, Any]) -> list[Array]:
    """Polygons, or a box's two corners."""
    points = np.array(shape["points"], dtype=float).reshape(-1, 2)
    match shape.get("shape_type") or "polygon":
        case "rectangle" if len(points) > 1:
            return [np.array([points.min(axis=0), points.max(axis=0)])]
        case "polygon" | "oriented_rectangle" | "rotation" if len(points) > 2:
            return [points]
        case "circle":
            return [points[0] + _CIRCLE * np.hypot(*(points[1] - points[0]))]
        case "point":
            return [points[0] + _CIRCLE * _PEN_RADIUS_PX]
        case "line" | "linestrip" if len(points) > 1:
            return [Band.of(points, _PEN_RADIUS_PX).polygon()]
        case "mask":
            with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as image:
                check_size("mask", image.size)
                return [
                    polygon + points.min(axis=0).astype(int) for polygon in outlines(np.asarray(image.convert("L")) > 0)
                ]
    raise ValueError
