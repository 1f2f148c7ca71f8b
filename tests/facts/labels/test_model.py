import io

import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

from photolore.encoder import Encoder, unit
from photolore.facts.labels import Label, LabelModel, LabelModelError
from tests.graph.enumeration import probabilities, worlds

SMALL = """
categorical scene: beach, kitchen.
boolean attribute: sunny, warm, dry.
factor scene(beach) * attribute(sunny) = 3.
factor attribute(sunny) * attribute(warm) = 6.
factor attribute = -3.
"""
CYCLE = "factor attribute(dry) * attribute = 1."


@pytest.fixture(scope="module")
def model(encoder):
    return LabelModel.default(encoder)


@pytest.fixture(scope="module")
def vectors(encoder):
    photos = (samples.chelsea(), samples.page(), samples.coffee())
    return encoder.embed_images(Image.fromarray(photo).convert("RGB") for photo in photos)


def nothing_known(model, photos):
    return np.full((photos, len(model.vocabulary)), -1, np.int8)


def test_ordinary_photos_get_fitting_and_unsaturated_labels(model, vectors):
    marginals, vocabulary = model.marginals(vectors), model.vocabulary
    scenes = marginals[:, vocabulary.span("scene")]
    cat, page, cup = (vocabulary.names("scene")[scene] for scene in scenes.argmax(axis=1))
    assert (cat, page) == ("closeup/animal", "document")
    assert cup in ("coffee_shop", "closeup/food")
    assert marginals[2, vocabulary.index("affordance", "drinking coffee")] > 0.3
    assert marginals[:, vocabulary.index("attribute", "snow")].max() < 0.05
    assert ((marginals > 0) & (marginals < 1)).all()
    np.testing.assert_allclose(scenes.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(model.marginals(vectors[1:2])[0], marginals[1], rtol=1e-5)


def test_a_persons_label_is_certain_and_spreads(model, vectors):
    index, known = model.vocabulary.index, nothing_known(model, 3)
    known[0, index("scene", "ski_slope")] = 1
    known[1, index("attribute", "sunny")] = 0
    known[2, index("basic", "home or hotel")] = 1
    marginals = model.marginals(vectors, known)
    assert (marginals[known >= 0] == known[known >= 0]).all()
    assert marginals[0, index("scene", "beach")] == 0
    skiing = index("affordance", "skiing")
    assert marginals[0, skiing] > 100 * model.marginals(vectors)[0, skiing]
    assert marginals[2, index("scene", "coffee_shop")] < 0.1


def test_joint_tables_agree_with_the_marginals(model, vectors):
    names = [
        ("scene", "coffee_shop"),
        ("scene", "bar"),
        ("attribute", "foliage"),
        ("attribute", "leaves"),
    ]
    columns = [model.vocabulary.index(*name) for name in names]
    assignments, p = model.joint(vectors, None, columns)
    marginals = model.marginals(vectors)[:, columns]
    np.testing.assert_allclose(p @ assignments, marginals, atol=1e-6)
    assert not assignments[:, :2].all(axis=1).any()
    assert p[0] @ assignments[:, 2:].all(axis=1) > 2 * marginals[0, 2] * marginals[0, 3]


@pytest.mark.parametrize(("text", "tolerance"), [(SMALL, 1e-6), (SMALL + CYCLE, 0.015)])
def test_a_strongly_linked_pair_gets_its_enumerated_probability(encoder, vectors, text, tolerance):
    model = LabelModel.from_rules(text, encoder)
    every, exact = worlds(model.graph), probabilities(model.graph, vectors[0] - model.centre)
    assignments, p = model.joint(vectors[:1], None, [2, 3])
    both = p[0] @ assignments.all(axis=1)
    assert both == pytest.approx(exact @ every[:, 2:4].all(axis=1), abs=tolerance)
    assert both > np.prod(exact @ every[:, 2:4]) + 0.03


def test_a_rule_file_can_add_to_the_default(model, encoder, vectors):
    text = 'include default. boolean attribute: feline as "a cat". factor attribute(snow) = 20.'
    own = LabelModel.from_rules(text, encoder)
    marginals, index = own.marginals(vectors), own.vocabulary.index
    assert (
        marginals[0, index("attribute", "feline")] > 5 * marginals[1, index("attribute", "feline")]
    )
    assert marginals[:, index("attribute", "snow")].min() > 0.99
    np.testing.assert_allclose(marginals[:, :416], model.marginals(vectors)[:, :416], atol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("boolean colour: red.", "no kind of label"),
        ("boolean scene: beach.", "categorical scene"),
        ("boolean attribute: Sunny, sunny.", "the same attribute"),
    ],
)
def test_rules_that_do_not_describe_photo_labels_are_refused(encoder, text, message):
    with pytest.raises(LabelModelError, match=message):
        LabelModel.from_rules(text, encoder)


def test_new_names_start_from_their_text(model, encoder, vectors):
    assert model.extended([("scene", "Outdoor market")], encoder) is model
    new = [("scene", "cup of espresso"), ("attribute", "tag17"), ("attribute", "TAG17")]
    larger = model.extended(new, encoder)
    assert len(larger.vocabulary) == len(model.vocabulary) + 2
    marginals, index = larger.marginals(vectors), larger.vocabulary.index
    assert marginals[2, index(*new[0])] > 0.2 > 0.01 > marginals[0, index(*new[0])]
    np.testing.assert_allclose(marginals[:, index(*new[1])], 0.047, atol=0.001)
    old = [index(*label) for label in model.vocabulary.labels]
    np.testing.assert_allclose(marginals[:2, old], model.marginals(vectors[:2]), atol=0.02)
    with pytest.raises(LabelModelError, match="limit of 5000"):
        model.extended([("attribute", f"note {n}") for n in range(5000)], encoder)


def test_another_encoder_gets_the_same_labels(model, vectors, tiny_clip):
    encoder = Encoder(tiny_clip)
    other = LabelModel.default(encoder)
    assert other.vocabulary.labels == model.vocabulary.labels
    marginals = other.marginals(unit(np.ones((1, encoder.dimension), np.float32)))
    assert marginals[0, :416].sum() == pytest.approx(1, abs=1e-5)
    with pytest.raises(LabelModelError, match="another encoder"):
        other.marginals(vectors)


def test_relations_read_like_the_papers_figure_7(model):
    strongest, weakest = model.relations(400, ("scene", "attribute"))
    assert (Label("scene", "beach"), Label("attribute", "sand")) in [r[:2] for r in strongest]
    assert (Label("scene", "canyon"), Label("attribute", "man-made")) in [r[:2] for r in weakest]
    assert strongest[0].weight > strongest[-1].weight > 0 > weakest[-1].weight > weakest[0].weight
    assert all(relation.second.kind != "basic" for relation in model.relations(50)[0])


def test_bytes_round_trip_and_bad_ones_are_named(model, vectors):
    content = model.to_bytes()
    assert (LabelModel.from_bytes(content).marginals(vectors) == model.marginals(vectors)).all()
    for damaged in (b"", b"not a model", content[:5000]):
        with pytest.raises(LabelModelError, match="damaged"):
            LabelModel.from_bytes(damaged)
    later = io.BytesIO()
    np.savez(later, format=2)
    with pytest.raises(LabelModelError, match="newer photolore"):
        LabelModel.from_bytes(later.getvalue())
