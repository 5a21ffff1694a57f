"""What is known of a training picture. Boxes come from any format; the rest comes from the renderer."""

from pathlib import Path
from typing import Literal, NamedTuple, Self

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel

from linepatrol.geometry import Array, Band, bounding_box, filled, outlines
from linepatrol.media import layout_of
from linepatrol.results import STRING, SURFACE_DAMAGE, BoxXYXY, Confidence, Pixels, Point

Part = Literal["train", "val", "test"]


class BoxLabel(BaseModel):
    kind: str
    box: BoxXYXY
    polygons: list[list[Point]] = []
    anchor: Point | None = None
    """Where rendered damage is plainest, if that is not its middle."""
    doubtful: bool = False
    """It cannot be made out, and scores as neither a hit nor a miss."""
    roomy: bool = False
    """The box of a missing disc takes in its neighbours."""

    @property
    def corners(self) -> Array:
        return np.array(self.box)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)

    def transformed(self, matrix_2x3: Array) -> Self:
        corners, *polygons = (
            np.array(points) @ matrix_2x3[:, :2].T + matrix_2x3[:, 2] for points in (self.corners, *self.polygons)
        )
        moved = {"box": bounding_box(corners), "polygons": [polygon.tolist() for polygon in polygons]}
        return self.model_validate(self.model_dump() | moved)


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
    size_wh: tuple[int, int] | None = None
    boxes: list[BoxLabel] = []
    mask: Path | None = None
    """A PNG in which the value n marks the n-th string or, where there is none, the n-th surface damage."""
    model_labelled: bool = False
    """A model drew the outlines."""
    checked: list[str] | None = None
    """The kinds that its labels are complete for. None for all."""
    part: Part | None = None
    group: str = ""
    """Pictures of one scene share a group, and stay on one side of a split."""
    strings: list[StringLabel] | None = None
    """Exact shapes, in the order of the string boxes. None for real photos."""
    conductors: list[BandLabel] | None = None
    """Every conductor in the picture. None where they are not known."""
    blur_px: Confidence = 0

    def boxes_of(self, kind: str) -> list[BoxXYXY]:
        return [label.box for label in self.boxes if label.kind == kind]

    def tells_of(self, kind: str) -> bool:
        """Whether a place without a box of this kind is known to show none."""
        return self.checked is None or kind in self.checked

    @property
    def outlined(self) -> list[BoxLabel]:
        """The labels that a mask numbers."""
        strings = [label for label in self.boxes if label.kind == STRING]
        return strings or [label for label in self.boxes if label.kind == SURFACE_DAMAGE]

    def has_outlines(self, kind: str) -> bool:
        labels = [label for label in self.boxes if label.kind == kind]
        return bool(labels) and (all(label.polygons for label in labels) or bool(self.mask and labels == self.outlined))

    def read_mask(self, kind: str | None = None) -> Array | None:
        """The value n marks the n-th label of a kind; by default, of `outlined`. None if they are boxes alone."""
        labels = self.outlined if kind is None else [label for label in self.boxes if label.kind == kind]
        if self.mask and labels == self.outlined:
            return _numbered(mask_values(self.mask), labels)
        if not labels or not all(label.polygons for label in labels):
            return None
        size = self.size_wh or layout_of(self.image).upright_wh
        mask = np.zeros(size[::-1], dtype=np.uint8)
        for number, label in enumerate(labels, 1):
            mask[filled(label.polygons, size)] = min(number, 255)
        return mask

    def with_outlines(self) -> list[BoxLabel]:
        """The labels, with polygons from the mask for those that have none."""
        bare = {id(label): number for number, label in enumerate(self.outlined, 1) if not label.polygons}
        if not bare or not self.mask or (mask := self.read_mask()) is None:
            return self.boxes

        def traced(label: BoxLabel) -> BoxLabel:
            x, y, width, height = cv2.boundingRect((own := mask == bare[id(label)]).view(np.uint8))
            pieces = outlines(own[y : y + height, x : x + width]) if width else []
            return BoxLabel.model_validate(
                label.model_dump() | {"polygons": [(piece + np.array([x, y])).tolist() for piece in pieces]}
            )

        return [traced(label) if id(label) in bare else label for label in self.boxes]


def mask_values(file: Path) -> Array:
    """A mask's numbers. One in true colour has a single class, and is 255 wherever it is not dark."""
    layout_of(file)  # It refuses a picture that is past the limit.
    with Image.open(file, formats=["PNG"]) as image:
        if image.mode in ("P", "L", "I", "I;16"):
            return np.asarray(image).clip(0, 255).astype(np.uint8)
        return np.asarray((np.asarray(image.convert("RGB")).max(axis=2) > 63) * np.uint8(255))


def _numbered(values: Array, labels: list[BoxLabel]) -> Array:
    """A mask that has one value for all its things is shared out among their boxes."""
    top = values.max()
    if top <= len(labels) and (top > 1 or len(labels) == 1):
        return values
    numbers = np.zeros_like(values)
    for number, label in reversed(list(enumerate(labels, 1))):
        x0, y0, x1, y1 = np.add(label.box, (0, 0, 0.9, 0.9)).astype(int)
        numbers[y0:y1, x0:x1][values[y0:y1, x0:x1] > 0] = min(number, 255)
    return numbers
