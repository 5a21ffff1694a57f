"""What the conductor detector and the segmenter take and give, as training and inference agree on it."""

from linepatrol.geometry import Box, scale_box

# Beside its boxes, the detector says what the middle of its strip shows.
PROBABILITIES = ("conductor", "blurred")
VALUES = ("log_radius",)

ZOOM = 1.25
"""A strip enlarges the photo by this, unless the conductor would then pass `MAX_STRIP_RADIUS`."""
MAX_STRIP_RADIUS = 44

SEGMENTER = "u-net"
MASK = "damage"
CROP_PX = 128
CROP_STEP = 16
CONTEXT = 1.6
"""A crop's sides, in those of its box."""


def strip_scale(radius_px: float) -> float:
    """Strip pixels per photo pixel."""
    return min(ZOOM, MAX_STRIP_RADIUS / radius_px)


def is_crop(size_wh: tuple[int, int]) -> bool:
    """A labelled picture as small as this is taken to have been cut out already."""
    return max(size_wh) <= 2 * CROP_PX


def with_context(box: Box) -> Box:
    return scale_box(box, CONTEXT)
