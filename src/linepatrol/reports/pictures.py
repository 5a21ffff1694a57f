"""The widest photo of a defect's tower, with the place marked, so that a crew knows which string to climb to."""

import hashlib
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linepatrol.files import replacing
from linepatrol.results import Point
from linepatrol.survey import Assessment, Defect
from linepatrol.survey.folder import EVIDENCE, plain_preview
from linepatrol.survey.placing import Placed

_WIDTH_PX = 768


class Where(NamedTuple):
    picture: str
    """Relative to the output folder."""
    photo: str


def crop_of(assessment: Assessment, defect: Defect) -> str | None:
    """None if the picture has been deleted."""
    crops = (one.finding.crop for one in defect.sightings)
    return next((crop for crop in crops if crop and (assessment.survey.folder / crop).is_file()), None)


def marked_overview(assessment: Assessment, defect: Defect) -> Where | None:
    """None for unreviewed defects far down a long list, which would cost minutes and hundreds of megabytes."""
    if defect.verdict != "confirmed" and defect not in assessment.foremost:
        return None
    folder = assessment.survey.folder
    views = [
        (placed, point, preview)
        for placed, point in _views(assessment, defect)
        if (folder / (preview := placed.photo.preview or plain_preview(placed.photo.photo_id or ""))).is_file()
    ]
    if not views:
        return None
    placed, point, preview = max(views, key=lambda view: _breadth(defect, view[0]))
    name = f"{EVIDENCE}/{defect.id}-{hashlib.sha256(repr((preview, point)).encode()).hexdigest()[:8]}.jpg"
    if not (folder / name).exists():
        with Image.open(folder / preview) as picture, replacing(folder / name) as draft:
            picture.thumbnail((_WIDTH_PX, _WIDTH_PX), Image.Resampling.BILINEAR)
            x, y = (value * picture.width / (placed.photo.width or 1) for value in point)
            pen = ImageDraw.Draw(picture)
            pen.circle((x, y), 36, outline="black", width=8)
            pen.circle((x, y), 34, outline="white", width=4)
            label = min(max(x, 60), picture.width - 60), y - 52 if y > 70 else y + 52
            pen.text(label, defect.id, "white", ImageFont.load_default(22), "mm", stroke_width=3, stroke_fill="black")
            picture.save(draft, "JPEG", quality=80)
    return Where(name, placed.name)


def _views(assessment: Assessment, defect: Defect) -> list[tuple[Placed, Point]]:
    """Its own photos, and the wider shots that were taken with them."""
    views = []
    for sighting in defect.sightings:
        x0, y0, x1, y1 = sighting.finding.box
        views.append((sighting.placed, ((x0 + x1) / 2, (y0 + y1) / 2)))
        for twin in (
            assessment.flight.shots.get(sighting.photo_id, ()) if sighting.target and sighting.photo.pose else ()
        ):
            assert sighting.target and sighting.photo.pose
            camera = twin.standpoint and twin.standpoint.camera
            if (
                camera
                and camera.pose.focal_px < sighting.photo.pose.focal_px / 1.5
                and camera.sees(sighting.target.offset_m)
            ):
                x, y = np.round(camera.pixels(sighting.target.offset_m), 1).tolist()
                views.append((twin, (x, y)))
    return views


def _breadth(defect: Defect, placed: Placed) -> tuple[int, float]:
    """The more of the tower's strings a photo shows, and the smaller, the more of the tower."""
    own = [
        string
        for string, spot in zip(placed.photo.strings, placed.strings, strict=True)
        if spot and spot.place == defect.place
    ]
    return len(own), -max((max(string.radii_px, default=0) for string in own), default=0) / (placed.photo.width or 1)
