"""Write rendered pictures as a labelled folder."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import Image

from linepatrol.datasets import VALIDATION_SHARE, LabelledPhoto, load_dataset, split_by_group
from linepatrol.datasets.rendered import LABELS_FILE
from linepatrol.files import new_folder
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


def background_photos(folders: Sequence[Path]) -> list[LabelledPhoto]:
    """Scenes that training holds out for validation are not used as backgrounds either."""
    return [photo for folder in folders for photo in split_by_group(load_dataset(folder), VALIDATION_SHARE)[0]]


def render_dataset(
    view: str, out: Path, count: int, seed: int, photos: Sequence[LabelledPhoto] = ()
) -> Iterator[LabelledPhoto]:
    """Render `count` pictures over parts of `photos`, yielding each. Picture n depends only on the seed and on n."""
    backgrounds = Backgrounds(photos)
    with new_folder(out) as draft, (draft / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for folder in ("images", "masks"):
            (draft / folder).mkdir()
        for index in range(count):
            rng, name = np.random.default_rng([seed, index]), f"{index:06}"
            scene = VIEWS[view](rng, backgrounds)
            image, mask = Path("images", f"{name}.jpg"), Path("masks", f"{name}.png")
            (draft / image).write_bytes(
                simplejpeg.encode_jpeg(scene.rgb, int(rng.integers(55, 96)), colorsubsampling="420")
            )
            Image.fromarray(scene.mask).save(draft / mask, compress_level=1)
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
