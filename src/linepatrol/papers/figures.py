"""The papers' figures: loss curves, labelled photos, results on photos, and defect curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from linepatrol.datasets import LabelledPhoto, contact_sheet
from linepatrol.geometry import Found
from linepatrol.inspector import Inspector
from linepatrol.insulators import DEFAULT_ANOMALY_THRESHOLD, ClassicReader, strip_along
from linepatrol.media import Frame, open_frame
from linepatrol.papers.scores import Scores
from linepatrol.runs.drawing import annotate
from linepatrol.training.plots import plot_losses

_COLUMNS, _ROWS, _SHOWN_PX = 4, 3, 640
_CURVES = 6


def plot_all(scores: Mapping[str, Scores], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, one in scores.items():
        if one.effort and one.effort.history and not (file := folder / f"losses-{name}.png").exists():
            plot_losses(one.effort.history, file)


def examples(photos: Sequence[LabelledPhoto], inspector: Inspector, folder: Path) -> None:
    """Photos are taken at even steps through the set, however well they went."""
    folder.mkdir(parents=True, exist_ok=True)
    shown = [photos[index] for index in np.unique(np.linspace(0, len(photos) - 1, _COLUMNS * _ROWS).astype(int))]
    contact_sheet(shown).save(folder / "labels.jpg")
    figure, strings = Figure(figsize=(4.4 * _COLUMNS, 3.4 * _ROWS), layout="constrained"), []
    for number, photo in enumerate(shown, 1):
        parts = inspector.find(frame := open_frame(photo.image))
        pixels = frame.overview(_SHOWN_PX).copy()
        annotate(pixels, inspector.inspect_frame(frame, parts=parts), pixels.shape[1] / frame.size_wh[0])
        axes = figure.add_subplot(_ROWS, _COLUMNS, number, xticks=[], yticks=[])
        axes.set_title(photo.image.name[-40:], parse_math=False)
        axes.imshow(pixels)
        strings += [(frame, string) for string in parts.strings if not string.deferred][:1]
    figure.savefig(folder / "results.jpg", dpi=100)
    _defect_curves(strings, folder / "defect-curves.jpg")


def _defect_curves(strings: Sequence[tuple[Frame, Found]], file: Path) -> None:
    """Each straightened string over its curve, with what was taken for a gap."""
    readings = [(frame, ClassicReader(DEFAULT_ANOMALY_THRESHOLD).read(frame, string, [])) for frame, string in strings]
    if not (drawn := [(frame, one.band, one.rows[0]) for frame, one in readings if one.rows[0].curves][-_CURVES:]):
        return
    figure = Figure(figsize=(9, 2.2 * len(drawn)), layout="constrained")
    for part, (frame, band, row) in zip(figure.subfigures(len(drawn), squeeze=False)[:, 0], drawn, strict=True):
        picture, curve = part.subplots(2, sharex=True)
        picture.imshow(frame.straighten(strip_along(band)), aspect="auto")
        picture.set_axis_off()
        curve.plot(row.curves["width"])
        curve.set(ylabel="share of column", ylim=(0, 1))
        for gap in row.gaps:
            curve.axvspan(gap.box[0], gap.box[2], color="tab:red", alpha=0.3)
    figure.savefig(file, dpi=100)
