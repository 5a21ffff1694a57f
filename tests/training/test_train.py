import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from linepatrol import Inspector
from linepatrol.errors import UsageError
from linepatrol.render.dataset import render_dataset
from linepatrol.runtime import SHIPPED_PACK, Pack, load_model
from linepatrol.training.networks import WithSigmoid
from linepatrol.training.recipe_files import load_recipe
from linepatrol.training.train import train


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folders = {"finder": tmp_path_factory.mktemp("tiles"), "reader": tmp_path_factory.mktemp("close")}
    for view, folder in zip(("tiles", "close"), folders.values(), strict=True):
        list(render_dataset(view, folder, 20, seed=5))
    return folders


def small(stage, steps):
    return load_recipe(stage).model_copy(update={"steps": steps, "batch": 4})


def test_a_killed_run_ends_where_an_unbroken_one_does(data, tmp_path):
    def kill(state, progress):
        if state.step == 3:
            raise KeyboardInterrupt

    recipe, folders, steps_seen = small("reader", 6), [data["reader"]], []
    train(recipe, folders, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(recipe, folders, tmp_path / "broken", on_step=kill)
    with pytest.raises(UsageError, match="other data or settings"):
        train(small("reader", 7), folders, tmp_path / "broken")
    train(recipe, folders, tmp_path / "broken", on_step=lambda state, progress: steps_seen.append(state.step))
    assert steps_seen == [4, 5, 6]
    whole, resumed = (load_file(tmp_path / name / "reader.safetensors") for name in ("whole", "broken"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_worker_processes_change_no_weight(data, tmp_path):
    for workers in (0, 2):
        train(small("reader", 3).model_copy(update={"workers": workers}), [data["reader"]], tmp_path / str(workers))
    alone, helped = (load_file(tmp_path / name / "reader.safetensors") for name in "02")
    assert all(torch.equal(alone[name], helped[name]) for name in alone)


def test_the_loss_falls(data, tmp_path):
    totals = [sum(entry.training.values()) for entry in train(small("reader", 40), [data["reader"]], tmp_path).history]
    assert np.mean(totals[-8:]) < 0.8 * np.mean(totals[:4])


@pytest.mark.parametrize(
    ("stage", "view"), [("shells", "shells"), ("conductors", "conductors"), ("segmenter", "conductors")]
)
def test_each_damage_stage_trains_on_its_rendered_view(cli, tmp_path, stage, view):
    cli("dataset", "render", view, "--out", tmp_path / "data", "--count", 20)
    train(small(stage, 2), [tmp_path / "data"], tmp_path / "pack", start_from=SHIPPED_PACK)
    old, new = (load_file(folder / f"{stage}.safetensors") for folder in (SHIPPED_PACK, tmp_path / "pack"))
    assert all(value.isfinite().all() for value in new.values())
    unchanged = {name.split(".")[0] for name in old if name.endswith("weight") and torch.equal(old[name], new[name])}
    assert unchanged == {"stem"}


def test_the_command_writes_a_pack_that_runs_and_its_curves(cli, data, flight, tmp_path):
    run = cli("train", "finder", data["finder"], "--out", tmp_path, "--steps", 1, "--start-from", SHIPPED_PACK)
    assert run.exit_code == 0
    assert (tmp_path / "training/finder/losses.png").stat().st_size > 10_000
    assert (tmp_path / "finder.onnx").read_bytes() != (SHIPPED_PACK / "finder.onnx").read_bytes()
    assert b"site-packages" not in (tmp_path / "finder.onnx").read_bytes()
    assert Inspector(tmp_path).inspect(flight[0].image).findings


@pytest.mark.parametrize(
    ("stage", "shape"),
    [
        ("finder", (96, 160)),
        ("reader", (64, 404)),
        ("shells", (96, 192)),
        ("conductors", (128, 64)),
        ("segmenter", (128, 128)),
    ],
)
def test_the_shipped_onnx_is_the_shipped_weights(string_photo, stage, shape):
    design, pack = load_recipe(stage).design, Pack.open(SHIPPED_PACK)
    network = design.network(False)
    network.load_state_dict(load_file(pack.weights_file(stage)))
    rgb = string_photo(angle_deg=0).rgb[418 : 418 + shape[0], 400 : 400 + shape[1]].copy()
    expected = WithSigmoid(network, len(design.probabilities)).eval()(torch.from_numpy(rgb)[None])[0].detach().numpy()
    pack.manifest.stages[stage].int8_sha256 = None  # The 8-bit copies are held to the scores on photos instead.
    outputs = load_model(pack, stage, "onnxruntime")(rgb)
    assert np.stack([outputs[name] for name in design.outputs]) == pytest.approx(expected, abs=1e-3)


def test_mistakes_are_named_before_training(cli, data, flight, tmp_path):
    for arguments, message in [
        (["nothing", data["reader"]], "one of fine-tune, conductors, faster-rcnn, finder"),
        (["reader", tmp_path / "nowhere"], "no such folder"),
        (["reader", flight[0].image.parent], "no labelled picture"),
    ]:
        run = cli("train", *arguments, "--out", tmp_path / "pack")
        assert run.exit_code == 2 and message in run.output
    assert not (tmp_path / "pack").exists()
