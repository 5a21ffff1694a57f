import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from linepatrol import Survey, assess, write_reports
from linepatrol.survey import migrations

HERE = Path(__file__).parent


@pytest.fixture
def of_0_1(tmp_path):
    return shutil.copytree(HERE / "survey-0.1", tmp_path / "old")


def test_an_output_folder_of_version_0_1_is_taken_in_whole(cli, of_0_1, flight):
    before = json.loads((of_0_1 / "results.jsonl").read_bytes())
    assert cli("report", of_0_1).exit_code == 0
    after, page = json.loads((of_0_1 / "results.jsonl").read_bytes()), (of_0_1 / "report.html").read_text("utf-8")
    for name in ("path", "photo_id", "position", "preview"):
        assert after[name] == before[name]
    assert all(
        old.items() <= new.items()
        for name in ("strings", "findings")
        for old, new in zip(before[name], after[name], strict=True)
    )
    assert page.count('class="defect"') == 2 and "Checked for: missing disc." in page and "Not looked at" in page
    assert cli("inspect", flight[2].image, "--out", of_0_1).exit_code == 0
    assert len(list(Survey(of_0_1).results())) == 2


def test_a_killed_run_of_version_0_1_is_unfinished_until_its_card_is_inspected(cli, of_0_1, flight):
    run = json.loads((file := of_0_1 / "linepatrol-run.json").read_bytes())
    file.write_text(json.dumps(run | {"files": 3}))
    with (of_0_1 / "results.jsonl").open("a") as lines:
        lines.write('{"path": "cut", "position": {"latitude": 1}')
    assert write_reports(of_0_1).flight.not_reached == 2
    cli("inspect", flight[3].image, "--out", of_0_1)
    assert write_reports(of_0_1).flight.not_reached == 2
    cli("inspect", *(photo.image for photo in flight[:3]), "--out", of_0_1)
    assert write_reports(of_0_1).flight.not_reached == 0


def test_a_damaged_line_of_version_0_1_is_refused(cli, of_0_1):
    whole = (file := of_0_1 / "results.jsonl").read_bytes()
    file.write_bytes(damaged := whole[:100] + b"\n" + whole)
    assert "is damaged" in cli("report", of_0_1).output and file.read_bytes() == damaged


def test_a_store_of_format_1_opens_with_its_decisions_and_ids(tmp_path):
    with closing(sqlite3.connect(tmp_path / "survey.sqlite")) as store:
        store.executescript((HERE / "format-1.sql").read_text("utf-8"))
    defects = write_reports(tmp_path).defects
    assert sorted((one.id, one.place.name, one.verdict, one.entered.phase) for one in defects) == [
        ("D-AAAAAA", "12", "confirmed", "L2"),
        ("D-BBBBBB", "12", "rejected", None),
    ]


def test_a_migration_is_made_whole_or_not_at_all(out, monkeypatch):
    def step(store, folder):
        store.execute("ALTER TABLE files ADD COLUMN extra")
        if failing:
            raise KeyboardInterrupt

    ids, failing = [one.id for one in assess(Survey(out)).defects], True
    monkeypatch.setattr(migrations, "STEPS", (*migrations.STEPS, step))
    with pytest.raises(KeyboardInterrupt):
        Survey(out).generation()
    failing = False  # The column would be there twice if the first try had left it.
    assert [one.id for one in assess(Survey(out)).defects] == ids


@pytest.mark.parametrize(
    ("damage", "message"), [("PRAGMA user_version = 99", "newer linepatrol"), (None, "not a database")]
)
def test_a_store_that_cannot_be_read_is_refused_and_left_alone(cli, out, damage, message):
    if damage:
        with closing(sqlite3.connect(out / "survey.sqlite")) as store:
            store.execute(damage)
    else:
        (out / "survey.sqlite").write_bytes(b"x" * 5000)
    before = {file: file.read_bytes() for file in out.glob("*.*")}
    run = cli("report", out)
    assert run.exit_code == 2 and message in run.output
    assert before == {file: file.read_bytes() for file in out.glob("*.*")}
