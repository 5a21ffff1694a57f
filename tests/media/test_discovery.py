import os

import pytest

from linepatrol.errors import UsageError
from linepatrol.media.discovery import discover


def names(*paths):
    return {item.name: item.reason for item in discover(paths, lambda path: False)}


def touch(root, *files):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_every_file_on_a_card_is_listed(tmp_path):
    touch(tmp_path, "100/DJI_1.JPG", "101/DJI_1.JPG", "101/._DJI_1.JPG", "101/DJI_1.DNG", "опора.png", "Thumbs.db")
    assert names(tmp_path) == {
        "100/DJI_1.JPG": None,
        "101/DJI_1.JPG": None,
        "101/._DJI_1.JPG": "a macOS metadata file",
        "101/DJI_1.DNG": "raw photos are not supported; export as JPEG",
        "опора.png": None,
        "Thumbs.db": "not named as a photo",
    }


def test_equal_names_on_two_cards_stay_apart(tmp_path):
    touch(tmp_path, "a/1.jpg", "b/1.jpg")
    assert list(names(tmp_path / "a", tmp_path / "b")) == [f"{tmp_path}/a/1.jpg", f"{tmp_path}/b/1.jpg"]


def test_overlapping_arguments_and_link_loops_give_each_file_once(tmp_path):
    touch(tmp_path, "a/1.jpg")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = discover([tmp_path, tmp_path / "a", tmp_path / "a/1.jpg"], lambda path: False)
    assert [item.name for item in found if not item.status] == ["a/1.jpg"]


def test_a_name_that_is_not_utf8_can_be_stored(tmp_path):
    touch(tmp_path, os.fsdecode(b"mast\xe4.jpg"))
    assert list(names(tmp_path)) == ["mast\\xe4.jpg"]


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(UsageError, match="nowhere: no such file"):
        names(tmp_path / "nowhere")


def test_a_cards_system_folder_is_not_entered(tmp_path):
    touch(tmp_path, "System Volume Information/IndexerVolumeGuid")
    assert names(tmp_path) == {"System Volume Information": "a folder of the operating system"}
