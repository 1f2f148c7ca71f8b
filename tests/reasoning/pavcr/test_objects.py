import math

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from transformers import ResNetModel

from photolore.encoder import model_folder
from photolore.reasoning.pavcr.cache import FeatureCache
from photolore.reasoning.pavcr.objects import ResNetObjects, augment
from photolore.reasoning.pavcr.roi_align import roi_align
from photolore.reasoning.pavcr.settings import Settings
from photolore.reasoning.regions import WHOLE


def plain_roi_align(features, region, size, samples):
    _, height, width = features.shape
    x1, y1, x2, y2 = region
    out = np.zeros((len(features), size, size))
    for row, column in np.ndindex(size * samples, size * samples):
        y = np.clip((y1 + (y2 - y1) * (row + 0.5) / size / samples) * height - 0.5, 0, height - 1)
        x = np.clip((x1 + (x2 - x1) * (column + 0.5) / size / samples) * width - 0.5, 0, width - 1)
        for i in {math.floor(y), math.ceil(y)}:
            for j in {math.floor(x), math.ceil(x)}:
                weight = (1 - abs(y - i)) * (1 - abs(x - j)) / samples**2
                out[:, row // samples, column // samples] += weight * features[:, i, j]
    return out


@pytest.mark.parametrize(("size", "samples"), [(1, 5), (3, 1), (7, 2)])
def test_roi_align_equals_a_plain_loop(size, samples):
    generator = np.random.default_rng(size)
    features = generator.normal(size=(3, 6, 9))
    regions = np.vstack([WHOLE, np.sort(generator.random((5, 2, 2)), axis=1).reshape(5, 4)])
    fast = roi_align(torch.tensor(features), torch.tensor(regions), size, samples)
    plain = [plain_roi_align(features, region, size, samples) for region in regions]
    np.testing.assert_allclose(fast, plain, atol=1e-5)


def test_the_whole_photo_has_resnets_own_features():
    name = Settings().resnet
    pixels = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        [ours] = ResNetObjects(name, tune=False).cpu()(pixels, [torch.tensor([WHOLE])])
        stock = ResNetModel.from_pretrained(model_folder(name))(pixels).pooler_output.flatten(1)
    torch.testing.assert_close(ours, torch.layer_norm(stock, [2048]), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_augmented_boxes_follow_their_pixels(seed):
    image = Image.new("RGB", (200, 200))
    ImageDraw.Draw(image).rectangle((40, 60, 89, 139), "white")
    regions = torch.tensor([WHOLE, (0.2, 0.3, 0.45, 0.7)])
    changed, moved = augment(image, regions, np.random.default_rng(seed))
    bright = changed.convert("L").point(lambda level: 255 * (level > 100)).getbbox()
    np.testing.assert_allclose(moved[1] * 200, bright, atol=1.5)
    assert not torch.equal(moved, regions)


def test_the_cache_computes_once_and_outlives_damage(tmp_path):
    computed = []

    def compute(numbers):
        computed.extend(numbers)
        return [torch.tensor([float(number)]) for number in numbers]

    FeatureCache(tmp_path).fill({"one": 1}, compute)
    (tmp_path / "cut.safetensors").write_bytes(b"cut short")
    cache = FeatureCache(tmp_path)
    cache.fill({"one": 1, "two": 2}, compute)
    assert (computed, cache["one"].item(), cache["two"].item()) == ([1, 2], 1, 2)
