"""Split words that run together, where the sample has their pieces as words of their own.

"Apfelkuchen" then meets "Kuchen", and "#worldcup" meets "World Cup". The pieces keep their joiners, so a
phrase of them is spelt as the whole word was.
"""

import re
from functools import cache

import numpy as np
import regex
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.languages.analysis import Case
from sidecar.text.languages.language import Grade
from sidecar.text.spans import count_hits, spans
from sidecar.text.tokens import Tokens, analysed
from sidecar.text.words import GLUE, TAG, bare

_COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "nl", "no", "sv"])
_SPACED_AT_WILL = "fa"  # writes a compound with a space, with half a space or with none
_HITS_FOR_A_WHOLE_WORD = 3  # a compound that so many hits share can be a topic as it is
_SHORTEST_PIECE = 4
_TOKENS_FOR_A_TAG = 200  # in prose with fewer tags than that, they are not worth the work
_INFLECTION = re.compile(r"(?<=.{4})(?:e[nrst]?|[ns]|[ao]r)$", re.MULTILINE)
_CAMEL_CASE = regex.compile(r"(?<=\p{L}\p{Ll})(?=[\p{Lu}\d])|(?<=\p{Lu}{2}|\d)(?=\p{Lu}\p{Ll}{2})")


class Compounds(Struct, frozen=True):
    """What a sample tells of its words. All are in lower case."""

    known: frozenset[str] = frozenset()  # those that stand alone; empty if nothing is to be split
    pieces: frozenset[str] = frozenset()  # those that a compound may be made of
    whole: frozenset[str] = frozenset()  # those that several hits share

    @staticmethod
    def of(tokens: Tokens) -> "Compounds":
        code = tokens.languages[0]
        has_tags = np.count_nonzero(tokens.tagged) * _TOKENS_FOR_A_TAG >= len(tokens.words)
        if not (has_tags or code in _COMPOUNDING or code == _SPACED_AT_WILL):
            return Compounds()
        positions = (tokens.grades > Grade.BREAK).nonzero()[0]
        numbers, counts = count_hits(tokens.words[positions], tokens.hits[positions])
        words = [tokens.lexicon.words[number] for number in numbers.tolist()]
        analysis = analysed(tokens.lexicon, numbers, code)
        # German capitalises its nouns, which keeps "nehmen" out of "Unternehmen".
        is_piece = (analysis["grade"] >= (Grade.WEAK if code == _SPACED_AT_WILL else Grade.CONTENT)) & (
            (analysis["case"] >= Case.MIXED) | (code != "de")
        )
        pieces = [bare(words[place]).lower() for place in is_piece.nonzero()[0].tolist()]
        tags = [_CAMEL_CASE.split(word[1:]) for word in words if word[0] == TAG]
        known = [bare(word) for word in words if word[0] != TAG]
        known += [piece for tag in tags if len(tag) > 1 for piece in tag]
        return Compounds(
            frozenset([TAG, *map(str.lower, known)]),
            frozenset(pieces + _INFLECTION.sub("", "\n".join(pieces)).split("\n")),
            frozenset(words[place].lower() for place in (counts >= _HITS_FOR_A_WHOLE_WORD).nonzero()[0]),
        )

    def split(self, tokens: Tokens) -> Tokens:
        if not self.known:
            return tokens
        check_time()
        code, lexicon = tokens.languages[0], tokens.lexicon
        may_split = tokens.tagged | (code in _COMPOUNDING or code == _SPACED_AT_WILL)
        positions = (may_split & (tokens.grades == Grade.CONTENT)).nonzero()[0]
        positions = positions[~np.isin(tokens.keys[positions], np.fromiter(tokens.synonyms, np.uint64))]
        numbers, places = np.unique(tokens.words[positions], return_inverse=True)
        splits = [self._pieces(lexicon.words[number], code) for number in numbers.tolist()]
        sizes = np.array(list(map(len, splits)), np.intp)
        pieces = [piece for split in splits for piece in split]
        is_split = sizes[places] > 0
        if not pieces:
            return tokens
        chosen = spans((sizes.cumsum() - sizes)[places[is_split]], sizes[places[is_split]])
        return self._replaced(tokens, positions[is_split], sizes[places[is_split]], pieces, chosen)

    def _replaced(
        self,
        tokens: Tokens,
        positions: NDArray[np.intp],
        sizes: NDArray[np.intp],
        pieces: list[str],
        chosen: NDArray[np.intp],
    ) -> Tokens:
        """The token at each position gives way to `sizes` of the `chosen` pieces."""
        numbers = tokens.lexicon.numbers_of(pieces)
        analysis = analysed(tokens.lexicon, numbers, tokens.languages[0])
        # What is left of a compound need not be a word, so it is no label by itself.
        is_scrap = [bare(piece).lower() not in self.known for piece in pieces]
        analysis["grade"][is_scrap & (analysis["grade"] == Grade.CONTENT)] = Grade.WEAK
        copies = np.ones(len(tokens.words), np.intp)
        copies[positions] = sizes
        result = tokens.taken(
            np.arange(len(copies)).repeat(copies), np.add.reduceat(copies, tokens.starts[:-1])
        )
        places, analysis = spans((copies.cumsum() - copies)[positions], sizes), analysis[chosen]
        result.words[places], result.keys[places] = numbers[chosen], analysis["key"]
        result.grades[places], result.spellings[places] = analysis["grade"], analysis["spelling"]
        return result

    def _pieces(self, word: str, code: str) -> list[str]:
        """Empty for a word that stays whole."""
        plain = bare(word).lower()
        if word[0] == TAG and plain not in self.known:
            pieces = _CAMEL_CASE.split(word[1:])
            if len(pieces := pieces if len(pieces) > 1 else self._known_words(word[1:])) > 1:
                return pieces
        if len(plain) != len(bare(word)):
            return []
        if code == _SPACED_AT_WILL:
            cuts = (
                n for n in range(3, len(plain) - 2) if plain[:n] in self.pieces and plain[n:] in self.pieces
            )
            cut = next(cuts, 0)
        elif code in _COMPOUNDING and len(plain) >= 2 * _SHORTEST_PIECE and word.lower() not in self.whole:
            cut = self._cut(plain) if plain.isalpha() and (code != "de" or not word.islower()) else 0
        else:
            return []
        return [word[: cut - len(plain)], GLUE + word[cut - len(plain) :]] if cut else []

    def _cut(self, word: str) -> int:
        """Before the longest known head, which says what the thing is, or else after a known start."""
        stem, pieces = _INFLECTION.sub("", word), self.pieces
        for cut in range(_SHORTEST_PIECE - (len(word) > 10), len(stem) - _SHORTEST_PIECE + 1):
            if stem[cut:] in pieces:
                return cut
        for cut in range(len(word) - _SHORTEST_PIECE, _SHORTEST_PIECE, -1):
            if word[:cut] in pieces and word[:cut] in self.known:
                return cut
        return 0

    def _known_words(self, text: str) -> list[str]:
        """The fewest known words that spell the text, or none."""

        @cache
        def fewest(start: int) -> list[str]:
            found = [
                [text[start:end], *rest]
                for end in range(start + 2, len(text) + 1)
                if text[start:end].lower() in self.known and ((rest := fewest(end)) or end == len(text))
            ]
            return min(found, key=len, default=[])

        return fewest(0)
