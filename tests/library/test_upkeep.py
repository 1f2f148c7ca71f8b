import shutil

import pytest

from photolore import Library, PhotoloreError
from tests.pictures import LISBON, save_photo


def names(library):
    return [record.path.name for record in library.records()]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_offline_folder_forgets_nothing(library, folder, mount_point_stays):
    library.index(folder)
    away = folder.rename(folder.with_name("away"))
    if mount_point_stays:
        folder.mkdir()
    assert (
        library.index(folder).offline
        == library.prune().kept
        == library.status().offline
        == [folder]
    )
    assert len(names(library)) == 3 and library.show(folder / "cat.jpg").width == 451
    away.replace(folder)
    assert library.index(folder).unchanged == 3


def test_a_deleted_file_leaves_the_results_and_only_prune_drops_it(library, folder):
    library.index(folder)
    (folder / "cat.jpg").unlink()
    assert library.index(folder).missing == library.status().missing == 1
    assert names(library) == ["coffee.jpg", "rocket.jpg"]
    assert library.show(folder / "cat.jpg").width == 451
    assert (library.prune().photos, library.status().missing) == (1, 0)
    with pytest.raises(PhotoloreError):
        library.show(folder / "cat.jpg")


def test_labels_survive_prune_and_return_with_the_photo(library, folder):
    library.index(folder)
    library.label(folder / "cat.jpg", place="Lisbon", note="On the back")
    away = folder.rename(folder.with_name("away"))
    assert library.prune(offline=True).photos == 3
    assert (library.status().photos, library.status().folders) == (0, [])
    library.index(away)
    record = library.show(away / "cat.jpg")
    assert (record.where.source, record.entered.note) == ("person", "On the back")


@pytest.mark.parametrize("pruned_first", [False, True])
def test_forget_leaves_no_trace_in_the_file(library, folder, pruned_first):
    secret = save_photo(folder / "private-matter" / "x.jpg", "stars", caption="a secret caption")
    library.index(folder)
    library.label(secret, note="a secret note")
    if pruned_first:
        secret.unlink()
        library.prune()
    assert library.forget(secret.parent).photos == 1
    left = b"".join(path.read_bytes() for path in library.path.parent.glob("library.sqlite*"))
    assert b"a secret" not in left and b"private-matter" not in left
    assert len(names(library)) == 3 and secret.exists() != pruned_first
    assert library.history() == []


def test_forget_takes_back_what_a_photo_told_its_album(library, tmp_path):
    anchor = save_photo(tmp_path / "x" / "1.jpg", "cat", "2008:05:30 15:00:00", LISBON)
    save_photo(tmp_path / "x" / "2.jpg", "coffee", "2008:05:30 15:01:00")
    library.index(tmp_path / "x")
    assert library.status().place_sources == {"camera": 1, "album": 1}
    library.forget(anchor)
    assert library.status().place_sources == {"model": 1}


def test_forget_spares_copies_elsewhere_and_folders_of_like_name(library, folder):
    twin = shutil.copytree(folder, folder.with_name("photos2"), ignore=lambda *_: ["rocket.jpg"])
    library.index(folder, twin)
    removed = library.forget(folder)
    assert (removed.files, removed.photos, len(removed.kept)) == (3, 1, 2)
    assert [record.path.parent for record in library.records()] == [twin, twin]
    with pytest.raises(PhotoloreError, match="holds nothing"):
        library.forget(folder)


def test_a_backup_opens_as_a_library(library, folder, tmp_path):
    library.index(folder)
    library.label(folder / "cat.jpg", date="May 1971")
    library.backup(tmp_path / "copy.sqlite")
    assert Library(tmp_path / "copy.sqlite").show(folder / "cat.jpg").when.date == "1971-05"


def test_a_folder_unplugged_during_a_run_loses_nothing(library, folder):
    library.index(folder)
    for number in range(1, 30):
        save_photo(folder / f"{number}.jpg", "motorcycle", crop=number)
    away = folder.with_name("away")
    library.watch(lambda *_: folder.exists() and folder.rename(away))
    report = library.index(folder)
    assert not report.skipped and set(names(library)) > {"cat.jpg", "coffee.jpg", "rocket.jpg"}
    away.rename(folder)
    assert Library(library.path).index(folder).encoded == 29 - report.encoded
    assert (library.status().photos, library.status().missing) == (32, 0)
