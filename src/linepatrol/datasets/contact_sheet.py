"""One picture of a set's labels, to see at a glance that they lie where they should."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from PIL import Image, ImageDraw

from linepatrol.datasets.labels import LabelledPhoto
from linepatrol.media import open_frame

_COLUMNS, _ROWS, _CELL_PX, _TEXT_PX = 5, 6, 320, 16
_COLOURS = ("#46b4ff", "#ff506e", "#ffc828", "#50e678", "#e678ff", "#ff9632", "#50f0e6", "#ffffff")


def contact_sheet(photos: Sequence[LabelledPhoto]) -> Image.Image:
    """Up to 30 photos from all through the set, taking turns between the kinds so that rare ones show."""
    kinds = sorted({label.kind for photo in photos for label in photo.boxes})
    colours = {kind: _COLOURS[index % len(_COLOURS)] for index, kind in enumerate(kinds)}
    by_kind = [[photo for photo in photos if photo.boxes_of(kind)] for kind in kinds] + [list(photos)]
    turns = zip_longest(*(own[:: len(own) // (_COLUMNS * _ROWS) + 1] for own in by_kind))
    shown = list({photo.image: photo for turn in turns for photo in turn if photo}.values())[: _COLUMNS * _ROWS]
    cells = [_cell(photo, colours) for photo in shown]
    row_px = max(cell.height for cell in cells) + _TEXT_PX + 6
    sheet = Image.new("RGB", (_COLUMNS * (_CELL_PX + 4), 2 * _TEXT_PX + row_px * -(-len(cells) // _COLUMNS)), "#17212b")
    draw, x = ImageDraw.Draw(sheet), 6.0
    for kind, colour in colours.items():
        draw.text((x, 6), kind, colour, font_size=_TEXT_PX)
        x += draw.textlength(kind, font_size=_TEXT_PX) + 24
    for index, (photo, cell) in enumerate(zip(shown, cells, strict=True)):
        left, top = index % _COLUMNS * (_CELL_PX + 4) + 2, 2 * _TEXT_PX + index // _COLUMNS * row_px
        sheet.paste(cell, (left, top))
        draw.text((left, top + cell.height + 1), photo.image.name[-44:], "#dde2e8", font_size=_TEXT_PX - 3)
    return sheet


def _cell(photo: LabelledPhoto, colours: dict[str, str]) -> Image.Image:
    frame = open_frame(photo.image)
    cell = Image.fromarray(frame.overview(_CELL_PX))
    draw, scale = ImageDraw.Draw(cell), cell.width / frame.size_wh[0]
    for label in photo.with_outlines():
        for polygon in label.polygons:
            draw.polygon((np.ravel(polygon) * scale).tolist(), outline=colours[label.kind])
        draw.rectangle(
            np.multiply(label.box, scale).tolist(), outline=colours[label.kind], width=2 - bool(label.polygons)
        )
    return cell
