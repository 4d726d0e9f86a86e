"""Tagged text, as literature databases export it: RIS, Web of Science, PubMed and EndNote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from sidecar.ingest.records import Contents, Record, filled

Tags = dict[str, list[list[str]]]  # the lines of each value of each tag


class Style(NamedTuple):
    first_tag: str  # of a reference
    line: re.Pattern[str]  # a tag and its value. Any other line continues the one before.
    names: dict[str, str]  # for each of our fields, the tags that may hold it


_STYLES = [
    Style(  # RIS
        "TY",
        re.compile(r"([A-Z][A-Z\d])\s\s?[-–](?:\s(.*))?"),
        {"title": "TI T1", "body": "AB N2", "date": "DA PY Y1", "author": "AU A1", "tags": "KW"}
        | {"journal": "JF JO T2", "doi": "DO", "url": "UR"},
    ),
    Style(  # Web of Science
        "PT",
        re.compile(r"([A-Z][A-Z\d])(?:\s(?!\s*[-–]\s)(.*))?"),
        {"title": "TI", "body": "AB", "date": "PY", "author": "AF AU", "tags": "DE ID"}
        | {"journal": "SO", "doi": "DI", "_id": "UT"},
    ),
    Style(  # PubMed
        "PMID",
        re.compile(r"([A-Z]{2,4})\s{0,2}[-–](?:\s(.*))?"),
        {"title": "TI BTI", "body": "AB", "date": "DP", "author": "FAU AU", "tags": "OT MH"}
        | {"journal": "JT", "_id": "PMID"},
    ),
    Style(  # EndNote
        "%0",
        re.compile(r"(%\S)(?:\s(.*))?"),
        {"title": "%T", "body": "%X", "date": "%D", "author": "%A", "tags": "%K"}
        | {"journal": "%J", "doi": "%R", "url": "%U"},
    ),
]
_LINES_TO_SEARCH = 12  # exports open with a few lines about themselves
_HEAD_LENGTH = 65_536
_DATE = re.compile(r"([12]\d{3})(?:[/-](0[1-9]|1[0-2])\b)?")


def is_tagged(head: bytes) -> bool:
    return _style(head.replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")) is not None


def read_tagged(text: str, place: str, notes: list[str]) -> Contents:
    style = _style(text[:_HEAD_LENGTH])
    references = _references(text, style) if style else []
    records = [Record(f"line {line}", fields | filled(path=place)) for line, fields in references]
    return Contents("prose", records, notes=notes)


def _style(head: str) -> Style | None:
    """The one in which a reference begins near the top and has a title."""
    lines = [line.rstrip() for line in head.splitlines() if line[:1].strip() and "\t" not in line]
    for style in _STYLES:
        tags = (found[1] if (found := style.line.fullmatch(line)) else "" for line in lines)
        titles = set(style.names["title"].split())
        if style.first_tag in islice(tags, _LINES_TO_SEARCH) and not titles.isdisjoint(tags):
            return style
    return None


def _references(text: str, style: Style) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each one's first line and fields. One ends where the next begins, so a lost end tag loses nothing."""
    references: list[tuple[int, Tags]] = []
    values: list[list[str]] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if tagged := style.line.fullmatch(line.lstrip("\ufeff").rstrip()):
            if tagged[1] == style.first_tag:
                references.append((number, defaultdict(list)))
            values = references[-1][1][tagged[1]] if references else []
            values.append([tagged[2] or ""])
        elif values and line.strip():
            values[-1].append(line.strip())
    return ((number, _fields(tags, style)) for number, tags in references)


def _fields(lines: Tags, style: Style) -> dict[str, Any]:
    tags = defaultdict(list, {tag: list(map("\n".join, values)) for tag, values in lines.items()})
    found = {
        name: next((tags[tag] for tag in wanted.split() if tags[tag]), [])
        for name, wanted in style.names.items()
    }
    fields: dict[str, Any] = {name: " ".join(" ".join(values).split()) for name, values in found.items()}
    fields["author"] = [name.strip() for value in found["author"] for name in value.split("\n")]
    # Keywords stand between semicolons, and then wrap like prose, or else one to a line.
    lists = (value.split(";" if ";" in value else "\n") for value in found["tags"])
    fields["tags"] = [" ".join(tag.split()) for each in lists for tag in each if tag.strip()]
    fields["url"] = fields.get("url", "").partition(" ")[0]
    date = _DATE.search(" ".join(value for tag in style.names["date"].split() for value in tags[tag]))
    fields["date"] = date and f"{date[1]}-{date[2] or '01'}-01"
    return filled(**fields, type="Reference")
