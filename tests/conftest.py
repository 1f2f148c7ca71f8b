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
