"""From documents to a result: fit topics to the sample, then fold in the rest."""

from collections.abc import Iterable, Mapping
from typing import Any

from sidecar.clustering.documents import Documents, check_ids, read_documents
from sidecar.clustering.fitting import fit
from sidecar.clustering.fold_in import Window
from sidecar.clustering.job import Job
from sidecar.clustering.options import MAX_QUERY_LENGTH, ClusterOptions
from sidecar.clustering.result import Result
from sidecar.deadline import until
from sidecar.errors import InvalidInput
from sidecar.text.vectors import WordVectors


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
    job = Job(hint[:MAX_QUERY_LENGTH], options, vectors)
    ids, content = read_documents(documents, options)
    check_ids(ids)
    sample, rest = content[: options.sample_size], content[options.sample_size :]
    if sample.vectors and all(vector is None for vector in sample.vectors):
        raise InvalidInput(
            f"Option [vector_field]: none of the top hits has [{options.vector_field}]. "
            "Name a field that holds each hit's embedding."
        )

    with until(deadline):
        # One blank hit stands in for none, so that even an empty result can take more in.
        model, places = fit(sample if ids else Documents([""], [""], [], []), job)
        window = Window.of_sample(job, model, sample, places[: len(sample)])
        return window.extended(rest).result(tuple(ids))
