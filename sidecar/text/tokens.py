"""Hits as parallel arrays with one entry a token. Everything after this stage is arithmetic."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.text.cleaning.markup import strip_markup
from sidecar.text.languages.detection import Ballot
from sidecar.text.lexicon import FIELD_END_ROW, Lexicon, shared_lexicon
from sidecar.text.spans import bounds_of, spans
from sidecar.text.vectors import WordVectors
from sidecar.text.words import FIELD_END, words_of


class Tokens(Struct, frozen=True):
    """Each hit is its title, a break, its snippet and a break."""

    lexicon: Lexicon
    languages: tuple[str, ...]  # the main one first
    starts: NDArray[np.intp]  # (hits + 1,) where each hit's tokens begin
    hits: NDArray[np.intp]  # the hit that each token belongs to
    rows: NDArray[np.intp]  # its form in the lexicon
    senses: NDArray[np.intp]  # the form whose vector it takes: its own, or a synonym's
    keys: NDArray[np.uint64]  # a hash of its stem; 0 at a break
    spellings: NDArray[np.uint32]  # a hash of the word as written
    grades: NDArray[np.uint8]  # its Grade
    capitals: NDArray[np.bool_]  # whether it has a capital letter
    in_title: NDArray[np.bool_]

    @property
    def hit_count(self) -> int:
        return len(self.starts) - 1

    def vectors(self, positions: NDArray[np.intp], model: WordVectors) -> NDArray[np.float32]:
        """(positions, dimensions). The longer a vector, the more its word says."""
        table, places, scales = self.lexicon.vectors(self.senses[positions], model)
        return table[places] * scales[:, None]

    def parts(self, positions: NDArray[np.intp]) -> NDArray[np.uint64]:
        """(positions, PARTS_PER_WORD) keys of pieces that related words share, padded with 0."""
        return self.lexicon.parts(self.senses[positions], self.languages[0])

    def written(self, start: int, length: int = 1) -> str:
        """The phrase that begins at this token, as its hit spells it."""
        first, *rest = self.rows[start : start + length].tolist()
        return "".join([*words_of(self.lexicon.forms, [first]), *(self.lexicon.forms[row] for row in rest)])

    def of_hits(self, hits: NDArray[np.intp]) -> "Tokens":
        starts = self.starts[hits]
        lengths = self.starts[hits + 1] - starts
        return self.taken(spans(starts, lengths), lengths)

    def taken(self, picked: NDArray[np.intp], lengths: NDArray[np.intp]) -> "Tokens":
        """The picked tokens, as hits of these lengths."""
        return Tokens(
            self.lexicon,
            self.languages,
            bounds_of(lengths),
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
        keys, grades = self.keys.copy(), self.grades.copy()
        keys[unwanted] = grades[unwanted] = 0
        return replace(self, keys=keys, grades=grades)


def tokenise(
    fields: Sequence[str],
    languages: tuple[str, ...],
    stated: Sequence[str | None] = (),
    *,
    learn: bool = False,
) -> Tokens:
    """Read `fields`, which alternate title and snippet.

    Each hit is read in its `stated` language, or else in one of `languages`, of which the first is the
    main one. With `learn`, the hits add to those, and name the main one if none is given.
    """
    lexicon = shared_lexicon()
    rows, field_bounds = _rows(fields, lexicon)
    starts = field_bounds[::2].copy()
    lengths = starts[1:] - starts[:-1]
    hits = np.arange(len(lengths)).repeat(lengths)

    spoken = {hit: code for hit, code in enumerate(stated) if code}
    if learn or len(languages) > 1:
        ballot = Ballot.of(lexicon.clues(rows), hits)
        languages = ballot.languages(languages, spoken) if learn else languages
        spoken = ballot.foreign_hits(languages) | spoken
    readings = lexicon.readings(rows, languages[0])
    for code in set(spoken.values()) - {languages[0]}:
        speakers = [hit for hit in spoken if spoken[hit] == code]
        foreign = spans(starts[speakers], lengths[speakers])
        readings.put(foreign, lexicon.readings(rows[foreign], code))
    return Tokens(
        lexicon,
        languages,
        starts,
        hits,
        rows,
        rows,
        readings["key"].copy(),
        readings["spelling"],
        readings["grade"].copy(),
        readings["capital"].copy(),
        (np.arange(len(fields)) & 1 == 0).repeat(field_bounds[1:] - field_bounds[:-1]),
    )


def _rows(fields: Sequence[str], lexicon: Lexicon) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each token's row in the lexicon, and the bounds of the fields among the tokens."""
    rows = lexicon.rows_of(strip_markup(f" {FIELD_END} ".join(["", *fields, ""])))
    ends = (rows == FIELD_END_ROW).nonzero()[0]
    if len(ends) > len(fields) + 1:
        # A field holds the mark itself. Doubled, it is punctuation like any other.
        return _rows([field.replace(FIELD_END, 2 * FIELD_END) for field in fields], lexicon)
    return rows[1:], ends
