"""Split words that run together, where the sample has their pieces as words of their own.

"Apfelkuchen" then meets "Kuchen", and "#worldcup" meets "World Cup". A compound's pieces keep their
joiners, so a phrase of them is spelt as the whole word was.
"""

from collections import Counter
from functools import cache
from itertools import chain

import numpy as np
import regex
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.languages.language import Grade
from sidecar.text.spans import bounds_of, count_hits, spans
from sidecar.text.tokens import TOKENS_OF_PROSE, Tokens, analysed
from sidecar.text.words import GLUE, TAG, bare

_COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "nl", "no", "sv"])
_PERSIAN = "fa"  # writes a compound with a space, with half a space or with none
_HITS_FOR_A_WHOLE_WORD = 3  # a compound that so many hits share can be a topic as it is
_SHORTEST_PIECE = 4
_WORDS_THAT_HOLD_THEIR_HEADS = 1_000  # among more words, a common head also stands alone
_STARTS_FOR_A_HEAD = 3
_SUFFIX = regex.compile(
    r"[aeiouäöüy].{0,5}|.{0,1}(?:en|er|et|te|ten|ter|chen|lein|bar|haft|los|sam|nis)|.{0,2}(?:ung|ing|tion|schaft|schap|skap|heit|keit|heid|lich|isch|lijk)\w{0,2}"
)
_TOKENS_FOR_A_TAG = 200  # in prose with fewer tags than that, they are not worth the work
_CAMEL_CASE = regex.compile(r"(?<=\p{L}\p{Ll})(?=[\p{Lu}\d])|(?<=\p{Lu}{2}|\d)(?=\p{Lu}\p{Ll}{2})")


