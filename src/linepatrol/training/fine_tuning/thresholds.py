"""Choose a pack's thresholds on validation photos."""

from linepatrol.evaluation import Evaluation
from linepatrol.results import STRING
from linepatrol.runtime import Pack

_LEAST_LABELS = 5
_AS_GOOD = 0.03
_MOST_LOWERED = 0.05


def choose_thresholds(pack: Pack, scores: Evaluation) -> None:
    """Of the thresholds whose F1 is about the best, the nearest to the present one: a few photos prove little.

    None is lowered far: labelled photos are full of defects, so F1 on them hides the alarms on a sound line.
    That of strings is left alone, since far ones seldom have labels and would count against it.
    """
    for stage in pack.manifest.stages.values():
        for kind, present in stage.thresholds.items():
            if kind != STRING and (row := scores.boxes.get(kind)) and row.labelled >= _LEAST_LABELS:
                options = [one for one in (row, *row.sweep) if round(present - one.threshold, 3) <= _MOST_LOWERED]
                best = max(one.f1 for one in options)
                good = [one.threshold for one in options if one.f1 >= best - _AS_GOOD]
                stage.thresholds[kind] = min(good, key=lambda threshold: abs(threshold - present))
    pack.save_manifest()
