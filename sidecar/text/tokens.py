"""Hits as parallel arrays with one entry a token. Everything after this stage is arithmetic."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.text.keys import keys_of
from sidecar.text.languages.analysis import Case, analyse, parts_of
from sidecar.text.languages.detection import TOKENS_THAT_VOTE, Ballot, clues
from sidecar.text.languages.language import Grade
from sidecar.text.lexicon import FIELD_END_NUMBER, Lexicon, shared_lexicon
from sidecar.text.spans import bounds_of, spans
from sidecar.text.vectors import WordVectors
from sidecar.text.words import bare, spelt

TOKENS_OF_PROSE = 80  # a hit with fewer is a title, a snippet or a short message


class TokenVectors(NamedTuple):
    """A token's vector is its row of the table times its scale. The longer it is, the more the word says."""

    table: NDArray[np.int8]  # (distinct words, dimensions) in no fixed order
    rows: NDArray[np.intp]  # (tokens,)
    scales: NDArray[np.float32]  # (tokens,)


class Tokens(Struct, frozen=True):
    """Each hit is its title, a break, its snippet and a break."""

    lexicon: Lexicon
    languages: tuple[str, ...]  # the main one first
    starts: NDArray[np.intp]  # (hits + 1,) where each hit's tokens begin
    hits: NDArray[np.intp]  # the hit that each token belongs to
    words: NDArray[np.intp]  # the number of its word in the lexicon
    keys: NDArray[np.uint64]  # a hash of its stem; 0 at a break
    spellings: NDArray[np.uint32]  # a hash of the word as written
    grades: NDArray[np.uint8]  # its Grade
    capitals: NDArray[np.bool_]  # whether it has a capital letter
    in_title: NDArray[np.bool_]
    tagged: NDArray[np.bool_]  # whether it is a hashtag or a piece of a file name
    synonyms: Mapping[int, str] = {}  # by the key of a group of synonyms, the word that gives its meaning

    @property
    def hit_count(self) -> int:
        return len(self.starts) - 1

    def vectors(self, positions: NDArray[np.intp], model: WordVectors) -> TokenVectors:
        words = self._meant(positions)
        distinct, rows = self.lexicon.distinct(words), np.empty(len(self.lexicon.words), np.intp)
        rows[distinct] = np.arange(len(distinct))
        packed = self.lexicon.column(model, distinct, lambda new: model.packed(list(map(bare, new))))
        rows = rows.take(words)
        return TokenVectors(packed["steps"], rows, packed["scale"].take(rows))

    def parts(self, positions: NDArray[np.intp]) -> NDArray[np.uint64]:
        """(positions, PARTS_PER_WORD) keys of pieces that related words share, padded with 0."""
        code = self.languages[0]
        return self.lexicon.column((code, "parts"), self._meant(positions), lambda new: parts_of(new, code))

    def written(self, start: int, length: int = 1) -> str:
        """The phrase that begins at this token, as its hit spells it."""
        return spelt(map(self.lexicon.words.__getitem__, self.words.data[start : start + length]))

    def of_hits(self, hits: NDArray[np.intp]) -> "Tokens":
        starts = self.starts[hits]
        lengths = self.starts[hits + 1] - starts
        return self.taken(spans(starts, lengths), lengths)

    def taken(self, picked: NDArray[np.intp], lengths: NDArray[np.intp]) -> "Tokens":
        """The picked tokens, as hits of these lengths."""
        return replace(
            self,
            starts=bounds_of(lengths),
            hits=np.arange(len(lengths)).repeat(lengths),
            words=self.words.take(picked),
            keys=self.keys.take(picked),
            spellings=self.spellings.take(picked),
            tagged=self.tagged.take(picked),
            grades=self.grades.take(picked),
            capitals=self.capitals.take(picked),
            in_title=self.in_title.take(picked),
        )

    def without(self, unwanted: NDArray[np.intp]) -> "Tokens":
        """The same tokens with breaks at these positions."""
        keys, grades = self.keys.copy(), self.grades.copy()
        keys[unwanted] = grades[unwanted] = 0
        return replace(self, keys=keys, grades=grades)

    def _meant(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        words = self.words.take(positions)
        if self.synonyms:
            keys = self.keys.take(positions)
            found = np.isin(keys, np.fromiter(self.synonyms, np.uint64))
            words[found] = self.lexicon.numbers_of([self.synonyms[key] for key in keys[found].tolist()])
        return words


def tokenise(
    hits: Sequence[tuple[str, str]],
    languages: tuple[str, ...],
    stated: Sequence[str | None] = (),
    *,
    learn: bool = False,
) -> Tokens:
    """Read each hit's title and snippet.

    A hit is read in its `stated` language, unless it is plainly in another, or else in one of `languages`,
    of which the first is the main one. With `learn`, the hits add to those, and name the main one if none
    is given.
    """
    lexicon = shared_lexicon()
    words = lexicon.read(hits)
    field_bounds = np.concatenate(([0], (words == FIELD_END_NUMBER).nonzero()[0] + 1))
    starts = field_bounds[::2].copy()
    lengths = starts[1:] - starts[:-1]

    foreign_hits: dict[str, list[int]] = {}
    if learn or len(languages) > 1 or any(stated):
        ballot = _ballot(lexicon, words, starts, stated)
        languages = ballot.languages(languages) if learn else languages
        foreign_hits = ballot.foreign_hits(languages)
    analysis = analysed(lexicon, words, languages[0])
    for code, speakers in foreign_hits.items():
        foreign = spans(starts[speakers], lengths[speakers])
        analysis.put(foreign, analysed(lexicon, words[foreign], code))

    keys, grades = _keys_and_grades(lexicon, words, analysis)
    in_title = (np.arange(2 * len(hits)) % 2 == 0).repeat(field_bounds[1:] - field_bounds[:-1])
    owners = np.arange(len(hits)).repeat(lengths)
    spellings, tagged = analysis["spelling"].copy(), analysis["tag"].copy()
    capitals = analysis["case"] >= Case.MIXED
    return Tokens(
        lexicon, languages, starts, owners, words, keys, spellings, grades, capitals, in_title, tagged
    )


def analysed(lexicon: Lexicon, words: NDArray[np.intp], code: str) -> NDArray[Any]:
    """An ANALYSIS record for each word."""
    return lexicon.column(code, words, lambda new: analyse(new, code))


def stem_keys(texts: list[str], language: str) -> list[tuple[int, ...]]:
    """The keys of each text's words, for a query or the entries of a dictionary."""
    lexicon = shared_lexicon()
    words = lexicon.split(texts)
    keys = _keys_and_grades(lexicon, words, analysed(lexicon, words, language))[0]
    ends = (words == FIELD_END_NUMBER).nonzero()[0].tolist()
    return [tuple(filter(None, keys[start:end].tolist())) for start, end in pairwise([0, *ends])]


def _ballot(
    lexicon: Lexicon, words: NDArray[np.intp], starts: NDArray[np.intp], stated: Sequence[str | None]
) -> Ballot:
    voters = np.minimum(starts[1:] - starts[:-1], TOKENS_THAT_VOTE)
    kinds = lexicon.column("clues", words.take(spans(starts[:-1], voters)), clues().kinds_of)
    return Ballot.of(kinds, voters, stated)


def _keys_and_grades(
    lexicon: Lexicon, words: NDArray[np.intp], analysis: NDArray[Any]
) -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """Each token has those of its word, except where a word that is spelt like a stop word is a name.

    "WHO" is one unless its neighbours are shouted too. A letter is one after a word: "vitamin A".
    """
    keys, grades, cases = (analysis[name].copy() for name in ("key", "grade", "case"))
    unsure = np.flatnonzero((cases >= Case.UPPER) & (grades < Grade.CONTENT) | (cases == Case.LOWER_LETTER))
    own, before, after = cases[unsure], cases[unsure - 1], cases[unsure + 1]
    grade, next_grade = grades[unsure], grades[unsure + 1]
    is_acronym = (own == Case.UPPER) & (before != Case.UPPER) & (after != Case.UPPER)
    is_acronym &= (grade == Grade.STOP) | (grade == Grade.CLAUSE)
    is_letter = (own != Case.UPPER) & (grades[unsure - 1] == Grade.CONTENT) & (after != Case.UPPER)
    # The pronoun "I" follows any word, so more must speak for a numeral: "Phase I trial".
    opens_no_clause = (next_grade == Grade.CONTENT) | (next_grade == Grade.BREAK)
    is_letter &= (grade != Grade.CLAUSE) | ((before >= Case.MIXED) & opens_no_clause)

    grades[unsure[is_acronym]], grades[unsure[is_letter]] = Grade.CONTENT, Grade.NUMBER
    names = unsure[is_acronym | is_letter]
    keys[names] = lexicon.column("names", words[names], lambda new: keys_of(bare(w).lower() for w in new))
    return keys, grades
