"""Takes apart a `query_string` that names a topic field, which is how Grafana writes its filters.

The result is a `bool` query with the same meaning. Clauses on topic fields become `term`, `wildcard` and
the like, and all others stay in Lucene's syntax for the backend to read.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.search.rewriting.topic_field import FOUND_TOPICS, Quota, is_topic_field
from sidecar.search.wire.jsontext import Json, encode
from sidecar.search.wire.target import Target

MAX_TOKENS = 4_096
MAX_DEPTH = 20

_NAME = rf"({FOUND_TOPICS}(?:\.[\w.\\-]{{1,300}}+)?)"
_MENTION = re.compile(rf'(?<![\w.]){_NAME}\s*+:|_exists_\s*+:[\s("]*+{_NAME}')
_WORD = r"""(?:\\.|[^\s\\+\-!():^\[\]"{}~/])(?:\\.|[^\s\\!():^\[\]"{}~/])*+"""
_SUFFIX = r"(?P<suffix>(?:\s*+[~^][\d.]*+)*+)"
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?P<operator>(?:AND|OR|NOT|&&|\|\|)(?![^\s!()"\[{{/])|[+\-!](?!\s))
    | (?P<field>{_WORD})\s*+:
    | (?P<open>\()
    | (?: (?P<close>\))
        | (?P<phrase>"(?:\\.|[^"\\])*+")
        | (?P<regexp>/(?:\\.|[^/\\])*+/)
        | (?P<range>[\[{{](?:"(?:\\.|[^"\\])*+"|\\.|[^\]}}"\\])*+[\]}}])
        | (?P<word>{_WORD}|[+\-!])
      ){_SUFFIX}
    | (?P<unreadable>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_BOUND = r'("(?:\\.|[^"\\])*+"|\S+)'
_RANGE = re.compile(rf"([\[{{])\s*{_BOUND}\s+TO\s+{_BOUND}\s*([\]}}])")
_COMPARISONS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}
_OF_THE_WHOLE = ("boost", "_name", "minimum_should_match")
_URL_FLAGS = ("analyze_wildcard", "lenient")
# The parameters of a query in the URL, and what `query_string` calls each.
URL_KEYS = {"q": "query", "df": "default_field"} | {
    name: name for name in ("default_operator", "analyzer", *_URL_FLAGS)
}

Token = re.Match[str]


@dataclass
class _Clause:
    occur: str  # must, should or must_not
    query: Json | str  # text has no topic field in it, and stays as it was written
    # A word with no field or operator of its own. The backend reads a run of such words as one text.
    bare: bool


def fields_named(settings: Json) -> list[str]:
    """The topic fields that a `query_string` seems to search. Only `to_bool` reads it closely."""
    if not isinstance(text := settings.get("query"), str):
        return []
    named = [_unescaped(mention[1] or mention[2]) for mention in _MENTION.finditer(text)]
    return [*named, default] if (default := _default_field(settings)) else named


def settings_in(target: Target) -> Json:
    """The query that a URL gives in `q` and its kin, as the settings of a `query_string`."""
    given = {name: target.get(name) for name in URL_KEYS if target.get(name) is not None}
    return {URL_KEYS[name]: target.flag(name) if name in _URL_FLAGS else text for name, text in given.items()}


def names_topic_field(target: Target) -> bool:
    """Whether the query in a URL seems to."""
    return FOUND_TOPICS in f"{target.get('q')} {target.get('df')}" and bool(fields_named(settings_in(target)))


def to_bool(settings: Json, quota: Quota) -> Json | None:
    """None if no clause is on a topic field after all, as when its name is inside a phrase."""
    query, _ = _Parser(settings, quota).group(None, 0)
    of_the_whole = {key: settings[key] for key in _OF_THE_WHOLE if key in settings}
    return {"bool": query["bool"] | of_the_whole} if query else None


def _tokens(text: str) -> Iterator[Token]:
    for number, token in enumerate(_TOKEN.finditer(text.rstrip())):
        if number == MAX_TOKENS:
            raise InvalidInput(
                f"A [query_string] with a topic field may have {MAX_TOKENS:,} parts. Shorten it."
            )
        yield token


def _default_field(settings: Json) -> str | None:
    fields = settings.get("fields")
    name = fields[0] if isinstance(fields, list) and len(fields) == 1 else settings.get("default_field")
    return name if is_topic_field(name) else None


class _Parser:
    def __init__(self, settings: Json, quota: Quota) -> None:
        self._text: str = settings["query"]
        self._tokens, self._quota = _tokens(self._text), quota
        self._settings = {key: value for key, value in settings.items() if key not in _OF_THE_WHOLE}
        self._default_field = _default_field(settings)
        self._requires_all = str(settings.get("default_operator")).upper() == "AND"

    def group(self, field: str | None, depth: int) -> tuple[Json | None, Token | None]:
        """Reads up to a closing bracket, which it returns too. The query is None without a topic field."""
        if depth > MAX_DEPTH:
            raise InvalidInput(f"A [query_string] with a topic field may nest {MAX_DEPTH} brackets.")
        clauses: list[_Clause] = []
        operators: list[str] = []
        while (token := next(self._tokens, None)) and not token["close"]:
            if token["operator"]:
                operators.append(token["operator"])
            else:
                bare = bool(token["word"]) and not (
                    operators or token["suffix"] or _has_wildcard(token["word"])
                )
                self._add(clauses, operators, self._clause(token, field, depth), bare=bare)
                operators = []
        if operators or bool(token) != bool(depth):
            raise _unreadable()
        if all(isinstance(clause.query, str) for clause in clauses):
            return None, token
        occurs: dict[str, list[Json]] = {}
        for clause in _with_runs_joined(clauses):
            query = clause.query
            if isinstance(query, str):
                text = f"{field}:({query})" if field else query
                query = {"query_string": self._settings | {"query": text}}
                self._quota.spend(len(encode(query)))
            occurs.setdefault(clause.occur, []).append(query)
        return {"bool": occurs}, token

    def _add(self, clauses: list[_Clause], operators: list[str], query: Json | str, *, bare: bool) -> None:
        """Lucene's operators have no precedence. Each only changes the clauses on either side of it."""
        joined_by_and = not {"AND", "&&"}.isdisjoint(operators)
        joined_by_or = not {"OR", "||"}.isdisjoint(operators)
        if clauses and clauses[-1].occur != "must_not" and (joined_by_and or joined_by_or):
            clauses[-1].bare = False
            if joined_by_and:
                clauses[-1].occur = "must"
            elif self._requires_all:
                clauses[-1].occur = "should"
        if not {"NOT", "-", "!"}.isdisjoint(operators):
            occur = "must_not"
        elif self._requires_all:
            occur = "should" if joined_by_or else "must"
        else:
            occur = "must" if joined_by_and or "+" in operators else "should"
        clauses.append(_Clause(occur, query, bare))

    def _clause(self, first: Token, field: str | None, depth: int) -> Json | str:
        value: Token | None = first
        if first["field"]:
            field, value = first["field"], next(self._tokens, None)
        if value and value["open"]:
            query, value = self.group(field, depth + 1)
        elif value and any(value.group("phrase", "regexp", "range", "word")):
            query = _on_topic_field(_unescaped(field) if field else self._default_field, value)
        else:
            raise _unreadable()
        assert value is not None
        if query is None:
            return self._text[first.start() : value.end()].lstrip()
        boost = re.search(r"\^([\d.]+)", value["suffix"])
        return {"bool": {"must": query, "boost": boost[1]}} if boost else query


