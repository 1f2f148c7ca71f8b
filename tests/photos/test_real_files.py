"""Files as cameras, scanners and editors save them, against what exiftool reads."""

import csv
import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from photolore.photos import (
    NotAPhoto,
    Recorded,
    UnreadablePhoto,
    preview,
    read_photo,
    read_recorded,
    walk,
)

# pytest undoes the package's own filters; a test in a fresh process checks those.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore:::PIL.Image")

TRUSTED_DATES = ("EXIF:DateTimeOriginal", "XMP:DateCreated")
# The sheet has none, as exiftool rejects this file's EXIF position; its XMP confirms it.
POSITIONS = {"metadata-extractor-images/Nikon D5000.jpg": (48.888726, 21.043251)}


@pytest.fixture(scope="module")
def rows(data):
    with (data / "formats" / "expected.csv").open(encoding="utf-8") as sheet:
        return {row["file"]: row for row in csv.DictReader(sheet)}


@pytest.fixture(scope="module")
def photos(data, rows):
    names = [name for name, row in rows.items() if row["type"] != "XMP"]
    with ThreadPoolExecutor(4) as pool:
        read = pool.map(lambda name: read_photo(data / "formats" / name, 224), names)
        return dict(zip(names, read, strict=True))


def expected(name, row):
    taken = row["date_taken"].replace(":", "-", 2).replace(" ", "T")
    position = (float(row["lat"] or 0), float(row["lon"] or 0))
    return (
        taken if row["date_tag"] in TRUSTED_DATES else None,
        pytest.approx(POSITIONS.get(name, position if any(position) else (None, None)), abs=1e-5),
    )


def test_size_date_and_position(rows, photos):
    assert len(photos) > 60
    for name, photo in photos.items():
        camera = photo.recorded.camera
        assert (photo.width, photo.height) == (int(rows[name]["width"]), int(rows[name]["height"]))
        assert (camera.taken, (camera.lat, camera.lon)) == expected(name, rows[name]), name


@pytest.mark.parametrize("sidecar", ["with_extension.jpg.xmp", "stem_only.xmp"])
def test_both_spellings_of_a_sidecar(rows, photos, sidecar):
    name = f"sidecar-pairs/{sidecar}"
    stated = photos[name.split(".")[0] + ".jpg"].recorded.sidecar
    assert (stated.taken, (stated.lat, stated.lon)) == expected(name, rows[name])


def test_pictures_are_small_and_keep_their_shape(photos):
    for name, photo in photos.items():
        assert photo.image.mode == "RGB"
        assert min(224, photo.width, photo.height) <= min(photo.image.size) <= 448, name
        shape = photo.image.width / photo.image.height
        assert shape == pytest.approx(photo.width / photo.height, rel=0.02), name


def test_every_orientation_gives_the_same_picture(photos):
    pictures = [np.asarray(p.image, float) for name, p in photos.items() if "Landscape_" in name]
    assert len(pictures) == 6
    assert all(np.abs(picture - pictures[0]).mean() < 4 for picture in pictures)


@pytest.mark.parametrize(
    "name",
    [
        "immich-test-assets/IMG_2682.heic",
        "immich-test-assets/empty_gps.jpg",
        "pillow/test-card-lossless.jp2",
        "digicam-corpus/CRW_0113.CRW",
    ],
)
def test_shortcuts_show_what_a_full_decode_does(data, photos, name):
    full = read_photo(data / "formats" / name, 800).image
    small, large = (np.ravel(image.resize((32, 32))) for image in (photos[name].image, full))
    assert np.corrcoef(small, large)[0, 1] > 0.9


def test_metadata_is_the_same_without_pixels_and_through_json(data, photos):
    for name, photo in photos.items():
        assert read_recorded(data / "formats" / name) == photo.recorded
        assert Recorded.from_json(photo.recorded.to_json()) == photo.recorded


def test_captions_keywords_and_places(photos):
    picasa = photos["immich-test-assets/picasa.jpg"].recorded.camera
    assert (picasa.caption, picasa.keywords) == ("Image-Description", ("Frost", "Yard"))
    assert photos["immich-test-assets/el_torcal_rocks.jpg"].recorded.camera.caption is None
    assert photos["sidecar-pairs/stem_only.jpg"].recorded.sidecar.place == "München, Bayern"


def test_walk_finds_every_photo(data, photos):
    names = {entry.path.relative_to(data / "formats") for entry in walk(data / "formats")}
    assert {name.as_posix() for name in names} == {*photos, "expected.csv"}


def test_preview_is_upright_and_carries_no_metadata(data):
    path = data / "formats" / "metadata-extractor-images" / "Samsung GT-I9000 (Galaxy S).jpg"
    image = Image.open(io.BytesIO(preview(path, 200)))
    assert (image.format, image.size) == ("JPEG", (150, 200))
    assert [marker for marker, _ in image.applist] == ["APP0"]


def test_corrupted_files_give_a_photo_or_a_reason(data, photos, tmp_path):
    choose = random.Random(0)
    outcomes = []
    for name in photos:
        original = data / "formats" / name
        if original.stat().st_size > 130_000:
            continue
        for _ in range(6):
            content = bytearray(original.read_bytes())
            for _ in range(choose.choice([1, 8])):
                content[choose.randrange(min(len(content), 3000))] = choose.randrange(256)
            path = tmp_path / original.name
            path.write_bytes(content[: choose.choice([None, choose.randrange(len(content))])])
            try:
                outcomes.append(read_photo(path, 64).image.mode)
            except (NotAPhoto, UnreadablePhoto) as error:
                assert error.reason
                outcomes.append("refused")
    assert set(outcomes) == {"RGB", "refused"}
