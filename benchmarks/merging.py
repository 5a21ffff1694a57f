"""How sightings become defects: on simulated flights, and on the real one."""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime
from pathlib import Path

import numpy as np

from linepatrol import inspect_into
from linepatrol.geometry import shared_share
from linepatrol.render.simulation import Line, a_year_on, fly
from linepatrol.survey import Assessment, assess, compare_surveys
from linepatrol.survey.sightings import Sighting

# Model-labelled, from the photos: for each, which of the three real defects each of its labels shows.
REAL = {33: "AB", 34: "BCA", 40: "CAB", 41: "BC", 42: "BCA", 45: "AB", 46: "AB", 48: "BA", 51: "B"}


def counts(assessment: Assessment, truth: Callable[[Sighting], Hashable]) -> Counter[str]:
    """A true defect is hidden if it shares a listed defect with another, and has none in which it leads."""
    tally, listed, leaders = Counter[str](), defaultdict(list), set()
    for defect in assessment.defects:
        own = Counter(map(truth, defect.sightings))
        tally["mixed"] += len(own.keys() - {None}) > 1
        leaders.add(truth(defect.best))
        for true, number in own.items():
            listed[true].append(defect)
            tally["sightings"] += number * (true is not None)
    listed.pop(None, None)
    for true, defects in listed.items():
        pieces, left = 0, set(defects)
        while left and (front := [left.pop()]):
            pieces += 1
            for defect in front:
                front += (near := left.intersection(defect.suggested))
                left -= near
        tally.update(defects=1, listed=len(defects), pieces=pieces, hidden=true not in leaders)
    return tally


def show(tally: Counter[str]) -> None:
    repeats = tally["sightings"] - tally["defects"]
    print(f"  {tally['sightings']} sightings of {tally['defects']} defects, listed as {tally['listed']}")
    merged, offered = ((tally["sightings"] - tally[name]) / repeats for name in ("listed", "pieces"))
    print(f"  repeat sightings: {merged:.1%} merged, {offered:.1%} merged or suggested")
    print(f"  hidden by a merge: {tally['hidden']} ({tally['hidden'] / tally['defects']:.2%}); mixed: {tally['mixed']}")


def simulated(seeds: range, work: Path) -> None:
    tally, outcomes = Counter[str](), Counter[tuple[str, str]]()
    for seed in seeds:
        line = Line.random(rng := np.random.default_rng(seed), 12)
        later = a_year_on(rng, line)
        old, new = fly(rng, line, range(12), datetime(2026, 5, 1)), fly(rng, later, range(10), datetime(2027, 5, 1))
        surveys = old.store(work / f"{seed}-old", line), new.store(work / f"{seed}-new", line)

        def truth(sighting: Sighting, known: dict = old.truth | new.truth):
            return known[sighting.photo_id, sighting.finding.box]

        tally += counts(found := assess(surveys[0]), truth)
        sightings = [(defect.place, one) for defect in found.defects for one in defect.sightings]
        tally["right tower"] += sum(place == line.towers[truth(one).tower] for place, one in sightings)
        for change in compare_surveys(*surveys).changes:
            gap = truth((change.old or change.new).best)
            fact = {(0, 1): "new", (1, 0): "repaired", (1, 1): "still there", (1, 2): "worse"}[
                line.gaps.get(gap, 0), later.gaps.get(gap, 0)
            ]
            mixed_up = change.old and change.new and truth(change.new.best) != gap
            outcomes[change.outcome + ", in doubt" * (not change.sure), "another defect" if mixed_up else fact] += 1
    print(f"{len(seeds)} simulated flights of 12 towers")
    print(f"  on the right tower: {tally['right tower'] / tally['sightings']:.1%}")
    show(tally)
    print("Compared with a later flight of 10 of them (said: truth)")
    for said in sorted({said for said, _ in outcomes}):
        print(
            f"  {said}: "
            + ", ".join(f"{number} {fact}" for (own, fact), number in outcomes.most_common() if own == said)
        )


def real(shared: Path, work: Path) -> None:
    labels = json.loads((shared / "data/flight/test/truth.json").read_bytes())

    def truth(sighting: Sighting) -> str | None:
        pairs = zip(labels[sighting.photo.path], REAL.get(int(sighting.photo.path[4:8]), ""), strict=True)
        return next((name for label, name in pairs if shared_share(label["box"], sighting.finding.box) > 0.3), None)

    found = inspect_into(work / "real", shared / "data/flight/test/images")
    print(f"flight/test: {[site.place.title for site in found.sites]}")
    show(counts(found, truth))
    for defect in found.defects:
        shown = " ".join(truth(one) or "false" for one in defect.sightings)
        print(f"  {defect.id}: {shown}; suggested {[one.id for one in defect.suggested]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="the folder that holds data/; without it, only simulated flights")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1020), metavar=("FIRST", "END"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        simulated(range(*args.seeds), Path(work))
        if args.shared:
            real(args.shared, Path(work))


if __name__ == "__main__":
    main()
