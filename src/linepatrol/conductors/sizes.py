"""Measure outlined damage against the conductor that it is on."""

import cv2
import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.results import DamageSize


def measure(polygons: list[Array], conductor: Band, width_px: float, diameter_mm: float | None) -> DamageSize:
    """`width_px` is the conductor's at that place. Sizes are as seen, with no correction for a slanting view."""
    along, across = conductor.locate(np.concatenate(polygons))
    area_px = sum(cv2.contourArea(polygon.astype(np.float32)) for polygon in polygons)
    length_px, mm_per_px = float(np.ptp(along)), diameter_mm and diameter_mm / width_px
    return DamageSize(
        area_px=area_px,
        length_px=length_px,
        width_share=min(float(np.ptp(across)) / width_px, 1),
        conductor_width_px=width_px,
        area_mm2=mm_per_px and area_px * mm_per_px**2,
        length_mm=mm_per_px and length_px * mm_per_px,
    )
