import json
import os
import shutil
import subprocess

import pytest

from tests.pictures import LISBON, save_photo


@pytest.fixture
def box(library, tmp_path):
    """An indexed folder: camera.jpg has a date and a position, the scans have nothing."""
    box = tmp_path / "private box"
    save_photo(box / "camera.jpg", "coffee", taken="2003:05:04 10:11:12", position=LISBON)
    save_photo(box / "scans" / "cat.jpg", "cat")
    save_photo(box / "scans" / "rocket.jpg", "rocket")
    library.index(box)
    return box


@pytest.fixture(scope="session")
def exiftool():
    """Runs exiftool on a file. With no arguments, returns the tags that it reads."""
    if not shutil.which("exiftool"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("exiftool is not installed")

    def call(path, *changes):
        arguments = [*changes, "-overwrite_original"] if changes else ["-json", "-n", "-G1"]
        done = subprocess.run(["exiftool", *arguments, path], capture_output=True, check=True)
        if changes:
            return None
        tags = json.loads(done.stdout)[0]
        assert "ExifTool:Warning" not in tags
        return {name[4:]: value for name, value in tags.items() if name.startswith("XMP-")}

    return call
