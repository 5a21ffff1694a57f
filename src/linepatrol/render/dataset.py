"""Write rendered pictures as a labelled folder."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import Image

from linepatrol.datasets import LabelledPhoto, load_dataset, split_by_group
from linepatrol.datasets.folders import VALIDATION_SHARE
from linepatrol.datasets.rendered import LABELS_FILE
from linepatrol.errors import UsageError
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.chance import Rng
from linepatrol.render.scene import Scene
from linepatrol.render.scenes import close_view, shell_view, tile
from linepatrol.render.spans import conductor_view

VIEWS: dict[str, Callable[[Rng, Backgrounds], Scene]] = {
    "tiles": tile,
    "close": close_view,
    "shells": shell_view,
    "conductors": conductor_view,
}


def render_dataset(
    view: str, out: Path, count: int, seed: int, background_folders: Sequence[Path] = ()
) -> Iterator[LabelledPhoto]:
    """Render `count` pictures into an empty folder, yielding each. Picture n depends only on the seed and on n."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out}: is not empty; choose a new folder for the rendered pictures")
    # Scenes that training holds out for validation are not used as backgrounds either.
    photos = [
        photo for folder in background_folders for photo in split_by_group(load_dataset(folder), VALIDATION_SHARE)[0]
    ]
    backgrounds = Backgrounds(photos)
    for folder in ("images", "masks"):
        (out / folder).mkdir(parents=True)
    with (out / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for index in range(count):
            rng, name = np.random.default_rng([seed, index]), f"{index:06}"
            scene = VIEWS[view](rng, backgrounds)
            image, mask = Path("images", f"{name}.jpg"), Path("masks", f"{name}.png")
            (out / image).write_bytes(
                simplejpeg.encode_jpeg(scene.rgb, int(rng.integers(55, 96)), colorsubsampling="420")
            )
            Image.fromarray(scene.mask).save(out / mask, compress_level=1)
            photo = LabelledPhoto(
                image=image,
                mask=mask,
                boxes=scene.boxes,
                group=name,
                strings=scene.strings,
                conductors=scene.conductors,
                blur_px=scene.blur_px,
            )
            labels.write(photo.model_dump_json() + "\n")
            yield photo
