import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.errors import PackError, UsageError
from linepatrol.runtime import ENGINES, SHIPPED_PACK, Pack, load_model
from linepatrol.training.export import write_stage
from linepatrol.training.loop import Loop
from linepatrol.training.published.samples import BoxSamples, MaskSamples
from linepatrol.training.published.yolov5 import YoloV5s
from linepatrol.training.recipe_files import load_recipe
from linepatrol.training.starts import OwnWeights, Start, started_network


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """A bright ellipse, labelled as both a string and surface damage."""
    ys, xs = np.mgrid[:300, :500] + 0.5
    shape = ((xs - 200) / 80) ** 2 + ((ys - 120) / 40) ** 2 < 1
    Image.fromarray(shape * np.uint8(255)).convert("RGB").save(file := tmp_path_factory.mktemp("photo") / "a.png")
    turns = np.linspace(0, 2 * np.pi, 60)
    outline = np.stack([200 + 80 * np.cos(turns), 120 + 40 * np.sin(turns)], axis=1).tolist()
    boxes = [BoxLabel(kind=kind, box=(120, 80, 280, 160), polygons=[outline]) for kind in ("string", "surface_damage")]
    return LabelledPhoto(image=file, size_wh=(500, 300), boxes=boxes)


@pytest.mark.parametrize(
    ("name", "optimiser", "px", "epochs", "rates"),
    [
        ("unet-vgg16", torch.optim.Adam, 512, 100, {0.1: 1e-4, 0.49: 1e-4, 0.51: 1e-5}),
        ("faster-rcnn", torch.optim.SGD, 640, 300, {0.1: 1e-3, 0.34: 5e-4, 0.66: 5e-4}),
        ("unet-resnet50", torch.optim.SGD, 640, 300, {0.1: 1e-3, 0.5: 5e-4}),
        ("yolov5s", torch.optim.Adam, 640, 100, {0.03: 1e-3}),
    ],
)
def test_the_defaults_are_the_papers_settings(photo, name, optimiser, px, epochs, rates):
    recipe = load_recipe(name)
    assert (recipe.input_px, recipe.batch, recipe.fitted_to([photo] * 16).steps) == (px, 8, 2 * epochs)
    assert {progress: recipe.rate(progress) for progress in rates} == pytest.approx(rates, rel=0.01)
    made = recipe.optimiser_for([torch.nn.Parameter(torch.zeros(1))])
    assert type(made) is optimiser
    assert optimiser is torch.optim.Adam or (made.defaults["momentum"], made.defaults["weight_decay"]) == (0.9, 5e-4)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("yolov5s", {"input_px": 100}, "input_px must be"),
        ("yolov5s", {"stage": "finder"}, "string alone for a finder"),
        ("unet-vgg16", {"stage": "reader"}, "segmenter or outliner"),
        ("yolov5s", {"loss_weights": {"mask": 1}}, "box, object, class"),
        ("faster-rcnn", {"network": {"name": "faster-rcnn", "anchors": "long"}}, "anchors"),
        ("finder", {"stage": "outliner"}, "needs a network"),
    ],
)
def test_a_wrong_setting_is_named(name, changes, message):
    with pytest.raises(UsageError, match=message):
        load_recipe(name, changes)


@pytest.mark.parametrize("mosaic", [0, 1])
def test_boxes_follow_their_pixels(photo, mosaic):
    sampler, counts = BoxSamples([photo], ["string"], 128, True, mosaic), []
    for seed in range(20):
        sample = sampler(np.random.default_rng(seed))
        counts.append(len(sample.boxes_xyxy))
        for x0, y0, x1, y1 in sample.boxes_xyxy.round().astype(int):
            assert 0.55 < (sample.rgb[y0:y1, x0:x1, 0] > 90).mean() < 0.95  # An ellipse fills π/4 of its box.
    assert max(counts) >= 3 if mosaic else set(counts) == {1}


@pytest.mark.parametrize(("context", "share"), [(1.1, np.pi / 4 / 1.1**2), (None, np.pi * 80 * 40 / 500 / 300)])
def test_masks_follow_their_pixels(photo, context, share):
    sampler = MaskSamples([photo], "string", "string", 96, context, True)
    for seed in range(10):
        sample = sampler(np.random.default_rng(seed))
        assert ((sample.rgb[..., 0] > 110) == sample.targets[0]).mean() > 0.98
        assert sample.targets.mean() == pytest.approx(share, rel=0.05)


