"""A topic as weighted words with a threshold, and the query that selects its documents."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from sidecar.search.fetch.fields import at_path
from sidecar.search.wire.clauses import any_of
from sidecar.search.wire.jsontext import Json

MAX_ENTRIES = 200
MAX_WEIGHT = 20

Entry = Annotated[str, Meta(min_length=1, max_length=2_000)]
Weight = Annotated[int, Meta(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]


class TextField(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    nested: str | None = None  # the path of the innermost `nested` object that holds the field
    nested_in: tuple[str, ...] = ()  # the indices in which it is nested, if others have it as a plain object


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """A document belongs when the weights of the entries that it holds add up to the threshold.

    An entry lists words or phrases between commas, as in "refund, refunds, money back". It counts
    once, however many of them occur. A negative weight speaks against the topic.
    """

    words: Annotated[dict[Entry, Weight], Meta(max_length=MAX_ENTRIES)]
    threshold: Annotated[int, Meta(ge=1, le=100)] = 1

    def to_query(self, fields: Sequence[TextField]) -> Json:
        """Scores cannot be negative, so the query multiplies powers of two where the rule adds.

        Only the outer query counts towards the backend's limit on clauses. Each function's filter
        is a query of its own, so any number of rules can be combined.
        """
        functions = [
            {"filter": holding(entry, fields), "weight": 2**weight} for entry, weight in self.words.items()
        ]
        if not functions:
            return {"match_none": {}}
        return {
            "function_score": {
                "functions": functions,
                "boost_mode": "replace",
                "min_score": 2**self.threshold,
            }
        }


def holding(entry: str, fields: Sequence[TextField]) -> Json:
    """The documents that hold any word or phrase of the entry, as each field's own analyser reads it."""
    # In quotes, a word that the analyser splits, as it may Chinese, still has to occur in one piece.
    phrases = entry.replace('"', " ").replace("\\", " ").split(",")
    text = " ".join(f'"{phrase.strip()}"' for phrase in phrases)
    clauses = []
    for path, indices in {field.nested: field.nested_in for field in fields}.items():
        names = [field.name for field in fields if field.nested == path]
        query = {"simple_query_string": {"query": text, "fields": names, "lenient": True}}
        clauses.append(at_path(path, query, ((path, indices),) if path else ()))
    return any_of(clauses)
