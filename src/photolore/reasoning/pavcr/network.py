"""PAVCR's layers, from fusion to prediction. Numbers in brackets are the paper's equations.

`padding` is true where a sequence has no element. Nothing here mixes two items or two choices.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from photolore.reasoning.pavcr.features import RATIONALE, Batch, Sentences
from photolore.reasoning.pavcr.settings import Settings

DICTIONARY_ENTRIES = 800
# The encoder's logits differ by several units between choices, far more than it is sure.
SIMILARITY_SCALE = 0.25


class Stream(NamedTuple):
    states: Tensor  # (sequences, length, width)
    padding: Tensor  # (sequences, length)

    def take(self, rows: Tensor) -> "Stream":
        return Stream(self.states.index_select(0, rows), self.padding[rows])


class Prediction(NamedTuple):
    logits: Tensor  # (tasks, choices), -inf past a task's last choice
    attention: Tensor | None  # (responses, regions), where there is a fusion layer


def positions(states: Tensor) -> Tensor:
    """(2): the (length, width) sinusoidal encodings for a batch of sequences."""
    length, width = states.shape[1:]
    rates = 10_000 ** -(torch.arange(0, width, 2, device=states.device) / width)
    angles = torch.arange(length, device=states.device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def _softmax(scores: Tensor, padding: Tensor) -> Tensor:
    return scores.masked_fill(padding, -math.inf).softmax(dim=-1)


def _perceptron(width: int, hidden: int, out: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, out)
    )


class Attention(nn.Module):
    """(7, 8): multi-head attention to `guide`, or to itself, with a skip connection."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.heads = nn.MultiheadAttention(settings.width, settings.heads, batch_first=True)

    def forward(self, stream: Stream, guide: Stream | None = None) -> tuple[Stream, Tensor]:
        queries = self.norm(stream.states)
        keys = queries if guide is None else self.norm(guide.states)
        attended, weights = self.heads(queries, keys, keys, (guide or stream).padding)
        return Stream(stream.states + attended, stream.padding), weights


class AttentionUnit(nn.Module):
    """Figure 4: attention, then two layers with ReLU and dropout."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.attention = Attention(settings)
        self.norm = nn.LayerNorm(width)
        self.feed_forward = _perceptron(width, 2 * width, width, settings.dropout)

    def forward(self, stream: Stream, guide: Stream | None = None) -> Stream:
        (states, padding), _ = self.attention(stream, guide)
        return Stream(states + self.feed_forward(self.norm(states)), padding)


class Fusion(nn.Module):
    """Section 4.2: the textual branch, the visual branch and the text-object unit."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.tie = nn.Linear(settings.width, settings.width)
        self.textual = Attention(settings)
        self.join = nn.Linear(2 * settings.width, settings.width)
        self.visual = Attention(settings)
        self.text_object = Attention(settings)

    def forward(self, text: Stream, regions: Tensor, objects: Stream) -> tuple[Stream, Tensor]:
        """Also gives the (sentences, tokens, regions) attention of words to objects."""
        width = text.states.shape[-1]
        pointed = self.tie(objects.states).gather(1, regions[..., None].expand(-1, -1, width))
        # A tag carries its own object, and the other words the mean of their sentence's tags.
        is_tag = (regions > 0)[..., None]
        subject = (pointed * is_tag).sum(1, keepdim=True) / is_tag.sum(1, keepdim=True).clamp(min=1)
        tagged = text.states + torch.where(is_tag, pointed, subject)
        words, _ = self.textual(Stream(tagged, text.padding))  # (1)
        affinity = objects.states @ words.states.mT / math.sqrt(width)
        described = _softmax(affinity, text.padding[:, None]) @ words.states  # (4, 6)
        joined = self.join(torch.cat([objects.states, described], dim=-1))  # (5)
        fused, _ = self.visual(Stream(joined, objects.padding))
        return self.text_object(words, fused)


class CommonsenseEncoder(nn.Module):
    """Section 4.3: co-attention blocks, and the memory cell that keeps what each one wrote."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.across = nn.ModuleList(AttentionUnit(settings) for _ in range(settings.blocks))
        self.within = nn.ModuleList(AttentionUnit(settings) for _ in range(settings.blocks))
        # Learned marks of the block that wrote an entry.
        self.written_at = nn.Parameter(torch.zeros(settings.blocks, settings.width))

    def forward(self, query: Stream, response: Stream) -> tuple[Stream, Stream]:
        memory = []
        for across, within in zip(self.across, self.within, strict=True):
            query, response = within(across(query, response)), within(across(response, query))
            memory.append((query, response))
        queries, responses = zip(*memory, strict=True)
        return self._read(queries), self._read(responses)

    def _read(self, written: tuple[Stream, ...]) -> Stream:
        """(9, 10): the blocks' outputs for one item, end to end."""
        marked = [entry.states + mark for entry, mark in zip(written, self.written_at, strict=True)]
        return Stream(torch.cat(marked, dim=1), written[0].padding.repeat(1, len(written)))


