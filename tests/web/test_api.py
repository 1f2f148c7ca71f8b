import base64
import csv
import io
import json
import os
import shutil
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from tests.pictures import LISBON, save_photo
from tests.web.names import MARKUP_CAPTION, PHOTOS, SCANS


def finished_job(served):
    while (job := served.get("progress")["job"])["running"]:
        time.sleep(0.02)
    return job


def arrays(reply):
    return {
        name: np.frombuffer(base64.b64decode(array["data"]), array["type"])
        for name, array in reply["arrays"].items()
    }


def test_find_and_show_agree_with_the_library(served, stocked):
    expected = stocked.find("a cat", top=3)
    reply = served.get("find", query="a cat", top=3, offset=1)
    assert reply["text"] == expected.text and reply["count"] == 3
    assert [(hit["path"], hit["p"]) for hit in reply["hits"]] == [
        (str(hit.path), hit.p) for hit in expected[1:]
    ]
    record = json.loads(json.dumps(stocked.show(expected[0].photo).to_json()))
    assert record["path"].endswith("cat.jpg")
    assert record.items() <= served.show("cat.jpg").items()


def test_the_overview_tells_facts_from_guesses(served):
    hits = arrays(served.get("overview"))
    row = {photo: number for number, photo in enumerate(hits["id"].tolist())}
    cat, coffee, scan = (row[served.id_of(x)] for x in ("cat.jpg", "coffee.jpg", "scan-01.jpg"))
    assert hits["recorded"][[cat, coffee, scan]].tolist() == [3, 2, 0]
    assert (hits["lat"][cat], hits["lon"][cat]) == pytest.approx(LISBON, abs=1e-3)
    assert hits["year"][cat] == 2009 and hits["day"][cat] < hits["day"][coffee]


def test_mistakes_come_back_as_messages(served):
    client = served.client
    for reply, status, words in [
        (client.get("/api/find", params={"query": "answer(P) :- scene(P"}), 400, "column"),
        (client.get("/api/find", params={"qeury": "cat"}), 422, "qeury"),
        (client.get("/api/photos/999"), 404, "no photo 999"),
        (client.get(f"/api/photos/{'9' * 30}/thumbnail"), 422, "photo"),
        (client.get(f"/api/photos/u{'0' * 16}"), 404, "no longer held"),
        (client.post("/api/label", json={"photos": [1], "date": "3010"}), 400, "3010"),
        (client.post("/api/label", json={"photos": [1]}), 400, "Nothing to record"),
        (client.post("/api/undo", json={}), 400, "Nothing to undo"),
        (client.post("/api/uploads?name=notes.jpg", content=b"words"), 400, "notes.jpg"),
    ]:
        assert reply.status_code == status and words in reply.json()["detail"], reply.text
        assert "photolore-" not in reply.text  # the folder of uploads


def test_a_correction_reaches_its_album_and_undo_takes_it_back(served):
    def width(name):
        when = served.show(name)["when"]
        return when["latest"] - when["earliest"]

    before = served.show("scan-05.jpg")
    wide = width("scan-05.jpg")
    batch = served.post("label", photos=[served.id_of("scan-04.jpg")], date="1938")
    assert served.show("scan-04.jpg")["when"]["source"] == "person"
    assert served.show("scan-05.jpg")["when"]["source"] == "album" and width("scan-05.jpg") < wide
    served.post("undo", batch=batch["id"])
    assert served.show("scan-05.jpg") == before
    assert served.get("history")[0]["undone_at"]


def test_a_new_label_s_notice_is_passed_on(served):
    batch = served.post("label", photos=[1], attributes=["sunnyy"])
    assert "sunny" in batch["notices"][0].split("near matches")[1]
    assert "sunnyy" in served.get("vocabulary")["attribute"]


def test_pictures_are_bare_jpegs_also_when_the_originals_are_offline(library, serve, folder, data):
    save_photo(folder / "placed.jpg", "astronaut", "2009:05:23 10:00:00", LISBON, "private")
    shutil.copy(data / "formats" / "exif-samples" / "IMG_5195.HEIC", folder)
    shutil.copy(data / "formats" / "pillow" / "tiff_16bit_RGB.tiff", folder)
    library.index(folder)
    served = serve()
    photos = [hit["photo"] for hit in served.get("find")["hits"]]
    assert len(photos) == 6
    for offline in (False, True):
        for photo in photos:
            assert served.get(f"photos/{photo}")["offline"] == offline
            for kind in ("thumbnail", "preview"):
                reply = served.client.get(f"/api/photos/{photo}/{kind}")
                image = Image.open(io.BytesIO(reply.content))
                assert image.format == "JPEG" and [name for name, _ in image.applist] == ["APP0"]
                assert b"private" not in reply.content
        shutil.rmtree(folder, ignore_errors=True)
    assert served.post("label", photos=photos, date="1990s")["photos"] == 6


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode_breaks_nothing(library, serve, folder):
    (folder / "cat.jpg").rename(folder / os.fsdecode(b"caf\xe9.jpg"))
    library.index(folder)
    served = serve()
    photo = served.id_of("\udce9.jpg")
    assert served.get("photos", id=photo)[0]["name"] == served.get(f"photos/{photo}")["name"]
    for path in [f"photos/{photo}/report", *(f"export?format={x}" for x in ("csv", "xmp"))]:
        assert served.client.get(f"/api/{path}").status_code == 200


