"""The words that a query looks for, which are no topic by themselves."""

import re
from collections.abc import Iterator
from typing import Any

from sidecar.clustering.options import MAX_QUERY_LENGTH

_MATCHES_ONE_FIELD = {"match", "match_phrase", "match_phrase_prefix", "match_bool_prefix", "fuzzy", "common"}
_HOLDS_QUERY = {"multi_match", "combined_fields", "semantic", "sparse_vector", "rrf", "linear"}
_TEXTS_FOR_MODELS = {"query_text", "model_text", "inference_text"}
_QUERY_STRINGS = {"query_string", "simple_query_string"}
# Neither what is unwanted nor these exact values and settings say what the hits are about.
_PASSED_OVER = {"must_not", "negative", "functions", "script", "term", "terms", "ids", "inner_hits"}
_SYNTAX = re.compile(
    r"""(?:\bNOT\s+|(?<!\S)[-!])(?:"[^"]*+"?|\([^)]*+\)?|\S++)  # what is unwanted
    | (?<![\w.*])[\w.*]++:(?!//)                                # a field's name
    | [\[{][^\]}]*+[\]}]?                                       # a range
    | [~^][\d.]*+ | \b(?:AND|OR)\b | &&                         # operators
    | (?<![\w+])\+ | [|()"*?\\]""",
    re.VERBOSE,
)


def query_words(query: Any) -> str:
    """The text of every full-text clause in `query`, each once."""
    texts = (text.strip() for text in _texts(query) if isinstance(text, str))
    return " ".join(dict.fromkeys(filter(None, texts)))[:MAX_QUERY_LENGTH]


def _texts(node: Any) -> Iterator[Any]:
    if isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict):
        for kind, clause in node.items():
            yield from _clause_texts(kind, clause)


def _clause_texts(kind: str, clause: Any) -> Iterator[Any]:
    match clause:
        case {"query": str(text)} if kind in _QUERY_STRINGS:
            yield " ".join(_SYNTAX.sub(" ", text[:MAX_QUERY_LENGTH]).split())
        case {"query": str(text)} if kind in _HOLDS_QUERY:
            yield text
        case dict() if kind in _MATCHES_ONE_FIELD:
            for wanted in clause.values():
                yield wanted.get("query", wanted.get("value")) if isinstance(wanted, dict) else wanted
        case str() if kind in _TEXTS_FOR_MODELS:
            yield clause
        case _ if kind not in _PASSED_OVER:
            yield from _texts(clause)
