"""The photos of a set of examples, as the inputs of QR-CLIP's views."""

import hashlib
import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from photolore.encoder import Encoder, batched, cache_folder, unit
from photolore.evaluation.qrclip_examples import Example
from photolore.photos import NotAPhoto, UnreadablePhoto, content_hash, read_photo
from photolore.whereabouts.qrclip.settings import QrClipError

log = logging.getLogger(__name__)

_AT_ONCE = 32
_NAMED_FAILURES = 3


@dataclass(frozen=True, eq=False)
class Photos:
    """The examples whose photos can be read, with the encoder's own vector of each."""

    encoder: Encoder
    examples: list[Example]
    vectors: np.ndarray
    hashes: list[str]
    tokens: bool  # whether `inputs` gives the frozen trunk's cached tokens, and not pixels

    @classmethod
    def read(cls, examples: Sequence[Example], encoder: Encoder, tokens: bool = False) -> "Photos":
        """Encode each photo, or with `tokens` only those that the cache lacks."""
        failures: list[str] = []

        def encode(some: list[Example]) -> list[tuple[Example, str, np.ndarray]]:
            done = []
            for example in some:
                try:
                    digest = content_hash(example.path).hex()
                    done.append((example, digest, _vector(example.path, digest, encoder, tokens)))
                except (NotAPhoto, UnreadablePhoto) as error:
                    failures.append(f"{error.path}: {error.reason}")
            return done

        shown = tqdm(examples, "Encoding photos", unit="", leave=False, disable=None)
        done = [row for batch in encoder.in_batches(encode, shown) for row in batch]
        named = "".join(f"\n  {failure}" for failure in sorted(failures)[:_NAMED_FAILURES])
        if not done:
            raise QrClipError(f"None of the {len(examples):,} photos can be read:{named}")
        if failures:
            log.warning("Left out %d of %d photos, such as:%s", len(failures), len(examples), named)
        kept, hashes, vectors = zip(*done, strict=True)
        return cls(encoder, list(kept), unit(np.stack(vectors)), list(hashes), tokens)

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def digest(self) -> str:
        """Of contents and labels, not of paths, so that a run can resume on another machine."""
        labels = [sorted(example.labels.items()) for example in self.examples]
        return hashlib.sha256(ascii((self.hashes, labels)).encode()).hexdigest()[:16]

    def some(self, rows: Iterable[int]) -> "Photos":
        rows = list(rows)
        examples, hashes = [self.examples[x] for x in rows], [self.hashes[x] for x in rows]
        return replace(self, examples=examples, vectors=self.vectors[rows], hashes=hashes)

    def inputs(self, rows: Iterable[int]) -> np.ndarray:
        """(n, tokens, width) float16, or (n, size, size, 3) bytes."""
        if self.tokens:
            return np.stack([np.load(_kept(self.hashes[row], self.encoder))[1:] for row in rows])
        return np.stack([_pixels(self.examples[row].path, self.encoder) for row in rows])

    def batches(self) -> Iterator[np.ndarray]:
        return map(self.inputs, batched(range(len(self)), _AT_ONCE))


def _vector(path: Path, digest: str, encoder: Encoder, tokens: bool) -> np.ndarray:
    if not tokens:
        return encoder.encode(_pixels(path, encoder)[None]).vectors[0]
    kept = _kept(digest, encoder)
    try:
        return np.array(np.load(kept, mmap_mode="r")[0])
    except (OSError, ValueError, EOFError):  # absent, or cut short
        encoded = encoder.encode(_pixels(path, encoder)[None], tokens=True)
    assert encoded.tokens is not None
    rows = np.vstack([encoded.vectors, encoded.tokens[0]]).astype(np.float16)
    kept.parent.mkdir(parents=True, exist_ok=True)
    partial = kept.with_name(f"{uuid.uuid4().hex}.partial.npy")
    np.save(partial, rows)
    partial.replace(kept)
    return rows[0].copy()


def _kept(digest: str, encoder: Encoder) -> Path:
    """The file with a photo's vector and then its tokens, which on SigLIP are equally wide."""
    return cache_folder() / "tokens" / encoder.fingerprint / f"{digest}.npy"


def _pixels(path: Path, encoder: Encoder) -> np.ndarray:
    return encoder.prepare(read_photo(path, encoder.image_size).image)
