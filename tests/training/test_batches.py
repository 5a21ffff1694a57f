import numpy as np
import pytest

from linepatrol.datasets import load_dataset
from linepatrol.render.dataset import render_dataset
from linepatrol.training.batches import Batches
from linepatrol.training.recipe_files import load_recipe


@pytest.mark.parametrize(
    ("name", "view"), [("shells", "shells"), ("yolov5s", "conductors"), ("unet-vgg16", "conductors")]
)
def test_a_worker_cuts_the_same_batch(tmp_path, name, view):
    list(render_dataset(view, tmp_path, 20, seed=5))
    # Without the renderer's own labels they pass for real photos, which a sampler opens at once and keeps.
    photos = [photo.model_copy(update={"strings": None}) for photo in load_dataset(tmp_path)]
    recipe = load_recipe(name).fitted_to(photos).model_copy(update={"steps": 3, "batch": 2, "workers": 1})
    batches = Batches(recipe, recipe.design.sampler(photos, recipe.shares))
    (theirs,), own = batches.from_step(2), batches[2]
    assert theirs.seed == own.seed
    assert np.array_equal([sample.rgb for sample in theirs.samples], [sample.rgb for sample in own.samples])
