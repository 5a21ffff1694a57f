"""Lay people's decisions over the sightings that the present models give."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from linepatrol.geometry import Box, iou
from linepatrol.survey.decisions import Decision, Mark
from linepatrol.survey.merging import Group
from linepatrol.survey.sightings import Sighting, alike

_SAME_BOX, _SAME_BOX_OF_OTHER_KIND = 0.3, 0.6


def at_box(box: Box, kind: str | None, sightings: Iterable[Sighting]) -> Sighting | None:
    """The sighting in a photo that a box stands for."""
    fitting = (
        (overlap, sighting)
        for sighting in sightings
        if (overlap := iou(box, sighting.finding.box))
        >= (_SAME_BOX if kind is None or alike(kind, sighting.finding.kind) else _SAME_BOX_OF_OTHER_KIND)
    )
    # A person's box stands for itself alone. Models' boxes shift from one run to the next.
    fitting = (pair for pair in fitting if pair[1].by_model or pair[1].finding.box == box or kind is None)
    return max(fitting, key=lambda pair: pair[0], default=(0, None))[1]


class Review:
    """Decisions, taken in order. `by_photo` gains the sightings that only a person vouches for."""

    def __init__(self, by_photo: dict[str, list[Sighting]], kept: Callable[[Mark], Sighting | None]) -> None:
        self.by_photo, self._kept = defaultdict(list, {id: list(own) for id, own in by_photo.items()}), kept
        self._labels: dict[Sighting, object] = {}
        self._history: defaultdict[Sighting, list[Decision]] = defaultdict(list)

    def take(self, decision: Decision, keep_rejected: bool = False) -> None:
        """A rejected box that the models no longer give is of use only for training."""
        keep = keep_rejected or decision.changes.verdict != "rejected"
        for side, marks in enumerate((decision.marks, decision.parted_from)):
            found = (self._sighting(mark, keep, decision.action == "draw") for mark in marks)
            for sighting in dict.fromkeys(filter(None, found)):
                self._labels[sighting] = decision.id, side
                self._history[sighting].append(decision)

    def groups(self) -> list[Group]:
        members = defaultdict(list)
        for sighting, label in self._labels.items():
            members[label].append(sighting)
        return [Group(own, _in_order([self._history[one] for one in own])) for own in members.values()]

    def unreviewed(self) -> list[Sighting]:
        return [sighting for own in self.by_photo.values() for sighting in own if sighting not in self._labels]

    def _sighting(self, mark: Mark, keep: bool, drawn: bool) -> Sighting | None:
        own = self.by_photo[mark.photo_id]
        # What is drawn beside a finding is another defect, unless it is that finding over again.
        beside = [
            one for one in own if not drawn or (one not in self._labels and one.finding.kind == mark.finding.kind)
        ]
        found = at_box(mark.finding.box, mark.finding.kind, beside)
        found = (
            None if found and drawn and iou(found.finding.box, mark.finding.box) < _SAME_BOX_OF_OTHER_KIND else found
        )
        if not found and keep and (found := self._kept(mark)):
            own.append(found)
        return found


def _in_order(histories: Sequence[Sequence[Decision]]) -> list[Decision]:
    return [decision for _, decision in sorted({one.id: one for own in histories for one in own}.items())]
