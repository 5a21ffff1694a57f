import json

import pytest
from PIL import Image

from linepatrol.datasets import LabelledPhoto, load_dataset, split_by_group
from linepatrol.errors import DatasetError

VOC = """<annotation><object><name>insulator</name>
<bndbox><xmin>20.0</xmin><ymin>10</ymin><xmax>60</xmax><ymax>30</ymax></bndbox></object></annotation>"""
COCO = {
    "images": [{"id": 7, "file_name": "C:\\photos\\a.jpg"}],
    "categories": [{"id": 3, "name": "Insulator"}],
    "annotations": [{"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 20]}],
}


def folder_with(root, files):
    for name in ("images", "labels"):
        (root / name).mkdir()
    Image.new("RGB", (200, 100)).save(root / "images/a.jpg")
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    return root


@pytest.mark.parametrize(
    "files",
    [
        {"labels/a.xml": VOC},
        {"annotations.json": json.dumps(COCO)},
        {"classes.txt": "\ufeffinsulator\r\n", "labels/a.txt": "0 0.2 0.2 0.2 0.2"},
    ],
    ids=["VOC", "COCO", "YOLO"],
)
def test_each_format_gives_the_same_box(tmp_path, files):
    (photo,) = load_dataset(folder_with(tmp_path, files))
    assert photo.boxes_of("string") == [(20, 10, 60, 30)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has labels, but no"),
        ({"labels/a.xml": VOC[:-9]}, "a.xml: not a VOC"),
        ({"labels/b.xml": VOC}, "not there, such as 'b'"),
        ({"annotations.json": "{}"}, "not a COCO"),
        ({"classes.txt": "insulator", "labels/a.txt": "1 0.2 0.2 0.2 0.2"}, "a.txt, line 1"),
        ({"labels.jsonl": "{"}, "labels.jsonl, line 1"),
    ],
)
def test_bad_labels_are_named(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        load_dataset(folder_with(tmp_path, files))


def test_a_split_keeps_groups_whole_whatever_the_order():
    photos = [LabelledPhoto(image=f"{index}.jpg", group=str(index % 20)) for index in range(100)]
    training, validation = split_by_group(photos, 0.1)
    assert (len(training), len(validation)) == (90, 10)
    assert not {photo.group for photo in training} & {photo.group for photo in validation}
    assert split_by_group(photos[::-1], 0.1)[1] == validation[::-1]


@pytest.mark.parametrize(
    ("name", "photos", "kind", "boxes"),
    [("cplid", 329, "string", 591), ("porcelain", 280, "string", 324), ("strips", 96, "missing_disc", 12)],
)
def test_the_public_sets_load(shared, name, photos, kind, boxes):
    loaded = load_dataset(shared / "data" / name / "train")
    assert (len(loaded), sum(len(photo.boxes_of(kind)) for photo in loaded)) == (photos, boxes)
