"""Windows of straightened strings for the reader, with its curves as targets.

Rendered strings teach every curve. Real ones teach what their labels hold: where a string is, and where it has no gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto, StringLabel
from linepatrol.geometry import Array, Band
from linepatrol.insulators import curves, whole_picture
from linepatrol.media import Frame, open_frame
from linepatrol.render import camera
from linepatrol.render.chance import Rng, heading, log_uniform, quarter_turn
from linepatrol.results import BROKEN_SHELL, MISSING_DISC
from linepatrol.training.samples import OpenPhoto, Sample, as_glass, choose_pool
from linepatrol.training.windows import Window

WINDOW_PX = 288
_XS = (np.arange(WINDOW_PX // curves.STRIDE) + 0.5) * curves.STRIDE
# At a blur of a third of the spacing, the ripple of the discs is down to a tenth of its contrast.
_BLURRED_FROM, _BLURRED_AT = 0.26, 0.36
_END_ON_FROM_DEG, _END_ON_AT_DEG = 62, 70
_HIDDEN_FROM, _HIDDEN_AT = 0.6, 0.8


@dataclass(frozen=True)
class _Window(Window):
    sample: Sample
    shown: Array
    """The columns that lie in the picture."""


class ReaderSamples:
    def __init__(self, photos: Sequence[LabelledPhoto], shares: dict[str, float]) -> None:
        self._rendered = [photo for photo in photos if photo.strings is not None]
        real = [OpenPhoto(photo) for photo in photos if photo.strings is None]
        strips = [photo for photo in real if photo.is_strip]
        self._strings = {
            "real": [(photo, band) for photo in real for band in photo.bands if band.radius_px >= 7],
            "strips": [(photo, whole_picture(photo.frame.size_wh).band) for photo in strips],
        }
        self._scenery = [photo for photo in real if not photo.is_strip]
        self._shares = shares
        self._sizes = {"rendered": len(self._rendered), "empty": len(self._scenery)}
        self._sizes |= {name: len(pool) for name, pool in self._strings.items()}

    def __call__(self, rng: Rng) -> Sample:
        pool, index = choose_pool(rng, self._shares, self._sizes)
        if pool == "rendered":
            return _rendered(rng, self._rendered[index])
        if pool == "empty":
            return _scenery(rng, self._scenery[index])
        return _real(rng, *self._strings[pool][index])


def _cut(rng: Rng, frame: Frame, band: Band, focus_xy: Array | None = None, recolour: Array | None = None) -> _Window:
    radius = curves.STRIP_RADIUS * float(np.exp(np.clip(rng.normal(0.0, 0.14), -0.4, 0.3)))
    window = Window.cut(rng, band, (WINDOW_PX, curves.STRIP_HEIGHT), radius, 0.09, focus_xy)
    strip = window.strip
    pixels = frame.straighten(strip)
    outside: Array = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) == 0
    if recolour is not None and (body := (strip.sample(recolour, (0, 0, *frame.size_wh)) > 0).astype(np.uint8)).any():
        pixels = as_glass(rng, pixels, body)
    if rng.random() < 0.15:  # Strips that users cut themselves have no margin.
        outside[: max(int(curves.STRIP_HEIGHT / 2 - radius * rng.uniform(0.95, 1.2)), 0)] = True
        outside |= outside[::-1].all(axis=1, keepdims=True)
    if rng.random() < 0.12:  # The picture's edge, at any slant.
        slant = (np.arange(curves.STRIP_HEIGHT)[:, None] - curves.STRIP_HEIGHT / 2) * rng.normal(0, 0.8)
        outside |= np.arange(WINDOW_PX)[:: rng.choice([1, -1])] + slant < rng.uniform(0, 70)
    pixels = camera.expose(rng, pixels) * ~outside[..., None]
    sample = Sample(window.oriented(pixels), curves.PROBABILITIES + curves.VALUES, (1, len(_XS)))
    return _Window(strip, window.mirrored, sample, ~outside[curves.STRIP_HEIGHT // 2, :: curves.STRIDE])


def _focus(rng: Rng, band: Band, gaps_xy: Array, end_share: float) -> Array | None:
    """A gap or an end for the window to hold: they are a small part of a string, and the hard part."""
    if len(gaps_xy) and rng.random() < 0.4:
        return np.asarray(gaps_xy[rng.integers(len(gaps_xy))])
    if rng.random() < end_share:
        inset = min(2 * band.radius_px, band.length_px / 2)
        return np.asarray(band.at(np.array([rng.choice([inset, band.length_px - inset])]))[0][0])
    return None


def _teach_nothing_here(sample: Sample) -> Sample:
    for name in ("string", "composite", *(f"{row}_{curve}" for row in curves.ROWS for curve in ("disc", "gap"))):
        sample.teach(name, 0.0)
    return sample


def _scenery(rng: Rng, photo: OpenPhoto) -> Sample:
    """A line through a real photo, mostly along something straight. Where it meets a string, it teaches nothing."""
    radius = log_uniform(rng, 6, 30)
    middle, way = rng.uniform(0.2, 0.8, size=2) * photo.frame.size_wh, heading(rng.uniform(0, np.pi))
    if photo.lines and rng.random() < 0.85:
        line = photo.lines[rng.integers(len(photo.lines))]
        radius, way = max(line.radius_px * log_uniform(rng, 0.5, 2), 6), line.tangents_xy[0]
        middle = line.axis_xy.mean(axis=0) + quarter_turn(way) * rng.uniform(-radius, radius)
    reach = way * 5 * radius
    window = _cut(rng, photo.frame, Band.straight(middle - reach, middle + reach, radius))
    sample = _teach_nothing_here(window.sample)
    points = window.strip.to_photo(np.stack([_XS, np.full_like(_XS, curves.STRIP_HEIGHT / 2)], axis=1))
    for band in photo.bands:
        along, across = band.locate(points)
        margin = band.radius_px + radius
        sample.weights *= (np.abs(across) > margin) | (np.abs(along - band.length_px / 2) > band.length_px / 2 + margin)
    return sample


def _real(rng: Rng, photo: OpenPhoto, band: Band) -> Sample:
    gaps = np.array(photo.labels.boxes_of(MISSING_DISC)).reshape(-1, 2, 2)
    focus = _focus(rng, band, gaps.mean(axis=1), end_share=0.6 * bool(photo.bands))
    window = _cut(rng, photo.frame, band, focus, recolour=photo.mask if rng.random() < 0.3 else None)
    start, end = window.span(band)
    depth = np.minimum(_XS - start, end - _XS)
    inside = (depth > 0) & window.shown
    sample = window.sample
    sample.teach("string", inside, np.abs(depth) > 18)
    target, weight = np.zeros_like(_XS), np.ones_like(_XS)
    for corners in gaps:
        # A labelled box may take in the neighbouring discs: only its middle is surely gap.
        (x0, y0), (x1, y1) = window.place(corners)
        if abs(y0 + y1 - curves.STRIP_HEIGHT) < curves.STRIP_HEIGHT:
            off_centre = np.abs(_XS - (x0 + x1) / 2) / abs(x1 - x0)
            target[off_centre < 0.1], weight[(off_centre >= 0.1) & (off_centre < 0.6)] = 1, 0
    for corners in np.array(photo.labels.boxes_of(BROKEN_SHELL)).reshape(-1, 2, 2):
        # Public labels call a shell broken whether a chip or all of it is gone.
        weight[np.abs(_XS - window.place(corners)[:, 0].mean()) < curves.STRIP_RADIUS] = 0
    # Real strings carry no such label, but few are composite, and calling one so would excuse it from the count.
    sample.teach("composite", 0.0, 0.2 * inside * bool(photo.bands))
    for row in curves.ROWS:
        sample.teach(f"{row}_gap", target, weight * photo.labels.tells_of(MISSING_DISC))
        sample.teach(f"{row}_disc", 0.0, depth < -18)
    return sample


def _rendered(rng: Rng, photo: LabelledPhoto) -> Sample:
    frame = open_frame(photo.image)
    if not photo.strings:
        width, height = frame.size_wh
        return _teach_nothing_here(
            _cut(rng, frame, Band.straight((0, height / 2), (width, height / 2), height / 4)).sample
        )
    string = photo.strings[0]
    gaps = [disc[:2] for row in string.rows for disc in row if disc.missing]
    window = _cut(rng, frame, string.band, _focus(rng, string.band, np.array(gaps), end_share=0.65))
    _teach_string(window, string, photo.blur_px)
    return window.sample


def _teach_string(window: _Window, string: StringLabel, blur_px: float) -> None:
    sample, band = window.sample, string.band
    start, end = window.span(band)
    inside = (np.minimum(_XS - start, end - _XS) > 0) & window.shown
    rows = [np.array(row, dtype=float) for row in string.rows]
    spacing = np.hypot(*np.diff(rows[0][:, :2], axis=0).T).mean()
    # Half a pixel is the blur of sampling itself.
    smear = np.hypot(blur_px, 0.5) / (min(spacing, 0.6 * rows[0][0, 2]) if string.composite else spacing)
    blurred = np.interp(smear, [_BLURRED_FROM, _BLURRED_AT], [0, 1])
    end_on = np.interp(string.tilt_deg, [_END_ON_FROM_DEG, _END_ON_AT_DEG], [0, 1])
    sample.teach("string", inside, 1 - blurred * inside)
    sample.teach("composite", string.composite, inside * (1 - blurred))
    sample.teach("blurred", blurred, inside)
    sample.teach("end_on", end_on, inside)
    sample.teach("crowded", len(rows) > 2, inside)
    sample.teach("disc_radius", rows[0][:, 2].mean() * window.strip.scale / curves.STRIP_RADIUS, inside)
    placed = sorted((np.c_[window.place(row[:, :2]), row[:, 3:]] for row in rows), key=lambda row: row[:, 1].mean())
    for name, row in zip(curves.ROWS, (placed[0], placed[-1]), strict=True):
        _teach_row(window, name, row[row[:, 0].argsort()], inside, string.composite, legible=1 - max(blurred, end_on))


def _teach_row(window: _Window, name: str, row: Array, inside: Array, composite: bool, legible: float) -> None:
    xs, ys, missing, hidden_share = row.T
    sample, pitch = window.sample, float(np.diff(xs).mean())
    nearest = np.abs(_XS[:, None] - xs).argmin(axis=1)
    distance = np.abs(_XS - xs[nearest])
    on_row = np.clip((np.minimum(_XS - xs[0], xs[-1] - _XS) + pitch / 2) / curves.STRIDE + 0.5, 0, 1) * window.shown
    hidden = np.interp(hidden_share, [_HIDDEN_FROM, _HIDDEN_AT], [0, 1])[nearest]
    seen = (1 - hidden) * legible
    peaks = np.minimum(1.15 * np.exp(-0.5 * (distance / max(0.17 * pitch, 1.2)) ** 2), 1) * (1 - missing[nearest])
    sample.teach(f"{name}_disc", peaks * window.shown, np.where(on_row > 0, seen * (not composite), 1))
    # A gap is marked only if a disc beside it is in view; otherwise there is nothing to compare it with.
    in_view = (np.interp(xs, _XS, window.shown, left=0, right=0) > 0.5) & (missing == 0)
    judged = in_view.sum() >= 2
    gap = missing[nearest] * on_row
    sample.teach(f"{name}_gap", gap, np.where(gap > 0, seen * judged, 1))
    sample.teach(f"{name}_hidden", hidden * on_row, inside)
    sample.teach(f"{name}_offset", (np.interp(_XS, xs, ys) - curves.STRIP_HEIGHT / 2) / curves.STRIP_RADIUS, inside)
