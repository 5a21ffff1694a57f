"""A plan of the line that needs no tile server."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linepatrol.reports import words
from linepatrol.survey import Site
from linepatrol.survey.earth import centred, level_axes


class Pin(NamedTuple):
    site: int
    """An index into the sites."""
    x: float
    y: float
    """In metres, east and south."""
    label: str
    title: str
    severity: str
    """Of its gravest open defect, or empty."""
    lacking: bool
    span: bool


def pins(sites: Sequence[Site]) -> list[Pin]:
    """The gravest come last, so that they are drawn on top."""
    placed = [(index, site, site.place.position) for index, site in enumerate(sites) if site.place.position]
    if not placed:
        return []
    grounds = np.array([centred(position) for *_, position in placed])
    points = ((grounds - grounds[0]) @ level_axes(placed[0][2]).T * (1, -1)).round(1).tolist()
    return [
        Pin(
            index,
            x,
            y,
            site.place.name if site.place.source == "list" else site.place.name[0] + site.place.name.split()[-1],
            f"{site.place.title}: {words.counted(len(site.open_defects), 'open defect')}, {words.state(site.coverage)}",
            next((defect.ruling.severity for defect in site.open_defects), ""),
            words.is_lacking(site.coverage),
            site.place.kind == "span",
        )
        for (index, site, _), (x, y) in zip(placed, points, strict=True)
    ][::-1]
