"""Cut large photos down to what each stage looks at, so that memory does not grow with their size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import simplejpeg

from linepatrol.conductors.verdict import MIN_WIDTH_PX
from linepatrol.datasets import BandLabel, LabelledPhoto
from linepatrol.geometry import Box, clip_box, grow_box, shared_share
from linepatrol.media import Frame
from linepatrol.results import CONDUCTOR, STRING

_SMALL_PX = 1300
_GREATEST_RADIUS_PX = 70  # No stage looks at a string or a conductor at more than about 50.
_PIECE_PX = 640


@dataclass(frozen=True)
class Cutter:
    """A photo that is small already is left as it is."""

    photo: LabelledPhoto
    frame: Frame
    stem: Path
    """Chips' files start with this."""

    def overview(self, side_px: int = _SMALL_PX) -> LabelledPhoto:
        scale = side_px / max(self.frame.size_wh)
        return self.photo if scale >= 1 else self._cut(f"overview-{side_px}", (0, 0, *self.frame.size_wh), scale)

    def strings(self) -> list[LabelledPhoto]:
        if max(self.frame.size_wh) <= _SMALL_PX or not self.photo.boxes_of(STRING):
            return [self.overview(2 * _SMALL_PX)]
        chips = []
        for index, label in enumerate(label for label in self.photo.boxes if label.kind == STRING):
            sides = np.subtract(label.box[2:], label.box[:2])
            radius = min(sides.min() / 2, np.hypot(*sides) / 8)  # At the most, if it lies askew in its box.
            chips.append(
                self._cut(f"string-{index}", grow_box(label.box, 5 * radius), 1.5 * _GREATEST_RADIUS_PX / radius)
            )
        return chips

    def conductors(self) -> list[LabelledPhoto]:
        """A piece round each label on a conductor that is wide enough, and two more of each."""
        if max(self.frame.size_wh) <= _SMALL_PX:
            return [self.photo]
        middles = (
            np.array([label.box for label in self.photo.boxes if label.kind not in (STRING, CONDUCTOR)])
            .reshape(-1, 2, 2)
            .mean(axis=1)
        )
        chips: list[LabelledPhoto] = []
        for band in (label.band for label in self.photo.conductors or []):
            if 2 * band.radius_px < 0.7 * MIN_WIDTH_PX:
                continue
            along, across = band.locate(middles)
            scale = min(_GREATEST_RADIUS_PX / band.radius_px, 1)
            for x, y in band.at(
                np.r_[along[np.abs(across) < _PIECE_PX / 8 / scale], np.array([0.3, 0.7]) * band.length_px]
            )[0]:
                chips.append(self._cut(f"conductor-{len(chips)}", grow_box((x, y, x, y), _PIECE_PX / 2 / scale), scale))
        return chips

    def _cut(self, name: str, box: Box, scale: float) -> LabelledPhoto:
        box = clip_box((round(box[0]), round(box[1]), round(box[2]), round(box[3])), self.frame.size_wh)
        sides = np.maximum(np.subtract(box[2:], box[:2]), 1)
        width, height = np.maximum(sides * min(scale, 1), 8).round().astype(int).tolist()
        scales = np.divide((width, height), sides)
        self.frame.decode_for(scales.max())
        (file := self.stem.with_name(f"{self.stem.name}-{name}.jpg")).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            simplejpeg.encode_jpeg(
                self.frame.crop((box[0], box[1], box[0] + sides[0], box[1] + sides[1]), (width, height)), 97
            )
        )
        to_chip, conductors = np.column_stack([np.diag(scales), -scales * box[:2]]), []
        for label in self.photo.conductors or []:
            band = label.band.transformed(to_chip)
            points = band.at(stations := np.linspace(0, band.length_px, 200))[0]
            if len(inside := stations[((points >= 0) & (points <= (width, height))).all(axis=1)]) > 2:
                band = band.between(inside[0] - stations[1], inside[-1] + stations[1])
                conductors.append(BandLabel(axis=band.axis_xy.tolist(), radii_px=band.radii_px.tolist()))
        labels = [label.transformed(to_chip) for label in self.photo.boxes if shared_share(label.box, box)]
        return self.photo.model_copy(
            update={"image": file, "size_wh": (width, height), "boxes": labels, "conductors": conductors}
        )
