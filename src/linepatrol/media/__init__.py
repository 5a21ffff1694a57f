"""Files into frames."""

from linepatrol.media.frame import Frame
from linepatrol.media.photos import PHOTO_SUFFIXES, PhotoSource, open_frame

__all__ = ["PHOTO_SUFFIXES", "Frame", "PhotoSource", "open_frame"]
