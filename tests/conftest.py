import logging
import os
from pathlib import Path

import pytest

import photolore  # noqa: F401  (turns the libraries' analytics off before any test imports them)

DATA = Path(os.environ.get("PHOTOLORE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of public photos and tables, which is not part of the repository."""
    if not DATA.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the public test data is not at {DATA}; set PHOTOLORE_DATA")
    return DATA


@pytest.fixture(scope="session")
def encoder():
    from photolore.encoder import Encoder

    return Encoder()


@pytest.fixture(autouse=True)
def _no_default_library(tmp_path, monkeypatch):
    """No test may reach the library of the person who runs it."""
    monkeypatch.setenv("PHOTOLORE_LIBRARY", str(tmp_path / "library.sqlite"))


@pytest.fixture
def library(encoder, monkeypatch):
    """A library with no file yet. It shares the `encoder` fixture, which is loaded already."""
    from photolore.library import Library, choice

    monkeypatch.setattr(
        choice, "Encoder", lambda n: encoder if n == encoder.name else type(encoder)(n)
    )
    with Library() as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    """Real photos with no metadata: cat.jpg, coffee.jpg and rocket.jpg."""
    from tests.pictures import save_photo

    for name in ("cat", "coffee", "rocket"):
        save_photo(tmp_path / "photos" / f"{name}.jpg", name)
    return tmp_path / "photos"


@pytest.fixture
def run(library):
    """Runs a command line in this process, checks its exit status and returns click's result."""
    from click.testing import CliRunner

    from photolore.cli import main

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    yield invoke
    log = logging.getLogger("photolore")
    log.handlers, log.propagate = [], True


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """A folder with a random CLIP, small enough to convert in seconds."""
    from tests.pictures import save_tiny_clip

    return save_tiny_clip(tmp_path_factory.mktemp("tiny-clip"))
