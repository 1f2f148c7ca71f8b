import numpy as np
import pytest

from photolore.encoder import unit
from photolore.facts.labels import LabelModel

RULES = """
features image.
categorical scene: beach, kitchen, street.
boolean attribute: tag1, tag2, tag3.
factor image * scene.
factor image * attribute.
factor scene * attribute.
factor attribute * attribute sparse.
normalise scene.
"""


@pytest.fixture(scope="module")
def model(encoder):
    return LabelModel.from_rules(RULES, encoder)


def clusters(model, count, seed=0):
    """Vectors around ten points, which one each is near, and no labels yet."""
    points = unit(np.random.default_rng(99).normal(size=(10, len(model.centre))))
    noise = unit(np.random.default_rng(seed).normal(size=(count, len(model.centre))))
    cluster = np.arange(count) % 10
    known = np.full((count, len(model.vocabulary)), -1, np.int8)
    return (model.centre + 0.5 * points[cluster] + 0.3 * noise).astype(np.float32), cluster, known


def test_a_few_positives_teach_a_new_label_and_leave_the_rest_alone(encoder):
    model = LabelModel.default(encoder).extended([("attribute", "tag1")], encoder)
    tag = model.vocabulary.index("attribute", "tag1")
    vectors, cluster, known = clusters(model, 100)
    known[cluster == 0, tag] = 1
    learned, report = model.learn(vectors, known)
    assert (report.kept, report.photos, report.labels) == (True, 10, 1)
    others = clusters(model, 20, seed=1)[0]
    before, after = model.marginals(others), learned.marginals(others)
    assert after[::10, tag].min() > 0.5 > 0.1 > np.delete(after[:, tag], [0, 10]).max()
    np.testing.assert_allclose(np.delete(after, tag, 1), np.delete(before, tag, 1), atol=1e-4)


def test_scenes_and_sparse_links_are_learned_from_partial_labels(model):
    vectors, cluster, known = clusters(model, 400)
    known[np.arange(200), cluster[:200] % 3] = 1
    known[:, 3] = known[:, 4] = np.random.default_rng(0).random(400) < 0.4
    reported = []
    learned, report = model.learn(
        vectors, known, np.arange(400) // 20, lambda *s: reported.append(s)
    )
    assert report.loss_after < report.loss_before
    assert reported == sorted(reported)
    assert reported[-1][0] == reported[-1][1]
    assert (learned.marginals(vectors[200:])[:, :3].argmax(axis=1) == cluster[200:] % 3).all()
    (relation,), _ = learned.relations(1)
    assert (relation.first.name, relation.second.name) == ("tag1", "tag2")


def test_a_fit_that_fails_on_other_groups_is_not_kept(model):
    vectors, _, known = clusters(model, 40)
    groups = np.arange(40) // 20
    known[:, 3] = groups  # the same kinds of photo, labelled the other way in each group
    learned, report = model.learn(vectors, known, groups)
    assert learned is model
    assert "did not help" in str(report)


@pytest.mark.parametrize("photos", [0, 1])
def test_too_few_photos_change_nothing(model, photos):
    vectors, _, known = clusters(model, photos)
    known[:, 0] = 1
    learned, report = model.learn(vectors, known)
    assert learned is model
    assert "at least two" in str(report)
