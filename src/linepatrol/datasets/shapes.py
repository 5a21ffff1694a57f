"""The shapes of a photo's strings: exact where they were rendered, else fitted to the masks."""

import numpy as np

from linepatrol.datasets.labels import LabelledPhoto
from linepatrol.errors import DatasetError
from linepatrol.geometry import Array, Band
from linepatrol.results import STRING


def string_bands(photo: LabelledPhoto) -> list[Band]:
    if photo.strings is not None:
        return [string.band for string in photo.strings]
    if not (count := len(photo.boxes_of(STRING))):
        return []
    if (mask := photo.read_mask(STRING)) is None:
        raise DatasetError(f"{photo.image}: has string boxes but no mask; see 'dataset masks' and 'train fine-tune'")
    return [_band_of(own) for number in range(1, count + 1) if (own := mask == number).sum() >= 12]


def _band_of(mask: Array) -> Band:
    """A close-up cut by the picture's edge can be wider than long. Then it runs from that edge inwards."""
    band = Band.around(mask)
    border = np.ones_like(mask)
    border[3:-3, 3:-3] = False
    if band.length_px > 3.6 * band.radius_px or not (cut := np.argwhere(mask & border)).size:
        return band
    spread = np.ptp(cut, axis=0) / mask.shape
    inwards = np.eye(2)[spread.argmax()] if spread.max() > 0.95 else np.argwhere(mask).mean(axis=0) - cut.mean(axis=0)
    return Band.around(mask, inwards[::-1] / (np.hypot(*inwards) + 1e-6))
