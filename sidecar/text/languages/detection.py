"""Tell languages by their stop words, scripts and telltale letters.

Hits are too short for statistical detectors, so the whole sample votes for a main language and a
hit leaves it only on clear evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import mode

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.text.languages.codes import LANGUAGE_NAMES, SCRIPT_LANGUAGES, script_of
from sidecar.text.languages.language import language
from sidecar.text.spans import stretches
from sidecar.text.words import bare

# Ties go to the earlier language.
CODES = tuple(dict.fromkeys(["en", "zh", "es", "de", "fr", "pt", "it", "ru", "ar", "hi", *LANGUAGE_NAMES]))
TOKENS_THAT_VOTE = 64  # of each hit

_COLUMNS = {code: column for column, code in enumerate(CODES)}
_KIND_BITS = 16
_VOTE = 16  # for a stop word or a telltale letter; any plain ASCII word gives English 1
_KNOWN_LEAD, _NEW_LEAD = 0.5 * _VOTE, 2.5 * _VOTE
_LEAD_OVER_A_STATED_LANGUAGE = 2 * _VOTE
_HITS_TO_KNOW_A_LANGUAGE = 2
_LETTERS = {
    "ığşİ": ("tr",), "ß": ("de",), "äöü": ("de", "tr", "fi", "sv", "et", "hu"), "ñ": ("es",), "ãõ": ("pt",),
    "łąężśń": ("pl",), "őű": ("hu",), "řěů": ("cs",), "ășț": ("ro",), "øæ": ("da", "no"),
    "å": ("sv", "da", "no"), "ėįų": ("lt",), "ĉĝĥĵŝŭ": ("eo",), "èêçœ": ("fr",), "ơưạảấầệộ": ("vi",),
    "čšž": ("hr", "cs", "sk", "sl", "sr", "lt", "lv"), "ćđ": ("hr", "sr"), "āēīķļņ": ("lv",), "ľôĺŕ": ("sk",),
    "іїєґ": ("uk",), "ъ": ("bg",), "ыэё": ("ru",), "ђјљњћџ": ("sr",), "پچژگکی": ("fa", "ur"),
    "ٹڈڑںے": ("ur",),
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
        kinds = [
            self.stop_words.get(word.lower()) or self.spellings[_spelling(word)] for word in map(bare, words)
        ]
        return np.array(kinds, np.uint16)


def _spelling(word: str) -> str | None:
    if word.isascii():
        return "ascii" if word.isalpha() else None
    return next((_TELLTALES[letter] for letter in word if letter in _TELLTALES), None) or script_of(word)


@cache
def clues() -> Clues:
    spellings: dict[str | None, dict[str, int]] = {None: {}, "ascii": {"en": 1}}
    spellings |= {script: dict.fromkeys(codes, _VOTE) for script, codes in SCRIPT_LANGUAGES.items()}
    spellings["Han"]["ja"] = _VOTE * 3 // 4  # kana must make up the difference
    for letters, codes in _LETTERS.items():
        script = spellings.get(script_of(letters), {})
        spellings[letters] = script | {code: script.get(code, 0) + _VOTE // 2 for code in codes}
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

    stop_words: NDArray[np.uint16]  # their kinds, once for each hit that has one
    votes: NDArray[np.float32]  # (hits, CODES)
    stated: dict[int, str]  # the languages that hits say they are in, where their words allow it

    @staticmethod
    def of(kinds: NDArray[np.uint16], lengths: NDArray[np.intp], stated: Sequence[str | None]) -> "Ballot":
        """From each token's kind of clue, and the number of tokens in each hit."""
        table, hits = clues(), np.arange(len(lengths), dtype=np.uint32).repeat(lengths)
        cells = hits << _KIND_BITS | kinds
        cells.sort()
        bounds = stretches(cells)
        cells = cells.take(bounds[:-1])
        found = cells.astype(np.uint16)
        is_stop_word = found >= len(table.spellings)
        uses = np.maximum((bounds[1:] - bounds[:-1]) * ~is_stop_word, 1, dtype=np.float32)
        counts = csr_array((uses, found, stretches(cells >> _KIND_BITS)), (len(lengths), len(table.votes)))
        votes = counts @ table.votes
        enough = (votes.max(axis=1) - _LEAD_OVER_A_STATED_LANGUAGE).tolist() if stated else []
        believed = {
            hit: code for hit, code in enumerate(stated) if code and votes[hit, _COLUMNS[code]] > enough[hit]
        }
        return Ballot(found.compress(is_stop_word), votes, believed)

    def languages(self, expected: tuple[str, ...]) -> tuple[str, ...]:
        """The `expected` ones or else the main one, then any that several hits are clearly in."""
        if not expected:
            stated = sorted(self.stated.values(), key=CODES.index)
            expected = (mode(stated) if 2 * len(stated) > len(self.votes) else self._main_language(),)
        spoken = self._winners(expected, _NEW_LEAD)
        common = (np.bincount(spoken) >= _HITS_TO_KNOW_A_LANGUAGE).nonzero()[0].tolist()
        return tuple(dict.fromkeys([*expected, *(CODES[column] for column in common)]))

    def foreign_hits(self, known: tuple[str, ...]) -> dict[str, list[int]]:
        """By language, the hits that are in another than the first of the `known` ones."""
        foreign: dict[str, list[int]] = {}
        if len(known) > 1 or self.stated:
            spoken = self._winners(known, np.inf)
            for hit in (spoken != _COLUMNS[known[0]]).nonzero()[0].tolist():
                foreign.setdefault(CODES[spoken[hit]], []).append(hit)
        return foreign

    def _winners(self, known: tuple[str, ...], lead_of_others: float) -> NDArray[np.intp]:
        """Each hit's language. To claim a hit, another language must beat the first known one clearly."""
        leads = np.full(len(CODES), lead_of_others, np.float32)
        leads[[_COLUMNS[code] for code in known]] = _KNOWN_LEAD
        leads[_COLUMNS[known[0]]] = 0
        spoken: NDArray[np.intp] = (self.votes - leads).argmax(axis=1)
        spoken[list(self.stated)] = [_COLUMNS[code] for code in self.stated.values()]
        return spoken

    def _main_language(self) -> str:
        votes = self.votes.sum(axis=0)
        second, first = np.sort(votes)[-2:]
        if first - second > (_VOTE + 1) * len(self.votes):  # more than any one word can give
            return CODES[int(votes.argmax())]
        table, totals = clues(), np.bincount(self.stop_words)
        words = ((totals > 0) & table.is_latin_word[: len(totals)]).nonzero()[0]
        # One word is no evidence, however many hits have it: it may be the query.
        word_votes = table.votes.take(words, axis=0) * totals[words, None].astype(np.float32)
        return CODES[int((votes - 0.9 * word_votes.max(axis=0, initial=0)).argmax())]
