import json
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import ExifTags, Image

from linepatrol.geometry import iou
from linepatrol.runtime import SHIPPED_PACK, Pack


def results(out):
    return {line["path"]: line for line in map(json.loads, (out / "results.jsonl").read_text("utf-8").splitlines())}


@pytest.fixture
def card(tmp_path, flight):
    (card := tmp_path / "card/100MEDIA").mkdir(parents=True)
    shutil.copy(flight[0].image, card / "good.JPG")
    return card.parent


def test_the_demo_says_that_it_is_rendered_and_finds_every_kind_that_it_drew(cli, tmp_path, flight):
    run = cli("demo", "--out", tmp_path)
    assert run.exit_code == 0
    assert "rendered, not real" in run.output and str(tmp_path / "report.html") in run.output
    kinds = Counter()
    for photo in flight:
        result = results(tmp_path)[photo.image.name]
        assert result["rendered"] and result["position"]
        assert len(result["strings"]) == len(photo.strings)
        for finding in result["findings"]:
            hit = any(iou(finding["box"], drawn) > 0.2 for drawn in photo.boxes_of(finding["kind"]))
            kinds[finding["kind"] if hit else "false"] += 1
    assert kinds.pop("false", 0) <= 1  # A socket passes for a broken shell.
    assert kinds["missing_disc"] >= 6  # Of the 8 gaps drawn.
    assert set(kinds) == {"missing_disc", "broken_shell", "flashover", "broken_strand", "surface_damage"}


def test_a_mask_file_holds_the_outline_and_the_report_its_size(cli, flight, tmp_path):
    cli("inspect", flight[-1].image, "--out", tmp_path, "--conductor-diameter", 24)
    (result,) = results(tmp_path).values()
    (size,) = (finding["size"] for finding in result["findings"] if finding["polygons"])
    mask = Image.open(tmp_path / result["mask"])
    assert mask.size == (2400, 1500) and (np.asarray(mask) == 1).sum() == pytest.approx(size["area_px"], rel=0.05)
    assert iou(mask.getbbox(), flight[-1].boxes_of("surface_damage")[0]) > 0.6
    assert f"{size['length_mm']:.0f} mm long" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("part", "checked", "other"),
    [
        ("insulators", ["missing_disc", "broken_shell", "flashover"], "conductors"),
        ("conductors", ["broken_strand", "surface_damage"], "strings"),
    ],
)
def test_what_was_not_looked_at_says_so(cli, flight, tmp_path, part, checked, other):
    run = cli("inspect", flight[0].image, flight[-1].image, "--out", tmp_path, "--only", part)
    assert "not looked at" in run.output and "Not looked at" in (tmp_path / "report.html").read_text("utf-8")
    assert all((result["checked"], result[other]) == (checked, []) for result in results(tmp_path).values())
    assert any(result["findings"] for result in results(tmp_path).values())


def test_a_pack_of_two_stages_looks_for_missing_discs_alone(cli, card, tmp_path):
    pack = Pack.open(shutil.copytree(SHIPPED_PACK, tmp_path / "pack"))
    pack.manifest.stages = {name: pack.manifest.stages[name] for name in ("finder", "reader")}
    pack.save_manifest()
    cli("inspect", card, "--out", tmp_path / "out", "--models", pack.folder)
    result = results(tmp_path / "out")["100MEDIA/good.JPG"]
    assert result["checked"] == ["missing_disc"] and result["findings"]
    run = cli("inspect", card, "--out", tmp_path / "out", "--models", pack.folder, "--only", "conductors")
    assert run.exit_code == 2 and "no conductor models" in run.output


