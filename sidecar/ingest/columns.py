"""Which fields of the records hold the title, the text, the id and the link."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.ingest.records import Contents, Record
from sidecar.search.wire.dotted_paths import leaves, values_at

# The likeliest first. Web of Science calls its columns TI and AB.
_TITLES = [
    *("title", "subject", "headline", "heading"),
    *("titel", "betreff", "titre", "título", "titulo", "titolo", "标题", "タイトル", "제목", "name", "ti"),
]
_TEXTS = [
    *("text", "body", "content", "contents", "description", "snippet", "abstract", "summary", "message"),
    *("comment", "comments", "review", "feedback", "question", "answer", "notes", "details"),
    *("beschreibung", "inhalt", "texte", "texto", "descripción", "内容", "摘要", "本文", "ab"),
]
_SUMMARIES = ["summary", "short description", "short_description"]  # an issue tracker's titles
_IDS = ["_id", "id", "_id.$oid"]  # the last as MongoDB exports it
_LINKS = ["url", "link", "href"]
# Columns with these words say who wrote or published a document, and would sort documents by that.
_CREDITS = re.compile(
    r"affiliation|address|author|editor|funding|sponsor|publisher|conference|journal|copyright|licen[cs]e"
    r"|references|recipients|signature|^(?:source|publication|series|job)[\W_]*title|^(?:to|b?cc|fx)$",
    re.IGNORECASE,
)
_USUAL = {*_TITLES, *_TEXTS, *_IDS, *_LINKS}

# Two characters stand for a word in scripts that have no spaces.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[^\W\d_]{2}")
_SAMPLE_SIZE = 500
_WORDS_IN_PROSE = 8
_WORDS_IN_NAME = 2  # a title has more
_WORDS_IN_SUMMARY = 20  # an abstract has more
_CAPITALISED_IN_PROSE = 0.6  # of its words, at most. German has about a third, and lists of names nearly all.


@dataclass(frozen=True)
class Columns:
    title: tuple[str, ...]
    text: tuple[str, ...]
    id: str | None
    url: str | None


def is_usual_name(name: str) -> bool:
    return name.casefold() in _USUAL


def choose_columns(
    contents: Contents, title: Sequence[str] = (), text: Sequence[str] = (), id: str | None = None
) -> Columns:
    """The columns that the user names, and the likeliest for the rest. The name "" means none."""
    records = contents.records
    sample = _sample(records)
    titles = _named(title, "--title", records, sample) if title else None
    texts = _named(text, "--text", records, sample) if text else None
    if contents.shape == "prose":
        titles, texts = ["title"] if titles is None else titles, ["body"] if texts is None else texts
    else:
        titles, texts = _likeliest(sample, titles, texts)
    if not titles and not texts:
        raise InvalidInput(f"No column holds words. Give --title or --text. {_listing(sample)}")
    ids = _named([id], "--id", records, sample) if id is not None else _exactly(sample, _IDS)
    links = _with_name(list(sample), _LINKS)
    return Columns(tuple(titles), tuple(texts), next(iter(ids), None), next(iter(links), None))


def _likeliest(
    sample: dict[str, list[Any]], titles: list[str] | None, texts: list[str] | None
) -> tuple[list[str], list[str]]:
    """The titles and the texts. Those that are None are to be found."""
    words = {name: _mean_words(values) for name, values in sample.items() if not name.startswith("_")}
    free = [name for name in words if words[name] > 0 and name not in [*(titles or ()), *(texts or ())]]
    uncredited = [name for name in free if not _CREDITS.search(name)]
    if _with_name(uncredited, _TEXTS):
        free = uncredited
    found = titles
    if found is None:
        summaries = _with_name([name for name in free if words[name] <= _WORDS_IN_SUMMARY], _SUMMARIES)
        found = (_with_name(free, _TITLES) or summaries)[:1]
    if texts is not None:
        return found, texts
    rest = [name for name in free if name not in found]
    usual = _with_name(rest, _TEXTS)
    texts = [name for name in rest if name in usual or words[name] >= _WORDS_IN_PROSE]
    if usual or found:
        names = [name for name in texts if name not in usual and not _is_prose(sample[name])]
        return found, [name for name in texts if name not in names]
    texts = texts or sorted(rest, key=words.__getitem__)[-1:]
    short = [name for name in rest if name not in texts and words[name] > _WORDS_IN_NAME]
    return short[:1] if titles is None else [], texts


def texts_at(fields: dict[str, Any], path: str) -> list[str]:
    """The values of a column, as text. A dotted path goes through objects and lists."""
    if isinstance(value := fields.get(path), str):
        return [value]
    return [str(value) for value in values_at(fields, path)]


def first_text_at(fields: dict[str, Any], path: str) -> str:
    """The value of a column that should have only one, such as an id, or "" if it has none."""
    return next(iter(texts_at(fields, path)), "")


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


def _is_prose(values: list[Any]) -> bool:
    words = [word for value in values for word in _WORD.findall(str(value)[:500])]
    return sum(map(str.istitle, words)) <= _CAPITALISED_IN_PROSE * len(words)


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
