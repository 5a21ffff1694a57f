"""The reader network's outputs, as training and inference agree on them.

Each is a curve along the strip. Those of a row come twice, for the uppermost row and the lowermost; on a single
string the two are the same.
"""

IMPLEMENTATION = "row-curves"
STRIDE = 2
WIDTH_STEP = 4
STRIP_HEIGHT = 64
STRIP_RADIUS = 24
"""The band's half-width in the strip. The rest is margin for the finder's errors."""

ROWS = ("upper", "lower")
PROBABILITIES = (
    *(f"{row}_{curve}" for row in ROWS for curve in ("disc", "gap", "hidden")),
    *("string", "composite", "blurred", "end_on", "crowded"),
)
# Offsets from the strip's middle and the disc radius are in strip radii.
VALUES = (*(f"{row}_offset" for row in ROWS), "disc_radius")
