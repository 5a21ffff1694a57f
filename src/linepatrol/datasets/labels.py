"""What is known of a training picture. Boxes come from any format; the rest comes from the renderer."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from pydantic import BaseModel

from linepatrol.geometry import Array, Band
from linepatrol.results import STRING, BoxXYXY, Confidence, Pixels, Point

# Class names of the public sets. Any other name is a kind of its own.
_KINDS = {"insulator": STRING, "defect": "missing_disc", "broken": "broken_shell", "pollution-flashover": "flashover"}


def kind_of(class_name: str) -> str:
    return _KINDS.get(class_name.strip().lower(), class_name.strip())


class BoxLabel(BaseModel):
    kind: str
    box: BoxXYXY


class DiscLabel(NamedTuple):
    x: Pixels
    y: Pixels
    radius_px: Pixels
    missing: bool
    hidden_share: Confidence
    """How much of the shell, or of its place, lies behind steel or another row."""


class StringLabel(BaseModel):
    axis: list[Point]
    radii_px: list[Pixels]
    rows: list[list[DiscLabel]] = []
    composite: bool = False
    tilt_deg: Pixels = 0
    """0 is side-on, 90 end-on."""

    @property
    def band(self) -> Band:
        return Band(np.array(self.axis), np.array(self.radii_px))


class LabelledPhoto(BaseModel):
    image: Path
    boxes: list[BoxLabel] = []
    mask: Path | None = None
    """A PNG in which the value n marks the n-th string."""
    group: str = ""
    """Pictures of one scene share a group, and stay on one side of a split."""
    strings: list[StringLabel] | None = None
    """Exact shapes, in the order of the string boxes. None for real photos."""
    blur_px: Confidence = 0

    def boxes_of(self, kind: str) -> list[BoxXYXY]:
        return [label.box for label in self.boxes if label.kind == kind]

    def read_mask(self) -> Array | None:
        if self.mask is None:
            return None
        with Image.open(self.mask) as image:
            return np.asarray(image)
