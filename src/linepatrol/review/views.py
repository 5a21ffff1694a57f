"""Defects and photos as the page is given them."""

import hashlib

from linepatrol.reports import words
from linepatrol.reports.html import polyline
from linepatrol.reports.orders import order_row
from linepatrol.survey import Defect
from linepatrol.survey.assessment import Flight
from linepatrol.survey.decisions import Decision
from linepatrol.survey.placing import Placed
from linepatrol.survey.sightings import Sighting

View = dict[str, object]


def revision(defect: Defect) -> str:
    """It changes with anything that a reviewer's decision rests on."""
    sightings = sorted((one.photo_id, one.finding.box) for one in defect.sightings)
    state = sightings, [one.id for one in defect.decisions], defect.place.key
    return hashlib.sha256(repr(state).encode()).hexdigest()[:12]


def summary(defect: Defect) -> View:
    return {
        "id": defect.id,
        "revision": revision(defect),
        "place": defect.place.title,
        "kind": defect.kind,
        "what": words.what(defect),
        "severity": defect.ruling.severity,
        "confidence": defect.confidence,
        "verdict": defect.verdict,
        "crop": defect.best.finding.crop,
        "photos": [one.photo_id for one in defect.sightings],
    }


def detail(defect: Defect, flight: Flight) -> View:
    return summary(defect) | {
        "order": order_row(defect),
        "count": defect.count,
        "entered": defect.entered,
        "sightings": [_sighting(one, flight) for one in defect.sightings],
        "suggested": [other.id for other in defect.suggested],
        "history": [{"by": one.by, "at": one.at, "what": in_words(one)} for one in defect.decisions],
    }


def in_words(decision: Decision) -> str:
    changes = decision.changes.model_dump(exclude_none=True)
    parts = [value if name == "verdict" else f"{name}: {value or 'cleared'}" for name, value in changes.items()]
    return ", ".join([decision.action] * (decision.action != "set") + parts)


def photo_detail(placed: Placed, flight: Flight) -> View:
    photo = flight.whole(placed.photo)
    return {
        **photo.model_dump(include={"photo_id", "width", "height", "preview", "strings", "conductors"}),
        "place": placed.subject.place.title,
        "path": placed.name,
        "how": placed.subject.how,
    }


def _sighting(sighting: Sighting, flight: Flight) -> View:
    finding = sighting.finding
    return {
        **finding.model_dump(include={"box", "crop", "strip", "strip_span", "polygons", "confidence"}),
        "curves": {name: polyline(curve) for name, curve in finding.curves.items()},
        "disc": words.which_disc(sighting),
        "size": finding.size and finding.size.in_words(),
        "photo": photo_detail(sighting.placed, flight),
    }
