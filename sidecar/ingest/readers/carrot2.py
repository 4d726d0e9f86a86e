"""Carrot2's XML: a query and the documents that it found."""

import re
from typing import Any
from xml.etree import ElementTree

from sidecar.ingest.records import Contents, Record, Unreadable, filled

_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s++|<\?.*?\?>|<!--.*?-->|<!D[^>]*>)*+<searchresult\b", re.DOTALL
)


def is_search_result(head: bytes) -> bool:
    return bool(_ROOT.match(head[:4096].replace(b"\0", b"")))  # without the zeros, UTF-16 reads as ASCII


def read_search_result(raw: bytes, place: str) -> Contents:
    try:
        root = ElementTree.fromstring(raw.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Unreadable("broken", f"It is not valid XML: {error}.") from None
    query = _text(root.find("query"))
    records = [
        Record(f"document {number}", _fields(document) | filled(path=place))
        for number, document in enumerate(root.findall("document"), start=1)
    ]
    # Without a query it is a collection that someone converted, in no order.
    return Contents("prose", records, ranked=bool(query), query=query)


def _fields(document: ElementTree.Element) -> dict[str, Any]:
    further = {each.get("key", ""): _value(each) for each in document.findall("field")}
    further |= {each.tag: _text(each) for each in document if each.tag != "field"}
    return filled(
        _id=document.get("id"),
        title=further.pop("title", ""),
        body=further.pop("snippet", ""),
        language=document.get("language"),
        type="Search result",
    ) | {name: value for name, value in further.items() if name and value}


def _value(field: ElementTree.Element) -> str | list[str]:
    values = [each.get("value") or _text(each) for each in field.iter("value") if not len(each)]
    return values[0] if len(values) == 1 else values


def _text(element: ElementTree.Element | None) -> str:
    if element is None:
        return ""
    # A list, such as <sources>, has no text of its own. Highlighted words, such as <b>, stand within some.
    separator = (
        "" if (element.text or "").strip() or any((each.tail or "").strip() for each in element) else " "
    )
    return " ".join(separator.join(element.itertext()).split())