def test_the_encoder_learns_only_in_the_second_half(photo, tmp_path):
    recipe = load_recipe("unet-vgg16", {"input_px": 64, "batch": 1, "steps": 4, "reports": 1})
    network, changed = recipe.design.network(False), []
    watched = (network.encoder[0].weight, network.head.weight)
    first = [one.clone() for one in watched]
    Loop(recipe, network, recipe.design.sampler([photo], {}), None).run(
        tmp_path / "checkpoint",
        "",
        None,
        lambda state, progress: changed.append([not torch.equal(*pair) for pair in zip(watched, first, strict=True)]),
    )
    assert changed == [[False, True]] * 2 + [[True, True]] * 2


def test_a_stopped_faster_rcnn_ends_where_an_unbroken_one_does(photo, tmp_path):
    recipe = load_recipe("faster-rcnn", {"input_px": 64, "batch": 1, "steps": 2, "reports": 2, "frozen_stem": True})

    def run(checkpoint, on_step=lambda state, progress: None):
        torch.manual_seed(0)
        network = recipe.design.network(False)
        Loop(recipe, network, recipe.design.sampler([photo], {}), None).run(tmp_path / checkpoint, "", None, on_step)
        return network.state_dict()

    def stop(state, progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop)
    whole, resumed = run("whole"), run("broken")
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("yolov5s", {}),
        ("unet-vgg16", {}),
        ("unet-resnet50", {}),
        ("faster-rcnn", {}),
        ("faster-rcnn", {"network": {"name": "faster-rcnn", "anchors": "nine", "pooling": "pool"}}),
        ("faster-rcnn", {"network": {"name": "ssd"}, "input_px": 300}),
    ],
)
def test_the_pack_gives_what_torch_does(tmp_path, name, changes):
    torch.manual_seed(0)
    recipe = load_recipe(name, {"input_px": 96} | changes)
    network = recipe.design.network(False)
    rgb = torch.randint(0, 256, (1, recipe.input_px, recipe.input_px, 3), dtype=torch.uint8)
    for layer in network.modules():  # Fresh statistics would let the picture fade out of the outputs.
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network(rgb)
        expected, mirrored = (recipe.design.exported(network).eval()(one)[0].numpy() for one in (rgb, rgb.flip(2)))
    assert np.abs(expected - mirrored).max() > 0.02
    write_stage(tmp_path, recipe, network, {}, [])
    for engine in ENGINES:
        outputs = load_model(Pack.open(tmp_path), recipe.stage, engine)(rgb[0].numpy())
        np.testing.assert_allclose([outputs[name] for name in recipe.design.outputs], expected, atol=2e-3)


def test_a_users_weights_for_other_classes_start_all_but_the_heads(tmp_path):
    save_file(YoloV5s(80, 640, 5).state_dict(), file := tmp_path / "coco.safetensors")
    recipe, theirs = load_recipe("yolov5s"), load_file(file)
    started = started_network(recipe, OwnWeights(file), False).state_dict()
    assert {name[:10] for name in started if not torch.equal(started[name], theirs[name])} == {"model.24.m"}
    with pytest.raises(PackError, match="of its tensors fit"):
        started_network(recipe, OwnWeights(SHIPPED_PACK / "finder.safetensors"), False)
    with pytest.raises(PackError, match="another network"):
        started_network(load_recipe("unet-vgg16"), Start(Pack.open(SHIPPED_PACK), "segmenter"), False)


@pytest.mark.parametrize("name", ["yolov5s", "unet-vgg16", "faster-rcnn", "unet-resnet50"])
def test_a_step_in_bf16_has_the_loss_of_one_in_fp32(photo, tmp_path, name):
    recipe, totals = load_recipe(name, {"input_px": 64, "batch": 2 if name != "faster-rcnn" else 1, "steps": 1}), []
    for bf16 in (False, True):
        torch.manual_seed(0)
        loop = Loop(recipe, recipe.design.network(False), recipe.design.sampler([photo], {}), None)
        loop.bf16 = bf16
        state = loop.run(tmp_path / str(bf16), "", None, lambda state, progress: None)
        totals.append(sum(state.history[0].training.values()))
    assert totals[1] == pytest.approx(totals[0], rel=0.2)
