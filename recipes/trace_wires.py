"""Label the plainest wires in real photos with a finder: trace_wires.py PACK OUT FOLDER...

They show the conductor detector real, sound wire. These shapes are model-labelled, and far from complete.
"""

import sys
from pathlib import Path

from linepatrol.datasets import BandLabel, LabelledPhoto
from linepatrol.datasets.rendered import LABELS_FILE
from linepatrol.finder import Finder
from linepatrol.media import open_frame
from linepatrol.render.dataset import background_photos
from linepatrol.runtime import Pack, load_model


def main(models: Path, out: Path, *folders: Path) -> None:
    pack, count = Pack.open(models), 0
    finder = Finder(load_model(pack, "finder"), pack.manifest.stages["finder"].input_px, strings=False, conductors=True)
    out.mkdir(parents=True, exist_ok=True)
    with (out / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for photo in background_photos([folder.resolve() for folder in folders]):
            frame = open_frame(photo.image)
            bands = [found.band for found in finder.find(frame).conductors if found.confidence > 0.65]
            plain = [band for band in bands if band.length_px > max(frame.size_wh) / 3 and 1.5 < band.radius_px < 12]
            if conductors := [BandLabel(axis=band.axis_xy.tolist(), radii_px=band.radii_px.tolist()) for band in plain]:
                print(
                    LabelledPhoto(image=photo.image, group=photo.group, conductors=conductors).model_dump_json(),
                    file=labels,
                )
                count += len(conductors)
    print(f"Traced {count} wires")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
