"""Boxes, bands and strips, as plain NumPy.

Points are (x, y) in pixels, with (0, 0) at the top left corner of the top left pixel.
"""

from linepatrol.geometry.band import Band
from linepatrol.geometry.boxes import (
    Array,
    Box,
    bounding_box,
    clip_box,
    grow_box,
    iou,
    middle_of,
    scale_box,
    shared_share,
)
from linepatrol.geometry.found import Found
from linepatrol.geometry.masks import filled, outlines
from linepatrol.geometry.peaks import find_peaks
from linepatrol.geometry.strip import Strip

__all__ = [
    "Array",
    "Band",
    "Box",
    "Found",
    "Strip",
    "bounding_box",
    "clip_box",
    "filled",
    "find_peaks",
    "grow_box",
    "iou",
    "middle_of",
    "outlines",
    "scale_box",
    "shared_share",
]
