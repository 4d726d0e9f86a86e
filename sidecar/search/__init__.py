"""Searches with topics: what to ask the backend, and what to answer.

`service.py` is the way in, and `pipeline.py` is one search from start to end. They call on these folders,
of which each may import only those below it:

    topic_fields          `_shoc` and saved sets served as keyword fields, around the pipeline
    carrot2, metasearch   the two other protocols that lead to topics
    scope                 topics over every match, learnt from a sample and counted by the backend
    answer                topics written as buckets, and joined to the caller's page
    fetch                 the further searches that bring the hits' text, within the time budget
    request               recognising a request for topics, and taking `shoc` out of it
    rewriting             clauses and aggregations on those fields, turned into plain ones and back
    resources             what a request may use up: time, memory, threads and login attempts
    wire                  HTTP messages and JSON text, in the backend's manner

Everything runs as coroutines on the worker's event loop. Only long computations go to a thread.
"""
