import copy

import numpy as np
import pytest
import torch
from transformers import SiglipConfig, SiglipModel

from photolore.encoder import Encoder, unit
from photolore.encoder.towers import ImageTower, load_model
from photolore.whereabouts.qrclip import Settings
from photolore.whereabouts.qrclip.quantity import Quantity
from photolore.whereabouts.qrclip.views import ClassTokens, TrunkAndProbes
from tests.pictures import picture

PIXELS = torch.tensor(np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8))


def tiny_siglip():
    torch.manual_seed(0)
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    tower |= {"num_hidden_layers": 2}
    vision = tower | {"image_size": 32, "patch_size": 8}
    model = SiglipModel(SiglipConfig(text_config=tower, vision_config=vision)).eval()
    torch.nn.init.normal_(model.vision_model.head.attention.in_proj_bias)
    return model


@pytest.mark.parametrize("kind", [ClassTokens, TrunkAndProbes])
def test_without_offsets_each_view_is_the_pretrained_vector(kind, tiny_clip):
    model = load_model(tiny_clip) if kind is ClassTokens else tiny_siglip()
    tower = ImageTower(model, Encoder(tiny_clip).checkpoint)
    viewer = kind(copy.deepcopy(tower), views=4)
    (offsets,) = (x for name, x in viewer.named_parameters() if name.endswith("offsets"))
    apart = viewer(PIXELS)
    assert not torch.allclose(apart[:, 0], apart[:, 1], atol=1e-4)
    apart.square().sum().backward()
    assert offsets.grad.abs().sum(dim=1).all()

    offsets.data.zero_()
    expected = tower(PIXELS)[0][:, None].expand(-1, 4, -1)
    torch.testing.assert_close(viewer(PIXELS), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("merge", ["mean", "mlp"])
def test_untrained_views_of_real_photos_average_to_the_encoders_vector(encoder, merge):
    pixels = np.stack([encoder.prepare(picture(name)) for name in ("cat", "rocket")])
    encoded = encoder.encode(pixels, tokens=True)
    torch.manual_seed(0)
    views = Quantity(encoder, Settings(merge=merge)).look([encoded.tokens])
    assert views.shape == (2, 6 if merge == "mean" else 1, encoder.dimension)
    assert ((unit(views.mean(axis=1)) * encoded.vectors).sum(axis=1) > 0.998).all()


@pytest.mark.parametrize(
    ("tuned", "parts"),
    [
        ("views", {"viewer.spread", "adapter"}),
        ("image", {"viewer.spread", "viewer.tower"}),
        ("all", {"viewer.spread", "viewer.tower", "text"}),
    ],
)
def test_only_the_named_parts_learn(tiny_clip, tuned, parts):
    model = Quantity(Encoder(tiny_clip), Settings(tuned=tuned))
    learning = [name for name, x in model.named_parameters() if x.requires_grad]
    every = ("viewer.spread", "viewer.tower", "text", "adapter")
    assert {part for part in every if any(x.startswith(part) for x in learning)} == parts
