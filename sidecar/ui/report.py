"""One self-contained HTML file with the explorer's views of a clustering."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sidecar.text.cleaning.markup import plain_text
from sidecar.ui.joining import SHARED_STYLES, joined_script, joined_styles

_LARGEST_EXACT_IN_JAVASCRIPT = 2**53 - 1
_CLOSING_TAG = re.compile(r"</\w+>|<br ?/?>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"(?<=</p>)|(?<=</li>)|(?<=</h\d>)|(?<=</pre>)", re.IGNORECASE)
# A report's policy is in its head, and its data is an element of its own.
_SIGNS_OF_A_REPORT = (b"trusted-types 'none'\">", b'<script type="application/json" id="report">')

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header class="masthead">
<h1>{title}</h1>
<form id="search" role="search">
<input id="query" type="search" aria-label="Query" placeholder="Search rows" autocomplete="off" dir="auto">
<button class="primary">Search</button>
</form>
</header>
<main id="stage"><noscript>This report needs JavaScript.</noscript></main>
<script type="application/json" id="report">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def render_report(documents: Sequence[Mapping[str, Any]], result: Mapping[str, Any], title: str) -> str:
    """`documents` are those that were clustered, and `result` is `to_dict()`.

    A document may also have a `url`, a `date` in ISO 8601, and `fields`: its other columns as text, by name.
    """
    positions = {document.get("id", position): position for position, document in enumerate(documents)}
    shown = {
        "documents": [_row(document, position) for position, document in enumerate(documents)],
        "result": _by_position(result, positions),
    }
    data = json.dumps(shown, ensure_ascii=False, separators=(",", ":"))
    style, script = joined_styles(SHARED_STYLES), joined_script("report.js")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    # With no "<" in the data, no text can close its element.
    return _PAGE.format(
        policy=policy, title=html.escape(title), style=style, data=data.replace("<", "\\u003c"), script=script
    )


def is_report(path: Path) -> bool:
    """Whether the file is a report, which a new one may replace."""
    with path.open("rb") as file:
        start = file.read(200_000)  # past the styles
    return all(sign in start for sign in _SIGNS_OF_A_REPORT)


def _row(document: Mapping[str, Any], position: int) -> dict[str, Any]:
    identifier = document.get("id", position)
    is_too_large = isinstance(identifier, int) and abs(identifier) > _LARGEST_EXACT_IN_JAVASCRIPT
    return {
        "id": str(identifier) if is_too_large else identifier,
        "title": " · ".join(_paragraphs(document.get("title"))),
        "snippet": "\n\n".join(_paragraphs(document.get("snippet"))),
    } | {name: document[name] for name in ("url", "date", "fields") if document.get(name)}


def _paragraphs(value: str | Sequence[str] | None) -> list[str]:
    """HTML loses its tags. Prose that only mentions a `<div>` keeps it, and its line breaks."""
    paragraphs: list[str] = []
    for text in [value] if isinstance(value, str) else value or ():
        is_html = "<" in text and _CLOSING_TAG.search(text)
        paragraphs += map(plain_text, _PARAGRAPH_END.split(text)) if is_html else [text.strip()]
    return [paragraph for paragraph in paragraphs if paragraph]


def _by_position(result: Mapping[str, Any], positions: Mapping[Any, int]) -> dict[str, Any]:
    """The page names each row by its position, because JavaScript would round a long id."""

    def renumbered(clusters: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return [
            {
                **cluster,
                "documents": [positions[identifier] for identifier in cluster["documents"]],
                "clusters": renumbered(cluster.get("clusters", ())),
            }
            for cluster in clusters
        ]

    grid = result.get("map")
    return {
        "clusters": renumbered(result["clusters"]),
        "map": grid and grid | {"cells": [cell | {"id": positions[cell["id"]]} for cell in grid["cells"]]},
    }


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
