"""What must hold for any weights, so these models are untrained."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from photolore.datasets.questions import Box, read_questions
from photolore.reasoning.pavcr.features import Features, Task
from photolore.reasoning.pavcr.model import Pavcr
from photolore.training.pavcr_presets import PRESETS

SMALL = PRESETS["small"].settings
BOXES = tuple(Box(20 * i, 10, 20 * i + 90, 200, "person") for i in range(7))


@pytest.fixture(scope="module")
def tasks(data):
    """Of unlike lengths, numbers of choices and numbers of boxes, so that all are padded."""
    first, second, third = read_questions(data / "questions" / "val.jsonl")[1:16:6]
    tagged = replace(
        second,
        text="Why are [0,1] looking at [2], who stands well apart from all the others?",
        choices=("[2] is late.", "No reason.", "They have never seen [2] in such a coat before."),
        rationales=("[0] points at a watch.", "It is cold."),
        boxes=BOXES,
        answer=0,
    )
    pair = replace(third, choices=third.choices[:2], boxes=BOXES[:1], answer=0)
    return [Task(first), Task(tagged), Task(tagged, 2), Task(pair)]


def untrained(encoder, **changes):
    torch.manual_seed(0)
    return Pavcr(Features(replace(SMALL, **changes), encoder), knows_rationales=True)


@pytest.fixture(scope="module")
def model(encoder):
    return untrained(encoder)


@pytest.mark.parametrize(
    "changes", [{}, {"features": "resnet"}, {"fusion": False}, {"commonsense": "dictionary"}]
)
def test_batch_size_padding_and_order_change_nothing(encoder, tasks, changes):
    # Two models, so that the second cannot reuse features that the first one cached.
    alone = untrained(encoder, **changes).judge(tasks, batch_size=1)
    together = untrained(encoder, **changes).judge(tasks[::-1])[::-1]
    for one, other in zip(alone, together, strict=True):
        np.testing.assert_allclose(one.probabilities, other.probabilities, atol=1e-5)
        assert np.ptp(one.probabilities) > 1e-4


def test_the_order_of_choices_changes_nothing(model, tasks):
    question = tasks[1].question
    turned = replace(question, choices=question.choices[::-1])
    forward, backward = model.judge([Task(question), Task(turned)])
    np.testing.assert_allclose(forward.probabilities, backward.probabilities[::-1], atol=1e-6)


def test_only_the_names_of_tags_are_tied_to_boxes(model, tasks):
    model.features.prepare([tasks[1].question])
    regions = model.features.batch([tasks[1]]).queries.regions[0]
    # [CLS] why are person and person looking at person , ...
    assert regions[:10].tolist() == [0, 0, 0, 1, 0, 2, 0, 0, 3, 0]
    assert not regions[10:].any()


def test_attention_is_a_distribution_over_the_regions(model, tasks):
    plain, tagged = model.judge(tasks[:2])
    assert (plain.attention.shape, tagged.attention.shape) == ((4, 5), (3, 8))
    np.testing.assert_allclose(plain.attention.sum(axis=1), 1, atol=1e-5)


def test_every_weight_of_the_network_gets_a_gradient(model, tasks):
    model.features.prepare([task.question for task in tasks])
    model.train()(model.features.batch(tasks)).logits[:, 0].sum().backward()
    assert [name for name, weight in model.named_parameters() if not weight.grad.any()] == []
