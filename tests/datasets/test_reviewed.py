import pytest
from PIL import Image

from linepatrol import LinepatrolError, Survey, assess
from linepatrol.datasets import load_dataset
from linepatrol.geometry import iou
from linepatrol.survey.decisions import Changes, Decision


@pytest.fixture
def reviewed(out):
    """Of tower 12's two gaps, one is confirmed and one rejected. Nothing else is reviewed."""
    survey = Survey(out)
    confirmed, rejected = (one for one in assess(survey).defects if one.place.name == "12")
    for defect, verdict in ((confirmed, "confirmed"), (rejected, "rejected")):
        marks = [one.mark for one in defect.sightings]
        survey.decide(Decision(by="QA", action="set", marks=marks, changes=Changes(verdict=verdict)))
    return confirmed, rejected


def test_what_nobody_reviewed_is_no_data_set(out):
    with pytest.raises(LinepatrolError, match="nothing in it has been confirmed"):
        load_dataset(out)


def test_a_confirmation_is_a_label_and_a_rejection_a_picture_without_one(cli, out, reviewed, inspector, tmp_path):
    assert cli("dataset", "convert", out, "--out", tmp_path / "set", "--to", "yolo").exit_code == 0
    photos = load_dataset(tmp_path / "set")
    assert sorted(len(photo.boxes) for photo in photos) == [0] * len(reviewed[1].sightings) + [1] * len(
        reviewed[0].sightings
    )
    for photo in photos:  # Each piece shows its own gap, where its label is, and no other.
        surest = max(inspector.inspect(photo.image).findings, key=lambda one: one.confidence)
        assert all(iou(label.box, surest.box) > 0.5 for label in photo.boxes) and Image.open(photo.image).width < 1000


def test_a_passed_photo_is_taken_whole_unless_a_finding_in_it_is_open(out, reviewed, flight):
    survey, photos = Survey(out), list(assess(Survey(out)).flight.photos)
    for photo_id in (photos[0], photos[4]):
        survey.decide(Decision(by="QA", action="pass", photo_id=photo_id))
    (whole,) = (photo for photo in load_dataset(out) if photo.image.parent == flight[0].image.parent.resolve())
    assert (whole.image.name, len(whole.boxes), whole.checked) == (flight[0].image.name, 1, ["missing_disc"])


def test_fine_tuning_takes_a_survey(cli, out, reviewed, tmp_path):
    for defect in (one for one in assess(Survey(out)).defects if one.kind == "missing_disc" and one.place.name != "12"):
        marks = [one.mark for one in defect.sightings]
        Survey(out).decide(Decision(by="QA", action="set", marks=marks, changes=Changes(verdict="confirmed")))
    run = cli("train", "fine-tune", out, "--steps", 2, "--out", tmp_path / "pack")
    assert run.exit_code == 0 and "photos: reader." in run.output