class DictionaryEncoder(nn.Module):
    """The second ablation: each word looks itself up in a learned dictionary, and that is all."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.entries = nn.Linear(settings.width, DICTIONARY_ENTRIES, bias=False)
        self.join = nn.Linear(2 * settings.width, settings.width)

    def forward(self, query: Stream, response: Stream) -> tuple[Stream, Stream]:
        return self._look_up(query), self._look_up(response)

    def _look_up(self, stream: Stream) -> Stream:
        found = self.entries(stream.states).softmax(dim=-1) @ self.entries.weight
        return Stream(self.join(torch.cat([stream.states, found], dim=-1)), stream.padding)


class Reduction(nn.Module):
    """(11), and one of the projections of (12): a sequence to one vector."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.score = _perceptron(settings.width, settings.width, 1, settings.dropout)
        self.project = nn.Linear(settings.width, settings.width, bias=False)

    def forward(self, stream: Stream) -> Tensor:
        weights = _softmax(self.score(stream.states).mT, stream.padding[:, None])
        return self.project(weights @ stream.states).squeeze(1)


class Network(nn.Module):
    def __init__(self, settings: Settings, word_width: int, object_width: int) -> None:
        super().__init__()
        width = settings.width
        self.words = nn.Sequential(nn.Linear(word_width, width), nn.Dropout(settings.dropout))
        self.roles = nn.Embedding(RATIONALE + 1, width)
        nn.init.normal_(self.roles.weight, std=0.2)
        self.objects = nn.Sequential(nn.Linear(object_width, width), nn.Dropout(settings.dropout))
        self.register_buffer("object_mean", torch.zeros(object_width))
        self.register_buffer("object_spread", torch.ones(()))
        self.corners = nn.Linear(4, width)
        self.object_norm = nn.LayerNorm(width)
        self.fusion = Fusion(settings) if settings.fusion else None
        dictionary = settings.commonsense == "dictionary"
        self.commonsense = (DictionaryEncoder if dictionary else CommonsenseEncoder)(settings)
        self.reduce_query, self.reduce_response = Reduction(settings), Reduction(settings)
        self.norm = nn.LayerNorm(width)
        self.match = nn.LayerNorm(width, elementwise_affine=False) if settings.product else None
        self.predict = nn.Sequential(nn.Dropout(0.3), _perceptron(width, 1024, 1, 0.3))
        self.similarity_gain = nn.Parameter(torch.ones(()))

    def centre_objects(self, sample: Tensor) -> None:
        """Objects' pretrained features have much in common, which hides their differences."""
        self.object_mean.copy_(sample.mean(dim=0))
        self.object_spread.copy_(sample.var(dim=0, correction=0).mean().sqrt().clamp(min=0.01))

    def forward(self, batch: Batch) -> Prediction:
        objects = self._objects(batch)
        query, response = self._text(batch.queries), self._text(batch.responses)
        attention = None
        if self.fusion:
            query, asked = self.fusion(query, batch.queries.regions, objects)
            response, answered = self.fusion(
                response, batch.responses.regions, objects.take(batch.owners)
            )
            attention = (_mean(asked, query)[batch.owners] + _mean(answered, response)) / 2
        else:  # the model still sees the objects, as more elements of the query
            query = Stream(*(torch.cat(pair, dim=1) for pair in zip(query, objects, strict=True)))
        query, response = self.commonsense(query.take(batch.owners), response)
        asking, answering = self.reduce_query(query), self.reduce_response(response)
        context = asking + answering
        if self.match:
            context = context + self.match(asking) * self.match(answering)
        scores = self.predict(self.norm(context)).squeeze(1).float()  # (12)
        scores = scores + self.similarity_gain * SIMILARITY_SCALE * batch.similarities
        by_task = scores.split(batch.owners.bincount().tolist())
        return Prediction(pad_sequence(by_task, True, -math.inf), attention)

    def _text(self, sentences: Sentences) -> Stream:
        states = self.words(sentences.words) + self.roles(sentences.roles)
        return Stream(states + positions(states), sentences.roles == 0)

    def _objects(self, batch: Batch) -> Stream:
        features = pad_sequence(batch.objects, batch_first=True)
        states = self.objects((features - self.object_mean) / self.object_spread)
        states = self.object_norm(states + self.corners(pad_sequence(batch.regions, True)))
        present = pad_sequence([rows.new_ones(len(rows)) for rows in batch.regions], True)
        return Stream(states + positions(states), present == 0)  # (3)


def _mean(weights: Tensor, stream: Stream) -> Tensor:
    present = ~stream.padding[..., None]
    return (weights * present).sum(dim=1) / present.sum(dim=1)
