"""Tell languages by their stop words, scripts and telltale letters.

Hits are too short for statistical detectors, so the whole sample votes for a main language and a
hit leaves it only on clear evidence.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sidecar.text.language_codes import LANGUAGE_NAMES
from sidecar.text.languages import SCRIPT_LANGUAGES, language, script_of
from sidecar.text.spans import sum_rows

# Ties go to the earlier language.
CODES = tuple(dict.fromkeys(["en", "zh", "es", "de", "fr", "pt", "it", "ru", "ar", "hi", *LANGUAGE_NAMES]))

_VOTE = 16  # for a stop word or a telltale letter; any plain ASCII word gives English 1
_LETTERS = {
    "ığşİ": ("tr",), "ß": ("de",), "äöü": ("de", "tr", "fi", "sv", "et", "hu"), "ñ": ("es",), "ãõ": ("pt",),
    "łąężśń": ("pl",), "őű": ("hu",), "řěů": ("cs",), "ășț": ("ro",), "øæ": ("da", "no"),
    "å": ("sv", "da", "no"), "ėįų": ("lt",), "ĉĝĥĵŝŭ": ("eo",), "èêçœ": ("fr",), "ơưạảấầệộ": ("vi",),
}  # fmt: skip
_TELLTALES = {letter: letters for letters in _LETTERS for letter in letters}


@dataclass(frozen=True)
class Clues:
    """Each word is one kind of clue, and each kind gives votes to languages."""

    words: dict[str, int]
    kinds: dict[str | None, int]
    votes: NDArray[np.float32]  # (kinds, CODES)

    def kind_of(self, word: str) -> int:
        return self.words.get(word.lower()) or self.kinds[_spelling(word)]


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
    kinds = {spelling: kind for kind, spelling in enumerate(spellings)}
    rows = [tuple(votes.items()) for votes in spellings.values()]
    speakers: dict[str, list[str]] = {}
    for code in CODES:
        for word in language(code).stop_words:
            if len(word) > 1 or not word.isascii():
                speakers.setdefault(word, []).append(code)
    row_kinds: dict[tuple[tuple[str, int], ...], int] = {}
    words = {}
    for word, codes in speakers.items():
        row = (*spellings[_spelling(word)].items(), *((code, _VOTE) for code in codes))
        words[word] = row_kinds.setdefault(row, len(rows) + len(row_kinds))
    votes = np.zeros((len(rows) + len(row_kinds), len(CODES)), np.float32)
    for kind, row in enumerate([*rows, *row_kinds]):
        for code, count in row:
            votes[kind, CODES.index(code)] += count
    return Clues(words, kinds, votes)


def count_votes(kinds: NDArray[np.integer], starts: NDArray[np.intp]) -> NDArray[np.float32]:
    """(hits, CODES), from the kind of clue that each token is."""
    return sum_rows(clues().votes, kinds, starts)


def main_language(votes: NDArray[np.float32]) -> str:
    return CODES[int(votes.sum(axis=0, dtype=np.float64).argmax())]


def hit_languages(votes: NDArray[np.float32], known: tuple[str, ...]) -> NDArray[np.intp]:
    """Each hit's place in CODES. `known` starts with the main language; its others need less evidence."""
    needed_lead = np.full(len(CODES), 2.5 * _VOTE, np.float32)
    needed_lead[[CODES.index(code) for code in known]] = _VOTE / 2
    needed_lead[CODES.index(known[0])] = 0
    found: NDArray[np.intp] = (votes - needed_lead).argmax(axis=1)
    return found
