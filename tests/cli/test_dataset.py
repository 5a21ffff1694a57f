import shutil

import numpy as np
import pytest
from PIL import Image

from linepatrol.datasets import BoxLabel, LabelledPhoto, load_dataset, write_dataset
from linepatrol.render.backgrounds import land


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photos = []
    for index in range(20):
        Image.fromarray(land(np.random.default_rng(index), (320, 240))).save(image := tmp_path / f"{index}.jpg")
        photos.append(LabelledPhoto(image=image, boxes=[BoxLabel(kind="isolator", box=(40, 30, 200, 90))]))
    write_dataset(photos, tmp_path / "set", "voc")
    return tmp_path / "set"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_check_counts_and_draws_a_usable_set(cli, labelled):
    run = cli("dataset", "check", labelled, "--kind", "isolator=string", "--sheet", "sheet.png")
    assert run.exit_code == 0 and ["string", "isolator", "20"] in [line.split() for line in run.output.splitlines()]
    assert (np.asarray(Image.open("sheet.png"))[40:] == (0x46, 0xB4, 0xFF)).all(axis=2).sum() > 20 * 800


def test_check_names_every_bad_file(cli, labelled):
    (labelled / "labels/1.xml").write_text("<annotation>")
    (labelled / "images/2.jpg").unlink()
    (labelled / "images/3.jpg").write_bytes((labelled / "images/3.jpg").read_bytes()[:3000])
    (labelled / "labels/4.xml").write_text((labelled / "labels/4.xml").read_text().replace(">200<", ">40<"))
    before, run = contents(labelled), cli("dataset", "check", labelled)
    assert run.exit_code == 1 and "3 to mend" in run.output and contents(labelled) == before
    assert all(
        name in run.output
        for name in ("1.xml: not a VOC", "2.xml: its photo", "3.jpg: the picture is damaged", "4.xml: the isolator")
    )


def test_split_mends_the_leak_that_check_reports(cli, labelled, tmp_path):
    assert cli("dataset", "split", labelled, "--out", "parts").exit_code == 0
    assert [len(load_dataset(tmp_path / "parts" / part)) for part in ("train", "val", "test")] == [14, 3, 3]
    assert "No leak" in cli("dataset", "check", "parts").output
    photo = load_dataset(tmp_path / "parts/train")[0].image
    Image.open(photo).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save("parts/test/images/copy.jpg")
    shutil.copy(f"parts/train/labels/{photo.stem}.xml", "parts/test/labels/copy.xml")
    assert "copy.jpg: flipped or turned copies" in cli("dataset", "check", "parts").output
    cli("dataset", "split", "parts", "--out", "again", "--to", "yolo", "--shares", "60:40")
    assert "No leak" in cli("dataset", "check", "again").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["convert", "set", "--to", "coco", "--out", "."], "not empty"),
        (["convert", "set", "--to", "coco", "--out", "set/coco"], "inside the set"),
        (["convert", "set", "--to", "coco", "--out", "x", "--format", "yolo"], "no YOLO labels"),
        (["convert", "set", "--to", "coco", "--out", "x", "--kind", "isolator"], "CLASS=KIND"),
        (["split", "set", "--out", "x", "--shares", "70-30"], "70:15:15"),
        (["masks", "set", "--out", "x", "--to", "voc"], "cannot hold outlines"),
        (["check", "set", "--sheet", "set/images/0.jpg"], "left as it is"),
        (["check", "nowhere"], "no such folder"),
    ],
)
def test_wrong_usage_writes_nothing(cli, labelled, tmp_path, arguments, message):
    before, run = contents(tmp_path), cli("dataset", *arguments)
    assert run.exit_code == 2 and message in run.output and contents(tmp_path) == before


def test_sam_outlines_a_box_and_the_set_says_that_a_model_did(cli, string_photo, tmp_path):
    scene = string_photo(material="porcelain", size=(700, 600))
    Image.fromarray(scene.rgb).save(image := tmp_path / "a.jpg")
    write_dataset([LabelledPhoto(image=image, boxes=scene.boxes)], tmp_path / "boxes", "voc")
    run = cli("dataset", "masks", tmp_path / "boxes", "--out", tmp_path / "out")
    if "could not be loaded" in run.output:
        pytest.skip("SAM 2.1 cannot be downloaded here")
    (photo,) = load_dataset(tmp_path / "out")
    drawn, true = photo.read_mask() > 0, scene.mask > 0
    assert photo.model_labelled and (drawn & true).sum() > 0.75 * (drawn | true).sum()
