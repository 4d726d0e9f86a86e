"""How alike two hits are: the cosine of their terms, blended with that of their meaning."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.terms.embeddings import SCALE
from sidecar.clustering.terms.features import Features

WORD_VECTOR_SHARE = 0.8
EMBEDDING_SHARE = 0.65  # sentence models blur the names that tell topics apart, so words count for more
_MOST_DENSE_CELLS = 200_000  # products with a smaller matrix are quicker when it is dense


class Similarity(Struct, frozen=True):
    """Compares any hits with the sample."""

    sample_terms: csr_array | NDArray[np.float32]  # (terms, sample), times their share
    sample_directions: NDArray[np.float32] | None
    meaning_share: float

    @staticmethod
    def to(sample: Features, options: ClusterOptions) -> "Similarity":
        share = EMBEDDING_SHARE if options.vector_field else WORD_VECTOR_SHARE
        matrix, term_share = sample.terms, 1 if sample.directions is None else 1 - share
        if matrix.shape[0] * matrix.shape[1] > _MOST_DENSE_CELLS:
            return Similarity((matrix.sparse().T * term_share).tocsr(), sample.directions, share)
        terms = np.zeros(matrix.shape[::-1], np.float32)
        terms[matrix.terms, matrix.hits] = matrix.values * term_share
        return Similarity(terms, sample.directions, share)

    def of(self, hits: Features) -> NDArray[np.float32]:
        """(sample, hits), from 0 to 1."""
        if isinstance(self.sample_terms, np.ndarray):
            shared = (hits.terms @ self.sample_terms).T
        else:
            shared = (hits.terms.sparse() @ self.sample_terms).T.toarray(order="C")
        if hits.directions is None or self.sample_directions is None:
            return np.ascontiguousarray(shared)
        # Squaring keeps close pairs and fades the faint likeness that any two texts have.
        cosines = self.sample_directions @ hits.directions.T
        np.maximum(cosines, np.zeros(cosines.shape[1], np.float32), out=cosines)  # quicker than with 0
        cosines *= cosines
        cosines *= self.meaning_share / SCALE**4
        cosines += shared
        return cosines
