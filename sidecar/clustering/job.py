"""What stays the same from a fit through all its fold-ins."""

from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.result import JOINER
from sidecar.text.patterns import Patterns, is_pattern
from sidecar.text.tokens import stem_keys
from sidecar.text.vectors import WordVectors, english_vectors


class Job(Struct, frozen=True):
    query: str
    options: ClusterOptions
    vectors: WordVectors | None  # the server's own model

    def word_vectors(self, language: str) -> WordVectors | None:
        options = self.options
        if not options.semantic or options.vector_field or options.method != "rotated":
            return None
        if self.vectors and self.vectors.covers(language):
            return self.vectors
        return english_vectors() if language == "en" else None

    def query_keys(self, languages: tuple[str, ...]) -> NDArray[np.uint64]:
        """The stems of the query's words, as each of the hits' languages would make them."""
        return _stem_keys(self.query, languages)

    def excluded_labels(self) -> Patterns:
        """To exclude a label of two phrases is to exclude both."""
        labels = self.options.exclude_labels
        halves = [half for label in labels if not is_pattern(label) for half in label.split(JOINER)]
        return Patterns.of((*labels, *halves))


@lru_cache(maxsize=256)
def _stem_keys(text: str, languages: tuple[str, ...]) -> NDArray[np.uint64]:
    return np.array([key for code in languages for key in stem_keys([text], code)[0]], np.uint64)
