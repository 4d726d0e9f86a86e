"""The part of a field that tells what a hit is about: its opening, or the passages around the query's words.

The choice depends on one text and the query alone, so no other hit can change it.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import regex

from sidecar.text.cleaning.markup import strip_markup
from sidecar.text.languages.language import language
from sidecar.text.words import UNSPACED

# All lengths are in characters.
OPENING = 1_500  # for a query without words, whose topics come from a large sample
LONG_OPENING = 3_000  # for a query with words, which has few hits to tell its topics by
_ORDINARY_LENGTH = 5_000  # a text up to this long has one subject, wherever the query's words stand
_ARTICLE_LENGTH = 15_000  # and so has one up to this long, if it keeps to its title
_TITLE_SHARE = 1 / 3  # of the title's longer words, which such a text still uses in its second half
_REACH = 400  # of a passage, to each side of its match
_PREVIEW = 300
_MOST_PASSAGES = 3
_MOST_WORDS = 8
_MOST_MATCHES = 30  # of one word in one text
_COMMON_EVERY = 300  # a word as frequent as this is an article or the text's own subject, and marks no place
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3
_LONGEST_WORD = 40
_BETWEEN_VALUES = "\0"

_WORD = regex.compile(rf"(?P<unspaced>[{UNSPACED}]{{1,2}})|[\w--[{UNSPACED}]]{{2,40}}", regex.V1)
_LONGER_WORD = regex.compile(rf"[{UNSPACED}]{{2}}|[\w--[{UNSPACED}]]{{5,}}", regex.V1)
_SPACE = re.compile(r"[\s\0]")


class _Word(NamedTuple):
    text: str
    whole: re.Pattern[str]
    stem: re.Pattern[str]  # finds its other forms too, roughly as the index's analyser would


class QueryWords:
    """Finds the places where a text speaks of a query."""

    def __init__(self, query: str) -> None:
        spaced = {found[0]: not found["unspaced"] for found in _WORD.finditer(query.lower())}
        telling = [word for word in spaced if word not in language("en").stop_words]
        longest = sorted(telling, key=lambda word: (-len(word), word))[:_MOST_WORDS]
        self._words = [_word(word, spaced[word]) for word in longest]

    def __str__(self) -> str:
        return " ".join(word.text for word in self._words)

    def __bool__(self) -> bool:
        return bool(self._words)

    def first_in(self, text: str) -> int | None:
        lowered = _lowered(text)
        matches = (word.stem.search(lowered) for word in self._words)
        return min((match.start() for match in matches if match), default=None)

    def places(self, text: str) -> list[int] | None:
        """Where most of the words stand together, in order. None if the text has none of them."""
        lowered = _lowered(text)
        rare = [word for word in self._words if lowered.count(word.text) * _COMMON_EVERY < len(text)]
        found = {word.text: starts for word in rare if (starts := _starts(word, lowered))}
        if not found:
            return [] if len(rare) < len(self._words) else None
        # Longer words are rarer ones, so they weigh more, and a passage is centred on its longest.
        weights = {
            start: (sum(len(other) for other in found if _is_near(start, found[other])), len(word))
            for word, starts in found.items()
            for start in starts
        }
        best = max(weights.values())
        return sorted(start for start, weight in weights.items() if weight == best)


class Excerpt(NamedTuple):
    texts: list[str]
    lacks_words: bool  # the text is long, and none of the query's words was found in it


def excerpt(values: Sequence[str], words: QueryWords, titles: Sequence[str] = ()) -> Excerpt:
    """An opening names an ordinary text's subject, and the engine has often read it for another query."""
    # Markup goes first, or a cut could fall inside a tag and leave its attributes as words.
    text = _BETWEEN_VALUES.join(map(strip_markup, values)).strip()
    places = words.places(text) if words and not _has_one_subject(text, titles) else []
    spans = _passages(places) if places else [(0, LONG_OPENING if words else OPENING)]
    pieces = [piece for span in spans for piece in whole_words(text, *span).split(_BETWEEN_VALUES) if piece]
    return Excerpt(pieces, places is None)


def _has_one_subject(text: str, titles: Sequence[str]) -> bool:
    if not _ORDINARY_LENGTH < len(text) <= _ARTICLE_LENGTH:
        return len(text) <= _ORDINARY_LENGTH
    title_words = _LONGER_WORD.findall(_lowered(" ".join(titles)[:_PREVIEW]))
    ending = _lowered(text[len(text) // 2 :])
    return sum(word in ending for word in title_words) >= _TITLE_SHARE * len(title_words) > 0


def preview(values: Sequence[str], words: QueryWords) -> str:
    """A line or two to show a person: around the first of the query's words, or else the opening."""
    text = " ".join(" … ".join(values).split())
    start = max((words.first_in(text) or 0) - _PREVIEW // 3, 0)
    return whole_words(text, start, start + _PREVIEW)


def whole_words(text: str, start: int, end: int) -> str:
    """The text between two places, each moved on to the next space if one is near."""
    first = _SPACE.search(text, start, start + _LONGEST_WORD) if start > 0 else None
    last = _SPACE.search(text, end, end + _LONGEST_WORD) if end < len(text) else None
    if not last and len(text) < end + _LONGEST_WORD:
        end = len(text)
    return text[first.end() if first else max(start, 0) : last.start() if last else end]


def _passages(places: list[int]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for place in places[:_MOST_PASSAGES]:
        start = spans.pop()[0] if spans and spans[-1][1] >= place - _REACH else place - _REACH
        spans.append((start, max(place, _REACH) + _REACH))
    return spans


def _lowered(text: str) -> str:
    return text.replace("İ", "i").lower()  # İ alone grows when lowered, which would shift the places


def _word(text: str, spaced: bool) -> _Word:
    if not spaced:
        return _Word(text, *[re.compile(re.escape(text))] * 2)
    stem = text[: max(len(text) - _LONGEST_ENDING, _SHORTEST_STEM)]
    ending = "" if len(text) >= _SHORTEST_STEM else r"\w?\b"
    return _Word(text, re.compile(_beginning(text) + r"\b"), re.compile(_beginning(stem) + ending))


def _beginning(text: str) -> str:
    # A pattern that starts with its letters is many times quicker to search for than one with `\b` first.
    return rf"{re.escape(text)}(?<!\w{re.escape(text)})"


def _starts(word: _Word, lowered: str) -> list[int]:
    for pattern in (word.whole, word.stem):
        if starts := [found.start() for found in islice(pattern.finditer(lowered), _MOST_MATCHES)]:
            return starts
    return []


def _is_near(place: int, starts: list[int]) -> bool:
    return bisect_left(starts, place - _REACH) < bisect_left(starts, place + _REACH)
