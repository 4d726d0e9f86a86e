"""Hits as parallel arrays with one entry a token. Everything after this stage is arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sidecar.text.detection import CODES, Ballot
from sidecar.text.lexicon import FIELD_END_ROW, Lexicon, shared_lexicon
from sidecar.text.markup import strip_markup
from sidecar.text.spans import spans
from sidecar.text.words import FIELD_END

_HITS_TO_KNOW_A_LANGUAGE = 2


@dataclass(frozen=True)
class Tokens:
    """Each hit is its title, a break, its snippet and a break."""

    lexicon: Lexicon
    languages: tuple[str, ...]  # the main one first
    starts: NDArray[np.intp]  # (hits + 1,) where each hit's tokens begin
    hits: NDArray[np.intp]  # the hit that each token belongs to
    rows: NDArray[np.intp]  # its form in the lexicon
    senses: NDArray[np.intp]  # the form whose vector it takes: its own, or a synonym's
    keys: NDArray[np.uint64]  # a hash of its stem; 0 at a break
    spellings: NDArray[np.uint32]  # a hash of the word as written; 0 at a break
    grades: NDArray[np.uint8]  # its Grade
    capitals: NDArray[np.bool_]  # whether it has a capital letter
    in_title: NDArray[np.bool_]

    @property
    def hit_count(self) -> int:
        return len(self.starts) - 1

    def of_hits(self, hits: NDArray[np.intp]) -> "Tokens":
        starts = self.starts[hits]
        lengths = self.starts[hits + 1] - starts
        return self.taken(spans(starts, lengths), lengths)

    def taken(self, picked: NDArray[np.intp], lengths: NDArray[np.intp]) -> "Tokens":
        """The picked tokens, as hits of these lengths."""
        return Tokens(
            self.lexicon,
            self.languages,
            np.concatenate(([0], lengths.cumsum())),
            np.arange(len(lengths)).repeat(lengths),
            self.rows[picked],
            self.senses[picked],
            self.keys[picked],
            self.spellings[picked],
            self.grades[picked],
            self.capitals[picked],
            self.in_title[picked],
        )

    def without(self, unwanted: NDArray[np.intp]) -> "Tokens":
        """The same tokens with breaks at these positions."""
        keys, spellings, grades = self.keys.copy(), self.spellings.copy(), self.grades.copy()
        keys[unwanted] = spellings[unwanted] = grades[unwanted] = 0
        return replace(self, keys=keys, spellings=spellings, grades=grades)


def tokenise(
    fields: Sequence[str],
    languages: tuple[str, ...],
    stated: Sequence[str | None] = (),
    *,
    learn: bool = False,
) -> Tokens:
    """Read `fields`, which alternate title and snippet.

    `languages` are those expected, the main one first, and `stated` holds each hit's own where it
    is known. With `learn`, the hits add to the expected languages, and name the main one if none is given.
    """
    lexicon = shared_lexicon()
    rows = lexicon.rows_of(strip_markup(_joined(fields)))
    field_starts = np.concatenate(([0], np.flatnonzero(rows == FIELD_END_ROW) + 1))
    field_of_token = np.arange(len(fields)).repeat(np.diff(field_starts))
    starts, hits = field_starts[::2], field_of_token >> 1
    spellings = lexicon.spellings(rows)

    languages, spoken = _languages(Ballot.of(spellings["clue"], hits), languages, stated, learn)
    meanings = lexicon.meanings(rows, languages[0])
    for index in set(spoken.tolist()) - {CODES.index(languages[0])}:
        foreign = (spoken == index)[hits]
        meanings[foreign] = lexicon.meanings(rows[foreign], CODES[index])
    return Tokens(
        lexicon,
        languages,
        starts,
        hits,
        rows,
        rows,
        meanings["key"].copy(),
        spellings["key"].copy(),
        meanings["grade"].copy(),
        spellings["capital"].copy(),
        field_of_token & 1 == 0,
    )


def _joined(fields: Sequence[str]) -> str:
    text = f" {FIELD_END} ".join([*fields, ""])
    if text.count(FIELD_END) > len(fields):
        return _joined([field.replace(FIELD_END, " ") for field in fields])
    return text


def _languages(
    ballot: Ballot,
    expected: tuple[str, ...],
    stated: Sequence[str | None],
    learn: bool,
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    given = np.array([CODES.index(code) if code else -1 for code in stated], np.intp)
    if not expected:
        mostly_stated = (given >= 0).sum() * 2 > len(given)
        expected = (
            CODES[np.bincount(given[given >= 0]).argmax()] if mostly_stated else ballot.main_language(),
        )
    spoken = ballot.hit_languages(expected)
    if len(given):
        spoken = np.where(given >= 0, given, spoken)
    if learn:
        common = np.flatnonzero(np.bincount(spoken) >= _HITS_TO_KNOW_A_LANGUAGE)
        found = tuple(dict.fromkeys([*expected, *(CODES[index] for index in common)]))
        if found != expected:
            return _languages(ballot, found, stated, learn=False)
    return expected, spoken
