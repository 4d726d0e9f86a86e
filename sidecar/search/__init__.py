"""Searches with topics: what to ask the backend, and what to answer.

One search passes through these modules, in this order:

    routes, detection        is it ours? If not, it is relayed
    service                  which endpoint? `templates` and `carrot2` translate theirs
    splitting, aggregation   the caller's page, and the `shoc` aggregations
    searcher                 sends the page, and runs each aggregation's recipe beside it
    topics                   the recipe: `discovery`, `window`, `clusterer`, `buckets`, `sub_aggregations`
    courier, fetching        the recipe's requests, under the caller's credentials and the time budget
    page, replies            the topics joined to the untouched page
"""
