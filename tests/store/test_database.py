import sqlite3
import stat
from collections import namedtuple
from contextlib import closing

import psutil
import pytest

from photolore.store import Store, StoreError


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "new" / "library.sqlite")
    store.create()
    return store


def test_the_file_and_its_log_are_for_the_owner_only(store):
    store.put_setting("a", "b")
    assert store.value("PRAGMA journal_mode") == "wal"
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.path.parent.iterdir()} == {0o600}


def test_a_newer_format_is_refused_with_advice(store):
    store.all("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match=r"format 2.*Upgrade"):
        Store(store.path).setting("a")


def test_other_files_are_refused_and_left_alone(tmp_path):
    text, database = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("not a database, but long enough to have a header " * 5)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(StoreError, match="not a photolore library"):
            Store(path).create() or Store(path).setting("a")
        assert path.read_bytes() == before


def test_reading_does_not_create_a_library(tmp_path):
    with pytest.raises(StoreError, match="no library"):
        Store(tmp_path / "typo.sqlite").setting("a")
    assert not list(tmp_path.iterdir())


def test_a_reader_sees_the_last_commit_while_another_writes(store):
    store.put_setting("a", "old")
    with store.writing():
        store.put_setting("a", "new")
        assert Store(store.path).setting("a") == "old"
    assert Store(store.path).setting("a") == "new"


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.writing():
        store.put_setting("a", "half")
        raise KeyboardInterrupt
    assert store.setting("a") is None


def test_durable_writes_wait_for_the_disk(store):
    with store.writing(durable=True):
        assert store.value("PRAGMA synchronous") == 2


def test_a_full_disk_is_explained(store):
    store.all(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")
    with pytest.raises(StoreError, match="Free some space"):
        store.put_setting("a", "x" * 1_000_000)
    assert store.value("PRAGMA integrity_check") == "ok"


def test_a_backup_is_whole_private_and_overwrites_nothing(store, tmp_path):
    store.put_setting("a", "b")
    store.backup(tmp_path / "copy.sqlite")
    assert Store(tmp_path / "copy.sqlite").setting("a") == "b"
    assert stat.S_IMODE((tmp_path / "copy.sqlite").stat().st_mode) == 0o600
    with pytest.raises(StoreError, match="exists"):
        store.backup(store.path)
    with pytest.raises(StoreError, match="Cannot write the backup"):
        store.backup(tmp_path / "no folder" / "copy.sqlite")


def test_a_network_share_is_refused_with_advice(tmp_path, monkeypatch):
    Mount = namedtuple("Mount", "mountpoint fstype opts")
    mounts = [Mount("/", "ext4", "rw"), Mount(str(tmp_path / "nas"), "nfs4", "rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(StoreError, match=r"network share.*local disk"):
        Store(tmp_path / "nas" / "library.sqlite").create()
    Store(tmp_path / "nasty" / "library.sqlite").create()
