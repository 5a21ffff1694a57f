"""Fit each kind's calibration on validation data, and write it into a pack with thresholds that report the same."""

import argparse
from pathlib import Path

import numpy as np
from thresholds import rendered_gaps

from linepatrol import Inspector
from linepatrol.datasets import VALIDATION_SHARE, load_dataset, split_by_group
from linepatrol.evaluation.matching import match
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.runtime import Pack
from linepatrol.runtime.calibration import Calibration

LEAST = 0.2
# A stage's kinds have too few labels to be fitted apart.
STAGES = {"shells": ("porcelain", "cplid"), "conductors": ("rope", "cplid", "wires")}


def fitted(scores, hits) -> Calibration:
    """Logistic regression by Newton's method, with Platt's softened targets."""
    scores = np.clip(scores, 1e-3, 1 - 1e-3)
    basis, line = np.stack([np.log(scores / (1 - scores)), np.ones_like(scores)], axis=1), np.zeros(2)
    targets = np.where(hits, 1 - 1 / (hits.sum() + 2), 1 / ((~hits).sum() + 2))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-basis @ line))
        line += np.linalg.solve(basis.T * (chance * (1 - chance)) @ basis, basis.T @ (targets - chance))
    print(f"  from {hits.sum()} hits and {(~hits).sum()} false alarms: slope {line[0]:.2f}, intercept {line[1]:.2f}")
    return Calibration(slope=round(line[0], 2), intercept=round(line[1], 2))


def on_usual_parts(result, pack):
    """A low least confidence also lists doubtful strings and conductors, whose findings nobody is shown."""

    def usual(one):
        if one.string is None:
            return result.conductors[one.conductor].confidence >= pack.threshold("conductor")
        return result.strings[one.string].confidence >= pack.threshold("string")

    return result.model_copy(update={"findings": list(filter(usual, result.findings))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--count", type=int, default=600, help="of rendered strings")
    args = parser.parse_args()
    (pack := Pack.open(args.pack).uncalibrated()).save_manifest()
    inspector, stages, seen = Inspector(args.pack, min_confidence=LEAST), pack.manifest.stages, {}
    for name in ("porcelain", "cplid", "rope", "wires"):
        photos = split_by_group(load_dataset(args.shared / "data" / name / "train"), VALIDATION_SHARE)[1]
        seen[name] = [(photo, on_usual_parts(inspector.inspect(photo.image), pack)) for photo in photos]
    for stage, names in STAGES.items():
        print(stage)
        kinds, pairs = stages[stage].thresholds, [pair for name in names for pair in seen[name]]
        reports = [report for kind in kinds for pair in pairs for report in match(*pair, kind).reports]
        scores, hits = np.array([one.confidence for one in reports]), np.array([bool(one.label) for one in reports])
        stages[stage].calibration = dict.fromkeys(kinds, fitted(scores, hits))
    print("reader")
    backgrounds = Backgrounds([photo for name in ("porcelain", "cplid", "wires") for photo, _ in seen[name]])
    found, _, false, _ = rendered_gaps(inspector, backgrounds, args.count)
    scores = np.concatenate([found[found > 0], false])
    hits = np.arange(len(scores)) < (found > 0).sum()
    stages["reader"].calibration = {"missing_disc": fitted(scores, hits)}
    for stage in stages.values():
        stage.thresholds |= {
            kind: round(own.confidence(stage.thresholds[kind]), 2) for kind, own in stage.calibration.items()
        }
        print(stage.thresholds)
    pack.save_manifest()


if __name__ == "__main__":
    main()
