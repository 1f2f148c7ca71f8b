import base64
import io
import os
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from PIL import Image

from photolore.export import report
from photolore.whereabouts import Evidence
from tests.pictures import LISBON, save_photo


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_holds_one_photo_and_nothing_local(library, box, run, tmp_path):
    save_photo(box / "Lisbon 1962 with Anna" / "scan1.jpg", "coffee", "2003:05:04 10:00:00")
    photo = save_photo(box / "Lisbon 1962 with Anna" / "scan2.jpg", "cat", "2003:05:04 10:05:00")
    (photo.parent / "z other copy.jpg").write_bytes(photo.read_bytes())
    library.index()
    library.label(photo.with_name("scan1.jpg"), place="Porto")
    library.label(photo, note=f"see {box}/notes.txt")
    reasons = " ".join(line.text for line in library.show(photo).evidence)
    assert "scan1" in reasons and "Anna" in reasons
    run("show", photo, "--report", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    for private in (tmp_path.name, "private box", "Anna", "scan1", "other copy", "url("):
        assert private not in html
    page = Page(html)
    (address,) = page.addresses
    assert not Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).getexif()
    assert "svg" in page.tags and "a photo taken with it is from Porto" in page.text


def test_markup_stays_text(library, tmp_path):
    caption = "</dd><script>alert(\"1\")</script> & 'more' and/or 1/2"
    name = os.fsdecode(b'<img src=x>"\xe9.jpg')
    photo = save_photo(tmp_path / name, "cat", "2003:05:04 10:11:12", LISBON, caption)
    page = Page(library.report(photo).encode().decode())
    assert "script" not in page.tags and page.tags.count("img") == 1
    assert caption in page.text and '<img src=x>"\ufffd.jpg' in page.text
    assert "Lisbon" in page.text and "2003-05-04 10:11:12" in page.text


def test_evidence_names_no_other_file(library, box):
    lines = [
        Evidence("where", "taken with secret.jpg", 0.5, photos=(7,)),
        Evidence("when", "secret.jpg, kept with it, is from 1962", 0.5, photos=(7,)),
        Evidence("where", r"from C:\Users\me\My secret\a.jpg", 0.5),
        Evidence("when", "from ~/secret/a.jpg", 0.5),
    ]
    html = report(replace(library.show(box / "camera.jpg"), evidence=lines), b"")
    assert "secret" not in html and "a photo kept with it is from 1962" in html


@pytest.mark.parametrize("place", ["-90, 0", "-17, 179.99", "Asia"])
def test_the_map_is_drawn_anywhere(library, box, place):
    library.label(box / "scans/cat.jpg", place=place, date="1826/1830")
    svg = library.report(box / "scans/cat.jpg").partition("<svg")[2].rpartition("</svg>")[0]
    assert '"nan' not in svg and " km</text>" in svg and ">1830<" in svg
    assert len(svg) < 150_000
