"""The smoke budget, from labelled folders to packs that inspect. The encoders are downloaded."""

import json

import pytest
from huggingface_hub import hf_hub_download

from linepatrol.papers.plan import Budget, Plan
from linepatrol.papers.scores import read_scores
from linepatrol.render.dataset import render_dataset
from linepatrol.runtime import Pack


@pytest.fixture(scope="module")
def encoders():
    try:
        for name in ("vgg16", "resnet50"):
            hf_hub_download(f"timm/{name}.tv_in1k", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the ImageNet encoders cannot be downloaded: {error}")


def rendered(view, folder):
    list(render_dataset(view, folder, 40, seed=3))
    return folder


def results(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text(encoding="utf-8").splitlines()]


def test_paper_a(cli, encoders, tmp_path):
    data, out = rendered("conductors", tmp_path / "wire|s"), tmp_path / "a"
    command = ("paper", "a", data, "--out", out, "--budget")
    early = cli(*command, "smoke", "--only", "system")
    assert early.exit_code == 2 and "needs yolov5s; run that row first" in early.output
    assert "Not run yet: unet-vgg16" in cli(*command, "smoke", "--only", "yolov5s").output

    rest = cli(*command, "smoke")
    assert rest.exit_code == 0 and "yolov5s..." not in rest.output and "Not run" not in rest.output
    tables = (out / "tables.md").read_text(encoding="utf-8")
    assert "not run" not in tables and "| Cascade | 0.91, 0.89, 0.08 | 0." in tables and r"wire\|s" in tables
    assert {"labels.jpg", "results.jpg", "losses-yolov5s.png"} <= {file.name for file in (out / "figures").iterdir()}
    assert list(read_scores(out / "scores")["yolov5s"].effort.history[0].training) == ["box", "object", "class"]
    assert "..." not in cli(*command, "smoke").output
    assert "another budget" in cli(*command, "45").output

    photo, models = min(data.rglob("*.jpg")), ("--models", out / "pack")
    assert Pack.open(out / "pack").threshold("surface_damage") == 0.25
    said = cli("inspect", photo, "--out", tmp_path / "seen", *models, "--min-confidence", 0).output
    assert "no conductor there counts as assessed" in said and "0 places to fly again" in said
    assert "no string found" not in said and "no conductor found" not in said
    (result,) = results(tmp_path / "seen")
    assert result["checked"] == ["broken_strand", "surface_damage"] and result["findings"]
    for arguments, message in [
        (("inspect", photo, "--only", "insulators", *models), "has no reader"),
        (("inspect", photo, "--method", "classic", *models), "leave out the classic method"),
        (("inspect", photo, "--models", out), f"is it {out / 'pack'}?"),
        (("inspect", photo, "--conductor-diameter", 20, *models), "finds no conductors"),
        (("train", "fine-tune", data, "--start-from", out / "pack"), "a paper's network"),
    ]:
        assert message in cli(*arguments, "--out", tmp_path / "never").output


def test_paper_b(cli, encoders, flight, tmp_path):
    data, out = rendered("close", tmp_path / "strings"), tmp_path / "b"
    parts = [f"--only={part}" for part in ("faster-rcnn", "unet-resnet50", "yolov8", "system", "ours")]
    run = cli("paper", "b", data, "--out", out, "--budget", "smoke", *parts)
    assert run.exit_code == 0 and "Ultralytics trains yolov8." in run.output
    assert list(Pack.open(out / "pack").manifest.stages) == ["finder", "outliner"]

    # An answer that repeats the labels must score as perfect, if both are laid out as agreed.
    def labels(part):
        rows = [file.read_text().splitlines() for file in sorted((out / "yolov8/labels" / part).iterdir())]
        sized = [[list(map(float, row.split()[1:])) for row in own] for own in rows]
        return [[(x - w / 2, y - h / 2, x + w / 2, y + h / 2, 0.9) for x, y, w, h in own] for own in sized]

    answer = dict.fromkeys(("parameters", "gflops", "steps", "seconds", "cpu_seconds"), 1)
    answer |= {"job": json.loads((out / "yolov8/job.json").read_text()), "validation_losses": [1]}
    (out / "yolov8/boxes.json").write_text(
        json.dumps(answer | {"boxes": {part: labels(part) for part in ("val", "test")}})
    )
    cli("paper", "b", data, "--out", out, "--budget", "smoke", "--only", "yolov8")
    found = read_scores(out / "scores")["yolov8"].detections["string"]
    assert (found.ap50, found.f1) == (1, 1) and found.mean_iou > 0.99

    command = ("inspect", flight[0].image, "--out", tmp_path / "seen", "--models", out / "pack")
    assert "use --method classic" in cli(*command).output
    assert cli(*command, "--method", "classic", "--min-confidence", 0.01).exit_code == 0
    (result,) = results(tmp_path / "seen")
    assert result["checked"] == ["missing_disc"] and any(string["reason"] for string in result["strings"])


@pytest.mark.parametrize("paper", ["a", "b"])
def test_every_row_has_a_recipe_at_every_budget(paper):
    for row in Plan.of(paper).rows.values():
        full, small, smoke = (row.recipe_for(Budget.named(text)) for text in ("full", "45", "smoke"))
        assert full.input_px >= small.input_px >= smoke.input_px and (full.steps, smoke.steps) == (0, 2)
        assert row.minutes(Budget(45)) == (45 if row.in_pack else 9.7) and row.minutes(Budget()) is None


def test_mistakes_are_named_before_training(cli, tmp_path):
    data = rendered("shells", tmp_path / "strings")
    for arguments, message in [
        (["a", data], "needs training photos with boxes of broken_strand or surface_damage"),
        (["a", data, "--budget", "soon"], "'smoke', 'full', or a number"),
        (["b", data, "--only", "yolov9"], "choose from faster-rcnn"),
        (["b", data, data], "have one name"),
        (["a", data, "--yolo-weights", tmp_path / "none"], "no such file"),
    ]:
        run = cli("paper", *arguments, "--out", tmp_path / "out")
        assert run.exit_code == 2 and message in run.output
    assert not (tmp_path / "out").exists()
