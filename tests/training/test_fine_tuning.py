import json

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from linepatrol import Inspector
from linepatrol.datasets import BoxLabel, LabelledPhoto, write_dataset
from linepatrol.geometry import iou
from linepatrol.media import Frame
from linepatrol.render.backgrounds import land
from linepatrol.results import PhotoResult
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.training.fine_tuning import fine_tune
from linepatrol.training.fine_tuning.chips import Cutter
from linepatrol.training.fine_tuning.plan import plan
from linepatrol.training.fine_tuning.shapes import with_shapes


def with_ball(rgb, x, y, kind="marker_ball"):
    cv2.circle(rgb, (int(x), int(y)), 18, (250, 60, 20), cv2.FILLED)
    return BoxLabel(kind=kind, box=(int(x) - 18, int(y) - 18, int(x) + 19, int(y) + 19))


def as_folder(folder, pictures):
    photos = []
    for index, (rgb, labels) in enumerate(pictures):
        Image.fromarray(rgb).save(image := folder / f"{index}.jpg")
        photos.append(LabelledPhoto(image=image, boxes=labels))
    write_dataset(photos, folder / "set", "yolo")
    return folder / "set"


def ball_picture(seed):
    rng = np.random.default_rng(seed)
    rgb = land(rng, (400, 300))
    return rgb, [with_ball(rgb, *rng.uniform(40, 260, size=2))]


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    return as_folder(tmp_path_factory.mktemp("balls"), map(ball_picture, range(10)))


def test_a_new_class_is_learned_and_reported_beside_the_old_ones(cli, balls, flight, inspector, tmp_path):
    run = cli("train", "fine-tune", balls, "--new", "Marker Ball", "--steps", 60, "--out", pack := tmp_path / "pack")
    assert run.exit_code == 0 and "AP50 before" in run.output and "WORSE" not in run.output
    assert json.loads((pack / "training/after/evaluation.json").read_bytes())["boxes"]["marker_ball"]["ap50"] > 0.9
    rgb, (label,) = ball_picture(99)
    surest = max(Inspector(pack, min_confidence=0.05).inspect(rgb).findings, key=lambda finding: finding.confidence)
    assert surest.kind == "marker_ball" and iou(surest.box, label.box) > 0.5
    old = inspector.inspect(flight[0].image).findings
    assert Inspector(pack).inspect(flight[0].image).findings[: len(old)] == old
    assert {file.suffix for file in pack.iterdir()} == {"", ".json", ".onnx", ".safetensors"}


def test_a_killed_run_ends_where_an_unbroken_one_does(string_photo, tmp_path):
    def kill(task, share):
        if task == "Training the reader" and share > 0.5:
            raise KeyboardInterrupt

    scenes = [string_photo([(0, 5)], seed=seed, size=(1500, 700), angle_deg=20 * seed) for seed in range(5)]
    data = as_folder(
        tmp_path, [(scene.rgb, [label for label in scene.boxes if label.kind != "string"]) for scene in scenes]
    )
    whole = fine_tune(data, tmp_path / "whole", steps=4)
    with pytest.raises(KeyboardInterrupt):
        fine_tune(data, tmp_path / "broken", steps=4, on_progress=kill)
    assert fine_tune(data, tmp_path / "broken", steps=4).after.boxes == whole.after.boxes and whole.stages == ["reader"]
    first, resumed, shipped = (
        load_file(folder / "reader.safetensors") for folder in (tmp_path / "whole", tmp_path / "broken", SHIPPED_PACK)
    )
    assert all(torch.equal(first[name], resumed[name]) for name in first)
    assert not torch.equal(first["head.weight"], shipped["head.weight"])
    fallen = whole.after.boxes["missing_disc"].model_copy(
        update={"ap50": whole.before.boxes["missing_disc"].ap50 - 0.1}
    )
    assert whole.model_copy(
        update={"after": whole.after.model_copy(update={"boxes": {"missing_disc": fallen}})}
    ).worse == ["missing_disc"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "the class 'marker_ball'"),
        (["--kind", "marker_ball=flashovr"], "--kind flashovr=flashover"),
        (["--kind", "marker_ball="], "no photo has a label"),
        (["--new", "marker_ball", "--new", "nest"], "no label has that class"),
        (["--kind", "marker_ball=blurred", "--new", "blurred"], "use that name"),
        (["--kind", "marker_ball=conductor"], "outline them"),
        (["--new", "marker_ball", "--absent", "rust"], "no such defect"),
    ],
)
def test_a_wrong_class_is_refused_before_anything_is_written(cli, balls, tmp_path, options, message):
    run = cli("train", "fine-tune", balls, "--out", tmp_path / "pack", *options)
    assert run.exit_code == 2 and message in run.output and not (tmp_path / "pack").exists()


def test_an_empty_set_a_missing_photo_and_a_folder_in_use_are_refused(cli, balls, tmp_path):
    (tmp_path / "empty").mkdir()
    data = as_folder(tmp_path, map(ball_picture, range(3)))
    (data / "images/1.jpg").unlink()
    for folder, out, message in [
        (tmp_path / "empty", "pack", "no photos"),
        (data, "pack", "'1' is not there"),
        (balls, "set", "not empty"),
    ]:
        run = cli("train", "fine-tune", folder, "--new", "marker_ball", "--out", tmp_path / out)
        assert run.exit_code == 2 and message in run.output and not (tmp_path / "pack").exists()


@pytest.mark.parametrize(("place", "stage"), [("string", "shells"), ("conductor", "conductors"), ("corner", "objects")])
def test_a_new_kind_goes_to_the_detector_that_looks_where_it_lies(
    inspector, string_photo, conductor_photo, place, stage
):
    rgb = (conductor_photo() if place == "conductor" else string_photo(size=(900, 600))).rgb
    photo = LabelledPhoto(
        image="a", boxes=[with_ball(rgb, *((50, 550) if place == "corner" else (450, 300)))], checked=["marker_ball"]
    )
    (job,) = plan(
        [with_shapes(photo, Frame.from_pixels(rgb), inspector.inspect(rgb))],
        photo.checked,
        Pack.open(SHIPPED_PACK),
        None,
    )
    assert job.recipe.stage == stage and "marker_ball" in job.recipe.thresholds


@pytest.mark.filterwarnings("error:Pydantic serializer")
@pytest.mark.parametrize("seen_by_the_pack", [True, False])
def test_a_string_s_box_gets_an_outline_that_follows_it_into_its_chip(
    inspector, string_photo, tmp_path, seen_by_the_pack
):
    scene = string_photo(material="porcelain", size=(3000, 2000), radius=45)
    frame, found = Frame.from_pixels(scene.rgb), inspector.inspect(scene.rgb) if seen_by_the_pack else PhotoResult()
    shaped = with_shapes(LabelledPhoto(image="a", boxes=scene.boxes, checked=["string"]), frame, found)
    drawn, true = shaped.read_mask() > 0, scene.mask > 0
    assert (drawn & true).sum() > 0.55 * (drawn | true).sum()
    (chip,) = Cutter(shaped, frame, tmp_path / "a").strings()
    assert np.asarray(Image.open(chip.image))[chip.read_mask() > 0].mean(axis=0) == pytest.approx(
        scene.rgb[drawn].mean(axis=0), abs=3
    )
