import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from photolore.training.loop import WEIGHTS, Job, Schedule, TrainingError, train

SCHEDULE = Schedule(epochs=4, batch_size=8, learning_rate=0.05, weight_decay=0.01)


def regression(noisy=True, stop_after=None):
    torch.manual_seed(0)
    x = torch.randn(45, 3)
    y = x @ torch.tensor([[1.0], [-2.0], [0.5]])
    model = nn.Sequential(nn.Linear(3, 16), nn.Dropout(0.1 * noisy), nn.Linear(16, 1))
    calls = []

    def make_batch(indexes, generator):
        return x[indexes] + 0.01 * noisy * generator.normal(), y[indexes]

    def loss(module, batch):
        calls.append(None)
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        return nn.functional.mse_loss(module(batch[0]), batch[1])

    def validate(module):
        return {"fit": -nn.functional.mse_loss(module(x), y).item()}

    return Job(model, len(x), make_batch, loss, validate, "fit", {"data": "line"})


def test_learns_and_leaves_the_best_epoch_in_the_model(tmp_path):
    job = regression()
    history = train(job, SCHEDULE, tmp_path)
    assert [figures["epoch"] for figures in history] == [1, 2, 3, 4]
    assert job.validate(job.model)["fit"] == max(figures["fit"] for figures in history) > -0.1


@pytest.mark.parametrize("save_every_s", [0, 600])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, save_every_s):
    whole = train(regression(), SCHEDULE, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(regression(stop_after=10), SCHEDULE, tmp_path / "broken", save_every_s=save_every_s)
    assert train(regression(), SCHEDULE, tmp_path / "broken") == whole
    assert (tmp_path / "whole" / WEIGHTS).read_bytes() == (
        tmp_path / "broken" / WEIGHTS
    ).read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")
def test_workers_change_nothing(tmp_path):
    alone = train(regression(), SCHEDULE, tmp_path / "alone")
    assert train(regression(), SCHEDULE, tmp_path / "helped", workers=1) == alone


def test_another_run_is_not_resumed(tmp_path):
    train(regression(), SCHEDULE, tmp_path)
    with pytest.raises(TrainingError, match="differs in seed"):
        train(regression(), replace(SCHEDULE, seed=1), tmp_path)


def test_a_part_can_have_its_own_rate(tmp_path):
    job = regression()
    train(job, replace(SCHEDULE, rates={"0.": 0.0}), tmp_path)
    assert torch.equal(job.model[0].weight, regression().model[0].weight)
    assert not torch.equal(job.model[2].weight, regression().model[2].weight)


def test_divergence_is_reported(tmp_path):
    with pytest.raises(TrainingError, match="diverged"):
        train(regression(), replace(SCHEDULE, learning_rate=1e30), tmp_path)


def test_two_processes_learn_what_one_does(tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    local = ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    subprocess.run([*torchrun, *local, __file__, tmp_path / "two"], check=True, timeout=600)
    train(regression(noisy=False), SCHEDULE, tmp_path / "one")
    one, two = (load_file(tmp_path / name / WEIGHTS) for name in ("one", "two"))
    torch.testing.assert_close(one, two, atol=1e-4, rtol=0)


if __name__ == "__main__":
    from pathlib import Path

    from photolore.training.loop import start_processes

    assert start_processes().num_processes == 2
    train(regression(noisy=False), SCHEDULE, Path(sys.argv[1]))
