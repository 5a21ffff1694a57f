"""A video shows one defect in many frames. Only its best frames, which have pictures, are its sightings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from linepatrol.results import Finding
from linepatrol.survey.placing import Placed
from linepatrol.survey.sightings import Sighting


def of_tracks(photos: Iterable[Placed], sighting_of: Callable[[Placed, Finding], Sighting]) -> list[Sighting]:
    """Every photo's findings, and of each track those that agree with most of its frames, at the best one's place."""
    sightings, pictured, votes = [], defaultdict(list), defaultdict[str, Counter[tuple[str, int]]](Counter)
    for placed in photos:
        for finding in placed.photo.findings:
            if finding.track is None:
                sightings.append(sighting_of(placed, finding))
                continue
            votes[finding.track][finding.kind, finding.count] += 1
            if finding.crop:
                pictured[finding.track].append(sighting_of(placed, finding))
    for track, own in pictured.items():
        most = max(votes[track][one.finding.kind, one.finding.count] for one in own)
        own = [one for one in own if votes[track][one.finding.kind, one.finding.count] == most]
        spot = max(own, key=lambda one: (one.spot.how == "reviewer", one.clarity)).spot
        sightings += [replace(one, spot=spot) for one in own]
    return sightings
