"""The finder network's outputs, as training and inference agree on them."""

IMPLEMENTATION = "centre-line"
STRIDE = 4
SIZE_STEP = 32
"""Input sides are multiples of this."""

PROBABILITIES = ("string_centre", "string_body", "conductor_centre")
# The direction is stored as its doubled angle, so that both ways along a band are the same.
BAND_VALUES = ("log_radius", "cos2", "sin2")
VALUES = tuple(f"{part}_{value}" for part in ("string", "conductor") for value in BAND_VALUES)
UNIT_RADIUS_PX = 12
"""The radius whose logarithm is stored as 0."""
