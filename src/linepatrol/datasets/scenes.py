"""Which photos show the same scene: copies, flipped or turned copies, near-copies, and frames of one video."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from linepatrol.datasets.labels import LabelledPhoto
from linepatrol.geometry import Array
from linepatrol.media import open_frame

_SIDE_PX = 24
_NEAR_COPY = 0.7
_ROWS_AT_ONCE = 256
# Roboflow appends a hash to each augmented copy. Tools that cut up a video keep its name, and number the frames.
_COPY_OF = re.compile(r"(.+)_(?:jpe?g|png|bmp)\.rf\.[0-9a-f]+", re.IGNORECASE)
_FRAME_OF = re.compile(r"(.*(?:[._-](?:mp4|mov|avi|mkv)|frame))[._ -]*\d.*", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*\d)[_-]\d+")


class Link(NamedTuple):
    first: int
    second: int
    why: str


def find_links(photos: Sequence[LabelledPhoto]) -> list[Link]:
    """Pairs of photos that belong together, by index. Every photo is decoded."""
    links, first_of = [], dict[tuple[str, str], int]()
    series = [match and match[1] for match in (_NUMBERED.fullmatch(photo.image.stem) for photo in photos)]
    lengths = Counter(series)
    for index, (photo, name) in enumerate(zip(photos, series, strict=True)):
        # A name that most of the set shares is that of the day or the line, not of one video.
        numbered = [("frames of one video", name)] if name and lengths[name] <= len(photos) / 2 else []
        for key in (*_origins(photo), *numbered):
            if (first := first_of.setdefault(key, index)) != index:
                links.append(Link(first, index, key[0]))
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        return links + list(_look_alike(np.array(list(pool.map(_signature, photos)))))


def with_scenes(photos: Sequence[LabelledPhoto], links: Sequence[Link]) -> list[LabelledPhoto]:
    """The photos, with one group for all that are linked, however indirectly."""
    leaders = list(range(len(photos)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    for first, second, _ in links:
        low, high = sorted((leader(first), leader(second)))
        leaders[high] = low
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index in sorted(set(map(leader, range(len(photos))))):
        name = photos[index].group or photos[index].image.stem
        taken.add(names.setdefault(index, f"{name}-{index}" if name in taken else name))
    return [photo.model_copy(update={"group": names[leader(index)]}) for index, photo in enumerate(photos)]


def leaks(photos: Sequence[LabelledPhoto], links: Sequence[Link]) -> list[Link]:
    """Links that cross from one part of a split to another, one for each photo that is not trained on."""
    crossing = [link for link in links if len({photos[link.first].part, photos[link.second].part} - {None}) == 2]
    return list({link.first if photos[link.first].part != "train" else link.second: link for link in crossing}.values())


def _origins(photo: LabelledPhoto) -> Iterator[tuple[str, str]]:
    if photo.group not in ("", photo.image.stem):
        yield "one group in groups.csv", photo.group
    if copy := _COPY_OF.fullmatch(photo.image.stem):
        yield "copies of one photo", copy[1]
    if frame := _FRAME_OF.fullmatch(photo.image.stem):
        # A bare "frame" says nothing of which video, so then the folder does.
        yield "frames of one video", frame[1] if frame[1].lower() != "frame" else str(photo.image.parent)


def _signature(photo: LabelledPhoto) -> Array:
    """A thumbnail less its broad shading, which any two photos of sky over land would share."""
    grey = cv2.cvtColor(open_frame(photo.image).overview(8 * _SIDE_PX), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-3), dtype=np.float32)


def _look_alike(signatures: Array) -> Iterator[Link]:
    count = len(signatures)
    turned = [
        np.rot90(view, turns, (1, 2)).reshape(count, -1)
        for view in (signatures, signatures[:, ::-1])
        for turns in range(4)
    ]
    for start in range(0, count, _ROWS_AT_ONCE):
        likeness = np.array([turned[0][start : start + _ROWS_AT_ONCE] @ view.T for view in turned])
        for row, second in np.argwhere(np.triu(likeness.max(axis=0) > _NEAR_COPY, start + 1)).tolist():
            yield Link(
                start + row, second, "flipped or turned copies" if likeness[:, row, second].argmax() else "near-copies"
            )
