import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

pillow_heif.register_heif_opener()  # for writing test files; reading does not need it

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photolore": "urn:photolore:xmp:1",
}


@pytest.fixture
def card():
    """A 192 by 128 picture with red, green, blue and white quarters, in reading order."""
    quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
    return Image.fromarray(quarters.repeat(64, 0).repeat(96, 1))


@pytest.fixture
def looks_like_card():
    def check(image, tolerance=30):
        width, height = image.size
        seen = [image.getpixel((width * x // 4, height * y // 4)) for y in (1, 3) for x in (1, 3)]
        wanted = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)]
        return image.mode == "RGB" and np.abs(np.subtract(seen, wanted)).max() <= tolerance

    return check


@pytest.fixture
def exif():
    """Build EXIF from tag names."""

    def build(**tags):
        block = Image.Exif()
        for name, value in tags.items():
            if name.startswith("GPS"):
                block.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS[name]] = value
            elif name in ("DateTimeOriginal", "DateTimeDigitized", "FileSource"):
                block.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base[name]] = value
            else:
                block[ExifTags.Base[name]] = value
        return block.tobytes()

    return build


@pytest.fixture
def xmp():
    """Build an XMP packet from {qualified name: text, or a list for a bag}."""

    def build(properties):
        body = ""
        for name, value in properties.items():
            if isinstance(value, list):
                value = f"<rdf:Bag>{''.join(f'<rdf:li>{v}</rdf:li>' for v in value)}</rdf:Bag>"
            body += f"<{name}>{value}</{name}>"
        bound = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
        return (
            f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {bound}>'
            f'<rdf:Description rdf:about="">{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
        ).encode()

    return build


@pytest.fixture
def save(tmp_path, card):
    def write(name="photo.jpg", image=card, **options):
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return write
