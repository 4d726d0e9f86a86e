"""How hits are read. The sample settles it, and every later hit is read the same way."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents
from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.text.boilerplate import Runs, find_boilerplate, find_runs, without_boilerplate
from sidecar.text.dictionaries import Dictionaries
from sidecar.text.language_codes import language_code
from sidecar.text.tokens import Tokens, tokenise

_COPIES_FOR_A_TOPIC = 10


@dataclass(frozen=True)
class Hits:
    tokens: Tokens
    embeddings: NDArray[np.float32] | None  # (hits, dimensions) from `vector_field`; zeros where missing

    def picked(self, hits: NDArray[np.intp]) -> "Hits":
        return Hits(self.tokens.of_hits(hits), None if self.embeddings is None else self.embeddings[hits])

    def fingerprints(self) -> NDArray[np.uint64]:
        """Equal for hits whose words are the same, whatever their markup."""
        tokens = self.tokens
        words = tokens.keys + tokens.spellings
        # Weighing each word by the one before makes the sum depend on their order.
        words[1:] *= (words[:-1] >> np.uint64(7) << np.uint64(2)) + np.uint64(1)
        sums: NDArray[np.uint64] = np.add.reduceat(
            words * (tokens.in_title * np.uint8(2) + 1), tokens.starts[:-1]
        )
        if self.embeddings is not None:
            sums += np.array([crc32(row.tobytes()) for row in self.embeddings], np.uint64)
        return sums


@dataclass(frozen=True)
class RawHits:
    """Hits that still have their boilerplate."""

    hits: Hits
    runs: Runs


@dataclass(frozen=True)
class Reading:
    languages: tuple[str, ...]
    dictionaries: Dictionaries
    dimensions: int  # of the embeddings; 0 without any
    boilerplate: NDArray[np.uint64]

    def read(self, documents: Documents) -> RawHits:
        return self.rewritten(tokenise(documents.fields, self.languages, documents.languages), documents)

    def rewritten(self, tokens: Tokens, documents: Documents) -> RawHits:
        tokens = self.dictionaries.apply(tokens)
        return RawHits(Hits(tokens, _embeddings(documents, self.dimensions)), find_runs(tokens))

    def clean(self, raw: RawHits) -> Hits:
        return Hits(without_boilerplate(raw.hits.tokens, raw.runs, self.boilerplate), raw.hits.embeddings)


@dataclass(frozen=True)
class Sample:
    """The distinct hits in an order of their own, so that neither rank nor copies sway the topics."""

    hits: Hits
    fingerprints: NDArray[np.uint64]  # ascending
    places: NDArray[np.intp]  # each document's place among `hits`
    weights: NDArray[np.float64]  # how many hits each one counts for when topics are ranked


def read_sample(
    documents: Documents, options: ClusterOptions, earlier: Reading | None
) -> tuple[Reading, Sample]:
    """A second sample is read like the `earlier` one, but may have more boilerplate."""
    distinct, places = _distinct(documents)
    reading, raw = (earlier, earlier.read(distinct)) if earlier else _first_reading(distinct, options)
    boilerplate = np.sort(np.concatenate((reading.boilerplate, find_boilerplate(raw.hits.tokens, raw.runs))))
    reading = replace(reading, boilerplate=boilerplate)
    hits = reading.clean(raw)

    fingerprints = hits.fingerprints()
    unique, firsts, copies = np.unique(fingerprints[places], return_index=True, return_counts=True)
    # A text can be a topic by itself when its copies are many, as in logs. Then it counts as two hits.
    enough = 2 if 2 * len(unique) <= len(documents) else _COPIES_FOR_A_TOPIC
    rows = 1 + (copies >= enough)
    chosen, weights = places[firsts].repeat(rows), np.where(rows > 1, copies / 2, 1).repeat(rows)
    kept = fingerprints[chosen]
    return reading, Sample(hits.picked(chosen), kept, kept.searchsorted(fingerprints[places]), weights)


def _first_reading(documents: Documents, options: ClusterOptions) -> tuple[Reading, RawHits]:
    stated = language_code(options.language)
    tokens = tokenise(documents.fields, (stated,) if stated else (), documents.languages, learn=True)
    reading = Reading(
        tokens.languages,
        Dictionaries.of(options.stop_words, options.synonyms, tokens.languages[0]),
        next((len(vector) for vector in documents.vectors if vector is not None), 0),
        np.zeros(0, np.uint64),
    )
    return reading, reading.rewritten(tokens, documents)


def _distinct(documents: Documents) -> tuple[Documents, NDArray[np.intp]]:
    """Exact copies go at once, before they can vote for a language or look like boilerplate."""
    columns = [documents.titles, documents.snippets, documents.languages]
    columns.append([None if vector is None else vector.tobytes() for vector in documents.vectors])
    seen: dict[tuple[object, ...], int] = {}
    places = np.array(
        [seen.setdefault(content, len(seen)) for content in zip(*filter(None, columns), strict=True)]
    )
    if len(seen) < len(documents):
        documents = documents.picked(np.unique(places, return_index=True)[1].tolist())
    return documents, places


def _embeddings(documents: Documents, dimensions: int) -> NDArray[np.float32] | None:
    if not dimensions:
        return None
    embeddings = np.zeros((len(documents), dimensions), np.float32)
    for row, vector in enumerate(documents.vectors):
        if vector is not None and len(vector) != dimensions:
            raise InvalidInput(
                f"Option [vector_field]: the vectors have both {dimensions} and {len(vector)} dimensions. "
                "Name a field that one model filled."
            )
        embeddings[row] = 0 if vector is None else vector
    return embeddings
