import io
import json
import math
import struct
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin, TiffImagePlugin

from photolore.photos import Recorded, Stated, read_photo, read_recorded
from photolore.photos.dates import parse_date
from photolore.photos.exif import read_exif, read_iptc

SYDNEY = {
    "GPSLatitude": (33.0, 51.0, 36.0),
    "GPSLatitudeRef": "S",
    "GPSLongitude": (151.0, 12.0, 0.0),
    "GPSLongitudeRef": "E",
}
COPY = {"Make": "Maker", "Model": "One", "DateTimeOriginal": "2019:05:05 10:11:12", **SYDNEY}


def iptc(*records):
    return b"".join(struct.pack(">BBBH", 0x1C, *key, len(value)) + value for key, value in records)


def takeout(path, utc=None, **fields):
    if utc:
        seconds = datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp()
        fields["photoTakenTime"] = {"timestamp": str(int(seconds))}
    path.with_name(f"{path.name}.json").write_text(json.dumps(fields))


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2008:05:30 15:56:01", "2008-05-30T15:56:01"),
        ("2008-05-30T23:56:01.25-07:00", "2008-05-30T23:56:01"),
        ("2008-05-30T15:56Z", "2008-05-30T15:56:00"),
        ("2008/5/3 9:05:00", "2008-05-03T09:05:00"),
        ("20080530T155601+0200", "2008-05-30T15:56:01"),
        ("2008:05:30 24:10:00", "2008-05-30T00:10:00"),
        ("2008:05:30 15:08:70", "2008-05-30"),
        ("1934:05:23   :  :  ", "1934-05-23"),
        ("1934:00:00 00:00:00", "1934"),
        ("19340500", "1934-05"),
        ("1970", "1970"),
        ("2000:01:01 00:03:10", "2000-01-01T00:03:10"),
        *((text, None) for text in ["", "    :  :     :  :  ", "0000:00:00 00:00:00", "1930s"]),
        *((text, None) for text in ["1970:01:01 00:03:26", "1969:12:31 19:00:00", "1934-1939"]),
        *((text, None) for text in ["1980:01:01 00:00:00", "2000:01:01 00:00:00", "2008:02:30"]),
        *((text, None) for text in ["1904:01:01 00:00:00", "2999:01:01", "1601:01:01", "12345"]),
    ],
)
def test_dates(text, date):
    assert parse_date(text) == date


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_exif_and_xmp_in_each_format(save, exif, xmp, kind):
    packet = xmp({"dc:subject": ["Hafen", "Fähre"], "photoshop:City": "Sydney"})
    block, chunks = Image.Exif(), PngImagePlugin.PngInfo()
    block.load(exif(**COPY))
    block[270] = "Café".encode()
    chunks.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=True)
    if kind == "tif":
        block[700] = packet
    recorded = read_recorded(save(f"a.{kind}", exif=block, xmp=packet, pnginfo=chunks))
    assert recorded.device == "Maker One"
    assert recorded.camera == Stated(
        "2019-05-05T10:11:12", pytest.approx(-33.86), 151.2, "Sydney", "Café", ("Hafen", "Fähre")
    )


def test_metadata_after_the_pixels_and_in_boxes(save, exif, xmp):
    png = save("a.png", exif=exif(**COPY))
    content = png.read_bytes()
    start, end = content.index(b"eXIf") - 4, content.index(b"IDAT") - 4
    png.write_bytes(content[:start] + content[end:-12] + content[start:end] + content[-12:])
    assert read_recorded(png).camera.taken == "2019-05-05T10:11:12"

    jp2 = save("a.jp2")
    box = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
    box += xmp({"photoshop:DateCreated": "1934"})
    other = b"uuid" + bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38") + iptc(((2, 25), b"quay"))
    for added in (box, other):
        jp2.write_bytes(jp2.read_bytes() + (len(added) + 4).to_bytes(4) + added)
    assert read_photo(jp2, 32).recorded.camera == Stated("1934", keywords=("quay",))


@pytest.mark.parametrize("kind", ["orf", "raf", "cr3", "mrw"])
def test_exif_in_raw_containers(tmp_path, card, exif, kind):
    tiff, jpeg = exif(**COPY)[6:], io.BytesIO()
    card.save(jpeg, "JPEG", exif=exif(**COPY))
    (tmp_path / "raw").write_bytes(
        {
            "orf": b"MMOR" + tiff[4:],
            "raf": b"FUJIFILMCCD-RAW".ljust(84) + (88).to_bytes(4) + jpeg.getvalue(),
            "cr3": b"\0\0\0\x0cftypcrx \0\0\0\0CMT1" + tiff,
            "mrw": b"\0MRM\0\0\0\0\0TTW\0\0\0\0" + tiff,
        }[kind]
    )
    assert read_recorded(tmp_path / "raw").camera.taken == "2019-05-05T10:11:12"


