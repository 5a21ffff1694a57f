"""What people decide. A decision is pinned to photos' content and boxes in them, never to a model's run."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from linepatrol.results import Finding, Record
from linepatrol.survey.places import Place

Verdict = Literal["unreviewed", "confirmed", "rejected", "repaired"]
Severity = Literal["critical", "high", "medium", "low"]
_Label = Annotated[str, Field(max_length=60)]


class Mark(Record):
    photo_id: str
    finding: Finding
    """As it was shown. It stands in for the finding if later models no longer make it."""


class Changes(Record):
    """A field that is None is left as it was. An empty text or a zero takes back what was entered."""

    model_config = ConfigDict(extra="forbid")

    verdict: Verdict | None = None
    kind: _Label | None = None
    severity: Severity | Literal[""] | None = None
    count: Annotated[int, Field(ge=0, le=200)] | None = None
    """Of missing or damaged discs."""
    strands: Annotated[int, Field(ge=0, le=200)] | None = None
    """That are broken."""
    first_seen: date | None = None
    """In an earlier survey."""
    circuit: _Label | None = None
    phase: _Label | None = None
    note: Annotated[str, Field(max_length=2000)] | None = None

    def then(self, later: Changes) -> Changes:
        return self.model_copy(update=later.model_dump(exclude_none=True))


class Decision(Record):
    id: int = 0
    at: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    by: str
    action: Literal["set", "merge", "split", "draw", "move", "pass", "undo"]
    """All the marks of a set, a merge or a draw are one defect. A pass says that nothing was missed in a photo."""
    marks: list[Mark] = []
    changes: Changes = Changes()
    parted_from: list[Mark] = []
    photo_id: str | None = None
    place: Place | None = None
    undoes: int | None = None


def standing(log: Sequence[Decision]) -> list[Decision]:
    undone = {decision.undoes for decision in log}
    return [decision for decision in log if decision.action != "undo" and decision.id not in undone]
