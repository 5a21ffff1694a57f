"""Defect IDs that last through new runs, new cards and new models."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from linepatrol.survey.defects import Defect
from linepatrol.survey.reviewing import at_box
from linepatrol.survey.sightings import Sighting
from linepatrol.survey.store import IdAnchor

_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # None can be taken for another over the radio or in handwriting.


class Namer:
    def __init__(self, anchors: Sequence[IdAnchor]) -> None:
        self._by_photo: defaultdict[str, list[tuple[int, IdAnchor]]] = defaultdict(list)
        self._given, self._count = set[str](), 0
        self._claims: dict[Sighting, list[tuple[int, str]]] = {}
        for anchor in anchors:
            self._add(anchor)

    def name(self, defects: Sequence[Defect], by_photo: dict[str, list[Sighting]]) -> list[IdAnchor]:
        """The oldest claim wins, so a merge keeps the older ID and a split gives one new. Returns the new anchors."""
        claims = [
            (*claim, index)
            for index, defect in enumerate(defects)
            for sighting in defect.sightings
            for claim in self._claims_on(sighting, by_photo[sighting.photo_id])
        ]
        ids, taken, fresh = dict[int, str](), set[str](), []
        for _, id, index in sorted(claims):
            if index not in ids and id not in taken:
                ids[index] = id
                taken.add(id)
        for index, defect in enumerate(defects):
            defect.id = ids.get(index) or self._new_id(defect)
            for sighting in defect.sightings:
                if all(id != defect.id for _, id in self._claims[sighting]):
                    fresh.append(anchor := IdAnchor(defect.id, sighting.photo_id, sighting.finding.box))
                    self._claims[sighting].append((self._count, defect.id))
                    self._add(anchor)
        return fresh

    def _claims_on(self, sighting: Sighting, beside: list[Sighting]) -> list[tuple[int, str]]:
        if sighting not in self._claims:
            anchors = self._by_photo[sighting.photo_id]
            self._claims[sighting] = [
                (rank, one.id) for rank, one in anchors if at_box(one.box, None, beside) is sighting
            ]
        return self._claims[sighting]

    def _add(self, anchor: IdAnchor) -> None:
        self._by_photo[anchor.photo_id].append((self._count, anchor))
        self._given.add(anchor.id)
        self._count += 1

    def _new_id(self, defect: Defect) -> str:
        """From the content, so that the same photos give the same IDs on any machine."""
        digest = repr(min((one.photo_id, one.finding.box) for one in defect.sightings)).encode()
        while True:
            digest = hashlib.sha256(digest).digest()
            if (id := "D-" + "".join(_LETTERS[byte % 32] for byte in digest[:6])) not in self._given:
                return id
