import io
import os
import struct
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin, TiffImagePlugin

from photolore.photos import NotAPhoto, UnreadablePhoto, content_hash, pixels, preview, read_photo

# pytest undoes the package's own filters; a test in a fresh process checks those.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore:::PIL.Image")

# How a camera held each way stores the picture.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def stored(card, orientation):
    return card.transpose(STORED[orientation]) if orientation > 1 else card


def noise(width, height, bands=3):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, bands), "u1"))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "lzw.tif", "webp", "avif", "heic"])
def test_turned_upright_exactly_once(save, card, exif, looks_like_card, kind, orientation):
    options = {"compression": "tiff_lzw"} if kind == "lzw.tif" else {}
    path = save(
        f"a.{kind}", stored(card, orientation), exif=exif(Orientation=orientation), **options
    )
    photo = read_photo(path, 32)
    assert (photo.width, photo.height, photo.image.size) == (192, 128, (48, 32))
    assert looks_like_card(photo.image)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.dng", "misnamed.tif"])
def test_raw_is_developed_upright(save, card, looks_like_card, name, orientation):
    colours = np.asarray(stored(card, orientation))
    rows, columns = np.indices(colours.shape[:2])
    mosaic = colours[rows, columns, rows % 2 + columns % 2].astype(np.uint16) * 250
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag, kind, value in [
        (262, 3, 32803),  # a colour filter array,
        (33421, 3, (2, 2)),
        (33422, 1, b"\0\1\1\2"),  # red, green, green, blue
        (50706, 1, b"\1\4\0\0"),
        (271, 2, "Maker"),
        (272, 2, "Model"),
        (274, 3, orientation),
        (36867, 2, "2012:03:04 05:06:07"),
    ]:
        tags.tagtype[tag], tags[tag] = kind, value
    photo = read_photo(save(name, Image.fromarray(mosaic), format="TIFF", tiffinfo=tags), 32)
    assert (photo.width, photo.height) == (192, 128)
    assert looks_like_card(photo.image)
    assert photo.recorded.camera.taken == "2012-03-04T05:06:07"


def test_a_stale_xmp_orientation_turns_nothing(save, xmp, looks_like_card):
    packet = xmp({"tiff:Orientation": "6"})
    for path in (save("a.jpg", xmp=packet), save("a.tif", tiffinfo={700: packet})):
        assert looks_like_card(read_photo(path, 32).image)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "GIF", "BMP", "JPEG2000", "WEBP", "HEIF"])
@pytest.mark.parametrize("name", ["photo", "photo.txt", "photo.cr2"])
def test_told_by_content(save, looks_like_card, format_name, name):
    assert looks_like_card(read_photo(save(name, format=format_name), 32).image)


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.jpg"), ("CMYK", "a.tif"), ("P", "a.png"), ("LAB", "a.tif")]
)
def test_colour_modes(save, card, looks_like_card, mode, name):
    assert looks_like_card(read_photo(save(name, card.convert(mode)), 32).image, tolerance=40)


def test_lab_greys_stay_grey_when_averaged(save):
    speckled = np.random.default_rng(0).integers(120, 136, (64, 64, 3), np.uint8)
    image = read_photo(save("a.tif", Image.fromarray(speckled).convert("LAB")), 8).image
    assert np.abs(np.asarray(image, int) - 128).max() < 6


def test_icc_profile_is_applied_and_a_broken_one_ignored(save, card, looks_like_card):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    blue_first = Image.merge("RGB", card.split()[::-1])
    assert looks_like_card(read_photo(save("a.jpg", blue_first, icc_profile=swapped), 32).image)
    assert looks_like_card(read_photo(save("b.jpg", icc_profile=profile[:150]), 32).image)


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [
        ("a.png", "<u2", 65535),
        ("a.tif", "<u2", 65535),
        ("a.tif", ">u2", 65535),
        ("a.tif", "<u2", 4095),
        ("a.jp2", "<u2", 65535),
        ("a.tif", "<i4", 65535),
        ("a.tif", "<f4", 1),
        ("a.tif", "<f4", 255),
    ],
)
def test_deep_grey_keeps_its_tones(save, name, dtype, white):
    tones = np.array([[0.1, 0.5, 0.8]]).repeat(64, 0).repeat(64, 1)
    image = read_photo(save(name, Image.fromarray((tones * white).astype(dtype))), 32).image
    assert [image.getpixel((x, 16))[0] for x in (16, 48, 80)] == pytest.approx(
        [26, 128, 204], abs=1
    )


