"""Each file is read back by another program than the one that wrote it."""

import csv
import json
import shutil
import subprocess
import zipfile

import pytest

from linepatrol import Survey, assess, write_reports
from linepatrol.survey.decisions import Changes, Decision

NAMES = {"12": "=1+1", "13": "<script>alert(1)</script>", "15": "Опора 杆塔 &amp;"}


def output(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on PATH")
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


@pytest.fixture(scope="module")
def written(inspected, tmp_path_factory):
    survey = Survey(shutil.copytree(inspected, tmp_path_factory.mktemp("outputs") / "out"))
    survey.set_towers(
        [tower.model_copy(update={"name": NAMES.get(tower.name, tower.name)}) for tower in survey.towers()]
    )
    first, second = (one for one in assess(survey).defects if one.place.name == "=1+1")
    for defect, changes in ((first, Changes(verdict="confirmed", circuit="@2")), (second, Changes(verdict="rejected"))):
        survey.decide(Decision(by="QA", action="set", marks=[one.mark for one in defect.sightings], changes=changes))
    found = write_reports(survey.folder)
    return survey.folder, first, {one.id for one in found.defects if one.verdict == "unreviewed"}


def test_libreoffice_reads_the_workbook_and_the_csv_and_runs_nothing(written, tmp_path):
    out, confirmed, unreviewed = written
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    output(
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        every_sheet,
        "--outdir",
        tmp_path,
        out / "work-orders.xlsx",
        out / "work-orders-confirmed.csv",
    )
    _, limits, header, order = rows(tmp_path / "work-orders-Confirmed.csv")
    order = dict(zip(header, order, strict=True))
    assert "thermal" in limits[0]
    assert [order[name] for name in ("ID", "Line", "Tower or span", "Circuit", "Phase", "Position of")] == [
        confirmed.id,
        "Demo line",
        "=1+1",
        "@2",
        "",
        "tower",
    ]
    assert (
        "of 14 from the upper end in RENDERED_000" in order["Disc"] and order["Action"] and order["Due"] == "2027-04-01"
    )
    assert {row[0] for row in rows(tmp_path / "work-orders-Unreviewed.csv")[3:]} == unreviewed
    assert rows(tmp_path / "work-orders-Re-fly.csv")[3][1] in ("14", *NAMES.values())
    assert rows(next(tmp_path.glob("work-orders-confirmed*.csv")))[1][4] == "'=1+1"
    with zipfile.ZipFile(out / "work-orders.xlsx") as book:
        assert book.read("xl/drawings/drawing1.xml").count(b"<xdr:pic>") == 2


def test_gdal_reads_the_map_files(written):
    out, confirmed, unreviewed = written

    def features(*source):
        return json.loads(output("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", *source))["features"]

    plain = features(out / "defects.geojson")
    assert {one["properties"]["id"] for one in plain if one["properties"]["feature"] == "defect"} == {
        confirmed.id,
        *unreviewed,
    }
    assert {one["properties"]["tower_or_span"] for one in plain} >= set(NAMES.values())
    (order,) = features(out / "defects.kmz", "Confirmed")
    assert order["properties"]["Name"].startswith(confirmed.id) and order["geometry"]["coordinates"][:2] == [-40, 30]
    towers = features(out / "defects.kmz", "Towers and spans")
    assert {one["properties"]["Name"] for one in towers} >= set(NAMES.values())
    assert not any("<script>" in one["properties"]["description"] for one in towers)


def test_the_pdf_keeps_confirmed_and_unreviewed_apart_and_names_as_they_are(written):
    out, confirmed, unreviewed = written
    text = " ".join(output("pdftotext", "-raw", out / "report.pdf", "-").split())
    orders, rest = text.split("Confirmed defects: work orders")[1].split("Unreviewed defects", 1)
    assert confirmed.id in orders and all(id in rest for id in unreviewed) and "Circuit: @2" in orders
    assert all(words in text for words in (*NAMES.values(), "vegetation", "Signature", "no photo of it"))


def test_the_page_shows_names_as_text_and_filters(written, browser):
    out, confirmed, unreviewed = written
    page, alerts = browser.new_page(), []
    page.on("dialog", lambda dialog: alerts.append(dialog))
    page.on("pageerror", lambda error: alerts.append(error))
    page.goto((out / "report.html").as_uri())
    assert f"Tower {NAMES['15']}, Demo line" == page.locator(".site h3").first.inner_text()
    assert set(page.locator(".pin text").all_text_contents()) >= set(NAMES.values())
    assert page.locator(".defect:visible").count() == len(unreviewed) + 1
    page.select_option("[name=verdict]", "confirmed")
    assert page.locator(".defect:visible code").all_text_contents() == [confirmed.id]
    page.locator(".pin.critical circle").click()
    page.wait_for_selector(".site:target .defect")
    assert not alerts