@pytest.mark.parametrize(("declared", "encoding"), [(b"\x1b%G", "utf-8"), (b"", "cp1252")])
def test_iptc_in_jpeg_and_tiff(save, declared, encoding):
    texts = {55: "19340500", 101: "Schweiz", 90: "Zürich", 120: "Markt\x1b", 25: "Gemüse"}
    block = iptc(((1, 90), declared), *(((2, n), t.encode(encoding)) for n, t in texts.items()))
    resource = b"Photoshop 3.0\08BIM\4\4\0\0" + len(block).to_bytes(4) + block
    segment = b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource
    for path in (save("a.jpg", extra=segment), save("a.tif", tiffinfo={33723: block})):
        assert read_recorded(path).camera == Stated(
            "1934-05", None, None, "Zürich, Schweiz", "Markt", ("Gemüse",)
        )


def test_what_is_no_position():
    unset = TiffImagePlugin.IFDRational(0, 0)
    for lat, lon in [(0, 0), (math.nan, 1), (91, 1), (1, 181), ((unset,) * 3, 1), (1, None)]:
        assert read_exif({}, {2: lat, 4: lon}).stated == Stated()
    assert read_exif({}, {2: (51, 28.5, unset), 4: 0}).stated == Stated(lat=51.475, lon=0)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.dictionaries(
        st.sampled_from([1, 2, 3, 4, 270, 271, 36867, 36868, 40094]),
        st.one_of(st.text(), st.binary(), st.floats(), st.lists(st.floats()).map(tuple)),
    ),
    st.binary(),
)
def test_any_tag_values_give_a_record_that_can_be_stored(tags, records):
    stated = read_exif(tags, tags).stated.over(read_iptc(b"\x1c\x02\x78" + records).stated)
    assert Recorded.from_json(Recorded(stated).to_json()) == Recorded(stated)


def test_editors_dates_are_not_when_it_was_taken(save, exif, xmp):
    tags = exif(DateTime="2015:01:02 03:04:05", DateTimeDigitized="2015:01:02 03:04:05")
    path = save(exif=tags, xmp=xmp({"xmp:CreateDate": "2015-01-02T03:04:05"}))
    takeout(path, "2015-01-02T02:04:05")
    assert read_recorded(path) == Recorded()


@pytest.mark.parametrize(
    "scanner",
    [{"Model": "Perfection V600"}, {"Software": "VueScan 9"}, {"Make": "A", "FileSource": b"\2"}],
)
def test_scanners_dates_are_not_either(save, exif, xmp, scanner):
    tags = exif(DateTimeOriginal="2015:01:02 03:04:05", **scanner)
    path = save(exif=tags)
    takeout(path, "2015-01-02T08:04:05")
    assert read_recorded(path) == Recorded()
    catalogued = save("b.jpg", exif=tags, xmp=xmp({"photoshop:DateCreated": "1934-05"}))
    assert read_recorded(catalogued).camera.taken == "1934-05"


@pytest.mark.parametrize(
    ("tags", "created", "believed"),
    [
        ({}, "", None),
        ({}, "2019-05-05", None),
        ({}, "2019-05-05T08:11:12Z", None),
        ({}, "1934", "1934"),
        ({}, "2004-07-01", "2004-07-01"),
        ({"DateTimeOriginal": "1965:06:01 12:00:00"}, "", "1965-06-01T12:00:00"),
        ({"DateTimeDigitized": "2021:01:01 09:00:00"}, "", "2019-05-05T10:11:12"),
    ],
)
def test_copies_keep_only_dates_entered_for_the_original(save, exif, xmp, tags, created, believed):
    packet = xmp({"photoshop:DateCreated": created, "photoshop:City": "Bern"})
    recorded = read_recorded(save(exif=exif(**COPY | tags), xmp=packet))
    scan = Recorded.from_json(recorded.to_json()).as_scan()
    assert (scan.camera, scan.device) == (Stated(believed, place="Bern"), None)


def test_copies_drop_what_a_sidecar_merely_repeats(save, exif, xmp):
    path = save(exif=exif(**COPY))
    repeated = {
        "exif:DateTimeOriginal": "2019-05-05T10:11:12+10:00",
        "exif:GPSLatitude": "33,51.6S",
        "exif:GPSLongitude": "151,12E",
    }
    path.with_suffix(".xmp").write_bytes(xmp(repeated))
    assert read_recorded(path).sidecar.lat == pytest.approx(-33.86)
    assert read_recorded(path).as_scan() == Recorded()
    entered = {"photoshop:DateCreated": "1934", "exif:GPSLatitude": "47,30,0N"}
    path.with_suffix(".xmp").write_bytes(xmp(repeated | entered))
    assert read_recorded(path).as_scan().sidecar == Stated("1934", 47.5, 151.2)


