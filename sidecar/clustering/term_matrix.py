"""Weigh the sample's terms, and turn any hits into rows over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.phrases import MAX_WORDS, MIN_HITS, Phrases
from sidecar.text.languages import Grade
from sidecar.text.spans import sparse_rows
from sidecar.text.tokens import Tokens

TITLE_WEIGHT = 1.5
CAPITAL_WEIGHT = 1.6  # a word that is always capitalised is a name, and names make topics
PART_WEIGHT = 0.35
CHARACTER_WEIGHT = 0.7  # a Chinese character means more than the opening letters of a word
# English has a list of weak words. Elsewhere rarity must tell the general words from the telling ones.
ENGLISH_IDF_POWER = 0.35
IDF_POWER = 0.8

_MIX = np.uint64(0x9E3779B97F4A7C15)
_FILTER_SHIFT = np.uint64(64 - 15)


@dataclass(frozen=True)
class Occurrences:
    positions: NDArray[np.intp]  # of the first token
    terms: NDArray[np.intp]


@dataclass(frozen=True)
class Terms:
    """The columns of the matrix: the sample's phrases in their order, then the parts of words."""

    words: NDArray[np.uint64]  # (MAX_WORDS, phrases) keys, padded with 0
    parts: NDArray[np.uint64]  # ascending
    weights: NDArray[np.float32]  # 0 for a term that must not group hits
    unshared_weight: float  # of a word that is no term

    @cached_property
    def _prefixes(self) -> tuple[NDArray[np.uint64], NDArray[np.intp], NDArray[np.bool_]]:
        """Sorted hashes of all beginnings of phrases, the term that each completes or -1, and a filter."""
        hashes = self.words.copy()
        for row in range(1, MAX_WORDS):
            hashes[row] = np.where(hashes[row], hashes[row - 1] * _MIX + hashes[row], hashes[row - 1])
        # Repeats do no harm, since a search always finds the first of them.
        ordered = np.sort(np.append(hashes, np.uint64(0)))
        terms = np.full(len(ordered), -1)
        terms[ordered.searchsorted(hashes[-1])] = np.arange(hashes.shape[1])
        may_match = np.zeros(1 << 15, bool)
        may_match[ordered[1:] >> _FILTER_SHIFT] = True
        return ordered, terms, may_match

    def find(self, tokens: Tokens) -> Occurrences:
        """Follow each token for as long as some phrase begins that way."""
        prefixes, completed, may_match = self._prefixes
        positions = (tokens.grades > Grade.STOP).nonzero()[0]
        hashes, found = tokens.keys[positions], []
        for length in range(1, MAX_WORDS + 1):
            likely = may_match[(hashes >> _FILTER_SHIFT).view(np.intp)].nonzero()[0]
            places = np.minimum(prefixes.searchsorted(hashes[likely]), len(prefixes) - 1)
            matched = prefixes[places] == hashes[likely]
            positions, places = positions[likely[matched]], places[matched]
            found.append((positions, completed[places]))
            hashes = prefixes[places] * _MIX + tokens.keys[positions + length]
        positions, terms = map(np.concatenate, zip(*found, strict=True))
        return Occurrences(positions[terms >= 0], terms[terms >= 0])


def weigh_terms(
    tokens: Tokens, phrases: Phrases, telling: NDArray[np.float32], phrase_weights: NDArray[np.float64]
) -> Terms:
    """`telling` is each token's weight by grade."""
    weights = (
        phrase_weights
        * _idf(phrases.hit_counts, tokens)
        * (1 + (CAPITAL_WEIGHT - 1) * phrases.capital_shares)
    )

    positions, keys = _parts(tokens, telling)
    # The low bits of a hash can make room for the hit, so that one sort counts each part's hits.
    pairs = np.unique(keys << np.uint64(16) | tokens.hits[positions].view(np.uint64)) if len(keys) else keys
    parts, counts = np.unique(pairs >> np.uint64(16), return_counts=True) if len(keys) else (keys, positions)
    shared = counts >= MIN_HITS
    part_weight = CHARACTER_WEIGHT if tokens.languages[0] in ("zh", "ja") else PART_WEIGHT
    weights = np.concatenate((weights, part_weight * _idf(counts[shared], tokens)))
    unshared_weight = float(_idf(np.array(1), tokens))
    return Terms(phrases.words(tokens.keys), parts[shared], weights.astype(np.float32), unshared_weight)


def term_matrix(tokens: Tokens, terms: Terms, found: Occurrences, telling: NDArray[np.float32]) -> csr_array:
    """(hits, terms). A row would have length 1 if the hit's unshared words had columns too."""
    positions, columns = found.positions, found.terms
    unshared = telling.copy()
    unshared[positions] = 0
    if len(terms.parts):
        part_positions, keys = _parts(tokens, telling)
        places = terms.parts.searchsorted(keys)
        known = terms.parts.take(places, mode="clip") == keys
        positions = np.concatenate((positions, part_positions[known]))
        columns = np.concatenate((columns, places[known] + terms.words.shape[1]))

    used = terms.weights[columns] > 0
    positions, columns = positions[used], columns[used]
    # One sort orders the cells and brings a cell's occurrences together; the last bit marks the title.
    codes = np.sort(tokens.hits[positions] << 32 | columns << 1 | tokens.in_title[positions])
    is_first = np.ones(len(codes), bool)
    is_first[1:] = codes[1:] >> 1 != codes[:-1] >> 1
    firsts = is_first.nonzero()[0]
    hits, columns = codes[firsts] >> 32, codes[firsts] >> 1 & 0x7FFFFFFF
    squares = np.add.reduceat(1 + (TITLE_WEIGHT**2 - 1) * (codes & 1), firsts) * terms.weights[columns] ** 2

    count = tokens.hit_count
    totals = np.bincount(hits, squares, count) + np.add.reduceat(
        (unshared * terms.unshared_weight) ** 2, tokens.starts[:-1]
    )
    values = np.sqrt(squares / totals[hits]).astype(np.float32)
    row_starts = hits.searchsorted(np.arange(count + 1))
    return sparse_rows(values, columns, row_starts, len(terms.weights))


def presence(matrix: csr_array) -> csr_array:
    """The papers' binary matrix."""
    return sparse_rows(np.ones(len(matrix.data), np.float32), matrix.indices, matrix.indptr, matrix.shape[1])


def _idf(hit_counts: NDArray[np.intp], tokens: Tokens) -> NDArray[np.float64]:
    power = ENGLISH_IDF_POWER if tokens.languages[0] == "en" else IDF_POWER
    return np.log((tokens.hit_count + 1) / hit_counts) ** power


def _parts(tokens: Tokens, telling: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Where parts of words occur, and their 48-bit keys. English stems well enough without them."""
    if tokens.languages == ("en",):
        return np.zeros(0, np.intp), np.zeros(0, np.uint64)
    positions = (telling == 1).nonzero()[0]
    keys = tokens.lexicon.parts(tokens.senses[positions], tokens.languages[0])
    words, slots = keys.nonzero()
    return positions[words], keys[words, slots] >> np.uint64(16)
