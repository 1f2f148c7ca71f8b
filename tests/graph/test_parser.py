import json

import numpy as np
import pytest

from photolore.graph.parser import RuleError, parse_rules
from photolore.graph.rules import Rules, Value

RULES = """\
# A comment.
features image.
categorical scene: beach | shore as "sandy beach", "market/outdoor".
boolean attribute: sunny, "very hot", café,.
factor image * scene.
factor scene * attribute.
factor attribute * attribute sparse.
factor scene(shore) * attribute("very hot") = 2.5.
factor attribute(sunny) = -1.
normalise scene.
"""


def test_rules_generate_the_graph():
    rules = parse_rules(RULES)
    assert rules.kinds[0].values[0] == Value("beach", ("shore",), "sandy beach")
    graph = rules.blank_graph(4)
    assert (graph.categoricals, graph.normalised) == ((slice(0, 2),), True)
    assert graph.bias.tolist() == [0, 0, -1, 0, 0]
    assert np.argwhere(graph.links == 2.5).tolist() == [[0, 3], [3, 0]]
    assert np.count_nonzero(graph.links) == 2


def test_only_declared_weights_that_are_not_fixed_are_learnable():
    rules = parse_rules(RULES)
    learnable = rules.learnable()
    assert learnable.features.tolist() == [True, True, False, False, False]
    assert learnable.bias.tolist() == [True, True, False, True, True]
    assert np.argwhere(np.triu(learnable.links)).tolist() == [
        [0, 2],
        [0, 4],
        [1, 2],
        [1, 3],
        [1, 4],
    ]
    assert rules.learnable(sparse_links=True).links[2:, 2:].sum() == 6


def test_rules_survive_json():
    rules = parse_rules(RULES)
    assert Rules.from_json(json.loads(json.dumps(vars(rules)))) == rules


def test_an_including_file_adds_labels_and_factors():
    text = "include base.\r\nboolean attribute: foggy.\r\nfactor attribute(foggy) = 1."
    rules = parse_rules(text, {"base": lambda: parse_rules(RULES)})
    assert rules.blank_graph(1).bias.tolist() == [0, 0, -1, 0, 0, 1]


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("factor scene * atribute.", 16, "did you mean 'attribute'"),
        ("factor scene(beech) = 1.", 14, "did you mean 'beach'"),
        ("factor scene attribute.", 14, r"expected .*'\*'.* not 'attribute'"),
        ("factor scene * attribute", 25, "expected"),
        ('boolean attribute: "open.', 20, "quote is not closed"),
        ("boolean attribute: a; b.", 21, "unexpected ';'"),
        ("boolean attribute: sunny.", 20, "declared twice"),
        ('boolean attribute: " ".', 20, "cannot be empty"),
        ("boolean scene: park.", 1, "not declared boolean"),
        ("categorical basic: a, b.", 1, "only one categorical"),
        ("factor scene * scene.", 1, "only one scene holds"),
        ("factor attribute(sunny) * attribute(sunny).", 1, "itself"),
        ("factor scene * attribute sparse.", 26, "two Boolean kinds"),
        ("factor image * scene = 1.", 24, "learned weight"),
        ("factor image.", 1, "needs a label"),
        ("factor attribute = 1e999.", 20, "between -30 and 30"),
        ("normalise attribute.", 11, "only categorical"),
        ("features pixels.", 10, "already called"),
    ],
)
def test_errors_point_at_the_line_and_column(line, column, message):
    with pytest.raises(RuleError, match=f"^line 11, column {column}: .*{message}"):
        parse_rules(RULES + line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no labels"),
        ("include other.", "cannot include 'other'"),
        ("boolean a: " + ", ".join(f"n{n}" for n in range(5001)) + ".", "at most 5000"),
    ],
    ids=["empty", "include", "large"],
)
def test_unusable_files_are_refused(text, message):
    with pytest.raises(RuleError, match=message):
        parse_rules(text)
