import shutil

import pytest
from PIL import Image

HOSTILE = "<img src=x onerror=alert(1)> & #1.jpg"


@pytest.fixture(scope="module")
def opened(browser, cli, flight, string_photo, tmp_path_factory):
    card, out = tmp_path_factory.mktemp("card"), tmp_path_factory.mktemp("out")
    shutil.copy(flight[0].image, card / HOSTILE)
    Image.fromarray(string_photo(bar_px=50).rgb).save(card / "hidden.jpg")
    Image.new("RGB", (300, 200)).save(card / "black.jpg")
    (card / "empty.jpg").touch()
    cli("inspect", card, "--out", out)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "report.html").as_uri(), wait_until="networkidle")
    return page, requests


def test_each_defect_shows_its_crop_its_place_and_its_string_above_its_curve(opened):
    page, requests = opened
    findings = page.locator(".defect").all()
    assert len(findings) == 2
    for finding in findings:
        assert [image.evaluate("image => image.naturalWidth > 0") for image in finding.locator("img").all()] == [
            True
        ] * 3
        strip, curve = finding.locator("figure img").bounding_box(), finding.locator("svg").bounding_box()
        assert (strip["x"], strip["width"], strip["y"] + strip["height"]) == pytest.approx(
            (curve["x"], curve["width"], curve["y"]), abs=1
        )
    assert all(url.startswith("file:") for url in requests)


def test_a_file_name_stays_text(opened):
    assert opened[0].locator(".crop").first.locator("xpath=../../small").text_content() == HOSTILE


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hidden.jpg", ["Not assessed", "partly hidden"]),
        ("black.jpg", ["Not assessed", "No string found"]),
        ("empty.jpg", ["Failed", "is empty"]),
    ],
)
def test_what_was_not_assessed_does_not_read_as_sound(opened, name, words):
    row = opened[0].locator("tr", has_text=name).inner_text()
    assert all(word in row for word in words) and "No finding" not in row