def test_every_file_is_accounted_for_and_none_is_touched(cli, card, tmp_path):
    (card / "cut [bold].jpg").write_bytes((card / "100MEDIA/good.JPG").read_bytes()[:90_000])
    (card / "clip.LRF").write_bytes(b"video")
    (card / "gone.jpg").symlink_to("nowhere")
    Image.new("RGB", (64, 48)).save(card / "ir.jpg", xmp=b'<a drone-dji:ImageSource="InfraredCamera"/>')
    before = {file: file.read_bytes() for file in card.rglob("*") if file.is_file()}
    run = cli("inspect", card, "--out", tmp_path / "out")
    assert run.exit_code == 1
    assert "1 inspected, 2 skipped, 2 failed" in run.output and "cut [bold].jpg" in run.output
    found = results(tmp_path / "out")
    assert {path: result["status"] for path, result in found.items()} == {
        "100MEDIA/good.JPG": "inspected",
        "clip.LRF": "skipped",
        "cut [bold].jpg": "failed",
        "gone.jpg": "failed",
        "ir.jpg": "skipped",
    }
    assert all(bool(result["reason"]) != bool(result["checked"]) for result in found.values())
    assert before == {file: file.read_bytes() for file in card.rglob("*") if file.is_file()}


@pytest.mark.parametrize("inside", [".", "out"])
def test_output_inside_the_input_is_not_inspected(cli, card, inside):
    for _ in range(2):
        assert cli("inspect", card, "--out", card / inside).exit_code == 0
        assert list(results(card / inside)) == ["100MEDIA/good.JPG"]


@pytest.mark.parametrize(("options", "width"), [([], 1024), (["--full-size"], 2400)])
def test_previews(cli, card, tmp_path, options, width):
    cli("inspect", card, "--out", tmp_path / "out", *options)
    assert Image.open(tmp_path / "out" / results(tmp_path / "out")["100MEDIA/good.JPG"]["preview"]).width == width


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty"], "nothing to inspect"),
        (["nowhere"], "no such file or folder"),
        (["card", "--only", "conductors", "--strips"], "nothing to look for"),
        (["card", "--conductor-diameter", "0.024"], "from 1 to 200 mm"),
        (["card", "--towers", "results.jsonl"], "CSV, XLSX"),
        (["card", "--rules", "results.jsonl"], "not a TOML file"),
        (["card", "--models", "empty"], "not a model pack"),
        (["card", "--anomaly-threshold", "1.4"], "classic method"),
    ],
)
def test_wrong_usage_leaves_earlier_results_alone(cli, card, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "results.jsonl").write_text("earlier")
    run = cli("inspect", *arguments, "--out", ".")
    assert run.exit_code == 2 and message in run.output
    assert (tmp_path / "results.jsonl").read_text() == "earlier"


def test_the_report_is_written_again_without_the_photos(cli, card, tmp_path):
    cli("inspect", card, "--out", out := tmp_path / "out")
    first = (out / "report.html").read_bytes()
    shutil.rmtree(card)
    (out / "report.html").unlink()
    assert cli("report", out).exit_code == 0
    assert (out / "report.html").read_bytes() == first


def test_a_file_in_the_way_of_a_new_survey_is_set_aside(cli, card, tmp_path):
    (tmp_path / "report.pdf").write_text("somebody's own")
    cli("inspect", card, "--out", tmp_path)
    assert (tmp_path / "linepatrol-previous/report.pdf").read_text() == "somebody's own"


@pytest.mark.parametrize(
    ("options", "warning"),
    [(["--min-confidence", 1], "may have been left out"), (["--method", "classic"], "Classic method")],
)
def test_the_report_names_settings_that_hide_findings(cli, card, tmp_path, options, warning):
    cli("inspect", card, "--out", tmp_path / "out", *options)
    assert warning in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_skipped_photo_does_not_date_the_flight(cli, card, tmp_path):
    (exif := Image.Exif()).get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2001:02:03 04:05:06"
    Image.new("RGB", (64, 64)).save(card / "old_T.JPG", exif=exif, xmp=b'<x drone-dji:ImageSource="InfraredCamera"/>')
    assert cli("inspect", card, "--out", tmp_path / "out").exit_code == 0
    thermal, page = results(tmp_path / "out")["old_T.JPG"], (tmp_path / "out/report.html").read_text("utf-8")
    assert (thermal["status"], thermal["taken"]) == ("skipped", "2001-02-03T04:05:06")
    assert "Flown 20" in page and "Flown 2001" not in page
