"""What is known of a training picture. Boxes come from any format; the rest comes from the renderer."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from pydantic import BaseModel

from linepatrol import results
from linepatrol.geometry import Array, Band
from linepatrol.results import BoxXYXY, Confidence, Pixels, Point

# Class names of the public sets. Any other name is a kind of its own.
_KINDS = {
    "insulator": results.STRING,
    "defect": results.MISSING_DISC,
    "broken": results.BROKEN_SHELL,
    "pollution-flashover": results.FLASHOVER,
    "break": results.BROKEN_STRAND,
    "thunderbolt": results.SURFACE_DAMAGE,
}


def kind_of(class_name: str) -> str:
    return _KINDS.get(class_name.strip().lower(), class_name.strip())


class BoxLabel(BaseModel):
    kind: str
    box: BoxXYXY
    polygons: list[list[Point]] = []


class DiscLabel(NamedTuple):
    x: Pixels
    y: Pixels
    radius_px: Pixels
    missing: bool
    hidden_share: Confidence
    """How much of the shell, or of its place, lies behind steel or another row."""


class BandLabel(BaseModel):
    axis: list[Point]
    radii_px: list[Pixels]

    @property
    def band(self) -> Band:
        return Band.of(self.axis, self.radii_px)


class StringLabel(BandLabel):
    rows: list[list[DiscLabel]] = []
    composite: bool = False
    tilt_deg: Pixels = 0
    """0 is side-on, 90 end-on."""


class LabelledPhoto(BaseModel):
    image: Path
    boxes: list[BoxLabel] = []
    mask: Path | None = None
    """A PNG in which the value n marks the n-th string or, where there is none, the n-th surface damage."""
    group: str = ""
    """Pictures of one scene share a group, and stay on one side of a split."""
    strings: list[StringLabel] | None = None
    """Exact shapes, in the order of the string boxes. None for real photos."""
    conductors: list[BandLabel] | None = None
    """Every conductor in the picture. None where they are not known."""
    blur_px: Confidence = 0

    def boxes_of(self, kind: str) -> list[BoxXYXY]:
        return [label.box for label in self.boxes if label.kind == kind]

    def read_mask(self) -> Array | None:
        if self.mask is None:
            return None
        with Image.open(self.mask) as image:
            return np.asarray(image)
