"""What the page may ask for, and the decision that each request stands for."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from linepatrol.errors import LinepatrolError, UsageError
from linepatrol.geometry import clip_box
from linepatrol.results import BoxXYXY, Finding, PhotoResult
from linepatrol.review.views import in_words, revision
from linepatrol.survey import Assessment, Defect, Place
from linepatrol.survey.decisions import Changes, Decision, Mark
from linepatrol.survey.sightings import alike

_LEAST_BOX_PX = 4


class ConflictError(LinepatrolError):
    """Somebody else has changed what a request rests on."""


class Shown(BaseModel):
    """A defect as the reviewer saw it."""

    id: str
    revision: str


class Request(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    by: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    action: Literal["set", "merge", "split", "draw", "move", "pass", "undo"]
    defects: list[Shown] = []
    changes: Changes = Changes()
    photo_id: str | None = None
    box: BoxXYXY | None = None
    place: Place | None = None
    was_at: str | None = None
    """For a move, the title of the place that the photo was shown at."""
    undoes: int | None = None


def decision_for(
    request: Request, assessment: Assessment, with_crop: Callable[[Finding, PhotoResult], Finding]
) -> Decision:
    """Raises `ConflictError` if the page is out of date, and `UsageError` if it asks for what cannot be."""
    decision, defects = (
        Decision(by=request.by, action=request.action),
        [_as_shown(one, assessment) for one in request.defects],
    )
    if len(defects) != {"set": 1, "split": 1, "merge": 2}.get(request.action, 0):
        raise UsageError(f"{len(defects)} defects do not suit {request.action!r}")
    marks = [one.mark for defect in defects for one in defect.sightings]
    if request.action == "undo":
        return decision.model_copy(update={"undoes": _undoable(request.undoes, assessment)})
    if request.action == "set":
        return decision.model_copy(update={"marks": marks, "changes": request.changes})
    if request.action == "merge":
        return decision.model_copy(update={"marks": marks, "changes": _merged(*defects)})
    if not (placed := assessment.flight.photos.get(request.photo_id or "")):
        raise UsageError("the survey has no such photo")
    if request.action == "split":
        parted = [mark for mark in marks if mark.photo_id == request.photo_id]
        if len(parted) in (0, len(marks)):
            raise UsageError("only a defect that is seen in several photos can be split")
        return decision.model_copy(update={"marks": parted, "parted_from": [one for one in marks if one not in parted]})
    if request.action == "draw":
        photo = placed.photo
        x0, y0, x1, y1 = box = clip_box(request.box or (0, 0, 0, 0), (photo.width or 0, photo.height or 0))
        if min(x1 - x0, y1 - y0) < _LEAST_BOX_PX or not request.changes.kind:
            raise UsageError("a drawn defect needs a kind, and a box within the photo")
        mark = Mark(
            photo_id=photo.photo_id or "",
            finding=with_crop(Finding(kind=request.changes.kind, box=box, confidence=1), photo),
        )
        return decision.model_copy(
            update={"marks": [mark], "changes": request.changes.then(Changes(verdict="confirmed"))}
        )
    if request.action == "move" and request.was_at != placed.subject.place.title:
        raise ConflictError(f"this photo has meanwhile been put at {placed.subject.place.title}")
    if request.action == "move" and not request.place:
        raise UsageError("a move needs a tower")
    return decision.model_copy(update={"photo_id": request.photo_id, "place": request.place})


def _as_shown(shown: Shown, assessment: Assessment) -> Defect:
    defect = next((defect for defect in assessment.defects if defect.id == shown.id), None)
    if defect and revision(defect) == shown.revision:
        return defect
    last = "".join(f" ({one.by}: {in_words(one)})" for one in defect.decisions[-1:]) if defect else ""
    raise ConflictError(f"{shown.id} has changed since it was shown{last}")


def _merged(first: Defect, second: Defect) -> Changes:
    """The merged defect is open if either was, so that merging hides nothing."""
    if both := {one.placed.name for one in first.sightings} & {one.placed.name for one in second.sightings}:
        raise UsageError(f"both show in {min(both)}, so they are two defects")
    if not alike(first.kind, second.kind):
        raise UsageError("they are of different kinds; change the kind of one first")
    if first.place != second.place and first.place.kind == second.place.kind:
        raise UsageError(f"one is at {first.place.title} and one at {second.place.title}; move the photo first")
    verdicts = {first.verdict, second.verdict}
    verdict = next(one for one in ("confirmed", "unreviewed", "repaired", "rejected") if one in verdicts)
    entered = [
        one.entered.model_dump(exclude_none=True, exclude={"verdict", "note", "first_seen"}) for one in (first, second)
    ]
    if clash := [
        name for name, value in entered[0].items() if value and entered[1].get(name) not in (None, "", 0, value)
    ]:
        raise UsageError(f"they have another {' and '.join(clash)} entered; make them agree first")
    notes = [note for note in dict.fromkeys((first.entered.note, second.entered.note)) if note]
    kept = {name: value for own in entered for name, value in own.items() if value}
    kept |= (
        {"first_seen": min(first.seen, second.seen)} if first.entered.first_seen or second.entered.first_seen else {}
    )
    return Changes(verdict=verdict, note=" / ".join(notes)[:2000] if len(notes) > 1 else None, **kept)


def _undoable(number: int | None, assessment: Assessment) -> int:
    def about(decision: Decision) -> set[object]:
        marks = {(mark.photo_id, mark.finding.box) for mark in (*decision.marks, *decision.parted_from)}
        return {*marks, *[(decision.action, decision.photo_id)] * bool(decision.photo_id)}

    if not (undone := next((one for one in assessment.decisions if one.id == number), None)):
        raise ConflictError("that has been undone already")
    for later in (one for one in assessment.decisions if one.id > undone.id and about(one) & about(undone)):
        raise ConflictError(f"{later.by} has decided on it since ({in_words(later)})")
    return undone.id
