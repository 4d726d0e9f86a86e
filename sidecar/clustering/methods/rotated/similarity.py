"""How alike two hits are: the cosine of their terms, blended with that of their embeddings."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.methods.grouping import CountedHits
from sidecar.clustering.terms.counts import TermCounts, Vocabulary, count_parts
from sidecar.clustering.terms.embeddings import SCALE, centred, common_part, pool_words, rounded
from sidecar.deadline import check_time
from sidecar.text.languages.language import WELL_STEMMED
from sidecar.text.vectors import WordVectors

IDF_POWER = 0.65  # below 1, since the words of a large topic are common too
# English has a list of weak words, so rarity has less to tell. Without vectors, common words must hold a
# topic together.
PLAIN_ENGLISH_IDF_POWER = 0.35
EMBEDDING_SHARE = 0.72
# Replies that quote each other and reports of one event share dozens of words. Unless that counts for no
# more than sharing about this many, each thread becomes a topic and crowds out the subject that it is on.
MOST_SHARED_WORDS = 9.0
# The mean of many word vectors says more of a text's style than of its subject, so past this it fades.
SHORT_TEXT_WORDS = 16.0
LONG_TEXT_WORDS = 100  # longer texts count as this long, or the two rules above would leave nothing of them
_BLOCK_CELLS = 250_000  # few enough to stay in the processor's cache
_BLOCK_TERM_CELLS = 500_000  # of a block's terms as a dense matrix. A larger one would need fresh pages
_LEAST_BLOCK = 16  # hits


class Features(Struct, frozen=True):
    terms: csr_array  # (hits, terms); a row would have length 1 if the hit's unshared terms had columns too
    embeddings: NDArray[np.float32] | None  # (hits, dimensions)
    lengths: NDArray[np.float32]  # (hits,) different words

    def __len__(self) -> int:
        return len(self.lengths)

    def between(self, start: int, stop: int) -> "Features":
        if start == 0 and stop >= len(self):
            return self
        embeddings = None if self.embeddings is None else self.embeddings[start:stop]
        return Features(self.terms[start:stop], embeddings, self.lengths[start:stop])

    def compared(self, block: "Features") -> NDArray[np.float32]:
        """(these hits, the block's) similarities from 0 to 1."""
        check_time()
        # Most pairs share some term, so a product of two sparse matrices would be slower.
        similarities: NDArray[np.float32] = self.terms @ block.terms.toarray(order="F").T
        ceilings = np.einsum("i,j", self.lengths**-0.5, MOST_SHARED_WORDS / np.sqrt(block.lengths))
        np.minimum(similarities, ceilings, out=similarities)
        if self.embeddings is not None and block.embeddings is not None:
            # Squaring keeps close pairs and fades the faint likeness that any two texts have.
            cosines = self.embeddings @ block.embeddings.T
            cosines.clip(0, np.inf, out=cosines)
            cosines *= cosines
            cosines *= EMBEDDING_SHARE / SCALE**4
            similarities *= 1 - EMBEDDING_SHARE
            similarities += cosines
        return similarities


class FeatureSpace(Struct, frozen=True):
    """All that is needed to give later hits the features that the sample got."""

    vocabulary: Vocabulary
    idf: NDArray[np.float32]  # (terms + 1,) the last is for a term outside the vocabulary
    word_vectors: WordVectors | None
    common: NDArray[np.float32] | None = None  # what the sample's embeddings all share

    def features(self, hits: CountedHits, kinds: list[TermCounts]) -> Features:
        """The embeddings are not yet centred."""
        count, columns = hits.tokens.hit_count, self.vocabulary.columns(kinds)
        rows = np.concatenate([kind.hits for kind in kinds])
        values = np.sqrt(np.concatenate([kind.counts for kind in kinds])) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values * values, count)).astype(np.float32)[rows]
        vectors = hits.embeddings
        if self.word_vectors:
            is_shared = columns[: len(hits.words.hits)] >= 0
            vectors = pool_words(hits.tokens, hits.words, is_shared, self.word_vectors)
        return Features(
            self.vocabulary.matrix(rows, columns, values, count),
            None if vectors is None else rounded(vectors),
            np.bincount(hits.words.hits, minlength=count).astype(np.float32).clip(1, LONG_TEXT_WORDS),
        )

    def adjusted(self, features: Features) -> Features:
        if features.embeddings is None:
            return features
        embeddings = centred(features.embeddings, self.common)
        if self.word_vectors:
            embeddings = np.rint(
                embeddings * np.minimum(SHORT_TEXT_WORDS / features.lengths, 1)[:, None] ** 0.25
            )
        return replace(features, embeddings=embeddings)


class Similarity(Struct, frozen=True):
    """Compares any hits with the sample."""

    space: FeatureSpace
    sample: Features

    def of(self, hits: CountedHits) -> Iterator[NDArray[np.float32]]:
        """(sample, hits), a block of hits at a time."""
        features = self.space.adjusted(self.space.features(hits, _kinds_of_term(hits)))
        return (self.sample.compared(features.between(*block)) for block in self._blocks(len(features)))

    def within_sample(self) -> NDArray[np.float32]:
        """(sample, sample), with zeros on the diagonal. Each pair of blocks is compared once."""
        sample = self.sample
        similarities = np.empty((len(sample), len(sample)), np.float32)
        for start, stop in self._blocks(len(sample)):
            block = sample.between(0, stop).compared(sample.between(start, stop))
            similarities[:stop, start:stop], similarities[start:stop, :start] = block, block[:start].T
        np.fill_diagonal(similarities, 0)
        return similarities

    def _blocks(self, hit_count: int) -> list[tuple[int, int]]:
        fitting = min(_BLOCK_CELLS // len(self.sample), _BLOCK_TERM_CELLS // len(self.space.idf))
        step = max(fitting, _LEAST_BLOCK)
        return [(start, start + step) for start in range(0, hit_count, step)]


def compare_sample(
    sample: CountedHits, word_vectors: WordVectors | None
) -> tuple[Similarity, NDArray[np.float32]]:
    """The measure, and the similarities of the sampled hits, with zeros on the diagonal."""
    kinds = _kinds_of_term(sample)
    vocabulary = Vocabulary.of(kinds)
    is_plain_english = sample.tokens.languages[0] == "en" and not word_vectors and sample.embeddings is None
    power = PLAIN_ENGLISH_IDF_POWER if is_plain_english else IDF_POWER
    idf = np.log((sample.tokens.hit_count + 1) / np.append(vocabulary.hit_counts, 1)) ** power
    space = FeatureSpace(vocabulary, idf.astype(np.float32), word_vectors)
    features = space.features(sample, kinds)
    if features.embeddings is not None:
        space = replace(space, common=common_part(features.embeddings))
    similarity = Similarity(space, space.adjusted(features))
    return similarity, similarity.within_sample()


def _kinds_of_term(hits: CountedHits) -> list[TermCounts]:
    if hits.tokens.languages[0] in WELL_STEMMED:
        return [hits.words]
    return [hits.words, count_parts(hits.tokens, hits.words)]
