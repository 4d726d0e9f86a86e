"""The engine's recipe: fit topics to a sample of the documents, then fold in the rest."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents, check_ids, read_documents
from sidecar.clustering.fold_in import FoldIn
from sidecar.clustering.methods import orthogonal, signature
from sidecar.clustering.methods.grouping import CountedHits, Grouping
from sidecar.clustering.methods.rotated import method as rotated
from sidecar.clustering.model import Model, counted
from sidecar.clustering.naming.candidates import find_candidates
from sidecar.clustering.naming.keywords import find_keywords, weighed_by_meaning
from sidecar.clustering.naming.labels import Labeller
from sidecar.clustering.naming.significance import Contingency, worth_naming
from sidecar.clustering.options import MAX_QUERY_LENGTH, ClusterOptions
from sidecar.clustering.result import JOINER, Result
from sidecar.clustering.sample import read_sample
from sidecar.clustering.terms.counts import ubiquitous
from sidecar.deadline import check_time, until
from sidecar.errors import InvalidInput
from sidecar.text.patterns import Patterns, is_pattern
from sidecar.text.tokens import stem_keys
from sidecar.text.vectors import WordVectors, english_vectors

_MOST_FITS = 3  # when excluded labels keep coming up

# glibc keeps twice as much free memory as the largest block that it has seen freed. Without this one,
# each call might give its arrays' pages back and fault them in again, for up to a tenth of its time.
np.empty(12 << 20, np.uint8)


def cluster_documents(
    documents: Iterable[Mapping[str, Any]],
    query: str,
    options: ClusterOptions,
    *,
    vectors: WordVectors | None = None,
    deadline: float | None = None,
) -> Result:
    """`vectors` replaces the English table for its languages. `deadline` is a time.monotonic() value."""
    if not isinstance(query, str | None):
        raise InvalidInput(f"[query] is a {type(query).__name__}. Use text.")
    hint = (query or "") if options.query_hint is None else options.query_hint
    ids, content = read_documents(documents, options)
    check_ids(ids)
    sample, rest = content[: options.sample_size], content[options.sample_size :]
    if options.method == "rotated" and sample.vectors and all(vector is None for vector in sample.vectors):
        raise InvalidInput(
            f"Option [vector_field]: none of the top hits has [{options.vector_field}]. "
            "Name a field that holds each hit's embedding."
        )

    # One blank hit stands in for none, so that even an empty result can take more in.
    fitted = sample if ids else Documents([""], [""], [], [])
    # A late topic must show in shared words, which also spares pooling each leftover's vectors twice.
    late_options = replace(options, map=False, semantic=False)
    with until(deadline):
        model, places = fit(fitted, hint[:MAX_QUERY_LENGTH], options, vectors)
        fit_leftovers = partial(fit, query="", options=late_options, vectors=None, main=model)
        folded = FoldIn.of_sample(options, model, sample, places[: len(sample)], fit_leftovers)
        return folded.extended(rest).result(tuple(ids))


def fit(
    documents: Documents,
    query: str,
    options: ClusterOptions,
    vectors: WordVectors | None,
    main: Model | None = None,
) -> tuple[Model, NDArray[np.intp]]:
    """The model, and each document's row in its sample. Leftovers come with the `main` model."""
    reading, sample = read_sample(documents, options, main.reading if main else None)
    tokens, word_vectors = sample.hits.tokens, _word_vectors(options, vectors, reading.languages[0])
    muted = main.muted if main else _query_keys(query, reading.languages)
    hits = counted(sample.hits, muted)
    to_mute = ubiquitous(hits.words, tokens.hit_count).tolist()

    for _ in range(_MOST_FITS):
        check_time()
        if to_mute:
            muted = np.append(muted, np.array(to_mute, np.uint64))
            hits = counted(sample.hits, muted)
        grouping = _group(hits, sample.weights, options, word_vectors)
        check_time()

        words = hits.words.shared()
        table = Contingency.of(grouping, words)
        groups = worth_naming(grouping, table, sample.weights, options)
        keywords = find_keywords(words, grouping, table, groups, hits.are_long)
        if word_vectors and grouping.centres is not None:
            keywords = weighed_by_meaning(keywords, tokens, grouping.centres, word_vectors)
        candidates = find_candidates(tokens, words, keywords)
        labeller = Labeller(
            tokens, words, table, frozenset(muted.tolist()), _excluded_labels(options), hits.are_long
        )
        # What must not name a group must not hold it together either, so its hits are grouped anew.
        if not (to_mute := labeller.excluded_words(candidates)):
            break

    labels = labeller.label_groups(candidates)
    return Model.of(grouping, labels, reading, muted, sample.hits.fingerprints), sample.places


def _group(
    hits: CountedHits, weights: NDArray[np.float64], options: ClusterOptions, word_vectors: WordVectors | None
) -> Grouping:
    match options.method:
        case "rotated":
            return rotated.group(hits, weights, options, word_vectors)
        case "orthogonal":
            return orthogonal.group(hits, options)
        case "signature":
            return signature.group(hits, options)


def _word_vectors(options: ClusterOptions, vectors: WordVectors | None, language: str) -> WordVectors | None:
    if not options.semantic or options.vector_field or options.method != "rotated":
        return None
    if vectors and vectors.covers(language):
        return vectors
    return english_vectors() if language == "en" else None


@lru_cache(maxsize=256)
def _query_keys(query: str, languages: tuple[str, ...]) -> NDArray[np.uint64]:
    """The stems of the query's words, as each of the hits' languages would make them."""
    return np.array([key for code in languages for key in stem_keys([query], code)[0]], np.uint64)


def _excluded_labels(options: ClusterOptions) -> Patterns:
    """To exclude a label of two phrases is to exclude both."""
    labels = options.exclude_labels
    halves = [half for label in labels if not is_pattern(label) for half in label.split(JOINER)]
    return Patterns.of((*labels, *halves))
