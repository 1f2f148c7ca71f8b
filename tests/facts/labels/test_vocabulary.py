import csv
import subprocess
import sys

import numpy as np
import pytest

from photolore.facts.labels import KINDS, LabelModel, UnknownLabelError, pack, unpack
from photolore.facts.labels.model import ASSETS
from photolore.graph.parser import parse_rules


@pytest.fixture(scope="module")
def vocabulary():
    return LabelModel.from_bytes((ASSETS / "default.npz").read_bytes()).vocabulary


@pytest.mark.parametrize("name", ["prior.npz", "default.npz"])
def test_shipped_weights_belong_to_the_shipped_rules(name):
    rules = parse_rules((ASSETS / "default.rules").read_text(encoding="utf-8"))
    assert LabelModel.from_bytes((ASSETS / name).read_bytes()).rules == rules


def test_all_of_suns_names_are_known(vocabulary, data):
    assert [len(vocabulary.names(kind)) for kind in KINDS] == [416, 16, 102, 232]
    with (data / "vocabulary" / "sun397_hierarchy.csv").open() as file:
        assert {row["category"] for row in csv.DictReader(file)} < set(vocabulary.names("scene"))
    attributes = (data / "vocabulary" / "sun_attribute_names.txt").read_text().splitlines()
    assert len({vocabulary.index("attribute", name) for name in attributes}) == 102


@pytest.mark.parametrize("typed", ["Market/Outdoor", " market_outdoor ", "outdoor market"])
def test_names_are_found_as_people_type_them(vocabulary, typed):
    assert vocabulary.labels[vocabulary.index("scene", typed)] == ("scene", "market/outdoor")


@pytest.mark.parametrize(
    ("kind", "typed", "hint"),
    [
        ("scene", "kichen", "'kitchen'"),
        ("affordance", "baseball", "'playing baseball'"),
        ("scene", "sunny", "the attribute 'sunny'"),
    ],
)
def test_unknown_names_get_suggestions(vocabulary, kind, typed, hint):
    with pytest.raises(UnknownLabelError, match=f"did you mean.*{hint}"):
        vocabulary.index(kind, typed)


def test_loading_names_imports_nothing_heavy():
    code = (
        "import sys; from photolore.facts.labels.model import ASSETS, LabelModel;"
        "LabelModel.from_bytes((ASSETS / 'default.npz').read_bytes()).vocabulary.find('', '');"
        "sys.exit(bool({'numba', 'scipy', 'lark', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_packing_keeps_order_certainty_and_both_ends():
    small = np.geomspace(1e-5, 0.5, 2000)
    chances = np.concatenate([[0, 1e-20], small, 1 - small[::-1], [1 - 1e-7, 1]]).astype(np.float32)
    codes = pack(chances)
    assert codes.dtype == np.uint8
    assert (np.diff(codes.astype(int)) >= 0).all()
    assert codes[[0, 1, -2, -1]].tolist() == [0, 1, 254, 255]
    assert unpack(codes)[[0, -1]].tolist() == [0, 1]
    np.testing.assert_allclose(unpack(codes), chances, atol=0.007)
    np.testing.assert_allclose(unpack(pack(small)), small, rtol=0.12)
