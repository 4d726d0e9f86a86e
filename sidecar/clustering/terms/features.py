"""What the methods see of a hit: a row of terms and a direction of meaning."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.sample import Hits
from sidecar.clustering.terms.candidates import GRADE_WEIGHTS, Candidates, grades_without
from sidecar.clustering.terms.embeddings import HitWords, centred, common_part, directions_of
from sidecar.clustering.terms.phrases import Phrases
from sidecar.clustering.terms.term_matrix import Occurrences, TermMatrix, Terms, term_matrix, weigh_terms
from sidecar.text.vectors import WordVectors


class Features(Struct, frozen=True):
    terms: TermMatrix
    directions: NDArray[np.float32] | None  # (hits, dimensions)
    words: HitWords | None = None  # those that the directions were pooled from


class FeatureSpace(Struct, frozen=True):
    """All that is needed to give later hits the features that the sample got."""

    terms: Terms
    muted: NDArray[np.uint64]  # the keys of words that must not group hits
    word_vectors: WordVectors | None
    common: NDArray[np.float32] | None = None

    def features(self, hits: Hits) -> Features:
        telling = GRADE_WEIGHTS.take(grades_without(hits.tokens, self.muted))
        return self._features(hits, telling, self.terms.find(hits.tokens))

    def _features(self, hits: Hits, telling: NDArray[np.float32], found: Occurrences) -> Features:
        """`telling` is how much each token says about its hit's topic."""
        tokens = hits.tokens
        words = HitWords.of(tokens, telling, self.word_vectors) if self.word_vectors else None
        vectors = words.pooled(tokens, telling, found.positions) if words else hits.embeddings
        directions = None if vectors is None else centred(directions_of(vectors), self.common)
        return Features(term_matrix(tokens, self.terms, found, telling), directions, words)


def fit_features(
    hits: Hits, phrases: Phrases, candidates: Candidates, word_vectors: WordVectors | None
) -> tuple[FeatureSpace, Features]:
    telling = GRADE_WEIGHTS.take(candidates.own_grades)
    terms = weigh_terms(hits.tokens, phrases, telling, candidates.weights)
    space = FeatureSpace(terms, candidates.muted, word_vectors)
    features = space._features(hits, telling, Occurrences(phrases.positions, phrases.owners))
    if features.directions is None:
        return space, features
    common = common_part(features.directions)
    return replace(space, common=common), replace(features, directions=centred(features.directions, common))
