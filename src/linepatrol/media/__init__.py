"""Files into frames."""

from linepatrol.media.frame import Frame
from linepatrol.media.photos import PHOTO_SUFFIXES, Layout, PhotoFile, PhotoSource, layout_of, open_frame

__all__ = ["PHOTO_SUFFIXES", "Frame", "Layout", "PhotoFile", "PhotoSource", "layout_of", "open_frame"]
