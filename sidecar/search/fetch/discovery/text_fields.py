"""Telling the title and the prose from the other fields of some documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass

import regex

from sidecar.search.fetch.fields import ORIGIN_FIELD
from sidecar.search.wire.dotted_paths import leaves
from sidecar.search.wire.jsontext import Json
from sidecar.text.words import UNSPACED

_TITLES = ("title", "name", "subject", "headline")
_PEOPLE = {"from", "to", "cc", "bcc", "sender", "recipients", "author", "authors"}
_LINKS = ("url", "link", "href", "uri", "permalink")
_JUDGED_LENGTH = 300  # characters; a longer field is no more the text of a document than one of this length
_MOST_TEXT_FIELDS = 3
_LONGEST_NAME = 5  # words, with the address
# Two words, or a run of a script that needs no spaces.
_PROSE = regex.compile(rf"[\p{{L}}\p{{M}}]{{2}}\W? +\W?\p{{L}}|[{UNSPACED}]{{2}}")
_MARKUP = re.compile(r"</[a-z]|<(?:html|style)", re.IGNORECASE)
_LAST_NAME_IN_PATH = re.compile(r".*[._]")


@dataclass(frozen=True)
class Profile:
    """What one document shows of its fields. It keeps none of the text."""

    title: str | None
    link: str | None
    prose: dict[str, int]  # the length of each field of prose
    filled: frozenset[str]
    lists: frozenset[str]  # the fields with several values
    with_markup: frozenset[str]


def profile(source: Json) -> Profile:
    texts = defaultdict(list)
    for path, value in leaves(source):
        if isinstance(value, str):
            texts[path].append(value)
    return Profile(
        title=_title_field(texts),
        link=_link_field(texts),
        prose={
            path: min(sum(map(len, values)), _JUDGED_LENGTH)
            for path, values in texts.items()
            if path != ORIGIN_FIELD and _is_prose(path, values)
        },
        filled=frozenset(texts),
        lists=frozenset(path for path, values in texts.items() if len(values) > 1),
        with_markup=frozenset(path for path, values in texts.items() if _MARKUP.search(values[0])),
    )


def title_fields(profiles: Iterable[Profile]) -> tuple[str, ...]:
    return tuple(sorted({one.title for one in profiles if one.title}))


def prose_fields(profiles: Iterable[Profile], passed_over: Container[str]) -> tuple[str, ...]:
    """Fields far shorter than a document's longest are authors, paths and categories rather than its text."""
    lengths: Counter[str] = Counter()
    for one in profiles:
        longest = max(one.prose.values(), default=0)
        for path, length in one.prose.items():
            if length >= longest / 3 and path not in passed_over:
                lengths[path] += length
    most = max(lengths.values(), default=0)
    return tuple(sorted(path for path, n in lengths.most_common(_MOST_TEXT_FIELDS) if n >= most / 10))


def _title_field(names: Iterable[str]) -> str | None:
    paths = {path.lower(): path for path in names}
    # Deeper down, a `name` is more often an author's than the document's.
    deeper = (path for lower, path in paths.items() if lower.endswith((".title", ".subject", ".headline")))
    return next((paths[name] for name in _TITLES if name in paths), next(deeper, None))


def _link_field(names: Iterable[str]) -> str | None:
    """A plain `link` comes before an `image.url`."""
    links = (path for path in names if _LAST_NAME_IN_PATH.sub("", path.lower()) in _LINKS)
    return min(links, key=lambda path: (path.lower() not in _LINKS, len(path)), default=None)


def _is_prose(path: str, values: list[str]) -> bool:
    text = "\n".join(value[:_JUDGED_LENGTH] for value in values[:_JUDGED_LENGTH])[: 10 * _JUDGED_LENGTH]
    of_people = not _PEOPLE.isdisjoint(path.lower().split("."))
    return not of_people and bool(_PROSE.search(text)) and not _lists_people(text)


def _lists_people(text: str) -> bool:
    """Short entries, nearly all of whose words are capitalised or are addresses."""
    entries, words = re.split(r"[,;\n]+", text.strip()), text.split()
    names = sum("@" in word or word.lstrip("\"'<(/")[:1].isupper() for word in words)
    is_list = len(entries) > 1 or "@" in text
    return is_list and len(words) <= _LONGEST_NAME * len(entries) and names >= 0.75 * len(words)