def test_deep_grey_in_which_zero_is_white(save):
    path = save("a.tif", Image.fromarray(np.full((8, 8), 13107, np.uint16)), tiffinfo={262: 0})
    assert read_photo(path, 8).image.getpixel((0, 0)) == (204, 204, 204)


@pytest.mark.parametrize(("mode", "name"), [("RGBA", "a.png"), ("LA", "a.png"), ("RGBA", "a.gif")])
def test_transparency_shows_white(save, mode, name):
    assert (
        read_photo(save(name, Image.new(mode, (9, 9))), 4).image.getextrema() == ((255, 255),) * 3
    )


def test_first_full_page_of_a_tiff(save, card, looks_like_card):
    assert looks_like_card(read_photo(save("a.tif", append_images=[noise(300, 300)]), 32).image)
    card.encoderinfo = {"tiffinfo": {254: 0}}
    path = save("b.tif", noise(20, 20), append_images=[card], tiffinfo={254: 1})
    assert looks_like_card(read_photo(path, 32).image)


@pytest.mark.parametrize("size", [(257, 131), (250, 129), (255, 255)])
@pytest.mark.parametrize("levels", [1, 6])
def test_jpeg2000_of_any_size_and_depth(save, card, looks_like_card, size, levels):
    photo = read_photo(save("a.jp2", card.resize(size), num_resolutions=levels), 16)
    assert (photo.width, photo.height) == size
    assert 16 <= min(photo.image.size) <= 32 and looks_like_card(photo.image)


@pytest.mark.parametrize("bands", [3, 4])
def test_reducing_by_bands_equals_reducing_at_once(monkeypatch, bands):
    image = noise(301, 203, bands)
    whole = pixels.shrink(image, 30)
    monkeypatch.setattr(pixels, "_BAND_PIXELS", 5000)
    assert pixels.shrink(image, 30).tobytes() == whole.tobytes()


@pytest.mark.parametrize("progressive", [False, True])
def test_truncated_jpeg_gives_what_is_there(save, exif, progressive):
    path = save(image=noise(256, 256), exif=exif(Orientation=6), progressive=progressive)
    whole = read_photo(path, 32).image
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    difference = np.asarray(read_photo(path, 32).image, int) - whole
    assert np.abs(difference[:, -8:]).mean() <= 6


def test_jpeg_cut_before_its_picture_is_unreadable(save):
    path = save()
    content = path.read_bytes()
    path.write_bytes(content[: content.index(b"\xff\xda") + 14])
    with pytest.raises(UnreadablePhoto, match="cut off"):
        read_photo(path, 32)


def test_png_with_bad_text_chunks_is_kept(save, looks_like_card):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("note", "checksum")
    chunks.add_text("XML:com.adobe.xmp", "x" * 20_000_000, zip=True)
    path = save("a.png", pnginfo=chunks)
    path.write_bytes(path.read_bytes().replace(b"checksum", b"mismatch"))
    assert looks_like_card(read_photo(path, 32).image)


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "avif", "heic"])
def test_bad_exif_never_loses_the_photo(save, exif, looks_like_card, kind):
    path = save(f"a.{kind}", exif=exif(Make="Maker"))
    path.write_bytes(path.read_bytes().replace(b"MM\0*\0\0\0\x08", b"MM\0*\xff\xff\xff\x08"))
    assert looks_like_card(read_photo(path, 32).image)


