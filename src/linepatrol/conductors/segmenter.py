"""The cascade's second stage: crop a candidate with its context, segment it, and paste the mask back as polygons."""

from typing import NamedTuple

import cv2
import numpy as np

from linepatrol.conductors import maps
from linepatrol.geometry import Array, Band, Box, filled, outlines
from linepatrol.media import Frame
from linepatrol.runtime import Model, Stage

_LEAST_SHARE_OF_BOX = 0.04


class Outline(NamedTuple):
    polygons: list[Array]
    confidence: float


class Segmenter:
    def __init__(self, model: Model, stage: Stage) -> None:
        self._model, self._input_px, self._twice = model, stage.input_px, stage.settings.get("looks", 2) > 1

    def probabilities(self, frame: Frame, crop: Box) -> Array:
        """Of damage, over a crop that is squeezed to the network's square. By default, the mean of two looks."""
        pixels = frame.crop(crop, (self._input_px, self._input_px))
        first = self._model(pixels)[maps.MASK]
        return (first + self._model(cv2.flip(pixels, -1))[maps.MASK][::-1, ::-1]) / 2 if self._twice else first

    def outline(self, frame: Frame, box: Box, within: Band | None = None) -> Outline | None:
        """The damage that reaches into a box, cut to a conductor if one is given, or None if there is next to none."""
        crop = maps.with_context(box)
        step = np.subtract(crop[2:], crop[:2]) / self._input_px
        probabilities = self.probabilities(frame, crop)
        if within:
            probabilities = probabilities * filled(
                [(within.polygon() - crop[:2]) / step], (self._input_px, self._input_px)
            )
        margin = round(self._input_px * (1 - 1 / maps.CONTEXT) / 2)
        pieces = cv2.connectedComponents((probabilities > 0.5).view(np.uint8))[1]
        in_box = pieces[margin:-margin, margin:-margin]
        shares = np.bincount(in_box.ravel().astype(int)) / in_box.size
        mask = np.isin(pieces, 1 + np.flatnonzero(shares[1:] > _LEAST_SHARE_OF_BOX / 4))
        if mask[margin:-margin, margin:-margin].mean() < _LEAST_SHARE_OF_BOX:
            return None
        polygons = [np.clip(crop[:2] + polygon * step, 0, frame.size_wh) for polygon in outlines(mask, 1.5)]
        return Outline(polygons, float(probabilities[mask].mean()))
