import numpy as np
import pytest
import torch
from torch import nn
from torchvision.ops import box_iou

from linepatrol.training.published import faster_rcnn, ssd, unets, yolov5
from linepatrol.training.published.detectors import Labels
from linepatrol.training.published.encoders import normalised, vgg16
from linepatrol.training.published.samples import BoxSample
from linepatrol.training.recipe_files import load_recipe
from linepatrol.training.samples import Sample

VGG16 = 14_714_688


def dense(inputs, outputs):
    return inputs * outputs + outputs


def up(below, skip, outputs):
    return dense(4 * below, outputs) + dense(9 * (outputs + skip), outputs) + dense(9 * outputs, outputs)


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: yolov5.YoloV5s(80, 640, 5), 7_235_389),
        (lambda: vgg16(False), VGG16),
        (
            lambda: unets.vgg_unet(False),
            VGG16 + up(512, 512, 512) + up(512, 512, 256) + up(256, 256, 128) + up(128, 128, 64) + up(64, 64, 32) + 33,
        ),
        (
            lambda: faster_rcnn.FasterRcnn(1, 640, "level", "align", False),
            VGG16
            + dense(9 * 512, 512)
            + dense(512, 3 * 5)
            + dense(49 * 512, 1024)
            + dense(1024, 1024)
            + dense(1024, 10),
        ),
        (lambda: ssd.Ssd(90, False), 35_641_826),
        (lambda: unets.plain_unet(False), 31_037_633),
        (lambda: unets.OnResNet("unet", "resnet50", False).encoder, 25_557_032 - dense(2048, 1000)),
    ],
)
def test_parameter_counts_are_the_known_ones(build, count):
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in build().parameters()) == count


def test_pixels_are_scaled_as_the_imagenet_weights_expect():
    white = normalised(torch.full((1, 1, 1, 3), 255, dtype=torch.uint8)).flatten()
    assert white.tolist() == pytest.approx([(1 - 0.485) / 0.229, (1 - 0.456) / 0.224, (1 - 0.406) / 0.225])


@pytest.mark.parametrize(("pool_px", "reach"), [(3, 7), (5, 13)])
def test_three_poolings_in_a_row_widen_the_view(pool_px, reach):
    sppf = yolov5.Sppf(2, pool_px)
    sppf.cv1 = sppf.cv2 = nn.Identity()
    spot = torch.zeros(1, 1, 21, 21)
    spot[..., 10, 10] = 1
    assert sppf(spot).sum(dim=(0, 2, 3)).tolist()[::3] == [1, reach**2]


def test_yolo_puts_each_anchor_on_its_cell():
    network = yolov5.YoloV5s(2, 640, 3).eval()
    for parameter in network.model["24"].parameters():
        nn.init.zeros_(parameter)
    with torch.no_grad():
        boxes, confidences = network.candidates(torch.zeros(1, 640, 640, 3, dtype=torch.uint8))
    assert confidences.shape == (25_200, 2) and confidences.unique().tolist() == [0.25]
    assert boxes[1].tolist() == [12 - 5, 4 - 6.5, 12 + 5, 4 + 6.5]
    assert boxes[-1].tolist() == [624 - 186.5, 624 - 163, 624 + 186.5, 624 + 163]


def test_anchors_are_longest_where_they_are_largest():
    level, hanging, both, nine = (faster_rcnn.anchor_sizes(name, 640) for name in ("level", "hanging", "both", "nine"))
    assert (level[:, 0] / level[:, 1]).tolist() == pytest.approx([4, 6, 8])
    assert level.prod(dim=1).sqrt().tolist() == pytest.approx([128, 256, 512])
    assert torch.allclose(hanging, level.flip(1)) and torch.equal(both, torch.cat([level, hanging]))
    assert len(nine.unique(dim=0)) == 9 and torch.allclose(faster_rcnn.anchor_sizes("level", 320), level / 2)


