"""Add the rope's own shape to its damage boxes: trace_rope.py ROPE OUT

The set labels only the damage. On its bench the rope is the one thing with fine parallel grooves, so it is traced by
its texture. These shapes are model-labelled. Photos in which the trace misses the damage are left out.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from linepatrol.datasets import BandLabel, LabelledPhoto, load_dataset
from linepatrol.datasets.rendered import LABELS_FILE
from linepatrol.geometry import Band
from linepatrol.media import open_frame


def trace(photo: LabelledPhoto) -> Band | None:
    frame = open_frame(photo.image)
    grey = np.log(cv2.cvtColor(frame.overview(max(frame.size_wh)), cv2.COLOR_RGB2GRAY).astype(np.float32) + 40)
    fine = np.abs(cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.2))
    texture = np.sqrt(cv2.blur(np.minimum(fine, 0.04), (11, 11)))
    levels = cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    mask = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
    for operation, size in ((cv2.MORPH_CLOSE, 9), (cv2.MORPH_OPEN, 31)):
        mask = cv2.morphologyEx(mask, operation, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask)
    if len(stats) < 2:
        return None
    rope = pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    band = Band.around(rope)
    band = Band(band.axis_xy, band.radii_px - 4)  # The texture's window spreads the rope by about this.
    middles = np.array([label.box for label in photo.boxes]).reshape(-1, 2, 2).mean(axis=1)
    inside = band.covers(np.argwhere(np.ones_like(rope[::4, ::4]))[:, ::-1] * 4.0)
    solid = rope[::4, ::4].ravel()[inside].mean() > 0.78
    ends = band.extended(1.5 * band.radius_px, 1.5 * band.radius_px).axis_xy[[0, -1]]
    crosses = ((ends < 0) | (ends > frame.size_wh)).any(axis=1).any() and band.length_px > 0.8 * min(frame.size_wh)
    if not (solid and crosses and (np.abs(band.locate(middles)[1]) < 1.5 * band.radius_px).all()):
        return None
    return band.extended(1.5 * band.radius_px, 1.5 * band.radius_px)


def main(source: Path, out: Path) -> None:
    photos, kept = load_dataset(source.resolve()), 0
    out.mkdir(parents=True, exist_ok=True)
    with (out / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for photo in photos:
            if band := trace(photo):
                photo.conductors = [BandLabel(axis=band.axis_xy.tolist(), radii_px=band.radii_px.tolist())]
                print(photo.model_dump_json(), file=labels)
                kept += 1
    print(f"Traced the rope in {kept} of {len(photos)} photos")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
