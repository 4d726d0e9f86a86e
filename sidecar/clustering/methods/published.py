"""What the two published methods share: the binary term matrix, its SVD, and the merging and nesting."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array

from sidecar.clustering.methods.grouping import CountedHits
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.terms.counts import Vocabulary, find_keys
from sidecar.clustering.terms.phrases import count_phrases, key_phrases

MERGE_THRESHOLD = 0.5
CHILD_THRESHOLD = 0.7


class KeyTerms(Struct, frozen=True):
    """The sample's shared words and key phrases."""

    vocabulary: Vocabulary
    word_columns: NDArray[np.intp]  # of the shared words

    @staticmethod
    def of(sample: CountedHits) -> "KeyTerms":
        words = sample.words.shared()
        # The paper's significance counts occurrences. Counting hits keeps one wordy hit from making a phrase.
        vocabulary = Vocabulary.of([words, count_phrases(sample.tokens, key_phrases(sample.tokens, words))])
        return KeyTerms(vocabulary, find_keys(vocabulary.keys, words.keys))

    def matrix(self, hits: CountedHits) -> csr_array:
        """(hits, terms), with 1 where a hit has a term."""
        kinds = [hits.words, count_phrases(hits.tokens, self.vocabulary.keys)]
        rows = np.concatenate([kind.hits for kind in kinds])
        ones = np.ones(len(rows), np.float32)
        return self.vocabulary.matrix(rows, self.vocabulary.columns(kinds), ones, hits.tokens.hit_count)


class Decomposition(Struct, frozen=True):
    singular_values: NDArray[np.float64]  # (rank,) descending
    term_vectors: NDArray[np.float64]  # (terms, rank): the paper's x
    quality: float  # the paper's q(A, k)

    def hit_vectors(self, matrix: csr_array) -> NDArray[np.float64]:
        """The paper's y for the decomposed hits, and the fold-in of any others."""
        vectors: NDArray[np.float64] = matrix @ self.term_vectors / self.singular_values
        return vectors


def decompose(matrix: csr_array, quality: float, max_rank: int) -> Decomposition:
    """The SVD of a (hits, terms) matrix, cut at the lowest rank that reaches `quality`."""
    gram = (matrix @ matrix.T).toarray().astype(np.float64)
    count, total = len(gram), max(float(gram.trace()), 1e-12)
    values, vectors = eigh(gram, subset_by_index=(max(count - max_rank, 0), count - 1), check_finite=False)
    real = (values > 1e-9 * total).nonzero()[0][::-1]
    qualities = np.sqrt(values[real].cumsum() / total)
    kept = real[: qualities.searchsorted(quality - 1e-9) + 1]
    singular_values = np.sqrt(values[kept])
    term_vectors = matrix.T @ vectors[:, kept] / singular_values
    term_vectors *= np.where(term_vectors.sum(axis=0) < 0, -1, 1)
    return Decomposition(singular_values, term_vectors, float(qualities[len(kept) - 1]) if len(kept) else 1.0)


class Hierarchy(Struct, frozen=True):
    parents: list[int]  # each node's parent, which comes before it, or -1
    bases: list[list[int]]  # the groups that were merged into each node

    def strengths(self, base_strengths: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, nodes). A parent holds all its children's hits."""
        strengths = np.zeros((len(base_strengths), len(self.bases)), np.float32)
        for node in reversed(range(len(self.bases))):
            own = np.maximum(strengths[:, node], base_strengths[:, self.bases[node]].max(axis=1))
            strengths[:, node] = own
            if (parent := self.parents[node]) >= 0:
                strengths[:, parent] = np.maximum(strengths[:, parent], own)
        return strengths

    def word_weights(self, base_weights: NDArray[np.floating]) -> NDArray[np.float32]:
        """(nodes, words). A merged node takes the leading words of each of its groups (Figure 14)."""
        leads = np.maximum(base_weights, 0) / np.maximum(base_weights.max(axis=1, initial=0), 1e-9)[:, None]
        merged = np.array([leads[bases].max(axis=0) for bases in self.bases], np.float32)
        return merged.reshape(len(self.bases), base_weights.shape[1])


def organise(members: NDArray[np.bool_], options: ClusterOptions) -> Hierarchy:
    """Merge and nest overlapping groups, as in Figure 13. `members` is (hits, groups).

    The most alike pair merges first, so the order of the groups does not matter.
    """
    merge_threshold = options.merge_threshold or MERGE_THRESHOLD
    child_threshold = options.child_threshold or CHILD_THRESHOLD
    bases = [[group] for group in np.flatnonzero(members.any(axis=0)).tolist()]
    sets = members[:, [base[0] for base in bases]].T.astype(np.float32)
    while True:
        shared, sizes = sets @ sets.T, sets.sum(axis=1)
        # The paper prints |X - Y| here, but means the union.
        likeness = np.triu(shared / (sizes[:, None] + sizes - shared), 1)
        if likeness.max(initial=0) <= merge_threshold:
            break
        kept, merged = divmod(int(likeness.argmax()), len(sets))
        sets[kept] = np.maximum(sets[kept], sets[merged])
        bases[kept] += bases.pop(merged)
        sets = np.delete(sets, merged, axis=0)

    order = np.argsort(-sizes, kind="stable").tolist()
    parents = []
    for place, group in enumerate(order):
        # Of the larger groups that hold enough of this one, the smallest is its parent.
        holders = (shared[group, order[:place]] / sizes[group] > child_threshold).nonzero()[0]
        parents.append(int(holders[-1]) if len(holders) else -1)
    return Hierarchy(parents, [bases[group] for group in order])
