"""What a finder hands to the next stage."""

from dataclasses import dataclass

from linepatrol.geometry.band import Band
from linepatrol.geometry.boxes import Array, Box


@dataclass(frozen=True)
class Found:
    band: Band
    box: Box
    outline: list[Array]
    """Polygons around what is visible of it."""
    confidence: float
    deferred: str | None = None
    """Why the finder leaves it for a better view."""
