"""Tell languages by their stop words, scripts and telltale letters.

Hits are too short for statistical detectors, so the whole sample votes for a main language and a
hit leaves it only on clear evidence.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.text.language_codes import LANGUAGE_NAMES
from sidecar.text.languages import SCRIPT_LANGUAGES, language, script_of
from sidecar.text.spans import sparse_rows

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

    spellings: dict[str | None, int]  # the first kinds: a script or some letters
    stop_words: dict[str, int]  # the others: one for each stop word
    votes: NDArray[np.float32]  # (kinds, CODES)
    is_latin_word: NDArray[np.bool_]  # (kinds,)

    def kind_of(self, word: str) -> int:
        return self.stop_words.get(word.lower()) or self.spellings[_spelling(word)]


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


@dataclass(frozen=True)
class Ballot:
    """The clues in each hit. A stop word counts once a hit, so that a text on cars does not turn French."""

    counts: csr_array  # (hits, kinds)

    @staticmethod
    def of(kinds: NDArray[np.uint16], hits: NDArray[np.intp]) -> "Ballot":
        """From each token's kind of clue and its hit, of which there are fewer than 65,536."""
        table = clues()
        codes = np.sort(hits.astype(np.uint32) << 16 | kinds)
        edges = np.concatenate(([True], codes[1:] != codes[:-1], [True])).nonzero()[0]
        codes = codes[edges[:-1]]
        kinds = codes.astype(np.uint16)
        counts = np.where(kinds < len(table.spellings), edges[1:] - edges[:-1], 1).astype(np.float32)
        starts = codes.searchsorted(np.arange(hits[-1] + 2, dtype=np.uint32) << 16)
        return Ballot(sparse_rows(counts, kinds, starts, len(table.votes)))

    def main_language(self) -> str:
        table, totals = clues(), np.bincount(self.counts.indices, self.counts.data)
        kinds = (totals > 0).nonzero()[0]
        votes = table.votes[kinds] * totals[kinds, None].astype(np.float32)
        # One word is no evidence, however many hits have it: it may be the query.
        strongest_word = votes[table.is_latin_word[kinds]].max(axis=0, initial=0)
        return CODES[int((votes.sum(axis=0) - 0.9 * strongest_word).argmax())]

    def hit_languages(self, known: tuple[str, ...]) -> NDArray[np.intp]:
        """Each hit's place in CODES. `known` starts with the main language; its others need less evidence."""
        needed_lead = np.full(len(CODES), 2.5 * _VOTE, np.float32)
        needed_lead[[CODES.index(code) for code in known]] = _VOTE / 2
        needed_lead[CODES.index(known[0])] = 0
        places: NDArray[np.intp] = (self._votes - needed_lead).argmax(axis=1)
        return places

    @cached_property
    def _votes(self) -> NDArray[np.float32]:
        votes: NDArray[np.float32] = self.counts @ clues().votes
        return votes
