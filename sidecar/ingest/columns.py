"""Which fields of the records hold the title, the text, the id and the link."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.ingest.records import Record
from sidecar.search.wire.dotted_paths import values_at

# Most telling first.
_TITLES = [
    *("title", "subject", "headline", "heading"),
    *("titel", "betreff", "titre", "título", "titulo", "titolo", "标题", "タイトル", "제목", "name"),
]
_TEXTS = [
    *("text", "body", "content", "contents", "description", "snippet", "abstract", "summary", "message"),
    *("comment", "comments", "review", "feedback", "question", "answer", "notes", "details"),
    *("beschreibung", "inhalt", "texte", "texto", "descripción", "内容", "摘要", "本文"),
]
_IDS = ["_id", "id"]
_LINKS = ["url", "link", "href"]
_USUAL = {*_TITLES, *_TEXTS, *_IDS, *_LINKS}

# Two characters stand for a word in scripts that have no spaces.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[^\W\d_]{2}")
_SAMPLE_SIZE = 500
_WORDS_IN_PROSE = 8
_WORDS_IN_NAME = 2  # a title has more


@dataclass(frozen=True)
class Columns:
    title: tuple[str, ...]
    text: tuple[str, ...]
    id: str | None
    url: str | None


def is_usual_name(name: str) -> bool:
    return name.casefold() in _USUAL


def choose_columns(
    records: Sequence[Record], title: Sequence[str] = (), text: Sequence[str] = (), id: str | None = None
) -> Columns:
    """The columns that the user names, and the likeliest for the rest. The name "" means none."""
    sample = _sample(records)
    words = {name: _mean_words(values) for name, values in sample.items() if not name.startswith("_")}
    worded = [name for name in words if words[name] > 0]
    titles, texts = _named(title, "--title", records, sample), _named(text, "--text", records, sample)
    if not title:
        titles = _with_name([name for name in worded if name not in texts], _TITLES)[:1]
    if not text:
        rest = [name for name in worded if name not in titles]
        usual = _with_name(rest, _TEXTS)
        texts = [name for name in rest if name in usual or words[name] >= _WORDS_IN_PROSE]
        if not usual and not titles:
            texts = texts or sorted(rest, key=words.__getitem__)[-1:]
            short = [name for name in rest if name not in texts and words[name] > _WORDS_IN_NAME]
            titles = [] if title else short[:1]
    if not titles and not texts:
        raise InvalidInput(f"No column holds words. Give --title or --text. {_listing(sample)}")
    ids = _named([id], "--id", records, sample) if id is not None else _exactly(sample, _IDS)
    links = _with_name(list(sample), _LINKS)
    return Columns(tuple(titles), tuple(texts), next(iter(ids), None), next(iter(links), None))


def texts_at(fields: dict[str, Any], path: str) -> list[str]:
    """The values of a column, as text. A dotted path goes through objects and lists."""
    if isinstance(value := fields.get(path), str):
        return [value]
    return [str(value) for value in values_at(fields, path)]


def leaves(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each plain value, in order, with its dotted path."""
    pending = list(reversed(fields.items()))
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{name}.{key}", inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(name, inner) for inner in reversed(value)]
        elif value is not None:
            yield name, value


def _sample(records: Sequence[Record]) -> dict[str, list[Any]]:
    """Values by column, from records throughout the file and the first record of each shape."""
    shapes = {tuple(record.fields): record for record in reversed(records)}
    values = defaultdict(list)
    for record in [*records[:: len(records) // _SAMPLE_SIZE + 1], *list(shapes.values())[:_SAMPLE_SIZE]]:
        for name, value in leaves(record.fields):
            values[name].append(value)
    return values


def _mean_words(values: list[Any]) -> float:
    return fmean(
        len(_WORD.findall(value[:500])) if isinstance(value, str) and not _is_link(value) else 0
        for value in values
    )


def _is_link(value: str) -> bool:
    return value.startswith(("http://", "https://")) and " " not in value


def _named(
    wanted: Sequence[str], flag: str, records: Sequence[Record], sample: dict[str, list[Any]]
) -> list[str]:
    names = []
    for name in filter(None, wanted):
        if name in sample or any(texts_at(record.fields, name) for record in records):
            names.append(name)
        elif alike := _exactly(sample, [name.casefold()]):
            names.append(alike[0])
        else:
            raise InvalidInput(f"{flag} names {name!r}, but no row has a value there. {_listing(sample)}")
    return names


def _exactly(names: Collection[str], usual: list[str]) -> list[str]:
    return [name for word in usual for name in names if name.casefold() == word]


def _with_name(names: list[str], usual: list[str]) -> list[str]:
    """Those called by a usual word, then those that end in one ("Ticket title"; not "Customer name")."""
    whole = _exactly(names, usual)
    last_words = {name: re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)[-1].casefold() for name in names}
    return whole + [name for word in usual if word != "name" for name in names if last_words[name] == word]


def _listing(sample: dict[str, list[Any]]) -> str:
    return f"The columns are: {', '.join(list(sample)[:50])}."