@pytest.mark.parametrize(
    ("name", "content", "error", "reason"),
    [
        ("notes.txt", b"BMW service notes, and more", NotAPhoto, "not a photo"),
        ("empty.txt", b"", NotAPhoto, "not a photo"),
        ("clip.mp4", b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", NotAPhoto, "not a photo"),
        ("paper.pdf", b"%PDF-1.7", NotAPhoto, "not a photo"),
        ("figure.eps", b"%!PS-Adobe-3.0 EPSF-3.0", NotAPhoto, "not a photo"),
        ("figure.jpg", b"%!PS-Adobe-3.0 EPSF-3.0", UnreadablePhoto, "holds no image"),
        ("empty.JPG", b"", UnreadablePhoto, "empty"),
        ("zeros.jpg", b"\xff\xd8\xff" + bytes(999), UnreadablePhoto, "damaged"),
        ("zeros.nef", bytes(999), UnreadablePhoto, "damaged"),
        ("cut.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", UnreadablePhoto, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_say_why(tmp_path, name, content, error, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(error, match=reason) as raised:
        read_photo(tmp_path / name, 32)
    assert raised.value.path == tmp_path / name


def test_missing_files_and_pipes(tmp_path):
    with pytest.raises(UnreadablePhoto, match="no such file"):
        content_hash(tmp_path / "gone.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(NotAPhoto, match="not a regular file"):
        read_photo(tmp_path / "pipe.jpg", 32)


@pytest.mark.parametrize("side", [23_000, 2_000_000])
def test_over_the_pixel_limit(save, side):
    path = save("a.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + zlib.crc32(header).to_bytes(4) + content[33:])
    with pytest.raises(UnreadablePhoto, match="limit of 500 megapixels"):
        read_photo(path, 32)


def test_a_scan_over_pillows_limit_is_read_in_silence(save):
    path = save("a.tif", Image.new("1", (14_000, 14_000), 1), compression="group4")
    script = (
        "import sys, photolore.photos as photos; photo = photos.read_photo(sys.argv[1], 224);"
        "print(photo.width, {'rawpy', 'pillow_heif', 'numpy'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("14000 set()\n", "")


def test_damage_prints_nothing(save, exif):
    jpeg, tiff = save(exif=exif(Make="Maker")), save("a.tif", compression="tiff_lzw")
    jpeg.write_bytes(jpeg.read_bytes().replace(b"MM\0*\0\0\0", b"MM\0*\xff\xff\xff"))
    tiff.write_bytes(tiff.read_bytes()[:20] + b"\xff" * 40 + tiff.read_bytes()[60:])
    script = (
        "import sys, photolore.photos as photos\n"
        "photos.read_photo(sys.argv[1], 32)\n"
        "try: photos.read_photo(sys.argv[2], 32)\n"
        "except photos.UnreadablePhoto as error: print(error.reason[:7])"
    )
    command = [sys.executable, "-c", script, jpeg, tiff]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("damaged\n", "")


def test_giants_are_decoded_one_at_a_time():
    budget, inside, peaks = pixels.MemoryBudget(100), [], []

    def work(size):
        with budget.holding(size):
            inside.append(min(size, 100))
            threading.Event().wait(0.002)
            peaks.append(sum(inside))
            inside.remove(min(size, 100))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [10, 500, 60, 60, 30, 10] * 5))
    assert max(peaks) == 100


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp", "heic"])
def test_pixel_hash_ignores_metadata(save, exif, card, kind):
    plain, captioned = save(f"a.{kind}"), save(f"b.{kind}", exif=exif(ImageDescription="Harbour"))
    other = save(f"c.{kind}", card.rotate(180))
    hashes = [read_photo(path, 32).pixel_hash for path in (plain, captioned, other)]
    assert hashes[0] == hashes[1] != hashes[2] and len(hashes[0]) == 16
    assert content_hash(plain) != content_hash(captioned)
    assert content_hash(plain) == content_hash(save(f"copy.{kind}"))


def test_preview_drops_comments_and_never_enlarges(save):
    jpeg = preview(save(comment="private"), 1000)
    assert b"private" not in jpeg and Image.open(io.BytesIO(jpeg)).size == (192, 128)
