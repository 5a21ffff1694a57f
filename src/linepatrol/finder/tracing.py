"""From the finder's maps to bands.

Each band grows from its strongest cell, and takes only cells that agree with it in place, direction and radius.
That parts strings which touch or cross, and carries one on behind a tower member.
"""

from typing import NamedTuple

import numpy as np

from linepatrol.finder import maps
from linepatrol.geometry import Array, Band

_MIN_CELL, _MIN_SEED = 0.15, 0.3
_MAX_BREAK_RADII = 3.5  # Wider than a tower leg; narrower than the fittings between two strings in line.
_MAX_BANDS = 200


class Trace(NamedTuple):
    band: Band
    confidence: float


class _Cells(NamedTuple):
    points_xy: Array
    heat: Array
    radii_px: Array
    doubled: Array
    """The direction's doubled angle, as a unit complex number."""


def trace_bands(outputs: dict[str, Array]) -> list[Trace]:
    hot = np.nonzero(outputs["string_centre"] > _MIN_CELL)
    doubled = outputs["string_cos2"][hot] + 1j * outputs["string_sin2"][hot]
    cells = _Cells(
        (np.stack(hot[::-1], axis=1) + 0.5) * maps.STRIDE,
        outputs["string_centre"][hot].astype(float),
        maps.UNIT_RADIUS_PX * np.exp(outputs["string_log_radius"][hot].astype(float)),
        doubled / (np.abs(doubled) + 1e-9),
    )
    traces: list[Trace] = []
    while len(cells.heat) and cells.heat.max() >= _MIN_SEED and len(traces) < _MAX_BANDS:
        band, members = _grow(cells, int(cells.heat.argmax()))
        heat = np.sort(cells.heat[members])
        # A third of a band's cells lie on its ridge; the rest are its slopes.
        traces.append(Trace(band, float(heat[2 * len(heat) // 3 :].mean())))
        along, across = band.locate(cells.points_xy)
        reach = band.radius_px + maps.STRIDE
        used = (np.abs(across) < reach) & (np.abs(along - band.length_px / 2) < band.length_px / 2 + reach)
        used[members] = True
        cells = _Cells(*(values[~used] for values in cells))
    return traces


def _grow(cells: _Cells, seed: int) -> tuple[Band, Array]:
    members, radius = np.array([seed]), cells.radii_px[seed]
    centre, direction = cells.points_xy[seed], np.sqrt(cells.doubled[seed])
    reach = radius * np.array([direction.real, direction.imag])
    band = Band.straight(centre - reach, centre + reach, radius)
    for _ in range(8):
        along, across = band.locate(cells.points_xy)
        _, tangents, radii = band.at(along)
        agree = np.flatnonzero(
            (np.abs(across) < np.maximum(0.7 * radii, 1.4 * maps.STRIDE))
            & (np.abs(along - band.length_px / 2) < 1.5 * band.length_px + 4 * band.radius_px)
            & ((cells.doubled * (tangents[:, 0] - 1j * tangents[:, 1]) ** 2).real > 0.55)  # Within 28°.
            & (np.abs(np.log(cells.radii_px / radii)) < 0.55)
        )
        if not len(agree):
            break
        agree = agree[along[agree].argsort()]
        runs = np.cumsum(np.diff(along[agree], prepend=0) > _MAX_BREAK_RADII * band.radius_px)
        run = agree[runs == runs[np.abs(along[agree] - along[seed]).argmin()]]
        strong = along[run[cells.heat[run] >= 0.4 * cells.heat[run].max()]]
        run = run[(along[run] >= strong[0]) & (along[run] <= strong[-1])]
        settled, members = abs(len(run) - len(members)) <= 0.03 * len(members), run
        band = _fit(cells, members)
        if settled:
            break
    return band, members


def _fit(cells: _Cells, members: Array) -> Band:
    weights = cells.heat[members] ** 2
    angle = np.angle(cells.doubled[members] @ weights) / 2
    return Band.fit(
        cells.points_xy[members], cells.radii_px[members], weights, np.array([np.cos(angle), np.sin(angle)])
    )
