"""A caller's dictionary of exact texts, globs and regular expressions, matched whole and without case.

Anyone who can reach the proxy can send patterns, so they run on RE2, which needs linear time and
keeps to a budget of memory.
"""

import re
import reprlib
import time
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import re2

from sidecar.deadline import check_time
from sidecar.errors import InvalidInput, TooLarge

MAX_PATTERNS = 500
MAX_PATTERN_STEPS = 100_000  # RE2 instructions in one dictionary

_COMPILE_SECONDS = 0.2  # of processor time
_OPTIONS = re2.Options()
_OPTIONS.case_sensitive, _OPTIONS.log_errors, _OPTIONS.never_capture = False, False, True
_OPTIONS.max_mem = 4_000_000
# RE2's \w is ASCII. Labels hold words alone, so these ranges serve as well as the far larger \pL.
_WORD_CHARACTERS = r"\w\x{c0}-\x{1fff}\x{3040}-\x{10ffff}"
_CLASS_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\\.")


def is_pattern(entry: str) -> bool:
    return "*" in entry or "?" in entry or _is_expression(entry)


@dataclass(frozen=True)
class Patterns:
    exact: frozenset[str]
    expression: Any  # all the others in one, or None

    @staticmethod
    @lru_cache(maxsize=8)
    def of(entries: tuple[str, ...]) -> "Patterns":
        patterns = list(filter(is_pattern, entries))
        if len(patterns) > MAX_PATTERNS:
            raise TooLarge(f"{len(patterns):,} globs and regular expressions; use at most {MAX_PATTERNS}.")
        exact = frozenset(_plain(entry) for entry in entries if not is_pattern(entry))
        return Patterns(exact, _compile(patterns) if patterns else None)

    def __bool__(self) -> bool:
        return bool(self.exact or self.expression)

    def match(self, text: str) -> bool:
        check_time()
        plain = _plain(text)
        return plain in self.exact or bool(self.expression and self.expression.fullmatch(plain))


def _is_expression(entry: str) -> bool:
    return len(entry) > 2 and entry[0] == entry[-1] == "/"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _compile(patterns: list[str]) -> Any:
    # RE2's budget does not cover parsing, so each short pattern is tried alone before all are joined.
    sources, size, start = list(map(_source, patterns)), 0, time.thread_time()
    for pattern, source in zip(patterns, sources, strict=True):
        size += _compiled(source, f"The pattern {reprlib.repr(pattern)}").programsize
        if size > MAX_PATTERN_STEPS or time.thread_time() - start > _COMPILE_SECONDS:
            raise TooLarge("The patterns are too large together. Use fewer, or * and + for long repeats.")
    return _compiled("|".join(f"(?:{source})" for source in sources), "The list of patterns")


def _compiled(source: str, name: str) -> Any:
    try:
        return re2.compile(source, _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")[:100]
        raise InvalidInput(f"{name} is no regular expression that RE2 accepts: {cause}.") from None
    finally:
        re2.purge()  # its own cache would hold 128 of them


def _source(pattern: str) -> str:
    if _is_expression(pattern):
        return _CLASS_OR_ESCAPE.sub(_for_any_script, pattern[1:-1])
    return "".join(
        {"*": ".*", "?": "."}.get(character) or re2.escape(character) for character in _plain(pattern)
    )


def _for_any_script(match: re.Match[str]) -> str:
    if match[0][0] == "[":
        return re.sub(r"\\.", lambda escape: _WORD_CHARACTERS if escape[0] == r"\w" else escape[0], match[0])
    return {r"\w": f"[{_WORD_CHARACTERS}]", r"\W": f"[^{_WORD_CHARACTERS}]"}.get(match[0], match[0])
