"""The `shoc` aggregation for opensearch-py's DSL. Importing this module registers it with `A`."""

from opensearchpy.helpers.aggs import Bucket


class Shoc(Bucket):
    """Takes the aggregation's options as keywords: `search.aggs.bucket("topics", Shoc(size=8))`."""

    name = "shoc"
