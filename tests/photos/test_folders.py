import os
from pathlib import Path

import pytest

from photolore.photos import Found, Unlisted, UnreadablePhoto, found, read_photo, walk

LONG = "Screenshot_20220207_102421_com.example.android.app"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x")


def listed(folder, exclude=()):
    entries = (entry for entry in walk(folder, exclude) if isinstance(entry, Found))
    return [entry.path.relative_to(folder).as_posix() for entry in entries]


def test_order_and_junk(tmp_path):
    wanted = [".dotted.jpg", "b.jpg", "no suffix", "a/z.txt", "a/deep/c.jpg", "c/a.jpg"]
    make(tmp_path, *reversed(wanted), "._b.jpg", "b.xmp", "album.json", "Thumbs.db", "clip.THM")
    folders = ["@eaDir", "$RECYCLE.BIN", "#recycle", ".Trash-1000", ".thumbnails", "P.lrdata"]
    make(tmp_path, *(f"a/{folder}/x.jpg" for folder in folders), ".trashed-1-x.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    assert listed(tmp_path) == wanted
    assert listed(tmp_path / "a" / ".thumbnails") == ["x.jpg"]


@pytest.mark.parametrize(
    "pattern",
    [
        *["Private [[]1]", "Private [1]", "private*", "Private [1]/", "trip/Private [1]"],
        *["./trip/Private*/*", "**/Private*/**", "*.PNG", "photos/trip/Private [1]"],
        "{root}/trip/Private [1]",
    ],
)
def test_exclude_as_people_type_it(tmp_path, monkeypatch, pattern):
    root = tmp_path / "photos"
    make(root, "trip/a.jpg", "trip/Private [1]/b.png")
    (root / "shortcut").symlink_to(root / "trip" / "Private [1]")
    monkeypatch.chdir(tmp_path)
    for folder in (root, Path("photos")):
        assert listed(folder, [pattern.format(root=root)]) == ["trip/a.jpg"]


def test_exclude_ignores_the_folders_above(tmp_path):
    make(tmp_path, "old/a.jpg")
    assert listed(tmp_path / "old", ["*old*"]) == ["a.jpg"]


def test_links_are_followed_once_and_never_upwards(tmp_path):
    root = tmp_path / "root"
    make(tmp_path, "root/real/a.jpg", "elsewhere/b.jpg", "neighbour/c.jpg")
    links = {"alias": "real", "real/loop": "..", "up": "..", "out": "../elsewhere", "knot": "knot"}
    links |= {"out again": "../elsewhere", "out/self": ".", "dangling.jpg": "gone.jpg"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert listed(root) == ["out/b.jpg", "real/a.jpg"]
    unlisted = [entry.path.name for entry in walk(root) if isinstance(entry, Unlisted)]
    assert unlisted == ["dangling.jpg", "knot"]


def test_a_missing_folder_is_reported(tmp_path):
    assert list(walk(tmp_path / "gone")) == [
        Unlisted(tmp_path / "gone", "no such file or directory")
    ]
    with pytest.raises(UnreadablePhoto, match="no such file"):
        found(tmp_path / "gone.jpg")


def test_names_that_are_not_utf8(tmp_path, save, xmp):
    path = save(os.fsdecode(b"caf\xe9.jpg"))
    path.with_suffix(".xmp").write_bytes(xmp({"photoshop:City": "Wien"}))
    (entry,) = walk(tmp_path)
    assert read_photo(entry.path, 32, entry.sidecars).recorded.sidecar.place == "Wien"


@pytest.mark.parametrize(
    ("photo", "sidecar", "decoy"),
    [
        ("a.jpg", "a.jpg.xmp", "a.png.xmp"),
        ("a.b.CR2", "a.b.XMP", "a.xmp"),
        ("a.jpg", "a.jpg.json", "a.jpg(1).json"),
        ("a.jpg", "a.json", "metadata.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json", "a.png.json"),
        ("a.jpg", "a.jpg.suppl.json", "a.jpg.other.json"),
        ("a(1).jpg", "a.jpg(1).json", "a.jpg.json"),
        ("a(1).jpg", "a(1).jpg.json", "a.jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json", "a.jpg.supplemental-metadata.json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json", "b.jpg.json"),
        ("a-bearbeitet(1).jpg", "a.jpg(1).json", "a.jpg.json"),
        ("a(1)-edited.jpg", "a.jpg(1).json", "a.jpg.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json", f"{LONG[:40]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json", f"{LONG[:46]}.json"),
        (f"{LONG[:43]}.jpg", f"{LONG[:43]}.jp.json", "b.json"),
    ],
)
def test_sidecar_names(tmp_path, photo, sidecar, decoy):
    make(tmp_path, photo, sidecar, decoy)
    (entry,) = walk(tmp_path)
    assert entry.sidecars == (tmp_path / sidecar,)
    assert found(tmp_path / photo) == entry


def test_stamp_follows_the_file_and_its_sidecars(tmp_path):
    photo, sidecar = tmp_path / "a.jpg", tmp_path / "a.xmp"
    stamps = []
    for change in (
        lambda: make(tmp_path, "a.jpg"),
        lambda: os.utime(photo, ns=(0, 10**9)),
        lambda: make(tmp_path, "a.xmp"),
        lambda: os.utime(sidecar, ns=(0, 10**9)),
        lambda: sidecar.rename(tmp_path / "a.json"),
        (tmp_path / "a.json").unlink,
    ):
        change()
        stamps.append(next(walk(tmp_path)).stamp)
    assert len(set(stamps)) == 5 and stamps[-1] == stamps[1]
