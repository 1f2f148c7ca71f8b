import signal
import subprocess
import sys

import pytest

from photolore.export import ExportError, write_file
from photolore.photos import walk


def test_a_photo_a_sidecar_or_the_library_is_never_overwritten(library, box, run):
    (box / "renamed.csv").write_bytes((box / "camera.jpg").read_bytes())
    (box / "link.csv").symlink_to(library.path)
    library.export_xmp(beside=True)
    for name in ["camera.jpg", "renamed.csv", "link.csv", "camera.jpg.xmp", library.path]:
        before = (box / name).read_bytes()
        result = run("export", "--format", "csv", "--out", box / name, status=1)
        assert "Name another file" in result.stderr
        assert (box / name).read_bytes() == before
    with pytest.raises(ExportError, match="library"):
        write_file(f"{library.path}-wal", "text")
    run("show", box / "camera.jpg", "--report", box / "camera.jpg", status=1)


def test_a_failure_keeps_the_earlier_export(tmp_path):
    def failing():
        yield "new"
        raise ExportError("no more")

    write_file(tmp_path / "a.csv", ["old", "er"])
    with pytest.raises(ExportError, match="no more"):
        write_file(tmp_path / "a.csv", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]
    with pytest.raises(ExportError, match=r"missing/a\.csv: no such file"):
        write_file(tmp_path / "missing" / "a.csv", "text")


def test_a_kill_keeps_the_earlier_file_and_leaves_nothing_to_index(tmp_path):
    sidecar = tmp_path / "a.jpg.xmp"
    sidecar.write_text("old")
    script = (
        "import os, pathlib, sys\n"
        "from photolore.export.files import replace_file\n"
        "def chunks():\n"
        "    yield 'new' * 100_000\n"
        "    os.kill(os.getpid(), 9)\n"
        "replace_file(pathlib.Path(sys.argv[1]), chunks())"
    )
    done = subprocess.run([sys.executable, "-c", script, sidecar], check=False)
    assert done.returncode == -signal.SIGKILL
    assert sidecar.read_text() == "old" and list(walk(tmp_path)) == []


@pytest.mark.parametrize(
    "words",
    [
        "xmp",
        "xmp --beside --out a",
        "csv --beside",
        "csv --json",
        "kml",
        "csv --query=",
        "xmp --out -",
    ],
)
def test_wrong_usage(run, words):
    run("export", "--format", *words.split(), status=2)


def test_a_missing_library_prints_no_half_document(run, tmp_path):
    for format in ("csv", "geojson"):
        assert run("export", "--format", format, status=1).stdout == ""
    run("export", "--format", "csv", "--out", tmp_path / "a.csv", status=1)
    assert not (tmp_path / "a.csv").exists()


def test_a_csv_file_tells_excel_that_it_is_utf8(run, box, tmp_path):
    run("export", "--format", "csv", "--out", tmp_path / "a.csv")
    piped = run("export", "--format", "csv").stdout_bytes
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + piped