def test_an_upload_is_judged_and_not_added(served, folder):
    before = served.get("progress")["revision"]
    content = save_photo(folder / "new.jpg", "cat", "2011:01:02 03:04:05", crop=40).read_bytes()
    record = served.client.post("/api/uploads?name=new.jpg", content=content).json()
    assert record["id"] is None and record["when"]["date"] == "2011-01-02"
    assert served.get("find", like=record["key"])["hits"][0]["path"].endswith("cat.jpg")
    assert served.get("progress")["revision"] == before
    held = served.site.uploads.path(record["key"])
    served.site.close()
    assert not held.exists()


def test_exports_hold_what_was_asked_for(served):
    def export(format, **parameters):
        return served.client.get("/api/export", params={"format": format, **parameters}).content

    rows = list(csv.DictReader(io.StringIO(export("csv").decode("utf-8-sig"))))
    (caption,) = {row["caption"] for row in rows} - {""}
    assert len(rows) == PHOTOS and caption.endswith(MARKUP_CAPTION) and caption[0] != "="
    assert len(export("jsonl", query="undated and unplaced").splitlines()) == SCANS + 1
    assert export("jsonl", query='answer(P) :- keyword(P, "none").') == b""
    selection = served.post("selections", photos=[served.id_of("cat.jpg")])
    (feature,) = json.loads(export("geojson", **selection))["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx(LISBON[::-1], abs=1e-3)
    sidecars = zipfile.ZipFile(io.BytesIO(export("xmp", **selection))).namelist()
    assert sidecars[-1].endswith("trip/cat.jpg.xmp")


def test_a_table_can_be_brought_joined_and_removed(served, archive):
    text = f"shelf,photo\nA7,{archive / 'trip' / 'cat.jpg'}\n"
    assert served.client.put("/api/tables/shelves", content=text).json()["rows"] == 1
    reply = served.get("overview", query="answer(S) :- shelves(S, P).")
    assert reply["values"] == [["A7"]]
    served.client.delete("/api/tables/shelves").raise_for_status()
    assert served.get("tables") == []


def test_eight_clients_search_and_label_while_it_indexes(library, serve, archive):
    from photolore.web.chores import start_indexing

    served, counts = serve(), []
    assert served.get("overview")["count"] == 0 and served.get("history") == []

    def client(number):
        queries = ["", "a farm before 1960", "in Lisbon", "sunny, not a dog"]
        for turn in range(10**9):
            running = served.get("progress")["job"]["running"]
            photos = arrays(served.get("overview", query=queries[(number + turn) % 4])).get(
                "id", []
            )
            counts.append(len(photos))
            for photo in photos[:1]:
                served.get("photos", id=photo)
                served.client.get(f"/api/photos/{photo}/thumbnail").raise_for_status()
                if number == 0:
                    served.post("label", photos=[int(photo)], note="seen")
            if not running:
                return
            time.sleep(0.05)

    start_indexing(served.site, str(archive))
    assert served.client.post("/api/learn").status_code == 409
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))
    assert finished_job(served)["outcome"] == f"Files: {PHOTOS} new."
    assert min(counts) == 0 and served.get("find")["count"] == PHOTOS


def test_waiting_questions_do_not_hold_up_searches(served, stocked, monkeypatch):
    answering = threading.Event()
    monkeypatch.setattr(stocked, "detect", lambda photo: answering.wait() and [])
    with ThreadPoolExecutor(50) as pool:  # more than the server has threads
        try:
            asked = [pool.submit(served.get, "photos/1/objects") for _ in range(50)]
            assert served.get("find")["count"] == PHOTOS
        finally:
            answering.set()
    assert [each.result() for each in asked] == [[]] * 50


def test_jobs_report_how_they_went(library, serve, folder):
    served = serve()
    served.post("index")
    assert finished_job(served)["failed"]
    library.index(folder)
    (folder / "cat.jpg").unlink()
    for verb, words in [("index", "1 missing"), ("prune", "dropped: 1"), ("learn", "")]:
        served.post(verb)
        job = finished_job(served)
        assert not job["failed"] and words in job["outcome"]
    assert served.get("status")["photos"] == 2


def test_the_map_has_land_and_towns_on_both_sides_of_the_date_line(serve):
    served = serve()
    outlines = np.frombuffer(served.client.get("/api/map/outlines/crude").content, "<f4")
    kinds, at = set(), 0
    while at < len(outlines):
        kinds.add(outlines[at])
        at += 2 + 2 * int(outlines[at + 1])
    assert at == len(outlines) and kinds == {0, 1, 2, 3}
    towns = served.get("map/towns", west=175, south=-22, east=190, north=-12)
    assert {"Suva", "Apia"} <= {town["name"] for town in towns}


def test_every_route_is_described_and_documented(serve, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "web.md").read_text("utf-8")
    for path, methods in serve().get("openapi.json")["paths"].items():
        for method, operation in methods.items():
            assert operation["description"] and operation["security"]
            assert f"{method.upper()} {path}`" in manual
