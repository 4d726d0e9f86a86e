"""How alike two hits are: the cosine of their terms, blended with that of their meaning."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.features import Features
from sidecar.clustering.meaning import SCALE
from sidecar.clustering.options import ClusterOptions

WORD_VECTOR_SHARE = 0.8
EMBEDDING_SHARE = 0.65  # sentence models blur the names that tell topics apart, so words count for more


@dataclass(frozen=True)
class Similarity:
    """Compares any hits with the sample."""

    sample_terms: csr_array | NDArray[np.float32]  # (terms, sample), times their share
    sample_directions: NDArray[np.float32] | None
    meaning_share: float

    @staticmethod
    def to(sample: Features, options: ClusterOptions) -> "Similarity":
        share = EMBEDDING_SHARE if options.vector_field else WORD_VECTOR_SHARE
        terms = sample.by_term if sample.directions is None else sample.by_term * np.float32(1 - share)
        return Similarity(terms, sample.directions, share)

    def of(self, hits: Features) -> NDArray[np.float32]:
        """(hits, sample), from 0 to 1."""
        product = hits.terms @ self.sample_terms
        similarities: NDArray[np.float32] = product.toarray() if isinstance(product, csr_array) else product
        if hits.directions is not None and self.sample_directions is not None:
            # Squaring keeps close pairs and fades the faint likeness that any two texts have.
            cosines = hits.directions @ self.sample_directions.T
            np.maximum(cosines, 0, out=cosines)
            cosines *= cosines
            cosines *= np.float32(self.meaning_share / SCALE**4)
            similarities += cosines
        return similarities
