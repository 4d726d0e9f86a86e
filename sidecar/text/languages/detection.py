"""Tell languages by their stop words, scripts and telltale letters.

Hits are too short for statistical detectors, so the whole sample votes for a main language and a
hit leaves it only on clear evidence.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import mode

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.text.languages.codes import LANGUAGE_NAMES
from sidecar.text.languages.language import SCRIPT_LANGUAGES, language, script_of
from sidecar.text.spans import stretches
from sidecar.text.sparse_product import sum_rows

# Ties go to the earlier language.
CODES = tuple(dict.fromkeys(["en", "zh", "es", "de", "fr", "pt", "it", "ru", "ar", "hi", *LANGUAGE_NAMES]))

_VOTE = 16  # for a stop word or a telltale letter; any plain ASCII word gives English 1
_KNOWN_LEAD, _NEW_LEAD = 0.5 * _VOTE, 2.5 * _VOTE
_HITS_TO_KNOW_A_LANGUAGE = 2
_LETTERS = {
    "ığşİ": ("tr",), "ß": ("de",), "äöü": ("de", "tr", "fi", "sv", "et", "hu"), "ñ": ("es",), "ãõ": ("pt",),
    "łąężśń": ("pl",), "őű": ("hu",), "řěů": ("cs",), "ășț": ("ro",), "øæ": ("da", "no"),
    "å": ("sv", "da", "no"), "ėįų": ("lt",), "ĉĝĥĵŝŭ": ("eo",), "èêçœ": ("fr",), "ơưạảấầệộ": ("vi",),
}  # fmt: skip
_TELLTALES = {letter: letters for letters in _LETTERS for letter in letters}


@dataclass(frozen=True)
class Clues:
    """Each word is one kind of clue, and each kind gives votes to languages."""

    spellings: dict[str | None, int]  # the first kinds: a script or some letters
    stop_words: dict[str, int]  # the others: one for each stop word
    votes: NDArray[np.float32]  # (kinds, CODES)
    is_latin_word: NDArray[np.bool_]  # (kinds,)

    def kinds_of(self, words: list[str]) -> NDArray[np.uint16]:
        kinds = [self.stop_words.get(word.lower()) or self.spellings[_spelling(word)] for word in words]
        return np.array(kinds, np.uint16)


def _spelling(word: str) -> str | None:
    if word.isascii():
        return "ascii" if word.isalpha() else None
    return script_of(word) or next((_TELLTALES[letter] for letter in word if letter in _TELLTALES), None)


@cache
def clues() -> Clues:
    spellings: dict[str | None, dict[str, int]] = {None: {}, "ascii": {"en": 1}}
    spellings |= {letters: dict.fromkeys(codes, _VOTE // 2) for letters, codes in _LETTERS.items()}
    spellings |= {script: dict.fromkeys(codes, _VOTE) for script, codes in SCRIPT_LANGUAGES.items()}
    spellings["Han"]["ja"] = _VOTE * 3 // 4  # kana must make up the difference
    speakers: dict[str, list[int]] = {}
    for column, code in enumerate(CODES):
        for word in language(code).stop_words:
            if len(word) > 1 or not word.isascii():
                speakers.setdefault(word, []).append(column)
    kinds = {spelling: kind for kind, spelling in enumerate(spellings)}
    words = {word: kind for kind, word in enumerate(speakers, len(kinds))}
    votes = np.zeros((len(kinds) + len(words), len(CODES)), np.float32)
    votes[: len(kinds)] = [[counts.get(code, 0) for code in CODES] for counts in spellings.values()]
    votes[len(kinds) :] = votes[[kinds[_spelling(word)] for word in words]]
    rows = [words[word] for word, columns in speakers.items() for _ in columns]
    votes[rows, [column for columns in speakers.values() for column in columns]] += _VOTE
    return Clues(
        kinds, words, votes, np.array([False] * len(kinds) + [not script_of(word) for word in words])
    )


class Ballot(Struct, frozen=True):
    """The clues in each hit. A stop word counts once a hit, so that a text on cars does not turn French."""

    kinds: NDArray[np.intp]  # of each hit in turn, without repeats
    counts: NDArray[np.float32]
    votes: NDArray[np.float32]  # (hits, CODES)

    @staticmethod
    def of(kinds: NDArray[np.uint16], hits: NDArray[np.intp]) -> "Ballot":
        """From each token's kind of clue and its hit, of which there are fewer than 65,536."""
        table, codes = clues(), hits.astype(np.uint32) << 16 | kinds
        codes.sort()
        bounds = stretches(codes)
        distinct = codes.take(bounds[:-1]).astype(np.intp)
        found = distinct & 0xFFFF
        counts = np.maximum((bounds[1:] - bounds[:-1]) * (found < len(table.spellings)), 1).astype(np.float32)
        return Ballot(found, counts, sum_rows(table.votes, found, counts, distinct >> 16, hits[-1] + 1))

    def languages(self, expected: tuple[str, ...], stated: dict[int, str]) -> tuple[str, ...]:
        """The `expected` ones or else the main one, then any that several hits are clearly in."""
        if not expected:
            is_stated = 2 * len(stated) > len(self.votes)
            expected = (
                mode(sorted(stated.values(), key=CODES.index)) if is_stated else self._main_language(),
            )
        spoken = (self.votes - _needed_leads(expected, _NEW_LEAD)).argmax(axis=1)
        if stated:
            spoken[list(stated)] = list(map(CODES.index, stated.values()))
        common = (np.bincount(spoken) >= _HITS_TO_KNOW_A_LANGUAGE).nonzero()[0].tolist()
        return tuple(dict.fromkeys([*expected, *(CODES[index] for index in common)]))

    def foreign_hits(self, known: tuple[str, ...]) -> dict[int, str]:
        """The hits that are in another of these languages than the first."""
        if len(known) == 1:
            return {}
        spoken = (self.votes - _needed_leads(known, np.inf)).argmax(axis=1).tolist()
        return {hit: CODES[index] for hit, index in enumerate(spoken) if CODES[index] != known[0]}

    def _main_language(self) -> str:
        table, totals = clues(), np.bincount(self.kinds, self.counts)
        words = ((totals > 0) & table.is_latin_word[: len(totals)]).nonzero()[0]
        # One word is no evidence, however many hits have it: it may be the query.
        word_votes = table.votes.take(words, axis=0) * totals[words, None].astype(np.float32)
        return CODES[int((self.votes.sum(axis=0) - 0.9 * word_votes.max(axis=0, initial=0)).argmax())]


@lru_cache(maxsize=64)
def _needed_leads(known: tuple[str, ...], otherwise: float) -> NDArray[np.float32]:
    """By how much each language must beat the main one, which is the first known one, to claim a hit."""
    leads = dict.fromkeys(known, _KNOWN_LEAD) | {known[0]: 0}
    return np.array([leads.get(code, otherwise) for code in CODES], np.float32)
