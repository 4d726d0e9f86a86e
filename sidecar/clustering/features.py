"""What the methods see of a hit: a row of terms and a direction of meaning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.candidates import GRADE_WEIGHTS, Candidates
from sidecar.clustering.meaning import common_part, directions, pooled_vectors
from sidecar.clustering.phrases import Phrases
from sidecar.clustering.reading import Hits
from sidecar.clustering.term_matrix import Occurrences, Terms, term_matrix, weigh_terms
from sidecar.text.spans import is_among
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

_MOST_DENSE_CELLS = 200_000


@dataclass(frozen=True)
class Features:
    terms: csr_array  # (hits, terms)
    directions: NDArray[np.float32] | None  # (hits, dimensions)

    @cached_property
    def by_term(self) -> csr_array | NDArray[np.float32]:
        """(terms, hits). Products with a small matrix are quicker when it is dense."""
        hits, terms = self.terms.shape
        return self.terms.toarray().T.copy() if hits * terms <= _MOST_DENSE_CELLS else self.terms.T.tocsr()


@dataclass(frozen=True)
class FeatureSpace:
    """All that is needed to give later hits the features that the sample got."""

    terms: Terms
    muted: NDArray[np.uint64]  # sorted keys of words that must not group hits
    word_vectors: WordVectors | None
    common: NDArray[np.float32] | None

    def features(self, hits: Hits) -> Features:
        telling, found = telling_weights(hits.tokens, self.muted), self.terms.find(hits.tokens)
        vectors = _vectors(hits, telling, found, self.word_vectors)
        return self._assembled(hits.tokens, found, telling, vectors)

    def _assembled(
        self,
        tokens: Tokens,
        found: Occurrences,
        telling: NDArray[np.float32],
        vectors: NDArray[np.float32] | None,
    ) -> Features:
        return Features(
            term_matrix(tokens, self.terms, found, telling),
            None if vectors is None or self.common is None else directions(vectors, self.common),
        )


def fit_features(
    hits: Hits,
    phrases: Phrases,
    candidates: Candidates,
    word_vectors: WordVectors | None,
) -> tuple[FeatureSpace, Features]:
    muted = candidates.muted
    telling, found = telling_weights(hits.tokens, muted), Occurrences(phrases.positions, phrases.owners)
    terms = weigh_terms(hits.tokens, phrases, telling, candidates.weights)
    vectors = _vectors(hits, telling, found, word_vectors)
    space = FeatureSpace(terms, muted, word_vectors, None if vectors is None else common_part(vectors))
    return space, space._assembled(hits.tokens, found, telling, vectors)


def telling_weights(tokens: Tokens, muted: NDArray[np.uint64]) -> NDArray[np.float32]:
    """How much each token says about its hit's topic."""
    weights: NDArray[np.float32] = GRADE_WEIGHTS.take(tokens.grades)
    weights[is_among(tokens.keys, muted)] = 0
    return weights


def _vectors(
    hits: Hits, telling: NDArray[np.float32], found: Occurrences, model: WordVectors | None
) -> NDArray[np.float32] | None:
    if model is None:
        return hits.embeddings
    return pooled_vectors(hits.tokens, telling, found.positions, model)
