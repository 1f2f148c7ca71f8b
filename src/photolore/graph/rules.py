"""What a rule file says, and the graph that it generates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from photolore.graph.graph import Graph


class Value(NamedTuple):
    """One label of a kind, with the other names and the descriptions that the file gives it."""

    name: str
    aliases: tuple[str, ...] = ()
    description: str = ""
    opposite: str = ""


class Kind(NamedTuple):
    """One categorical variable with these values, or one Boolean variable for each."""

    name: str
    categorical: bool
    values: tuple[Value, ...]


class Term(NamedTuple):
    """The features, all labels of a kind, or one label."""

    kind: str
    value: str | None = None


class Factor(NamedTuple):
    """One weight for each combination of the labels that the terms cover."""

    terms: tuple[Term, ...]
    weight: float | None = None  # fixed by the file; None if it is learned
    sparse: bool = False  # keep only the strongest links that close no cycle


@dataclass(frozen=True, eq=False)
class Learnable:
    """Masks of the weights that learning may change."""

    bias: np.ndarray  # (labels,)
    features: np.ndarray  # (labels,)
    links: np.ndarray  # (labels, labels)


@dataclass(frozen=True)
class Rules:
    kinds: tuple[Kind, ...] = ()
    factors: tuple[Factor, ...] = ()
    features: str | None = None
    normalised: bool = False
    included: str | None = None

    def __len__(self) -> int:
        return sum(len(kind.values) for kind in self.kinds)

    def span(self, term: Term) -> slice:
        """The labels that a term covers. They are numbered kind by kind, as declared."""
        start = 0
        for kind in self.kinds:
            if kind.name == term.kind:
                if term.value is None:
                    return slice(start, start + len(kind.values))
                start += [value.name for value in kind.values].index(term.value)
                return slice(start, start + 1)
            start += len(kind.values)
        return slice(start, start)

    def graph(self, bias: np.ndarray, feature_weights: np.ndarray, links: np.ndarray) -> Graph:
        """The graph with these weights, except where the rules fix one."""
        bias, links = bias.astype(np.float32), links.astype(np.float32)
        for factor in self.factors:
            if factor.weight is not None:
                spans = [self.span(term) for term in factor.terms]
                if len(spans) == 1:
                    bias[spans[0]] = factor.weight
                else:
                    links[spans[0], spans[1]] = links[spans[1], spans[0]] = factor.weight
        np.fill_diagonal(links, 0)
        categoricals = tuple(self.span(Term(kind.name)) for kind in self.kinds if kind.categorical)
        return Graph(categoricals, bias, feature_weights.astype(np.float32), links, self.normalised)

    def blank_graph(self, dimension: int) -> Graph:
        """The graph whose learnable weights are all zero."""
        size = len(self)
        return self.graph(np.zeros(size), np.zeros((size, dimension)), np.zeros((size, size)))

    def learnable(self, sparse_links: np.ndarray | bool = False) -> Learnable:
        """What may be learned, given a mask of the sparse factors' links that were chosen."""
        size = len(self)
        bias, features = np.ones(size, bool), np.zeros(size, bool)
        links, fixed = np.zeros((2, size, size), bool)
        for factor in self.factors:
            spans = [self.span(term) for term in factor.terms if term.kind != self.features]
            if len(spans) < len(factor.terms):
                features[spans[0]] = True
            elif len(spans) == 1:
                bias[spans[0]] &= factor.weight is None
            elif factor.weight is not None:
                fixed[spans[0], spans[1]] = True
            else:
                chosen = np.broadcast_to(sparse_links if factor.sparse else True, links.shape)
                links[spans[0], spans[1]] |= chosen[spans[0], spans[1]]
        links = (links | links.T) & ~(fixed | fixed.T)
        np.fill_diagonal(links, False)
        return Learnable(bias, features, links)

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> "Rules":
        """The inverse of `json.dumps(vars(rules))`, after `json.loads`."""
        kinds = tuple(
            Kind(name, categorical, tuple(Value(n, tuple(a), *texts) for n, a, *texts in values))
            for name, categorical, values in plain["kinds"]
        )
        factors = tuple(
            Factor(tuple(Term(*term) for term in terms), weight, sparse)
            for terms, weight, sparse in plain["factors"]
        )
        return cls(kinds, factors, plain["features"], plain["normalised"], plain["included"])
