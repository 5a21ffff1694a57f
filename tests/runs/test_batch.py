import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image

from linepatrol import Inspector, Survey, assess, inspect_into, write_reports
from linepatrol.runs import inspect_files, list_inputs
from linepatrol.survey import folder


def added(out, inspector, *paths, **options):
    return inspect_files(list_inputs(paths, Survey(out)), inspector, Survey(out), **options)


def test_threads_change_neither_order_nor_results(flight, tmp_path):
    stored = []
    for threads in (2, 4):
        added(tmp_path / str(threads), Inspector(threads=threads), flight[0].image.parent)
        stored.append(list(Survey(tmp_path / str(threads)).results()))
    assert stored[0] == stored[1]
    assert [result.path for result in stored[0]] == [photo.image.name for photo in flight]


def test_a_stopped_run_lists_the_rest_and_goes_on_from_there(inspector, flight, tmp_path):
    def stop(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        added(tmp_path, inspector, flight[0].image.parent, on_progress=stop)
    assert [result.status for result in write_reports(tmp_path).flight.files] == ["inspected"] + ["skipped"] * 7
    assert "did not finish: 7 of 8 files" in (tmp_path / "report.html").read_text("utf-8")
    assert added(tmp_path, inspector, flight[0].image.parent) == {"known": 1, "inspected": 7}


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(flight, tmp_path):
    def command(name):
        return [sys.executable, "-m", "linepatrol", "inspect", flight[0].image.parent, "--out", tmp_path / name]

    subprocess.run(command("whole"), check=True, capture_output=True)
    for pattern in (folder.STORE, f"{folder.EVIDENCE}/*-crop.jpg", f"{folder.EVIDENCE}/D-*.jpg"):
        process = subprocess.Popen(command("killed"), stdout=subprocess.DEVNULL)
        while not any((tmp_path / "killed").glob(pattern)) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    subprocess.run(command("killed"), check=True, capture_output=True)
    for name in set(folder.REPORTS) - {folder.WORKBOOK, folder.PDF}:  # These two hold the time or the folder's name.
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes(), name


def test_only_other_content_models_or_settings_are_inspected_again(inspector, flight, out):
    card = flight[0].image.parent
    assert added(out, inspector, card) == {"known": 8}
    assert added(out, Inspector(min_confidence=1), flight[0].image) == {"inspected": 1}
    assert not next(Survey(out).results()).findings
    assert added(out, inspector, card) == {"known": 8}
    first = next(Survey(out).results())
    (out / first.preview).unlink()
    assert first.findings and added(out, inspector, card) == {"known": 7, "inspected": 1}


def test_two_cards_at_one_path_both_survive_and_a_copy_counts_once(inspector, tmp_path):
    (card := tmp_path / "card").mkdir()
    for shade in (10, 200):  # Bitmaps of one size have one length too.
        Image.new("RGB", (64, 48), (shade,) * 3).save(card / "DJI_0001.bmp")
        os.utime(card / "DJI_0001.bmp", (0, 0))
        inspect_into(tmp_path / "out", card, inspector=inspector)
    shutil.copy(card / "DJI_0001.bmp", card / "backup.bmp")
    files = inspect_into(tmp_path / "out", card, inspector=inspector).flight.files
    assert [(one.path, one.status, one.copy_of) for one in files] == [
        ("DJI_0001.bmp", "inspected", None),
        ("DJI_0001.bmp", "inspected", None),
        ("backup.bmp", "skipped", "DJI_0001.bmp"),
    ]
    assert files[0].photo_id != files[1].photo_id == files[2].photo_id


def test_a_card_that_was_left_unfinished_is_not_covered_up_by_the_next(inspector, tmp_path):
    def stop(done):
        raise KeyboardInterrupt

    def mount(width):
        for number in (1, 2):
            Image.new("RGB", (width, 48), (number,) * 3).save(tmp_path / f"{number}.bmp")

    mount(64)
    with pytest.raises(KeyboardInterrupt):
        added(tmp_path / "out", inspector, tmp_path, on_progress=stop)
    mount(80)
    added(tmp_path / "out", inspector, tmp_path)
    assert assess(Survey(tmp_path / "out")).flight.not_reached == 1
