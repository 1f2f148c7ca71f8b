"""The grammar of conjunctive queries."""

import math
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from photolore.query.syntax import (
    ANY,
    MAX_CLAUSES,
    MAX_RULES,
    PREDICATES,
    Atom,
    Clause,
    Comparison,
    Query,
    QueryError,
    Rule,
    Spot,
    Term,
    Variable,
    check_length,
)

_GRAMMAR = r"""
start: rule ("." rule)* "."?
rule: atom ":-" _clause ("," _clause)*
_clause: atom | negation | comparison
negation: "not" atom
atom: NAME "(" (_term ("," _term)* | named ("," named)*) ")"
named: NAME "=" _term
comparison: _term OPERATOR _term
_term: VARIABLE | TEXT | NUMBER

NAME: /(?![A-Z_])[^\W\d]\w*/
VARIABLE: /[A-Z_]\w*/
TEXT: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|“[^”]*”/s
NUMBER: /-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,3})?/
OPERATOR: /<=|>=|!=|<|>|=/
%ignore /\s+/
%ignore /[%#][^\n]*/
"""
_TERMINALS = {
    "NAME": "a predicate",
    "VARIABLE": "a variable",
    "TEXT": "text in quotes",
    "NUMBER": "a number",
    "OPERATOR": "a comparison",
    "$END": "the end",
}


def parse(text: str) -> Query:
    check_length(text)
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        quote = error.char in "\"'“"
        problem = "this quote is never closed" if quote else f"{error.char!r} has no meaning here"
        raise QueryError(problem, Spot(error.line, error.column)) from None
    except UnexpectedToken as error:
        raise _unexpected(error) from None
    rules = tuple(_rule(rule) for rule in tree.children)
    if len(rules) > MAX_RULES:
        raise QueryError(f"a query has at most {MAX_RULES} rules", rules[MAX_RULES].head.at)
    first = rules[0].head
    for head in (rule.head for rule in rules):
        if (head.name, len(head.terms)) != (first.name, len(first.terms)):
            raise QueryError(f"all rules must have a head like the first, {first}", head.at)
    return Query(rules)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _unexpected(error: UnexpectedToken) -> QueryError:
    token, accepted = error.token, error.accepts or error.expected
    wanted = " or ".join(
        sorted(_TERMINALS.get(x) or repr(_parser().get_terminal(x).pattern.value) for x in accepted)
    )
    if len(accepted) == 1 and wanted == "':-'":
        wanted += ', as in answer(P) :- scene(P, "beach").'
    if token.type == "$END":
        end = Spot(token.end_line or 1, token.end_column or 1)
        return QueryError(f"the query ends too soon; expected {wanted}", end)
    return QueryError(f"found {token.value[:40]!r}; expected {wanted}", _spot(token))


def _spot(token: Token) -> Spot:
    return Spot(token.line or 1, token.column or 1)


def _rule(tree: Any) -> Rule:
    head, body = _atom(tree.children[0]), tuple(map(_clause, tree.children[1:]))
    if head.columns or ANY in head.terms:
        raise QueryError("a head lists the variables to answer with, as in answer(P)", head.at)
    if len(body) > MAX_CLAUSES:
        raise QueryError(f"a rule has at most {MAX_CLAUSES} parts", body[MAX_CLAUSES].at)
    rule = Rule(head, body)
    for atom in rule.photo_atoms():
        forms = PREDICATES[atom.name]
        fits = len(atom.terms) - 1 in map(len, forms) and isinstance(atom.terms[0], Variable)
        if not fits or atom.columns or ANY in atom.terms:
            usage = " or ".join(f"{atom.name}({', '.join(('P', *form))})" for form in forms)
            raise QueryError(f"write {usage}, where P is a variable for the photo", atom.at)
    return rule


def _clause(tree: Any) -> Clause:
    if tree.data == "comparison":
        left, operator, right = tree.children
        return Comparison(operator.value, (_term(left), _term(right)), _spot(left))
    return _atom(tree.children[0], negated=True) if tree.data == "negation" else _atom(tree)


def _atom(tree: Any, negated: bool = False) -> Atom:
    name, *arguments = tree.children
    named: list[Any] = [argument.children for argument in arguments if isinstance(argument, Tree)]
    terms = tuple(map(_term, [value for _, value in named] or arguments))
    return Atom(name.value, terms, negated, tuple(column.value for column, _ in named), _spot(name))


def _term(token: Token) -> Term:
    if token.type == "VARIABLE":
        return Variable(token.value)
    if token.type == "TEXT":  # other backslashes stay, for the sake of Windows paths
        return re.sub(r"""\\([\\"'])""", r"\1", token[1:-1])
    number = int(token) if token.lstrip("-").isdigit() else float(token)
    if not math.isfinite(number):
        raise QueryError(f"{token.value} is too large a number", _spot(token))
    return number
