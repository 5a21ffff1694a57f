"""The look of real conductors, to wrap round rendered ones. Or a network learns that real means unbroken."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto
from linepatrol.geometry import Array, Band, Strip
from linepatrol.media import open_frame
from linepatrol.render.chance import Rng

_RADIUS_PX = 32
_LEAST_RADIUS_PX = 15
_LEAST_LENGTH_RADII = 7


def shows_close_conductor(photo: LabelledPhoto) -> bool:
    return any(label.band.radius_px >= _LEAST_RADIUS_PX for label in photo.conductors or [])


class Skins:
    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self._photos = list(filter(shows_close_conductor, photos))
        self._cut: dict[int, Array | None] = {}

    def pick(self, rng: Rng, radius_px: float, length_px: float) -> Array | None:
        """A strip of sound conductor from edge to edge, or None if there is none to be had."""
        for index in rng.integers(len(self._photos), size=5).tolist() if self._photos else []:
            if index not in self._cut:
                self._cut[index] = _sound_stretch(self._photos[index])
            if (piece := self._cut[index]) is not None:
                scale, piece = radius_px / _RADIUS_PX, piece[:: rng.choice([1, -1])]
                size = round(piece.shape[1] * scale * rng.uniform(0.9, 1.8)), round(2 * radius_px)
                return _repeated(cv2.resize(piece, size, interpolation=cv2.INTER_AREA), int(length_px) + 2)
        return None


def _sound_stretch(photo: LabelledPhoto) -> Array | None:
    frame = open_frame(photo.image)
    band = max((label.band for label in photo.conductors or []), key=lambda band: band.radius_px)
    strip = Strip.along(Band(band.axis_xy, 0.85 * band.radii_px), 2 * _RADIUS_PX, _RADIUS_PX)
    pixels = frame.straighten(strip)
    unfit = (pixels.max(axis=2) == 0).any(axis=0)
    for label in photo.boxes:
        xs = strip.from_photo(label.corners)[:, 0]
        unfit[max(int(xs.min()) - 8, 0) : max(int(xs.max()) + 8, 0)] = True
    # A sleeve or the end of the rope shows as a stretch of another brightness.
    shade = cv2.blur(pixels.mean(axis=(0, 2))[None], (_RADIUS_PX, 1))[0]
    unfit |= np.abs(shade / (np.median(shade) + 1) - 1) > 0.25
    edges = np.flatnonzero(np.r_[True, unfit, True])
    longest = np.diff(edges).argmax()
    piece = pixels[:, edges[longest] : edges[longest + 1] - 1]
    return piece if piece.shape[1] >= _LEAST_LENGTH_RADII * _RADIUS_PX else None


def _repeated(piece: Array, width: int) -> Array:
    """Each copy fades into the next."""
    fade = piece.shape[1] // 4
    share = np.linspace(0, 1, fade)[:, None]
    period = np.concatenate([piece[:, :fade] * share + piece[:, -fade:] * (1 - share), piece[:, fade:-fade]], axis=1)
    return np.asarray(period[:, np.arange(width) % period.shape[1]] / 255)
