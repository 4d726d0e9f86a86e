"""Serving topics as keyword fields: `_shoc` for those that a search finds, and `_shoc.NAME` for a saved set.

    searches          one request, from the rewriting of its searches to the restoring of its answer
    facets            `_shoc` under a `filter` aggregation and in `post_filter`
    other_requests    `_count` and its kin, and `_field_caps`
    listing           what is added to `_field_caps` and `_mapping`, where field pickers look

The rewriting itself, which needs no backend, is in `sidecar.search.rewriting`.
"""