def test_xmp_as_attributes_structures_and_utf16(save, xmp):
    path = save()
    packet = xmp(
        {
            "dc:description": '<rdf:Alt><rdf:li xml:lang="de">Turm</rdf:li>'
            '<rdf:li xml:lang="x-default">Tower</rdf:li></rdf:Alt>',
            "Iptc4xmpExt:LocationCreated": [
                '<rdf:Description Iptc4xmpExt:CountryName="Italy" Iptc4xmpExt:City="Pisa"/>'
            ],
        }
    ).decode()
    packet = packet.replace('rdf:about=""', 'photoshop:DateCreated="1950"')
    packet = packet.replace("photoshop:", "other:").replace("xmlns:photoshop", "xmlns:other")
    path.with_suffix(".XMP").write_text(packet, encoding="utf-16")
    assert read_recorded(path).sidecar == Stated("1950", place="Pisa, Italy", caption="Tower")
    assert read_recorded(path, sidecars=()).sidecar == Stated()


def test_own_export_is_not_read_back_until_someone_changes_it(save, xmp):
    path = save()
    guesses = {
        "photoshop:DateCreated": "1934",
        "exif:GPSLatitude": "47,30.0000N",
        "exif:GPSLongitude": "8,30.0000E",
        "photoshop:City": "Zurich",
    }
    wrote = [f"{name}={value}" for name, value in guesses.items()] + ["dc:subject=market"]
    export = guesses | {"dc:subject": ["market"], "photolore:Wrote": wrote, "photolore:City": "X"}

    def read(**changes):
        changed = {name.replace("_", ":"): value for name, value in changes.items()}
        path.with_suffix(".xmp").write_bytes(xmp(export | changed))
        return read_recorded(path).sidecar

    assert read() == read(exif_GPSLatitude="47,30,0N") == Stated()
    assert read(photoshop_DateCreated="1936") == Stated(taken="1936")
    assert read(exif_GPSLatitude="46,30N") == Stated(lat=46.5, lon=8.5)
    assert read(dc_subject=["market", "Anna"]) == Stated(keywords=("Anna",))


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".xmp", b"<unclosed"),
        (".xmp", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'),
        (".xmp", b'<?xml version="1.0" encoding="none"?><a/>'),
        (".json", b"\xff{"),
        (".json", b"[" * 100_000),
    ],
    ids=["cut", "entity", "encoding", "bytes", "deep"],
)
def test_a_bad_sidecar_is_named_and_costs_nothing_else(save, exif, caplog, suffix, content):
    path = save(exif=exif(**COPY))
    path.with_suffix(suffix).write_bytes(content)
    assert read_photo(path, 32).recorded == read_recorded(path, sidecars=())
    assert f"photo{suffix}" in caplog.text


@pytest.fixture(params=["UTC", "NZST-12", "PST8"])
def machine_zone(request, monkeypatch):
    monkeypatch.setenv("TZ", request.param)
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_takeout_times(save, exif, machine_zone):
    dated, undated = save("a.jpg", exif=exif(**COPY)), save("b.jpg")

    def taken(path, utc, **fields):
        takeout(path, utc, **fields)
        return read_recorded(path).sidecar.taken

    assert taken(dated, "2019-05-04T23:41:12") == "2019-05-05T10:11:12"
    assert taken(dated, "1962-03-04T12:00:00") == "1962-03-04T12:00:00"
    assert taken(undated, "2010-01-01T02:00:00") == "2010-01-01T02:00:00"
    chicago = {"latitude": 41.9, "longitude": -87.6}
    assert taken(undated, "2010-01-01T02:00:00", geoData=chicago) == "2009-12-31T20:00:00"
    assert taken(undated, "1970-01-01T00:00:00", geoData=chicago) is None
    assert taken(undated, "2010-01-01T00:00:00", creationTime={"timestamp": "1262304000"}) is None


def test_takeout_fields_and_their_rank_below_xmp(save, xmp):
    path = save()
    zero, lima = {"latitude": 0.0, "longitude": 0.0}, {"latitude": -12.0, "longitude": -77.0}
    takeout(path, description="Lunch", geoData=zero, geoDataExif=lima, photoTakenTime=[1])
    assert read_recorded(path).sidecar == Stated(lat=-12, lon=-77, caption="Lunch")
    path.with_suffix(".xmp").write_bytes(xmp({"dc:description": "Dinner"}))
    assert read_recorded(path).sidecar == Stated(lat=-12, lon=-77, caption="Dinner")
    takeout(path, description="Another program's file")
    assert read_recorded(path).sidecar == Stated(caption="Dinner")


def test_long_names_do_not_share_a_takeout_file(save, tmp_path):
    first, second = save("x" * 50 + "a.jpg"), save("x" * 50 + "b.jpg")
    takeout(tmp_path / ("x" * 46), "2010-06-01T12:00:00", title=first.name)
    assert [read_recorded(p).sidecar.taken for p in (first, second)] == [
        "2010-06-01T12:00:00",
        None,
    ]
