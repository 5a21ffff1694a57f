"""Put a label file's coordinates on the upright, full-size photo."""

import numpy as np

from linepatrol.datasets.formats import Sheet
from linepatrol.datasets.formats.sheet import Complain
from linepatrol.datasets.labels import BoxLabel
from linepatrol.geometry import Array, bounding_box, clip_box
from linepatrol.media import Layout


def to_upright(sheet: Sheet, layout: Layout) -> Array:
    """The affine map. The size that a tool notes tells whether it drew on the stored pixels or upright.

    Raises `ValueError` if it fits neither. A photo that was resized after labelling fits by its shape.
    """
    if not sheet.size_wh or not all(sheet.size_wh):
        return np.eye(2, 3)
    for size, matrix in ((layout.upright_wh, np.eye(2, 3)), (layout.stored_wh, layout.to_upright)):
        scales = np.divide(size, sheet.size_wh)
        if sheet.in_shares or abs(scales[0] / scales[1] - 1) < 0.01:
            return np.asarray(matrix * (*scales, 1))
    drawn, real = (f"{width:g}×{height:g}" for width, height in (sheet.size_wh, layout.upright_wh))
    raise ValueError(f"was drawn on a picture of {drawn}, but its photo is {real}")


def placed(labels: list[BoxLabel], matrix_2x3: Array, size_wh: tuple[int, int], complain: Complain) -> list[BoxLabel]:
    """Labels are cut at the picture's edge. Those of which nothing is left are named and left out."""
    kept = []
    for label in labels:
        moved = label.transformed(matrix_2x3)
        box = clip_box(moved.box, size_wh)
        if not (box[2] > box[0] and box[3] > box[1]):
            where = ", ".join(f"{value:g}" for value in bounding_box(moved.corners))
            complain(f"the {label.kind} at [{where}] has no area in the photo, and is left out")
            continue
        polygons = [np.clip(polygon, 0, size_wh).tolist() for polygon in moved.polygons]
        kept.append(BoxLabel.model_validate(moved.model_dump() | {"box": box, "polygons": polygons}))
    return kept
