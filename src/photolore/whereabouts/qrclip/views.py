"""Several vectors for one photo (equation 1): pooling probes on SigLIP, class tokens on CLIP.

Each view starts as the pretrained probe or token plus an offset of its own. Equal views would
get equal gradients and never part. The offsets sum to zero, so the mean view stays as pretrained.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from photolore.encoder.towers import ImageTower

# In units of the pretrained token's size. Pooling averages over many tokens, so that these probes
# still give views whose cosine is above 0.99.
_FIRST_PROBE_OFFSET = 0.5
_FIRST_CLASS_OFFSET = 0.05


class Offsets(nn.Module):
    """Learned in units of the token's size, so that one learning rate suits every encoder."""

    def __init__(self, views: int, width: int, first: float) -> None:
        super().__init__()
        noise = first * torch.randn(views, width)
        self.offsets = nn.Parameter(noise - noise.mean(dim=0))

    def forward(self, token: Tensor) -> Tensor:
        return token + token.detach().square().mean().sqrt() * self.offsets


class Probes(nn.Module):
    """SigLIP's pooling head with several probes: (n, tokens, width) to (n, views, dimension)."""

    def __init__(self, head: Any, views: int) -> None:
        super().__init__()
        self.head = head
        width = head.attention.num_heads * head.probe.shape[-1]
        self.spread = Offsets(views, width, _FIRST_PROBE_OFFSET)

    def forward(self, tokens: Tensor) -> Tensor:
        head, attention = self.head, self.head.attention
        heads, width = attention.num_heads, tokens.shape[-1]
        to_query, to_key, to_value = attention.in_proj_weight.view(3, heads, -1, width)
        query_bias, _, value_bias = attention.in_proj_bias.view(3, heads, -1)
        query = to_query @ head.probe[0, 0] + query_bias
        # Probes are few and tokens many, so keys and values are projected on the probes' side.
        # That is a tenth of the work. The keys' bias is the same for all tokens and drops out.
        sought = torch.einsum("hc,hcw->hw", query, to_key) / math.sqrt(width // heads)
        # The views differ here, in what each head seeks among the tokens. Offsets to the probe
        # itself do nothing: in SigLIP 2, it and its projection have decayed to almost zero.
        probes = self.spread(sought.flatten()).view(-1, width)
        weights = (tokens @ probes.T).softmax(dim=1)  # (n, tokens, views * heads)
        gathered = (weights.mT @ tokens).unflatten(1, (-1, heads))
        values = torch.einsum("nvhw,hcw->nvhc", gathered, to_value) + value_bias
        pooled = attention.out_proj(values.flatten(2))
        return pooled + head.mlp(head.layernorm(pooled))


class TrunkAndProbes(nn.Module):
    """All of SigLIP's image tower: (n, size, size, 3) bytes to (n, views, dimension)."""

    def __init__(self, tower: ImageTower, views: int) -> None:
        super().__init__()
        self.probes = Probes(tower.trunk.head, views)
        del tower.trunk.head
        tower.trunk.use_head = False
        self.tower = tower

    def forward(self, pixels: Tensor) -> Tensor:
        return self.probes(self.tower(pixels)[1])


class ClassTokens(nn.Module):
    """CLIP with several class tokens: (n, size, size, 3) bytes to (n, views, dimension)."""

    def __init__(self, tower: ImageTower, views: int) -> None:
        super().__init__()
        self.tower, self.views = tower, views
        self.spread = Offsets(views, tower.trunk.config.hidden_size, _FIRST_CLASS_OFFSET)

    def forward(self, pixels: Tensor) -> Tensor:
        trunk = self.tower.trunk
        embedded = trunk.embeddings(self.tower.normalise(pixels))
        # The offsets stand for the paper's separate initialisation and position of each token.
        classes = self.spread(embedded[0, 0]).expand(len(pixels), -1, -1)
        hidden = trunk.pre_layrnorm(torch.cat([classes, embedded[:, 1:]], dim=1))
        # Together the class tokens draw the attention that the pretrained one drew alone.
        bias = hidden.new_zeros(1, 1, hidden.shape[1], hidden.shape[1])
        bias[..., : self.views] = -math.log(self.views)
        hidden = trunk.encoder(inputs_embeds=hidden, attention_mask=bias).last_hidden_state
        return self.tower.projection(trunk.post_layernorm(hidden[:, : self.views]))
