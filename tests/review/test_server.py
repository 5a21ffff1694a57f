import mimetypes
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from linepatrol import Survey, assess, inspect_into
from linepatrol.review import create_app
from linepatrol.review.desk import Desk


def client_of(out, token=None):
    return TestClient(create_app(Desk(Survey(out)), token), "http://127.0.0.1:8765")


def defects(client):
    return client.get("/api/changes").json()["changed"]


def decide(client, action, *shown, **more):
    return client.post("/api/decisions", json={"by": "QA", "action": action, "defects": shown, **more})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8765", "origin": "http://localhost:8765"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"host": "example.test:8765"}, 403),
        ({"host": "127.0.0.1.example.test"}, 403),
        ({"origin": "http://example.test"}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(inspected, headers, status):
    assert client_of(inspected).get("/api/changes", headers=headers).status_code == status


@pytest.mark.parametrize(("name", "kind"), [("app.js", "text/javascript"), ("review.css", "text/css")])
def test_the_page_runs_where_the_windows_registry_calls_its_files_plain_text(inspected, name, kind):
    mimetypes.add_type("text/plain", name[name.index(".") :])
    assert client_of(inspected).get(f"/{name}").headers["content-type"].startswith(kind)


def test_with_a_token_nothing_is_served_without_it(inspected):
    client = client_of(inspected, "secret")
    assert [client.get(path).status_code for path in ("/", "/api/changes", "/?token=wrong", "/?token=é")] == [401] * 4
    assert client.get("/?token=secret").url.query == b"" and defects(client)


def test_only_the_survey_s_own_pictures_and_reports_are_served(flight, inspector, tmp_path):
    (secret := tmp_path / "secret.jpg").write_text("secret")
    inspect_into(out := tmp_path / "out", photo := shutil.copy(flight[0].image, tmp_path), inspector=inspector)
    (out / "linepatrol-evidence/link.jpg").symlink_to(secret)
    first, *_ = defects(client := client_of(out))
    original = f"/originals/{first['photos'][0]}"
    assert [client.get(path).status_code for path in (original, f"/{first['crop']}", "/downloads/report.pdf")] == [
        200
    ] * 3
    shutil.copy(secret, photo)
    for path in (
        original,
        "/survey.sqlite",
        "/downloads/survey.sqlite",
        "/linepatrol-evidence/link.jpg",
        "/linepatrol-evidence/%2e%2e/%2e%2e/secret.jpg",
    ):
        assert client.get(path).status_code == 404


def test_of_many_decisions_at_once_on_one_defect_one_is_stored(out):
    clients = [client_of(out) for _ in range(3)]  # Each is a server of its own.
    shown = defects(clients[0])[0]
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(
            lambda client: decide(client, "set", shown, changes={"verdict": "confirmed"}).status_code, clients * 2
        )
        assert sorted(answers) == [200] + [409] * 5
    assert len(Survey(out).decisions()) == 1


def test_a_review_during_an_inspection_loses_nothing(flight, inspector, tmp_path):
    inspect_into(tmp_path, flight[0].image, inspector=inspector)
    shown, notes = defects(client := client_of(tmp_path))[0], 0
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(inspect_into, tmp_path, flight[0].image.parent, inspector=inspector)
        while not notes or (not run.done() and notes < 30):
            answer = decide(client, "set", shown, changes={"note": str(notes := notes + 1)})
            shown["revision"] = answer.json()["revision"]
    assert len(run.result().flight.photos) == 8 and client.get("/api/changes").json()["new_photos"]
    client.post("/api/new-photos", json={})
    assert {one["id"] for one in defects(client)} == {one.id for one in assess(Survey(tmp_path)).defects}
    assert len(client.get(f"/api/defects/{shown['id']}").json()["history"]) == notes


def test_what_cannot_be_is_refused(out):
    client = client_of(out)
    pair = [one for one in defects(client) if one["place"].startswith("Tower 12")]
    for answer, words in [
        (decide(client, "merge", *pair), "two defects"),
        (
            decide(client, "draw", photo_id=pair[0]["photos"][0], box=[-9, -9, -1, -1], changes={"kind": "nest"}),
            "within the photo",
        ),
        (decide(client, "set", pair[0], by=" "), "at least 1 character"),
        (decide(client, "set", pair[0], changes={"count": -1}), "greater than"),
    ]:
        assert answer.status_code in (400, 422) and words in answer.text
    assert not Survey(out).decisions()
