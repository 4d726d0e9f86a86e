"""Do at start all that a server's first request would wait for."""

import random
from functools import cache

from threadpoolctl import threadpool_limits

from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import cluster_documents
from sidecar.text.languages.language import language
from sidecar.text.tokens import tokenise
from sidecar.text.vectors import WordVectors, english_vectors

_UNSPACED_TITLES = ["苹果手机", "ภาษาไทย"]  # each loads a dictionary


def warm_up(vectors: WordVectors | None = None) -> None:
    """It also leaves the other cores to the other workers."""
    threadpool_limits(1)
    # A forked worker copies each page as it first writes to it, so these hits are many and have new words.
    words = [word.swapcase() for word in random.choices(_learn_common_words(), k=500)]
    titles = _UNSPACED_TITLES + [" ".join(random.choices(words, k=30)) for _ in range(300)]
    for code in {"en", *(vectors.languages if vectors else ())}:
        options = ClusterOptions(map=True, language=code)
        cluster_documents([{"title": title} for title in titles], "", options, vectors=vectors)


@cache
def _learn_common_words() -> list[str]:
    """Learnt before the workers fork, they are in memory once for all of them."""
    vectors = english_vectors()
    if vectors is None:
        return sorted(language("en").weak_words)
    words = [word for word in vectors.whole_words() if word.isascii()]
    text = " ".join(word + mark for mark in ("", ",", ".") for word in words)
    common = tokenise([(text, "")], ("en",), learn=True)
    common.vectors(common.grades.nonzero()[0], vectors)
    return words
