"""From one row's learned curves to its discs and gaps."""

from statistics import median

import numpy as np

from linepatrol.geometry import Array, find_peaks
from linepatrol.insulators import curves
from linepatrol.insulators.reading import HIDDEN, UNCLEAR, UNCOUNTED, Gap, RowReading

_MIN_DISC = 0.3
_MIN_RIPPLE = 0.15
_MIN_GAP = 0.01
DOUBT = 0.4  # A gap between this and the threshold is not reported, but its row is not sound either.


def read_row(row: dict[str, Array], on_string: Array, disc_radius: float, threshold: float) -> RowReading:
    """Every place on the row must be a disc or a gap. If one is neither, the row has a reason and is not sound.

    `row` holds the curves disc, gap, hidden and offset. Lengths here are in curve samples.
    """
    peaks = find_peaks(row["disc"] * on_string, _MIN_DISC, 2)
    pitch = float(np.median(np.diff(peaks))) if len(peaks) > 2 else disc_radius / curves.STRIDE
    discs = _refined(row["disc"], find_peaks(row["disc"] * on_string, _MIN_DISC, 0.6 * pitch))
    if len(discs) > 2:
        spacings = np.diff(discs)
        pitch = float(np.mean(spacings[np.abs(spacings - np.percentile(spacings, 40, method="lower")) < 0.3 * pitch]))

    stretches = _stretches(row["gap"] * on_string, pitch)
    sure = [stretch for stretch in stretches if stretch[2] >= threshold]
    for start, end, _ in sure:
        discs = discs[(discs < start + 0.15 * pitch) | (discs > end - 0.15 * pitch)]
    places = {stretch: _missing_places(stretch[0], stretch[1], discs, pitch) for stretch in stretches}
    units, implied = _filled(np.sort(np.concatenate([discs, *(places[stretch] for stretch in sure)])), pitch)

    gaps = []
    for (start, end, confidence), xs in places.items():
        y = curves.STRIP_HEIGHT / 2 + curves.STRIP_RADIUS * float(
            row["offset"][min(int(xs.mean()), len(on_string) - 1)]
        )
        # The box follows the hump and not the count, which can tip either way between engines.
        x, reach = (start + end) / 2 * curves.STRIDE, max((end - start) * curves.STRIDE, disc_radius) / 2
        box = (x - reach, y - disc_radius, x + reach, y + disc_radius)
        gaps.append(Gap(box, confidence, int((units < xs[0] - pitch / 2).sum()) + 1, len(xs)))

    reason = None
    if ((row["hidden"] > 0.5) & on_string).sum() > 0.6 * pitch:
        reason = HIDDEN
    elif (
        len(units) < 2
        or _ripple(row["disc"], discs) < _MIN_RIPPLE
        or _unread_ends(units, on_string, pitch, disc_radius)
    ):
        reason = UNCOUNTED
    elif any(DOUBT <= gap.confidence < threshold for gap in gaps) or _no_sign_of_disc(row["disc"], implied, pitch):
        reason = UNCLEAR
    offsets = np.interp(units, np.arange(len(on_string)), row["offset"])
    return RowReading(
        len(units) if len(units) > 1 and reason != UNCOUNTED else None,
        gaps,
        reason,
        {name: row[name] for name in ("disc", "gap")},
        np.stack([units * curves.STRIDE, curves.STRIP_HEIGHT / 2 + curves.STRIP_RADIUS * offsets], axis=1),
    )


def _refined(curve: Array, peaks: Array) -> Array:
    """Each peak's centre of mass, finer than a sample."""
    left, middle, right = (curve[np.clip(peaks + step, 0, len(curve) - 1)] for step in (-1, 0, 1))
    return np.asarray(peaks + 0.5 + (right - left) / (left + middle + right))


def _stretches(gap: Array, pitch: float) -> list[tuple[float, float, float]]:
    """(start, end, height) of each hump in the gap curve, measured at half its height."""
    taken, stretches = np.zeros(len(gap), dtype=bool), []
    peaks = find_peaks(gap, _MIN_GAP, 1)
    for peak in peaks[np.argsort(-gap[peaks])]:
        low = np.flatnonzero(gap < gap[peak] / 2)
        start, end = int(low[low < peak].max(initial=-1)) + 1, int(low[low > peak].min(initial=len(gap)))
        if not taken[start:end].any():
            taken[max(round(start - pitch / 2), 0) : round(end + pitch / 2)] = True
            stretches.append((float(start), float(end), float(gap[peak])))
    return sorted(stretches)


def _missing_places(start: float, end: float, discs: Array, pitch: float) -> Array:
    """Where the lost shells were: by the spacing of the discs on both sides, or else by the hump's length."""
    before, after = (
        discs[discs < start + 0.15 * pitch].max(initial=-np.inf),
        discs[discs > end - 0.15 * pitch].min(initial=np.inf),
    )
    # Perspective that the band's taper did not take out changes the spacing, so go by the nearest discs.
    spacings = np.concatenate([np.diff(discs[discs <= before][-3:]), np.diff(discs[discs >= after][:3])])
    if len(regular := spacings[np.abs(spacings - pitch) < 0.4 * pitch]):
        pitch = float(regular.mean())
    if start - before < 1.1 * pitch and after - end < 1.1 * pitch:
        return np.linspace(before, after, max(round((after - before) / pitch), 2) + 1)[1:-1]
    count = max(round((end - start) / pitch), 1)
    return np.asarray(start + (np.arange(count) + 0.5) * (end - start) / count)


def _filled(units: Array, pitch: float) -> tuple[Array, Array]:
    """The classic method's spacing rule: the units with those that their spacing implies, and those alone."""
    implied, spacings = [], np.diff(units)
    for index in np.flatnonzero(spacings > 1.1 * pitch):
        # Perspective changes the spacing along a string, so compare with the spacings nearby.
        nearby = min(max(median(spacings[max(index - 3, 0) : index + 4]), 0.7 * pitch), 1.3 * pitch)
        steps = int(spacings[index] / nearby + 0.4)
        implied += [units[index] + step * spacings[index] / steps for step in range(1, steps)]
    return np.sort(np.concatenate([units, implied])), np.array(implied)


def _ripple(disc: Array, discs: Array) -> float:
    """How far the curve falls between discs. Unable to place them, the network draws a level line at their mean."""
    xs = np.arange(len(disc)) + 0.5
    if len(discs) < 2:
        return 0.0
    return float(np.median(np.interp(discs, xs, disc)) - np.median(np.interp((discs[1:] + discs[:-1]) / 2, xs, disc)))


def _no_sign_of_disc(disc: Array, places: Array, pitch: float) -> bool:
    """Overlapping discs can run two peaks into one. That leaves the curve high; an unseen disc leaves it low."""
    xs = np.arange(len(disc)) + 0.5
    return any(disc[np.abs(xs - place) <= max(pitch / 3, 1)].max() < _MIN_DISC / 2 for place in places)


def _unread_ends(units: Array, on_string: Array, pitch: float, disc_radius: float) -> bool:
    """Whether the string goes on well past the units that were read. Tilt and a staggered twin add about two radii."""
    first, last = np.flatnonzero(on_string)[[0, -1]]
    return bool(max(units[0] - first, last - units[-1]) > 2.5 * pitch + 2 * disc_radius / curves.STRIDE)
