"""Weigh the sample's terms, and turn any hits into rows over them."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.terms.phrases import MAX_WORDS, MIN_HITS, WORD_OFFSETS, Phrases
from sidecar.text.keys import NO_KEYS, KeyIndex, keys_of
from sidecar.text.languages.language import PARTS_PER_WORD
from sidecar.text.spans import bounds_of, stretches
from sidecar.text.sparse_product import sum_rows
from sidecar.text.tokens import Tokens

TITLE_WEIGHT = 1.5
CAPITAL_WEIGHT = 1.6  # a word that is always capitalised is a name, and names make topics
PART_WEIGHT = 0.35
CHARACTER_WEIGHT = 0.7  # a Chinese character means more than the opening letters of a word
# English has a list of weak words. Elsewhere rarity must tell the general words from the telling ones.
ENGLISH_IDF_POWER = 0.35
IDF_POWER = 0.8

_PLACE_FACTORS = keys_of(map(str, range(MAX_WORDS)))[:, None]
_HIT_MASK = np.uint64(0xFFFF)  # the low bits of a part's key, which make room for a hit's number


class Occurrences(Struct, frozen=True):
    positions: NDArray[np.intp]  # of the first token
    terms: NDArray[np.intp]


class TermMatrix(Struct, frozen=True):
    """The cells of a (hits, terms) matrix that are not 0, row by row."""

    hits: NDArray[np.intp]
    terms: NDArray[np.intp]
    values: NDArray[np.float32]
    shape: tuple[int, int]

    def __matmul__(self, table: NDArray[np.float32]) -> NDArray[np.float32]:
        return sum_rows(table, self.terms, self.values, self.hits, self.shape[0])

    def sparse(self) -> csr_array:
        return csr_array((self.values, (self.hits, self.terms)), self.shape)

    def presence(self) -> csr_array:
        """The papers' binary matrix."""
        return self.sparse().sign()


class Terms(Struct, frozen=True, dict=True):
    """The columns of the matrix: the sample's words, then its longer phrases, then the parts of words."""

    words: NDArray[np.uint64]  # (MAX_WORDS, phrases) keys, padded with 0
    lengths: NDArray[np.intp]
    parts: KeyIndex
    weights: NDArray[np.float32]  # 0 for a term that must not group hits
    unshared_weight: float  # of a word that is no term

    @cached_property
    def _indexes(self) -> tuple[KeyIndex, NDArray[np.bool_], KeyIndex]:
        """The words, whether each opens a longer phrase, and those phrases."""
        count = self.lengths.searchsorted(2)
        words, longer = KeyIndex(self.words[0, :count]), self.words[:, count:]
        opens_phrase = np.zeros(count, bool)
        opens_phrase[words.find(longer[0])[1]] = True
        keys = _prefix_keys(longer)[self.lengths[count:] - 2, np.arange(longer.shape[1])]
        return words, opens_phrase, KeyIndex(keys)

    def find(self, tokens: Tokens) -> Occurrences:
        words, opens_phrase, phrases = self._indexes
        positions, terms = words.find(tokens.keys)
        openers = positions.compress(opens_phrase[terms])
        found, longer = phrases.find(
            _prefix_keys(tokens.keys.take(openers + WORD_OFFSETS, mode="clip")).ravel()
        )
        return Occurrences(
            np.concatenate((positions, openers[found % len(openers)])),
            np.concatenate((terms, longer + len(words))),
        )


def _prefix_keys(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A key for the first two of each column's words, for the first three, and so on."""
    keys = (words + np.uint64(1)) * _PLACE_FACTORS  # so that a break counts too
    for row in range(1, MAX_WORDS):
        keys[row] += keys[row - 1]
    return keys[1:]


def weigh_terms(
    tokens: Tokens, phrases: Phrases, telling: NDArray[np.float32], phrase_weights: NDArray[np.float32]
) -> Terms:
    """`telling` is each token's weight by grade."""
    capitals = 1 + (CAPITAL_WEIGHT - 1) * phrases.capital_shares
    weights, parts = phrase_weights * _idf(phrases.hit_counts, tokens) * capitals, NO_KEYS
    # English stems well enough without parts.
    if tokens.languages != ("en",):
        parts, hit_counts = _shared_parts(tokens, telling)
        part_weight = CHARACTER_WEIGHT if tokens.languages[0] in ("zh", "ja") else PART_WEIGHT
        weights = np.concatenate((weights, part_weight * _idf(hit_counts, tokens)))
    words, unshared_weight = tokens.keys[phrases.words], float(_idf(1, tokens))
    return Terms(words, phrases.lengths, parts, weights.astype(np.float32), unshared_weight)


def term_matrix(tokens: Tokens, terms: Terms, found: Occurrences, telling: NDArray[np.float32]) -> TermMatrix:
    """A row would have length 1 if the hit's unshared words had columns too."""
    positions, columns = found.positions, found.terms
    unshared = telling * telling
    unshared[positions] = 0
    if len(terms.parts):
        part_positions, keys = _parts(tokens, telling)
        known, parts = terms.parts.find(keys)
        positions = np.concatenate((positions, part_positions[known]))
        columns = np.concatenate((columns, parts + len(terms.lengths)))

    # One sort orders the cells and brings a cell's occurrences together; the last bit marks the title.
    codes = tokens.hits[positions] << 32 | columns << 1 | tokens.in_title[positions]
    codes = codes.compress(terms.weights[columns] > 0)
    codes.sort()
    cells = codes >> 1
    bounds = stretches(cells)
    cells = cells[bounds[:-1]]
    hits, columns = cells >> 31, cells & 0x7FFFFFFF
    in_titles = bounds_of(codes & 1)[bounds]
    uses = (bounds[1:] - bounds[:-1]) + (TITLE_WEIGHT**2 - 1) * (in_titles[1:] - in_titles[:-1])
    squares = uses * np.square(terms.weights)[columns]

    count = tokens.hit_count
    totals = np.add.reduceat(unshared, tokens.starts[:-1]) * terms.unshared_weight**2
    values = np.sqrt((squares / (np.bincount(hits, squares, count) + totals)[hits]).astype(np.float32))
    return TermMatrix(hits, columns, values, (count, len(terms.weights)))


def _idf(hit_counts: NDArray[np.intp] | int, tokens: Tokens) -> NDArray[np.float64]:
    power = ENGLISH_IDF_POWER if tokens.languages[0] == "en" else IDF_POWER
    return np.log((tokens.hit_count + 1) / hit_counts) ** power


def _shared_parts(tokens: Tokens, telling: NDArray[np.float32]) -> tuple[KeyIndex, NDArray[np.intp]]:
    """The parts of words that several hits have, and the number of those hits."""
    positions, keys = _parts(tokens, telling)
    uses = keys | tokens.hits[positions].view(np.uint64)
    uses.sort()
    keys = uses[stretches(uses)[:-1]] & ~_HIT_MASK
    bounds = stretches(keys)
    hit_counts = bounds[1:] - bounds[:-1]
    shared = (hit_counts >= MIN_HITS).nonzero()[0]
    return KeyIndex(keys[bounds[shared]]), hit_counts[shared]


def _parts(tokens: Tokens, telling: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Where parts of words occur, and their keys."""
    positions = (telling == 1).nonzero()[0]
    keys = tokens.parts(positions).ravel()
    filled = (keys > 0).nonzero()[0]
    return positions[filled // PARTS_PER_WORD], keys[filled] & ~_HIT_MASK
