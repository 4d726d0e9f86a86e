"""Telling the title and the prose from the other fields of some hits."""

from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from sidecar.search.wire.dotted_paths import leaves
from sidecar.search.wire.jsontext import Json
from sidecar.text.words import UNSPACED

_TITLES = ("title", "name", "subject", "headline")
_SNIPPET_LENGTH = 300
_MOST_TEXT_FIELDS = 3
# Two words, or a run of a script that needs no spaces.
_PROSE = regex.compile(rf"[\p{{L}}\p{{M}}]{{2}}\W? +\W?\p{{L}}|[{UNSPACED}]{{2}}")


def title_fields(sources: Iterable[Json]) -> tuple[str, ...]:
    return tuple(sorted({name for source in sources if (name := _title_field(source))}))


def _title_field(source: Json) -> str | None:
    paths = {path.lower(): path for path, _ in _texts(source)}
    # Deeper down, a `name` is more often an author's than the document's.
    deeper = (path for lower, path in paths.items() if lower.endswith((".title", ".subject", ".headline")))
    return next((paths[name] for name in _TITLES if name in paths), next(deeper, None))


def prose_fields(sources: Iterable[Json], title: tuple[str, ...]) -> tuple[str, ...]:
    """Fields far shorter than the hit's longest are authors, paths and categories rather than its text."""
    lengths: Counter[str] = Counter()
    for source in sources:
        own: Counter[str] = Counter()
        for path, text in _texts(source):
            if _PROSE.search(text, 0, _SNIPPET_LENGTH):
                own[path] = min(own[path] + len(text), _SNIPPET_LENGTH)
        longest = max(own.values(), default=0)
        lengths.update({path: n for path, n in own.items() if n >= longest / 3 and path not in title})
    most = max(lengths.values(), default=0)
    return tuple(sorted(path for path, n in lengths.most_common(_MOST_TEXT_FIELDS) if n >= most / 10))


def _texts(source: Json) -> Iterator[tuple[str, str]]:
    return ((path, value) for path, value in leaves(source) if isinstance(value, str))
