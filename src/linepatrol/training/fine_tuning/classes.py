"""Make sure that every class of a user's labels means something, before any time is spent on them."""

from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from linepatrol.datasets import LabelledPhoto
from linepatrol.datasets.kinds import KNOWN
from linepatrol.errors import DatasetError
from linepatrol.results import CONDUCTOR, STRING
from linepatrol.runtime import Pack
from linepatrol.training.designs import RESERVED_NAMES


def checked_kinds(
    photos: Sequence[LabelledPhoto], pack: Pack, new: Collection[str], absent: Collection[str]
) -> list[str]:
    """The kinds that the labels are taken to be complete for."""
    counts = Counter(label.kind for photo in photos for label in photo.boxes)
    known = {*KNOWN, *(kind for stage in pack.manifest.stages.values() for kind in stage.thresholds)}
    told = {kind for photo in photos for kind in photo.checked or ()}
    if not counts and not absent and not told:
        raise DatasetError("no photo has a label. If they are all free of some defect, name it with --absent")
    for kind in sorted(counts.keys() - known - set(new)):
        example, guess = next(photo for photo in photos if photo.boxes_of(kind)), get_close_matches(kind, known, 1, 0.5)
        raise DatasetError(
            f"the class {kind!r}, as in {example.image.name}, is not one of {', '.join(sorted(known))}. Say what it is "
            f"(--kind {kind}={guess[0] if guess else 'KIND'}), learn it (--new {kind}) or leave it out (--kind {kind}=)"
        )
    for kind in new:
        if not counts[kind]:
            raise DatasetError(f"--new {kind}: no label has that class; there are {', '.join(sorted(counts))}")
        if kind in RESERVED_NAMES - known:
            raise DatasetError(f"--new {kind}: the models use that name themselves; rename it with --kind {kind}=NAME")
    for kind in absent:
        if kind not in known - {STRING, CONDUCTOR} or counts[kind]:
            raise DatasetError(
                f"--absent {kind}: " + ("the photos have labels of it" if counts[kind] else "no such defect")
            )
    if any(not label.polygons for photo in photos for label in photo.boxes if label.kind == CONDUCTOR):
        raise DatasetError(
            "a box does not say where a conductor runs; outline them, or leave them out (--kind conductor=)"
        )
    return sorted({*counts, *absent, *told})
