"""A caller's dictionary of exact texts, globs and regular expressions, matched whole and without case."""

import fnmatch
import re
import reprlib
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import regex

from sidecar.deadline import check_time
from sidecar.errors import InvalidInput, TooLarge

MAX_PATTERNS = 500
MAX_REPEATS = 1_000
_MATCH_SECONDS = 0.25


def is_pattern(entry: str) -> bool:
    return "*" in entry or "?" in entry or _is_expression(entry)


def _is_expression(entry: str) -> bool:
    return len(entry) > 2 and entry[0] == entry[-1] == "/"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Patterns:
    exact: frozenset[str]
    expressions: tuple[regex.Pattern, ...]

    @staticmethod
    @lru_cache(maxsize=32)
    def of(entries: tuple[str, ...]) -> "Patterns":
        exact, sources = set(), []
        for entry in entries:
            if _is_expression(entry):
                sources.append(entry[1:-1])
            elif is_pattern(entry):
                sources.append(fnmatch.translate(_plain(entry).replace("[", "[[]")))
            else:
                exact.add(_plain(entry))
        if len(sources) > MAX_PATTERNS:
            raise TooLarge(f"{len(sources):,} globs and regular expressions; use at most {MAX_PATTERNS}.")
        return Patterns(frozenset(exact), tuple(map(_compile, sources)))

    def __bool__(self) -> bool:
        return bool(self.exact or self.expressions)

    def match(self, text: str) -> bool:
        plain = _plain(text)
        return plain in self.exact or any(_matches(expression, plain) for expression in self.expressions)


def _matches(expression: regex.Pattern, text: str) -> bool:
    check_time()
    try:
        return bool(expression.fullmatch(text, timeout=_MATCH_SECONDS))
    except TimeoutError:
        raise InvalidInput(
            f"The pattern {reprlib.repr(expression.pattern)} is too slow. Simplify it."
        ) from None


def _compile(source: str) -> regex.Pattern:
    shown = reprlib.repr(source)
    # The compiler unrolls counted repeats, so nested ones could fill the memory.
    if prod(max(int(count), 1) for count in re.findall(r"\{\s*(\d+)", source)) > MAX_REPEATS:
        raise TooLarge(f"{shown} repeats more than {MAX_REPEATS:,} times. Use * or +.")
    try:
        return regex.compile(source, regex.IGNORECASE)
    except regex.error as error:
        raise InvalidInput(f"{shown} is no regular expression: {error}.") from None
