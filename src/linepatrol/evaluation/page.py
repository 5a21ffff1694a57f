"""`evaluation.html`, one file with its curves and gallery inside, and `evaluation.json`."""

import base64
import os
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from linepatrol.evaluation.run import Evaluation, Mistake
from linepatrol.files import replacing
from linepatrol.geometry import grow_box
from linepatrol.media import open_frame
from linepatrol.reports.html import page_templates

_CROP_PX = 220


def write_evaluation(evaluation: Evaluation, out: str | os.PathLike[str]) -> Path:
    """Returns the page's path."""
    templates = page_templates("linepatrol.evaluation")
    templates.filters |= {"picture": _picture, "points": _points}
    with replacing(Path(out, "evaluation.json")) as draft:
        draft.write_text(evaluation.model_dump_json(indent=1), encoding="utf-8")
    with replacing(page := Path(out, "evaluation.html")) as draft:
        templates.get_template("evaluation.html").stream(scores=evaluation).dump(str(draft), encoding="utf-8")
    return page


def _picture(mistake: Mistake) -> str:
    x0, y0, x1, y1 = mistake.box
    x, y, half = (x0 + x1) / 2, (y0 + y1) / 2, 0.6 * max(x1 - x0, y1 - y0) + 30
    crop = open_frame(mistake.photo).crop(grow_box((x, y, x, y), half), (_CROP_PX, _CROP_PX))
    corners = (np.reshape(mistake.box, (2, 2)) - (x - half, y - half)) * _CROP_PX / 2 / half
    top_left, bottom_right = corners.round().astype(int).tolist()
    cv2.rectangle(crop, top_left, bottom_right, (255, 200, 40) if mistake.missed else (255, 80, 110), 1)
    return "data:image/jpeg;base64," + base64.b64encode(simplejpeg.encode_jpeg(crop, 85)).decode()


def _points(values: Iterable[float], start: float = 0, end: float = 1) -> str:
    """SVG points in a square of 100, for values from 0 to 1 that are evenly spaced from `start` to `end`."""
    ys = list(values)
    return " ".join(
        f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in zip(np.linspace(start, end, len(ys)), ys, strict=True)
    )
