"""A survey under review. Every page works through one desk, which is told of each change by a rising version."""

import secrets
import threading
from pathlib import Path

from linepatrol.errors import UsageError
from linepatrol.originals import Originals
from linepatrol.reports import words
from linepatrol.reports.tower_map import pins
from linepatrol.results import DEFECT_KINDS, Finding, PhotoResult
from linepatrol.review import views
from linepatrol.review.requests import Request, decision_for
from linepatrol.review.views import View
from linepatrol.runs.evidence import Evidence
from linepatrol.survey import Assessment, Assessor, Defect, Survey
from linepatrol.survey.coverage import NOT_CHECKED
from linepatrol.survey.reviewing import at_box

PHOTOS_MOVED = "the photo is no longer where it was inspected"


class Desk:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.originals = survey, Originals(survey)
        self._assessor, self._lock = Assessor(survey), threading.RLock()
        self._epoch, self._version = secrets.token_hex(4), 0
        self._defects: dict[str, Defect] = {}
        self._changed: dict[str, int] = {}
        self._take(self._assessor.assess())

    def current(self, new_photos: bool = False) -> Assessment:
        """With every decision so far. New photos take a while to place, so they come in only when asked for."""
        with self._lock:
            log = self._assessor.log
            if new_photos or self.survey.decisions(after=log[-1].id if log else 0):
                self._take(self._assessor.assess(new_photos))
            return self.assessment

    def _take(self, assessment: Assessment) -> None:
        self.assessment, self._version = assessment, self._version + 1
        defects = {defect.id: defect for defect in assessment.defects}
        changed = (id for id in defects.keys() | self._defects.keys() if defects.get(id) is not self._defects.get(id))
        self._changed |= dict.fromkeys(changed, self._version)
        self._defects = defects

    def changes(self, since: str) -> View:
        """The defects that have changed or gone. All of them, if the version is of another start of the server."""
        with self._lock:
            assessment, (epoch, _, number) = self.current(), since.partition("-")
            known = int(number) if epoch == self._epoch and number.isdecimal() else 0
            ids = [id for id, version in self._changed.items() if version > known]
            return {
                "version": f"{self._epoch}-{self._version}",
                "whole": not known,
                "changed": [views.summary(self._defects[id]) for id in ids if id in self._defects],
                "gone": [id for id in ids if id not in self._defects],
                "passed": [one.photo_id for one in assessment.decisions if one.action == "pass"],
                "new_photos": self.survey.generation() != assessment.flight.generation,
            }

    def overview(self) -> View:
        assessment = self.current()
        kinds = [*DEFECT_KINDS, *(kind for settings in words.all_settings(assessment) for kind in settings.thresholds)]
        kinds += [defect.kind for defect in assessment.defects]
        places = {*assessment.flight.placer.towers, *(site.place for site in assessment.sites)}
        return {
            "name": self.survey.folder.resolve().name,
            "flown": words.flown(assessment),
            "cautions": words.cautions(assessment),
            "limits": f"{words.checked_for(assessment)} {NOT_CHECKED}",
            "kinds": list(dict.fromkeys(kinds)),
            "places": [{"title": one.title, "place": one} for one in sorted(places, key=lambda place: place.order)],
            "pins": [
                pin._asdict() | {"site": assessment.sites[pin.site].place.title} for pin in pins(assessment.sites)
            ],
        }

    def photos(self) -> list[View]:
        return [
            {
                "id": photo_id,
                "path": placed.name,
                "place": placed.subject.place.title,
                "findings": len(placed.photo.findings),
                "unassessed": sum(not string.assessable for string in placed.photo.strings),
            }
            for photo_id, placed in self.current().flight.photos.items()
            if placed.photo.time_s is None or placed.photo.preview
        ]

    def defect(self, id: str) -> View | None:
        """It does not wait for a decision that is being stored: that one's revision would tell."""
        return views.detail(defect, self.assessment.flight) if (defect := self._defects.get(id)) else None

    def photo(self, photo_id: str) -> View | None:
        if not (placed := self.assessment.flight.photos.get(photo_id)):
            return None
        return views.photo_detail(placed, self.assessment.flight)

    def decide(self, request: Request) -> View:
        """Stored before this returns. Gives the decision's number, and the defect that it is about."""
        with self._lock:
            while True:  # Another process may add to the log between the check and the write.
                decision, log = decision_for(request, self.current(), self._with_crop), self._assessor.log
                if number := self.survey.decide(decision, after=log[-1].id if log else 0):
                    break
            self.current()
            about = next((one for one in log if one.id == decision.undoes), decision)
            marks = (about.parted_from or about.marks)[:1]
            owners = (
                defect
                for mark in marks
                for defect in self._defects.values()
                if at_box(mark.finding.box, None, [one for one in defect.sightings if one.photo_id == mark.photo_id])
            )
            if not (owner := next(owners, None)):
                return {"decision": number}
            return {"decision": number, "defect": owner.id, "revision": views.revision(owner)}

    def look_in(self, folder: Path) -> None:
        self.originals.look_in(folder, list(self.assessment.flight.photos))

    def _with_crop(self, finding: Finding, photo: PhotoResult) -> Finding:
        if not (file := self.originals.find(photo.photo_id or "")):
            raise UsageError(f"{PHOTOS_MOVED}; give its new folder first")
        return Evidence(self.survey.folder, "drawn").drawn(finding, photo, file.frame())
