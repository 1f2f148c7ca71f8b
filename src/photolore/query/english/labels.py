"""Scenes, attributes and actions in a sentence."""

from collections.abc import Callable, Iterator
from functools import cached_property

from photolore.facts.labels import Vocabulary
from photolore.facts.labels.vocabulary import spelling
from photolore.query.meaning import scene_families

ARTICLES = ("a", "an", "the", "some", "any", "all", "my", "our")
# Attributes that can stand before a noun. "A stone bridge" is not a bridge with some rock nearby.
_ADJECTIVES = {
    "sunny", "aged", "glossy", "matte", "sterile", "damp", "dry", "dirty", "rusty", "warm", "cold",
    "natural", "man made", "rugged", "symmetrical", "cluttered", "scary", "soothing", "stressful",
}  # fmt: skip
_SYNONYMS = {
    "sunlit": "sunny", "sunshine": "sunny", "shiny": "glossy", "messy": "cluttered",
    "wet": "damp", "calm": "soothing", "peaceful": "soothing", "creepy": "scary",
    "worn": "aged", "symmetric": "symmetrical", "indoors": "enclosed area",
    "outdoors": "open area",
}  # fmt: skip


def singulars(phrase: str) -> Iterator[str]:
    """The phrase, then what it may be the plural of."""
    yield phrase
    for plural, singular in (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f")):
        if phrase.endswith(plural):
            yield phrase.removesuffix(plural) + singular


class Lexicon:
    """Finds the names of labels by everyday words. It loads the vocabulary when first asked."""

    def __init__(self, vocabulary: Callable[[], Vocabulary]) -> None:
        self._load = vocabulary

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return self._load()

    @cached_property
    def _scenes(self) -> dict[str, str]:
        vocabulary, names = self._vocabulary, {}
        for words, columns in scene_families(vocabulary).items():
            name = vocabulary.labels[columns[0]].name
            names[words] = name.partition("/")[0] if len(columns) > 1 else name
        spellings = vocabulary.spellings("scene").items()
        names |= {words: vocabulary.labels[column].name for words, column in spellings}
        # A close-up is a kind of picture, and "a person" or "food" may be in any scene.
        return {words: name for words, name in names.items() if not name.startswith("closeup")}

    def scene(self, phrase: str) -> str | None:
        return next(filter(None, map(self._scenes.get, singulars(spelling(phrase)))), None)

    def name(self, kind: str, phrase: str) -> str | None:
        column = self._vocabulary.find(kind, _SYNONYMS.get(phrase.lower(), phrase))
        return None if column is None else self._vocabulary.labels[column].name

    def adjective(self, word: str) -> str | None:
        name = self.name("attribute", word)
        return name if name and spelling(name) in _ADJECTIVES else None

    def is_label(self, phrase: str) -> bool:
        return bool(self.scene(phrase) or self.name("attribute", phrase))

    def action(self, phrase: str) -> str | None:
        """The affordance for "play baseball", "go swimming" or "walk my dog"."""
        words = spelling(phrase).split()
        if words[:1] in (["go"], ["going"]) and len(words) == 2:
            words = words[1:]
        verb, *rest = [word for word in words if word not in ARTICLES] or [""]
        stems = (verb, verb.removesuffix("e"), verb + verb[-1:], verb + "k")
        forms = (verb, *(stem + "ing" for stem in stems))
        return next(filter(None, (self._actions.get((form, *rest)) for form in forms)), None)

    def near_actions(self, phrase: str) -> list[str]:
        return self._vocabulary.suggestions("affordance", phrase)

    @cached_property
    def _actions(self) -> dict[tuple[str, ...], str]:
        vocabulary = self._vocabulary
        return {
            tuple(word for word in words.split() if word not in ARTICLES): vocabulary.labels[
                column
            ].name
            for words, column in vocabulary.spellings("affordance").items()
        }
