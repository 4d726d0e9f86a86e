"""Topics for search results: `sidecar.cluster(documents, query=...)`."""

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from sidecar.errors import InvalidInput, SidecarError

if TYPE_CHECKING:
    from sidecar.clustering.result import Result

__all__ = ["InvalidInput", "SidecarError", "cluster"]


def cluster(documents: Iterable[Mapping[str, Any]], *, query: str = "", **options: Any) -> "Result":
    """Find the topics of `documents`, which come best first, each with an `id`, `title` and `snippet`.

    `options` are those of `sidecar.clustering.options.ClusterOptions`.
    """
    # Imported here so that `shoc --help` does not wait for NumPy.
    from sidecar.clustering.options import ClusterOptions, option_warnings, parse_options
    from sidecar.clustering.pipeline import cluster_documents

    checked = parse_options(ClusterOptions, options)
    for warning in option_warnings(checked, options):
        warnings.warn(warning, stacklevel=2)
    return cluster_documents(documents, query, checked)