class Compounds(Struct, frozen=True):
    """What a sample tells of its words, in lower case. Later hits are split by the same knowledge."""

    splits_tags: bool = False
    known: frozenset[str] = frozenset()  # the words that stand alone
    pieces: frozenset[str] = frozenset()  # those that a compound may be made of, also without their endings
    whole: frozenset[str] = frozenset()  # those that several hits share

    @staticmethod
    def of(tokens: Tokens) -> "Compounds":
        code = tokens.languages[0]
        splits_tags = bool(np.count_nonzero(tokens.tagged) * _TOKENS_FOR_A_TAG >= len(tokens.words))
        # Long hits share enough whole words. Splitting theirs finds no better topics, and doubles the time.
        is_short = len(tokens.words) < TOKENS_OF_PROSE * tokens.hit_count
        splits_words = code == _PERSIAN or (code in _COMPOUNDING and is_short)
        if not (splits_tags or splits_words):
            return Compounds()
        is_read = tokens.grades > (Grade.BREAK if splits_tags or code == _PERSIAN else Grade.WEAK)
        numbers, hit_counts = count_hits(tokens.words[is_read], tokens.hits[is_read])
        words = [tokens.lexicon.words[number] for number in numbers.tolist()]
        plain = "\n".join(map(bare, words)).lower().split("\n")

        known = [each for word, each in zip(words, plain, strict=False) if word[0] != TAG]
        tags = [_CAMEL_CASE.split(word[1:]) for word in words if word[0] == TAG]
        known += [piece.lower() for tag in tags if len(tag) > 1 for piece in tag]
        if not splits_words:
            return Compounds(splits_tags, frozenset(known))
        grades = analysed(tokens.lexicon, numbers, code)["grade"]
        places = (grades >= (Grade.WEAK if code == _PERSIAN else Grade.CONTENT)).nonzero()[0].tolist()
        # German capitalises its nouns, which keeps "nehmen" out of "Unternehmen".
        pieces = [plain[place] for place in places if code != "de" or not words[place].islower()]
        if code in _COMPOUNDING and len(pieces) < _WORDS_THAT_HOLD_THEIR_HEADS:
            heads = _shared_heads(set(pieces))
            known, pieces = known + heads, pieces + heads
        whole = [plain[place] for place in (hit_counts >= _HITS_FOR_A_WHOLE_WORD).nonzero()[0].tolist()]
        return Compounds(
            splits_tags, frozenset(known), frozenset([*pieces, *map(_root, pieces)]), frozenset(whole)
        )

    def split(self, tokens: Tokens) -> Tokens:
        if not (self.splits_tags or self.pieces):
            return tokens
        check_time()
        code = tokens.languages[0]
        may_split = tokens.tagged | bool(self.pieces)
        may_split &= ~np.isin(tokens.keys, np.fromiter(tokens.synonyms, np.uint64))
        positions = (may_split & (tokens.grades == Grade.CONTENT)).nonzero()[0]
        numbers, places = np.unique(tokens.words[positions], return_inverse=True)
        splits = [self._pieces_of(tokens.lexicon.words[number], code) for number in numbers.tolist()]
        bounds = bounds_of(np.fromiter(map(len, splits), np.intp))
        sizes = np.diff(bounds)[places]
        positions, places, sizes = positions[sizes > 0], places[sizes > 0], sizes[sizes > 0]
        return self._replaced(tokens, positions, sizes, list(chain(*splits)), spans(bounds[places], sizes))

    def _replaced(
        self,
        tokens: Tokens,
        positions: NDArray[np.intp],
        sizes: NDArray[np.intp],
        pieces: list[str],
        chosen: NDArray[np.intp],
    ) -> Tokens:
        """The token at each position gives way to the next `size` of the `chosen` pieces."""
        numbers = tokens.lexicon.numbers_of(pieces)
        analysis = analysed(tokens.lexicon, numbers, tokens.languages[0])
        is_scrap = np.array([self._is_scrap(piece, tokens.languages[0]) for piece in pieces], bool)
        analysis["grade"][is_scrap & (analysis["grade"] == Grade.CONTENT)] = Grade.WEAK
        copies = np.ones(len(tokens.words), np.intp)
        copies[positions] = sizes
        bounds = bounds_of(copies)
        result = tokens.taken(np.arange(len(copies)).repeat(copies), np.diff(bounds[tokens.starts]))
        places, analysis = spans(bounds[positions], sizes), analysis[chosen]
        result.words[places], result.keys[places] = numbers[chosen], analysis["key"]
        result.grades[places], result.spellings[places] = analysis["grade"], analysis["spelling"]
        return result

    def _is_scrap(self, piece: str, code: str) -> bool:
        """What is left of a compound need not be a word: "Bundes" must not become a label."""
        plain = bare(piece).lower()
        if piece[0] == GLUE:
            return plain not in self.pieces
        return plain not in self.known or (code == "de" and piece[-1] == "s")

    def _pieces_of(self, word: str, code: str) -> list[str]:
        """Empty for a word that stays whole."""
        plain = bare(word).lower()
        if word[0] == TAG and self.splits_tags and plain not in self.known:
            pieces = _CAMEL_CASE.split(word[1:])
            if len(pieces := pieces if len(pieces) > 1 else self._known_words(word[1:])) > 1:
                return pieces
        if code == _PERSIAN:
            cuts = range(3, len(plain) - 2)
            cut = next((n for n in cuts if plain[:n] in self.pieces and plain[n:] in self.pieces), 0)
        elif len(plain) < 2 * _SHORTEST_PIECE - 1 or plain in self.whole or not plain.isalpha():
            return []
        else:
            cut = 0 if code == "de" and word.islower() else self._cut(plain)
        return [word[: cut - len(plain)], GLUE + word[cut - len(plain) :]] if cut else []

    def _cut(self, word: str) -> int:
        """Before the longest known head, which says what the thing is, or else after a known start."""
        root, pieces = _root(word), self.pieces
        for cut in range(_SHORTEST_PIECE - 1, len(word) - _SHORTEST_PIECE + 1):
            is_head = word[cut:] in pieces or (root[cut:] in pieces and len(root) - cut >= _SHORTEST_PIECE)
            if is_head and (cut >= _SHORTEST_PIECE or len(word) - cut > _SHORTEST_PIECE):
                return cut
        for cut in range(len(word) - _SHORTEST_PIECE + 1, _SHORTEST_PIECE - 1, -1):
            if word[:cut] in pieces and word[:cut] in self.known and not _SUFFIX.fullmatch(word, pos=cut):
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


def _shared_heads(words: set[str]) -> list[str]:
    """Endings that follow several different letters, as "vertrag" does in "Mietvertrag" and "Kaufvertrag"."""
    endings = {
        word[cut - 1 :] for word in words for cut in range(_SHORTEST_PIECE, len(word) - _SHORTEST_PIECE)
    }
    counts = Counter(ending[1:] for ending in endings)
    return [
        head for head, count in counts.items() if count >= _STARTS_FOR_A_HEAD and not _SUFFIX.fullmatch(head)
    ]


def _root(word: str) -> str:
    """Without a Germanic ending. A stemmer would cut a long word deeper than the short one inside it."""
    if len(word) > _SHORTEST_PIECE + 1 and word.endswith(("en", "er", "es", "et", "ar", "or")):
        return word[:-2]
    return word[:-1] if len(word) > _SHORTEST_PIECE and word[-1] in "ens" else word
