"""The finder network's outputs, as training and inference agree on them."""

IMPLEMENTATION = "centre-line"
STRIDE = 4
SIZE_STEP = 32
"""Input sides are multiples of this."""

# The direction is stored as its doubled angle, so that both ways along a string are the same.
PROBABILITIES = ("string_centre", "string_body")
VALUES = ("string_log_radius", "string_cos2", "string_sin2")
UNIT_RADIUS_PX = 12
"""The radius whose logarithm is stored as 0."""
