"""Sweep the damage thresholds on the scenes that training held out: F1 where there are labels, alarms where none."""

import argparse
from pathlib import Path

from linepatrol import Inspector
from linepatrol.datasets import VALIDATION_SHARE, load_dataset, split_by_group
from linepatrol.evaluation import evaluate

THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75)
LABELLED = {"porcelain": ("broken_shell", "flashover"), "rope": ("broken_strand", "surface_damage")}
SOUND = ("cplid", "wires", "towers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    data = parser.parse_args().shared / "data"

    def held_out(name: str) -> list:
        return split_by_group(load_dataset(data / name / "train"), VALIDATION_SHARE)[1]

    inspector, sound = Inspector(min_confidence=THRESHOLDS[0]), [photo for name in SOUND for photo in held_out(name)]
    alarms = [finding for photo in sound for finding in inspector.inspect(photo.image).findings]
    print(f"{'threshold':40}" + "".join(f"{value:6.2f}" for value in THRESHOLDS))
    for name, kinds in LABELLED.items():
        scores = evaluate(held_out(name))
        for kind in kinds:
            f1 = {round(row.threshold, 2): row.f1 for row in scores.boxes[kind].sweep}
            print(
                f"{f'{kind}: F1 on {scores.boxes[kind].labelled} labels':40}"
                + "".join(f"{f1[value]:6.2f}" for value in THRESHOLDS)
            )
            counts = (sum(one.kind == kind and one.confidence >= value for one in alarms) for value in THRESHOLDS)
            print(f"{f'  alarms in {len(sound)} sound photos':40}" + "".join(f"{count:6}" for count in counts))


if __name__ == "__main__":
    main()
