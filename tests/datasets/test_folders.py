import base64
import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as run_lengths

from linepatrol.datasets import load_dataset, read_dataset
from linepatrol.errors import DatasetError

BOX = (20, 10, 60, 30)


def voc(box=BOX, size=(0, 0), name="insulator"):
    sides = "".join(
        f"<{side}>{value}</{side}>" for side, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    return f"""<annotation><filename>other</filename><path>D:\\old\\other.jpg</path>
    <size><width>{size[0]}</width><height>{size[1]}</height></size>
    <object><name>{name}</name><bndbox>{sides}</bndbox></object></annotation>"""


def coco(**item):
    images, categories = [{"id": 7, "file_name": "C:\\photos\\a.jpg"}], [{"id": 3, "name": "Insulator"}]
    return json.dumps(
        {"images": images, "categories": categories, "annotations": [{"image_id": 7, "category_id": 3} | item]}
    )


def labelme(shape_type, points, data=None, **more):
    shape = {"label": "string", "shape_type": shape_type, "points": points} | more
    return json.dumps({"shapes": [shape], "imagePath": "..\\x\\a.jpg", "imageData": data})


def png(pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def png_header(side):
    content = bytearray(png(marked()))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def marked(value=1, shape=(100, 200)):
    pixels = np.zeros(shape, np.uint8)
    pixels[10:30, 20:60] = value
    return pixels


def folder_with(root, files, photos=("images/a.jpg",)):
    for name in (*photos, *files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in photos:
        Image.new("RGB", (200, 100)).save(root / name)
    for name, content in files.items():
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


RUN_LENGTHS = {"size": [100, 200], "counts": run_lengths.encode(np.asfortranarray(marked()))["counts"].decode()}
SAME_BOX = {
    "VOC with size 0": {"labels/a.xml": voc((20.0, 10, 60, 30))},
    "VOC of a photo since halved": {"a.xml": voc((40, 20, 120, 60), (400, 200))},
    "VOC with corners swapped": {"a.xml": voc((60, 30, 20, 10))},
    "VOC with a Mac's shadow file": {"a.xml": voc(), "._a.xml": b"\0\5"},
    "COCO": {"annotations.json": coco(bbox=[20, 10, 40, 20])},
    "COCO in UTF-16 under another name": {"annotations/instances.json": coco(bbox=[20, 10, 40, 20]).encode("utf-16")},
    "COCO with run lengths": {"annotations.json": coco(segmentation=RUN_LENGTHS)},
    "YOLO with no final newline": {"classes.txt": "\ufeffinsulator\r\n", "labels/a.txt": "0 0.2 0.2 0.2 0.2"},
    "YOLO polygon": {"data.yaml": "names: {0: x, 1: string}", "labels/a.txt": "1 .1 .1 .3 .1 .3 .3\r\n\r\n"},
    "YOLO as LabelImg saves it": {"images/classes.txt": "string", "images/a.txt": "0 0.2 0.2 0.2 0.2\n"},
    "YOLO with decimal commas": {"classes.TXT": "string", "labels/a.TXT": "0 0,2 0,2 0,2 0,2"},
    "YOLO as Label Studio saves it": {
        "classes.txt": "string",
        "notes.json": '{"categories": [{"id": 0, "name": "string"}]}',
        "labels/a.txt": "0 .2 .2 .2 .2",
    },
    "YOLO in capitals": {"DATA.YAML": "names: [string]", "labels/a.txt": "0 .2 .2 .2 .2"},
    "truth in capitals": {"truth.JSON": json.dumps({"a.jpg": [{"kind": "string", "box": BOX}]})},
    "masks with blank lines after their one class": {"classes.txt": "string\n\n", "masks/a.png": png(marked(255))},
    "Labelme dragged backwards": {"a.json": labelme("rectangle", [[60, 10], [20, 30]])},
    "Labelme polygon": {"images/a.json": labelme("polygon", [[20, 10], [60, 10], [40, 30]])},
    "Labelme line": {
        "a.json": labelme("linestrip", [[20, 15], [60, 15]])
        .replace("}]", '}, {"label": "string", "group_id": 1, "points": [[20, 25], [60, 25]], "shape_type": "line"}]')
        .replace('"linestrip"', '"linestrip", "group_id": 1')
    },
    "Labelme mask": {
        "a.json": labelme(
            "mask", [[20, 10], [59, 29]], mask=base64.b64encode(png(np.full((20, 40), 255, np.uint8))).decode()
        )
    },
    "masks with classes": {"classes.txt": "_background_\nx\nstring", "masks/a.png": png(marked(2))},
}


@pytest.mark.parametrize("files", SAME_BOX.values(), ids=SAME_BOX)
def test_each_format_gives_the_same_box(tmp_path, files):
    (photo,) = load_dataset(folder_with(tmp_path, files))
    (box,) = photo.boxes_of("string")
    assert box == pytest.approx(BOX, abs=0.3)


@pytest.mark.parametrize(
    ("shape", "points", "box"),
    [("circle", [[50, 50], [50, 70]], (30, 30, 70, 70)), ("point", [[50, 50]], (45, 45, 55, 55))],
)
def test_round_shapes(tmp_path, shape, points, box):
    assert load_dataset(folder_with(tmp_path, {"a.json": labelme(shape, points)}))[0].boxes_of("string") == [box]


@pytest.mark.parametrize(("flag", "doubtful"), [(0, False), ("0", False), ("1", True), (True, True)])
def test_a_crowd_is_doubtful(tmp_path, flag, doubtful):
    (photo,) = load_dataset(folder_with(tmp_path, {"a.json": coco(bbox=[1, 1, 5, 5], iscrowd=flag)}))
    assert photo.boxes[0].doubtful == doubtful


@pytest.mark.parametrize(
    "text", ["image,group\na.jpg,Tower 007", "Scenes\r\n\r\n Image ; GROUP\r\n;\r\nA.JPG ; Tower\xa0007\r\n"]
)
def test_groups_as_people_save_them(tmp_path, text):
    assert load_dataset(folder_with(tmp_path, {"a.xml": voc(), "Groups.CSV": text}))[0].group == "Tower 007"


@pytest.mark.parametrize(
    ("files", "message"), [({"instances.json": ""}, "is not read"), ({"groups.csv": "image,group\na,1"}, "no photo")]
)
def test_a_file_that_has_no_effect_is_named(tmp_path, files, message):
    (problem,) = read_dataset(folder_with(tmp_path, files)).problems
    assert problem.file.name in files and message in problem.message


def test_a_link_upwards_does_not_bring_in_the_neighbours(tmp_path):
    folder_with(tmp_path, {"own/a.xml": voc(), "other/b.xml": voc()}, ("own/a.jpg", "other/b.jpg"))
    (tmp_path / "own/up").symlink_to(tmp_path)
    assert [photo.image.name for photo in load_dataset(tmp_path / "own")] == ["a.jpg"]


def test_a_photo_inside_its_labelme_file(tmp_path):
    content = png(marked())
    (photo,) = load_dataset(
        folder_with(tmp_path, {"a.json": labelme("point", [[9, 9]], base64.b64encode(content).decode())}, ())
    )
    assert photo.image.read_bytes() == content and [file.name for file in tmp_path.iterdir()] == ["a.json"]


@pytest.mark.parametrize("pixels", [marked(255), marked(1), marked((128, 0, 0), (100, 200, 3)), marked(1) > 0])
def test_a_plain_mask_is_surface_damage(tmp_path, pixels):
    (photo,) = load_dataset(folder_with(tmp_path, {"masks/a.png": png(pixels)}))
    assert photo.boxes_of("surface_damage") == [BOX] and np.array_equal(photo.read_mask(), marked())


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("drawn_upright", [False, True])
def test_the_size_tells_whether_labels_are_on_the_stored_pixels(tmp_path, orientation, drawn_upright):
    (exif := Image.Exif())[0x112] = orientation
    Image.fromarray(marked(255)).save(tmp_path / "a.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.png")).getbbox()
    (tmp_path / "a.xml").write_text(voc(upright, (100, 200)) if drawn_upright else voc(BOX, (200, 100)))
    assert load_dataset(tmp_path)[0].boxes_of("string") == [upright]


def test_two_label_files_for_one_photo_and_an_empty_one_for_a_sound_photo(tmp_path):
    files = {"x/a.xml": voc(), "y/a.xml": voc(name="Missing Disc"), "x/b.xml": "<annotation/>"}
    dataset = read_dataset(folder_with(tmp_path, files, ("a.jpg", "b.JPG", "c.jpg")))
    assert [[label.kind for label in photo.boxes] for photo in dataset.usable()] == [["string", "missing_disc"], []]
    assert [(problem.file.name, "left out" in problem.message) for problem in dataset.problems] == [("c.jpg", True)]


def test_equal_names_in_the_parts_of_a_split(tmp_path):
    files = {"data.yaml": "names: [string]", "labels/train/a.txt": "", "labels/val/a.txt": "0 .5 .5 .2 .2"}
    photos = load_dataset(folder_with(tmp_path, files, ("images/train/a.jpg", "images/val/a.jpg")))
    assert {photo.part: len(photo.boxes) for photo in photos} == {"train": 0, "val": 1}


@pytest.mark.parametrize(
    ("kinds", "expected"), [({}, ["nest_1"]), ({"NEST 1": "flashover"}, ["flashover"]), ({"nest-1": ""}, [])]
)
def test_users_map_their_classes(tmp_path, kinds, expected):
    (photo,) = load_dataset(folder_with(tmp_path, {"a.xml": voc(name=" Nest 1")}), kinds)
    assert [label.kind for label in photo.boxes] == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels/a.txt": "0 .2 .2 .2 .2"}, "has labels, but no"),
        ({"labels/a.xml": voc()[:-9]}, "a.xml: not a VOC"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>'}, "a.xml: .*XML entities"),
        ({"a.xml": voc(("", 1, 2, 3))}, "a.xml: object 1 lacks"),
        ({"a.xml": voc(("nan", 1, 2, 3))}, "a.xml: .* no number"),
        ({"a.xml": voc(size=(300, 100))}, "a.xml: was drawn on a picture of 300×100"),
        ({"labels/b.xml": voc()}, "b.xml: its photo 'b' is not there"),
        ({"a.xml": voc(), "images/a.jpg": "text"}, "a.jpg: not a JPEG"),
        ({"a.xml": voc(), "images/a.png": png(marked())}, "could be about"),
        ({"annotations.json": "{}"}, "not a COCO"),
        ({"annotations.json": coco(category_id=9, bbox=[1, 1, 5, 5])}, "annotation 1 needs"),
        ({"a.json": '{"sha'}, "a.json: not a Labelme"),
        ({"a.json": labelme("polygon", [[1, 1]])}, "a.json: shape 1"),
        ({"classes.txt": "insulator", "labels/a.txt": "1 0.2 0.2 0.2 0.2"}, "a.txt: line 1"),
        ({"classes.txt": "insulator", "labels/a.txt": "\n0 20 10 40 20"}, "a.txt: line 2"),
        ({"data.yaml": "names: [a", "labels/a.txt": ""}, "data.yaml: not a list of classes"),
        ({"data.yaml": "names: string", "labels/a.txt": ""}, "data.yaml: .*no names"),
        ({"a.json": "[" * 10**6}, "a.json: .*nested too deeply"),
        ({"a.json": labelme("point", [[9, 9]], label=None)}, "a.json: has a label with no class"),
        ({"b.json": coco().partition('"categories"')[0]}, "b.json: not a COCO"),
        ({"b.json": coco(segmentation={"size": [100, 200], "counts": [5, 5]})}, "a whole outline"),
        ({"truth.json": '{"a.jpg": [{"kind": "string"}]}'}, "box: Field required"),
        ({"masks/a.png": png_header(60_000)}, "a.png: .*limit of 250 megapixels"),
        ({"a.json": labelme("mask", [[0, 0]], mask=base64.b64encode(png_header(60_000)).decode())}, "shape 1"),
        ({"masks/a.png": png(marked(1) + marked(1)[::-1] * 2)}, "a.png: holds the values 1, 2"),
        ({"labels.jsonl": "{"}, "labels.jsonl, line 1"),
    ],
)
def test_bad_labels_are_named(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        load_dataset(folder_with(tmp_path, files))


@pytest.mark.parametrize(
    ("name", "photos", "kind", "boxes"),
    [
        ("cplid/train", 329, "string", 591),
        ("cplid", 403, "string", 715),
        ("cplid-pasted/test", 42, "missing_disc", 42),
        ("flight/test", 12, "missing_disc", 20),
        ("polygons/test", 7, "string", 11),
        ("porcelain/train", 280, "flashover", 429),
        ("rope/train", 781, "broken_strand", 460),
        ("steel/test", 135, "surface_damage", 320),
        ("strips/train", 96, "missing_disc", 12),
    ],
)
def test_the_public_sets_load(shared, name, photos, kind, boxes):
    dataset = read_dataset(shared / "data" / name)
    assert (len(dataset.photos), dataset.counts[kind], dataset.problems) == (photos, boxes, [])
