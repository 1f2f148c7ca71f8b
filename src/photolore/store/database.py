"""The library's SQLite file: opening it safely, transactions and copies."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil

from photolore.errors import PhotoloreError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"PhLo")
BUSY_SECONDS = 120
# SQLite's write-ahead log needs memory shared by all who use the file, which these cannot give.
NETWORK_FILE_SYSTEMS = {
    "afpfs", "afs", "ceph", "cifs", "davfs", "fuse.glusterfs", "fuse.rclone", "fuse.sshfs",
    "lustre", "nfs", "nfs4", "smb3", "smbfs", "webdav",
}  # fmt: skip

# In SQL: one parameter that stands for a whole list, passed through `listed`.
LIST = "(SELECT value FROM json_each(?))"
REVISION = "(SELECT value FROM settings WHERE name = 'revision')"


class StoreError(PhotoloreError):
    """The library file cannot be opened, read or written."""


def listed(ids: Iterable[int]) -> str:
    return json.dumps([int(item) for item in ids])


class Database:
    """One library file. Each thread gets its own connection, so readers never wait."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = threading.local()

    def exists(self) -> bool:
        return self.path.exists() and (self.path.is_dir() or self.path.stat().st_size > 0)

    def create(self) -> None:
        """Make the file, for its owner's eyes only, unless it is there."""
        if not self.exists():
            refuse_network_share(self.path)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
            self.path.chmod(0o600)
            with self._explained():
                self._thread.connection = self._connect()

    def close(self) -> None:
        """Close this thread's connection. Those of other threads close when the threads end."""
        if connection := vars(self._thread).pop("connection", None):
            connection.close()

    def all(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def each(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Rows one at a time. Finish reading them before writing."""
        with self._explained():
            yield from self._connection.execute(sql, parameters)

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.all(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def run(self, sql: str, *parameters: object) -> int:
        """Change rows and count them."""
        with self.writing():
            return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.writing():
            self._connection.executemany(sql, rows)

    @property
    def revision(self) -> int:
        """Rises with every write, by any process."""
        return self.value(f"SELECT {REVISION}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All reads inside see one moment."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self, durable: bool = False) -> Iterator[None]:
        """All writes inside happen, or none. `durable` ones also survive a power cut."""
        with self._explained():
            outermost = not self._connection.in_transaction
            if outermost:
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._transaction("BEGIN IMMEDIATE"):
            if outermost:
                self.all("UPDATE settings SET value = value + 1 WHERE name = 'revision'")
            yield

    def compact(self) -> None:
        """Give free pages back and empty the log, which may still hold deleted data."""
        with self._explained():
            self._connection.executescript(
                "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)"
            )

    def backup(self, target: Path) -> None:
        """Copy one moment of the library to a new file, while others go on using it."""
        source = self._connection
        if os.path.lexists(target):
            raise StoreError(f"{target} exists. Name a new file, or delete that one first.")
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            partial.touch(0o600)
            with closing(sqlite3.connect(partial)) as copy:
                source.backup(copy)
            partial.replace(target)
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise StoreError(f"Cannot write the backup {target}: {reason}.") from error
        finally:
            if os.path.lexists(partial):
                partial.unlink()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._explained():
            connection = self._connection
            if connection.in_transaction:
                yield
                return
            connection.execute(begin)
            with connection:  # commits, or rolls back
                yield

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._thread, "connection"):
            if not self.exists():
                raise StoreError(f"There is no library at {self.path}. Index a folder first.")
            refuse_network_share(self.path)
            with self._explained():
                self._thread.connection = self._connect()
        return self._thread.connection

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None)
        try:
            if not _has_tables(connection):
                _lay_out(connection)
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise StoreError(f"{self.path} is a database, but not a photolore library.")
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise StoreError(
                    f"{self.path} has format {found}, and this photolore reads up to {FORMAT}. "
                    "Upgrade photolore, or name another file with --library."
                )
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in _ADVICE:
                raise
            raise StoreError(f"Cannot use {self.path}: {error}. {_ADVICE[code]}") from error


_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another program is holding it; try again when that has finished.",
    sqlite3.SQLITE_CANTOPEN: "Check that it is a file and that you may read and write it.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup.",
    sqlite3.SQLITE_FULL: "Free some space and run the command again; finished work is kept.",
    sqlite3.SQLITE_IOERR: "Check that its disk is connected and not full; finished work is kept.",
    sqlite3.SQLITE_NOTADB: "It is not a photolore library; name another file with --library.",
    sqlite3.SQLITE_READONLY: "Check that you may write to it and to its folder.",
}


def _has_tables(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])


def _lay_out(connection: sqlite3.Connection) -> None:
    schema = (Path(__file__).parent / "schema.sql").read_text("utf-8")
    # Large pages waste little on rows of one or two kilobytes.
    connection.executescript("PRAGMA page_size = 32768; PRAGMA auto_vacuum = INCREMENTAL")
    try:
        connection.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema}"
            f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"
        )
    except sqlite3.OperationalError:
        connection.rollback()
        if not _has_tables(connection):  # otherwise another process was quicker
            raise


def refuse_network_share(path: Path) -> None:
    path = path.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    remote = mount and (mount.fstype in NETWORK_FILE_SYSTEMS or "remote" in mount.opts.split(","))
    if remote or path.drive.startswith("\\\\"):
        raise StoreError(
            f"{path} is on a network share, where SQLite can corrupt it. Keep the library on a "
            "local disk (--library); the photos can stay on the share, and so can backups."
        )
