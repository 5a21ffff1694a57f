"""Loss curves."""

import math
from pathlib import Path

from matplotlib.figure import Figure

from linepatrol.training.checkpoint import Losses


def plot_losses(history: list[Losses], file: Path) -> None:
    """The total and each output's loss, on training and validation samples."""
    parts = list(history[0].training)
    names = ["total", *parts * (len(parts) > 1)]
    columns = len(names) if len(names) < 6 else 3 if len(names) < 10 else 5
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(3.2 * columns, 2.4 * rows), layout="constrained")
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, number, title=name, xlabel="step")
        for side in ("training", "validation"):
            points = [(entry.step, losses) for entry in history if (losses := getattr(entry, side))]
            if points:
                values = [losses.get(name, sum(losses.values())) for _, losses in points]
                axes.plot([step for step, _ in points], values, label=side)
        if number == 1:
            axes.legend()
    figure.savefig(file, dpi=90)
