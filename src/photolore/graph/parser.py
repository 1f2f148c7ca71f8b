"""Reads rule files. Every error names its line and column."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from photolore.errors import PhotoloreError
from photolore.graph.rules import Factor, Kind, Rules, Term, Value

MAX_LABELS = 5000  # links are a dense matrix: 100 MB at this size
MAX_WEIGHT = 30.0  # odds of 1e13 to 1, which is as good as a hard constraint

_GRAMMAR = r"""
start: include? (features | declare | factor | normalise)*
include: "include" WORD "."
features: "features" WORD "."
declare: (CATEGORICAL | BOOLEAN) WORD ":" value ("," value)* ","? "."
factor: FACTOR term ["*" term] [SPARSE | "=" NUMBER] "."
normalise: "normalise" WORD "."
value: _name ("|" _name)* ["as" STRING] ["not" STRING]
term: WORD ("(" _name ")")?
_name: WORD | STRING

CATEGORICAL: "categorical"
BOOLEAN: "boolean"
FACTOR: "factor"
SPARSE: "sparse"
WORD: /[^\W\d][\w\/-]*/
STRING: /"[^"\n]*"/
NUMBER: /[+-]?\d+(\.\d+)?([eE][+-]?\d+)?/
%ignore /\s+/
%ignore /#[^\n]*/
"""
_TERMINALS = {"WORD": "a name", "STRING": "a quoted name", "NUMBER": "a number", "$END": "the end"}


class RuleError(PhotoloreError):
    """A rule file cannot be read."""

    def __init__(self, line: int | None, column: int | None, problem: str) -> None:
        super().__init__(f"line {line}, column {column}: {problem}")
        self.line, self.column = line, column


def parse_rules(text: str, includes: Mapping[str, Callable[[], Rules]] | None = None) -> Rules:
    """Read a rule file. `includes` supplies the rules that an `include` statement may name."""
    try:
        statements: list[Any] = _parser().parse(text).children
    except UnexpectedCharacters as error:
        problem = "this quote is not closed" if error.char == '"' else f"unexpected {error.char!r}"
        raise RuleError(error.line, error.column, problem) from None
    except UnexpectedToken as error:
        wanted = " or ".join(sorted(map(_describe, error.accepts or error.expected)))
        token = error.token
        if token.type == "$END":
            raise RuleError(token.end_line, token.end_column, f"expected {wanted}") from None
        raise _error(token, f"expected {wanted}, not {token.value!r}") from None
    reader = _Reader(includes or {})
    for statement in statements:
        getattr(reader, statement.data)(*statement.children)
    return reader.rules()


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _describe(terminal: str) -> str:
    return _TERMINALS.get(terminal) or repr(_parser().get_terminal(terminal).pattern.value)


def _error(token: Token, problem: str) -> RuleError:
    return RuleError(token.line, token.column, problem)


def _text(token: Token) -> str:
    return token.strip('"').strip()


def _undeclared(token: Token, what: str, declared: Iterable[str]) -> RuleError:
    near = difflib.get_close_matches(_text(token), list(declared), n=1)
    hint = f"did you mean {near[0]!r}?" if near else "declare it above this line"
    return _error(token, f"there is no {what} {_text(token)!r}; {hint}")


class _Reader:
    """Checks statements in order; it has one method for each statement of the grammar."""

    def __init__(self, includes: Mapping[str, Callable[[], Rules]]) -> None:
        self._includes = includes
        self._kinds: dict[str, Kind] = {}
        self._factors: list[Factor] = []
        self._features: str | None = None
        self._normalised = False
        self._included: str | None = None

    def rules(self) -> Rules:
        if not self._kinds:
            raise RuleError(1, 1, "no labels are declared; start with `boolean KIND: NAME, NAME.`")
        kinds, factors = tuple(self._kinds.values()), tuple(self._factors)
        return Rules(kinds, factors, self._features, self._normalised, self._included)

    def include(self, name: Token) -> None:
        if name not in self._includes:
            choices = ", ".join(self._includes) or "none"
            raise _error(name, f"cannot include {name.value!r}; the choices are: {choices}")
        rules = self._includes[name]()
        self._kinds = {kind.name: kind for kind in rules.kinds}
        self._factors = list(rules.factors)
        self._features, self._normalised = rules.features, rules.normalised
        self._included = name.value

    def features(self, name: Token) -> None:
        if self._features not in (None, name):
            raise _error(name, f"the features are already called {self._features!r}")
        if name in self._kinds:
            raise _error(name, f"{name.value!r} is already a kind of label")
        self._features = name.value

    def declare(self, keyword: Token, name: Token, *values: Any) -> None:
        if name == self._features:
            raise _error(name, f"{name.value!r} already names the features")
        categorical = keyword == "categorical"
        if categorical and self._normalised and name not in self._kinds:
            raise _error(keyword, "`normalise` allows only one categorical variable")
        kind = self._kinds.get(name, Kind(name.value, categorical, ()))
        if kind.categorical != categorical:
            raise _error(keyword, f"{name.value!r} was not declared {keyword.value} before")
        room = MAX_LABELS - sum(len(other.values) for other in self._kinds.values())
        if len(values) > room:
            raise _error(values[room].children[0], f"a graph has at most {MAX_LABELS} labels")
        taken = {spelling for value in kind.values for spelling in (value.name, *value.aliases)}
        added = []
        for value in values:
            *tokens, description, opposite = value.children
            for token in tokens:
                if not _text(token):
                    raise _error(token, "a name cannot be empty")
                if _text(token) in taken:
                    raise _error(token, f"{name.value} {_text(token)!r} is declared twice")
                taken.add(_text(token))
            first, *aliases = map(_text, tokens)
            texts = (_text(text) if text else "" for text in (description, opposite))
            added.append(Value(first, tuple(aliases), *texts))
        self._kinds[name.value] = kind._replace(values=(*kind.values, *added))

    def factor(self, keyword: Token, *parts: Any) -> None:
        *trees, option = parts
        terms = tuple(self._term(*tree.children) for tree in trees if tree is not None)
        kinds = [self._kinds[term.kind] for term in terms if term.kind != self._features]
        sparse = option == "sparse"
        weight = None if option is None or sparse else float(option)
        if not kinds:
            raise _error(keyword, "a factor needs a label")
        if len(kinds) < len(terms) and option is not None:
            raise _error(option, "a factor on the features has a learned weight for each feature")
        if len(kinds) == 2 and kinds[0] is kinds[1]:
            if kinds[0].categorical:
                raise _error(keyword, f"only one {kinds[0].name} holds, so two cannot be linked")
            if terms[0] == terms[1] and terms[0].value is not None:
                raise _error(keyword, "a label cannot be linked to itself")
        if sparse and (len(kinds) < 2 or any(kind.categorical for kind in kinds)):
            raise _error(option, "only a factor between two Boolean kinds can be sparse")
        if weight is not None and abs(weight) > MAX_WEIGHT:
            raise _error(option, f"a weight must lie between -{MAX_WEIGHT:g} and {MAX_WEIGHT:g}")
        self._factors.append(Factor(terms, weight, sparse))

    def normalise(self, name: Token) -> None:
        if [kind.name for kind in self._kinds.values() if kind.categorical] != [name]:
            raise _error(name, "`normalise` must name the only categorical variable")
        self._normalised = True

    def _term(self, kind: Token, value: Token | None = None) -> Term:
        if kind == self._features:
            if value is not None:
                raise _error(value, "the features have no names")
            return Term(kind.value)
        if kind not in self._kinds:
            raise _undeclared(kind, "kind", [*self._kinds, self._features or ""])
        if value is None:
            return Term(kind.value)
        values = self._kinds[kind].values
        for candidate in values:
            if _text(value) in (candidate.name, *candidate.aliases):
                return Term(kind.value, candidate.name)
        raise _undeclared(value, kind.value, (candidate.name for candidate in values))
