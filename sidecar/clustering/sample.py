"""How hits are read. The sample settles it, and every later hit is read the same way."""

from zlib import crc32

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents
from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.text.boilerplate import Boilerplate, Runs, find_runs
from sidecar.text.compounds import Compounds
from sidecar.text.dictionaries import Dictionaries
from sidecar.text.languages.codes import language_code
from sidecar.text.nouns import favour_nouns
from sidecar.text.spans import stretches
from sidecar.text.tokens import Tokens, tokenise

_COPIES_FOR_A_TOPIC = 10


class Hits(Struct, frozen=True):
    tokens: Tokens
    embeddings: NDArray[np.float32] | None  # (hits, dimensions) from `vector_field`; zeros where missing
    fingerprints: NDArray[np.uint64]  # equal for hits whose words are the same, whatever their markup

    def picked(self, hits: NDArray[np.intp]) -> "Hits":
        embeddings = None if self.embeddings is None else self.embeddings[hits]
        return Hits(self.tokens.of_hits(hits), embeddings, self.fingerprints[hits])


class RawHits(Struct, frozen=True):
    """Hits that still have their boilerplate."""

    tokens: Tokens
    embeddings: NDArray[np.float32] | None
    runs: Runs


class Reading(Struct, frozen=True):
    languages: tuple[str, ...]
    dictionaries: Dictionaries
    dimensions: int  # of the embeddings; 0 without any
    compounds: Compounds
    boilerplate: Boilerplate

    def read(self, documents: Documents) -> RawHits:
        return self.rewritten(tokenise(documents.texts, self.languages, documents.languages), documents)

    def rewritten(self, tokens: Tokens, documents: Documents) -> RawHits:
        tokens = self.compounds.split(self.dictionaries.apply(favour_nouns(tokens)))
        return RawHits(tokens, _embeddings(documents, self.dimensions), find_runs(tokens))

    def clean(self, raw: RawHits) -> Hits:
        tokens, fingerprints = self.boilerplate.removed_from(raw.tokens, raw.runs)
        if raw.embeddings is not None:
            fingerprints += np.array([crc32(row.tobytes()) for row in raw.embeddings], np.uint64)
        return Hits(tokens, raw.embeddings, fingerprints)


class Sample(Struct, frozen=True):
    """The distinct hits by their fingerprints, so that neither rank nor copies sway the topics."""

    hits: Hits
    places: NDArray[np.intp]  # each document's place among `hits`
    weights: NDArray[np.float64]  # how many hits each one counts for when topics are ranked


def read_sample(
    documents: Documents, options: ClusterOptions, earlier: Reading | None
) -> tuple[Reading, Sample]:
    """A second sample is read like the `earlier` one, but may have more languages and boilerplate."""
    distinct, places = _distinct(documents)
    reading, raw = _read(distinct, options, earlier)
    hits = reading.clean(raw)

    fingerprints = hits.fingerprints[places]
    order = fingerprints.argsort(kind="stable")
    bounds = stretches(fingerprints[order])
    firsts, copies = order[bounds[:-1]], bounds[1:] - bounds[:-1]
    # A text can be a topic by itself when its copies are many, as in logs. Then it counts as two hits.
    enough = 2 if 2 * len(firsts) <= len(documents) else _COPIES_FOR_A_TOPIC
    rows = 1 + (copies >= enough)
    chosen, weights = firsts.repeat(rows), np.where(rows > 1, copies / 2, 1).repeat(rows)
    hits = hits.picked(places[chosen])
    return reading, Sample(hits, hits.fingerprints.searchsorted(fingerprints), weights)


def _read(documents: Documents, options: ClusterOptions, earlier: Reading | None) -> tuple[Reading, RawHits]:
    stated = language_code(options.language)
    expected = earlier.languages if earlier else (stated,) if stated else ()
    tokens = tokenise(documents.texts, expected, documents.languages, learn=True)
    reading = earlier or Reading(
        tokens.languages,
        Dictionaries.of(options.stop_words, options.synonyms, tokens.languages[0]),
        next((len(vector) for vector in documents.vectors if vector is not None), 0),
        Compounds.of(tokens),
        Boilerplate(),
    )
    raw = reading.rewritten(tokens, documents)
    boilerplate = reading.boilerplate.extended(raw.runs, len(documents))
    return replace(reading, languages=tokens.languages, boilerplate=boilerplate), raw


def _distinct(documents: Documents) -> tuple[Documents, NDArray[np.intp]]:
    """Exact copies go at once, before they can vote for a language or look like boilerplate."""
    columns = [documents.titles, documents.snippets, documents.languages]
    columns.append([None if vector is None else vector.tobytes() for vector in documents.vectors])
    contents = list(zip(*filter(None, columns), strict=True))
    if len(set(contents)) == len(contents):
        return documents, np.arange(len(contents))
    firsts: dict[tuple[object, ...], int] = {}
    originals = np.array([firsts.setdefault(content, hit) for hit, content in enumerate(contents)])
    kept = list(firsts.values())
    return documents.picked(kept), np.array(kept).searchsorted(originals)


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