@pytest.mark.parametrize(("pooling", "moved_by"), [("align", 0.25), ("pool", 0)])
def test_only_roi_align_sees_a_shift_of_less_than_a_cell(pooling, moved_by):
    with torch.device("meta"):
        pool = faster_rcnn.FasterRcnn(1, 640, "level", pooling, False).pool
    ramp, box = torch.arange(20.0).expand(1, 1, 20, 20).contiguous(), torch.tensor([[32.0, 32, 144, 144]])
    first, second = (pool(ramp, [one]) for one in (box, box + 4))
    assert first.shape == (1, 1, 7, 7) and (second - first).mean() == pytest.approx(moved_by)


def test_a_picture_with_no_box_has_a_finite_loss():
    rgb, none = torch.zeros(1, 64, 64, 3, dtype=torch.uint8), [Labels(torch.zeros(0, 4), torch.zeros(0, dtype=int))]
    for network in (yolov5.YoloV5s(1, 64, 3), faster_rcnn.FasterRcnn(1, 64, "both", "align", False)):
        losses = dict(zip(network.LOSSES, network.losses(rgb, none), strict=True))
        assert losses["box"] == 0 and 0 < sum(losses.values()) < 10


def picture(side, box):
    rgb = np.random.default_rng(0).integers(0, 60, (side, side, 3), dtype=np.uint8)
    rgb[box[1] : box[3], box[0] : box[2]] = (230, 200, 40)
    return rgb


def overfitted(recipe, samples, steps, rate):
    torch.manual_seed(0)
    design = recipe.design
    network, rgb = design.network(False), torch.from_numpy(np.stack([sample.rgb for sample in samples]))
    for part in ["stem"] * recipe.frozen_stem:
        getattr(network, part).requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.5
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        named = zip(design.loss_names, design.losses(network, rgb, samples), strict=True)
        sum(loss * recipe.loss_weights.get(name, 1) for name, loss in named).backward()
        optimiser.step()
        schedule.step()
    for layer in network.modules():  # On maps of a few cells, the unbiased variance that it keeps is far off.
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean = layer.running_var = None
    with torch.no_grad():
        return design.exported(network).eval()(rgb)[0]


@pytest.mark.parametrize(
    ("name", "changes", "steps", "rate"),
    [
        ("yolov5s", {"input_px": 96}, 100, 2e-3),
        ("faster-rcnn", {"input_px": 64}, 25, 1e-4),
        ("faster-rcnn", {"input_px": 300, "network": {"name": "ssd"}, "frozen_stem": True}, 12, 1e-4),
    ],
)
def test_a_detector_learns_one_box(name, changes, steps, rate):
    recipe = load_recipe(name, changes)
    side, kind = recipe.input_px, len(recipe.thresholds) - 1
    box = (np.array([0.1, 0.55, 0.7, 0.8]) * side).astype(int)
    found = overfitted(recipe, [BoxSample(picture(side, box), box[None], np.array([kind]))], steps, rate)
    best = found[:, found[4:].amax(dim=0).argmax()]
    assert best[4:].argmax() == kind and best[4 + kind] > 0.3
    assert box_iou(best[None, :4] * side, torch.tensor(box[None])) > 0.6


@pytest.mark.parametrize(
    ("architecture", "encoder", "loss", "rate"),
    [
        ("unet", "vgg16", "dice-focal", 2e-4),
        ("unet", "resnet50", "cross-entropy", 3e-3),
        ("unet", "plain", "cross-entropy", 1e-3),
        ("deeplabv3", "resnet18", "cross-entropy", 1e-3),
    ],
)
def test_a_segmenter_learns_one_mask(architecture, encoder, loss, rate):
    recipe = load_recipe(
        "unet-vgg16", {"input_px": 64, "network": {"name": architecture, "encoder": encoder, "loss": loss}}
    )
    sample = Sample(picture(64, (8, 30, 48, 56)), recipe.design.outputs, (64, 64))
    sample.teach("damage", true := sample.rgb[..., 0] > 200)
    # DeepLabV3's image-level branch cannot normalise a batch of one.
    found = overfitted(recipe, [sample] * (2 if architecture == "deeplabv3" else 1), 20, rate)[0]
    assert ((found.numpy() > 0.5) & true).sum() / ((found.numpy() > 0.5) | true).sum() > 0.8