def _with_runs_joined(clauses: list[_Clause]) -> Iterator[_Clause]:
    for bare, alike in groupby(clauses, lambda clause: clause.bare):
        run = list(alike)
        queries: list[Any] = [clause.query for clause in run]
        if bare and isinstance(queries[0], str):
            yield replace(run[0], query=" ".join(queries))
        elif bare and all("term" in query for query in queries):
            [field] = queries[0]["term"]
            yield replace(
                run[0], query={"term": {field: " ".join(query["term"][field] for query in queries)}}
            )
        else:
            yield from run


def _on_topic_field(field: str | None, value: Token) -> Json | None:
    text = _unescaped(value["phrase"][1:-1] if value["phrase"] else value["word"] or "")
    if field == "_exists_" and is_topic_field(text):
        return {"exists": {"field": text}}
    if not is_topic_field(field):
        return None
    if value["regexp"]:
        return {"regexp": {field: value["regexp"][1:-1]}}
    if value["range"]:
        return {"range": {field: _bounds(value["range"])}}
    if word := value["word"]:
        if "~" in value["suffix"]:
            return {"fuzzy": {field: text}}
        for sign, bound in _COMPARISONS.items():
            if word.startswith(sign):
                return {"range": {field: {bound: text.removeprefix(sign)}}}
        if _has_wildcard(word):
            return {"wildcard": {field: word}}
    return {"term": {field: text}}


def _bounds(text: str) -> Json:
    if not (parts := _RANGE.fullmatch(text)):
        raise _unreadable()
    bounds = {"gte" if parts[1] == "[" else "gt": parts[2], "lte" if parts[4] == "]" else "lt": parts[3]}
    return {bound: _unescaped(value.strip('"')) for bound, value in bounds.items() if value != "*"}


def _has_wildcard(word: str) -> bool:
    return bool(re.search(r"[*?]", re.sub(r"\\.", "", word)))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def _unreadable() -> InvalidInput:
    return InvalidInput(
        "A [query_string] that names a topic field cannot be parsed. Check its brackets and quotes."
    )
