"""A reviewed survey as labels. Only what a person saw is taken: a piece round each decision, or a passed photo."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg

from linepatrol.datasets.labels import BoxLabel, LabelledPhoto
from linepatrol.geometry import Band, Box, clip_box, grow_box, shared_share
from linepatrol.media import Frame
from linepatrol.originals import Originals
from linepatrol.survey import Survey, assess
from linepatrol.survey.comparison import CARRIED_BY
from linepatrol.survey.reviewing import Review
from linepatrol.survey.sightings import Sighting

_LEAST_REACH_PX = 160
_MOVED = "photos have moved, and are left out; run 'linepatrol review --photos FOLDER' once"
_BESIDE_UNREVIEWED = "decisions lie beside a finding that nobody has reviewed, and are left out"


class _Judged(NamedTuple):
    sighting: Sighting
    label: BoxLabel | None
    """None if it was rejected."""
    kinds: set[str]
    """That the reviewer said yes or no to."""
    group: str


def read_reviewed(survey: Survey, scratch: Path, kinds: Mapping[str, str]) -> tuple[list[LabelledPhoto], list[str]]:
    """The pictures, which are written to `scratch`, and notes on what was left out."""
    assessment, originals, left_out = assess(survey), Originals(survey), Counter[str]()
    review = Review(assessment.flight.sightings, assessment.flight.kept)
    for decision in (decision for decision in assessment.decisions if decision.by != CARRIED_BY):
        review.take(decision, keep_rejected=True)
    judged = defaultdict(list)
    for one in _judged(review, kinds):
        judged[one.sighting.photo_id].append(one)
    passed = {decision.photo_id or "" for decision in assessment.decisions if decision.action == "pass"}
    all_kinds, photos = {kind for own in judged.values() for one in own for kind in one.kinds}, []
    for photo_id in sorted((judged.keys() | passed) & assessment.flight.photos.keys()):
        if not (file := originals.find(photo_id)):
            left_out[_MOVED] += 1
            continue
        own, photo = judged[photo_id], assessment.flight.photos[photo_id].photo
        open_boxes = [
            one.finding.box for one in review.by_photo[photo_id] if all(one is not other.sighting for other in own)
        ]
        stem = f"{PurePosixPath(photo.path or '').stem}-{photo_id}"
        if photo_id in passed and not open_boxes:
            whole = LabelledPhoto(image=Path(file.name), boxes=[one.label for one in own if one.label])
            checked = sorted(all_kinds or photo.checked)
            photos.append(whole.model_copy(update={"checked": checked, "group": own[0].group if own else stem}))
            continue
        frame = file.frame()
        for number, one in enumerate(
            {one.sighting.finding.string if one.sighting.string else one.sighting: one for one in own}.values()
        ):
            if any(
                shared_share(box, _surroundings(one.sighting))
                for box in open_boxes
                if not _on_other_string(box, one.sighting)
            ):
                left_out[_BESIDE_UNREVIEWED] += 1
            else:
                photos.append(_piece(frame, one, own, scratch / f"{stem}-{number}.jpg"))
    notes = [f"{number} {note}" for note, number in left_out.items()]
    return photos, notes or ["nothing in it has been confirmed or rejected yet; run 'linepatrol review'"] * (not photos)


def _judged(review: Review, renamed: Mapping[str, str]) -> Iterator[_Judged]:
    for group in review.groups():
        changes = group.changes
        for sighting in group.sightings if changes.verdict not in (None, "unreviewed") else ():
            finding = sighting.finding
            kind, was = (renamed.get(name, name) for name in (changes.kind or finding.kind, finding.kind))
            # The outline is the model's own, and the reviewer judged only that there is damage.
            label = BoxLabel(kind=kind, box=finding.box) if kind and changes.verdict != "rejected" else None
            if kind:
                yield _Judged(sighting, label, {kind, was} - {""}, f"decision-{group.decisions[0].id}")


def _surroundings(sighting: Sighting) -> Box:
    """Its string, or else some way round it. It is no more than twice as long as broad, so that it is no strip."""
    x0, y0, x1, y1 = box = sighting.finding.box
    if string := sighting.string:
        x0, y0, x1, y1 = grow_box(string.box, 4 * max(string.radii_px))
    else:
        x0, y0, x1, y1 = grow_box(box, max(x1 - x0, y1 - y0, _LEAST_REACH_PX))
    wider, higher = max((y1 - y0) / 2 - (x1 - x0), 0) / 2, max((x1 - x0) / 2 - (y1 - y0), 0) / 2
    size_wh = sighting.photo.width or 0, sighting.photo.height or 0
    return clip_box((round(x0 - wider), round(y0 - higher), round(x1 + wider), round(y1 + higher)), size_wh)


def _other_strings(sighting: Sighting) -> list[Band]:
    others = (one for one in sighting.photo.strings if sighting.string and one is not sighting.string)
    return [Band.of(one.axis, one.radii_px) for one in others]


def _on_other_string(box: Box, sighting: Sighting) -> bool:
    middle = np.reshape(box, (2, 2)).mean(axis=0)[None]
    own = sighting.string and Band.of(sighting.string.axis, sighting.string.radii_px).covers(middle)[0]
    return not own and any(band.covers(middle)[0] for band in _other_strings(sighting))


def _piece(frame: Frame, one: _Judged, beside: Sequence[_Judged], file: Path) -> LabelledPhoto:
    """Other strings in it are painted out, since nobody has said that they are sound."""
    box, string = _surroundings(one.sighting), one.sighting.string
    frame.decode_for(1)
    rgb = frame.crop(box, size_wh := (round(box[2] - box[0]), round(box[3] - box[1])))
    hidden = np.zeros(rgb.shape[:2], np.uint8)
    for band in _other_strings(one.sighting):
        cv2.fillPoly(hidden, [(band.polygon(1.1) - box[:2]).astype(np.int32)], (1,))
    if string:
        cv2.fillPoly(hidden, [(Band.of(string.axis, string.radii_px).polygon(1.2) - box[:2]).astype(np.int32)], (0,))
    rgb[hidden > 0] = rgb.mean(axis=(0, 1))
    file.write_bytes(simplejpeg.encode_jpeg(rgb, 97))
    boxes = ((other, other.sighting.finding.box) for other in beside)
    shown = [
        other
        for other, own in boxes
        if other is one or (shared_share(own, box) and not _on_other_string(own, one.sighting))
    ]
    to_piece = np.column_stack([np.eye(2), np.negative(box[:2])])
    labels = [other.label.transformed(to_piece) for other in shown if other.label]
    return LabelledPhoto(
        image=file,
        size_wh=size_wh,
        boxes=[BoxLabel(kind=label.kind, box=clip_box(label.box, size_wh)) for label in labels],
        checked=sorted({kind for other in shown for kind in other.kinds}),
        group=one.group,
    )
