import json

import pytest

from linepatrol.datasets import BoxLabel, write_dataset
from linepatrol.evaluation import evaluate


@pytest.fixture(scope="module")
def labelled(flight, tmp_path_factory):
    """The demo's close-ups and one tower, with a label that is wrong and a class that no model knows."""
    extra = [BoxLabel(kind="flashover", box=(10, 10, 60, 60)), BoxLabel(kind="<b>nest</b>", box=(90, 10, 160, 60))]
    photos = [flight[0].model_copy(update={"boxes": flight[0].boxes + extra}), *flight[-2:]]
    write_dataset(photos, folder := tmp_path_factory.mktemp("labelled"), "coco")
    return folder


def test_scores_a_page_and_the_same_from_python(cli, labelled, tmp_path):
    run = cli("evaluate", labelled, "--out", tmp_path)
    scores, page = (
        json.loads((tmp_path / "evaluation.json").read_bytes()),
        (tmp_path / "evaluation.html").read_text("utf-8"),
    )
    assert run.exit_code == 0 and "3 rendered pictures" in run.output
    assert (scores["boxes"]["flashover"]["recall"], scores["not_looked_for"]) == (0.5, {"<b>nest</b>": 1})
    assert [mistake["box"] for mistake in scores["mistakes"] if mistake["kind"] == "flashover"] == [[10, 10, 60, 60]]
    assert [row["thing"]["dice"] > 0.7 for row in scores["masks"]] == [True, True]
    assert 3 < scores["gflops_per_photo"] < 60
    assert "Flashover: worst misses" in page and "<b>nest" not in page
    assert json.loads(evaluate(labelled).model_dump_json())["boxes"] == scores["boxes"]


def test_the_classic_method_gets_its_anomaly_sweep(flight):
    sweep = evaluate(flight[:1], method="classic").anomaly_sweep
    reported = [row.hits + row.false_alarms for row in sweep]
    assert [row.threshold for row in sweep] == [1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7] and reported[0] > reported[-1]
