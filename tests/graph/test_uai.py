import numpy as np
import pytest

from photolore.datasets.uai import read_marginals, read_network
from photolore.graph.gibbs import Schedule
from photolore.graph.inference import Inference


def sample_and_error(data, name, schedule):
    network = read_network(data / "uai" / f"{name}.uai")
    sample = next(Inference(network.graph, [schedule]).sample(np.zeros((1, 0))))
    found = network.by_variable(sample.worlds.mean(axis=0))
    exact = read_marginals(data / "uai" / f"{name}.uai.MAR")
    return sample, np.mean([np.abs(a - b).sum() / 2 for a, b in zip(found, exact, strict=True)])


@pytest.mark.parametrize(
    ("name", "temperatures"), [("Segmentation_11", 12), ("ObjectDetection_28", 1), ("Grids_11", 24)]
)
def test_competition_networks_are_within_two_hundredths(data, name, temperatures):
    schedule = Schedule(draws=4000, spacing=2, temperatures=temperatures, block_moves=False)
    sample, error = sample_and_error(data, name, schedule)
    assert sample.mixed
    assert error < 0.02


def test_a_wrong_answer_is_reported_as_not_mixed(data):
    sample, error = sample_and_error(data, "Grids_11", Schedule(block_moves=False))
    assert error > 0.02
    assert not sample.mixed
