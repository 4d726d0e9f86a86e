"""Topics as keyword fields that no index holds, by rewriting requests and their answers.

topic_field     a field's labels and the query of each
queries         `term`, `exists` and the like become those queries; `query_string` is taken apart first
aggregations    `terms` becomes `filters` at any depth, and its answer is changed back
terms, order    the settings of `terms`, and the buckets that they leave
"""
