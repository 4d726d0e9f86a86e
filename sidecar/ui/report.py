"""One self-contained HTML file with the explorer's three views of a clustering."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sidecar.text.cleaning.markup import plain_text
from sidecar.ui import STATIC_FOLDER

SHOWN_LENGTH = 300

_STYLES = ("theme", "workspace", "topics", "results")
_IMPORT = re.compile(r'^import .* from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)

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
<header class="masthead"><h1>{title}</h1></header>
<main><noscript>This report needs JavaScript.</noscript></main>
<script type="application/json" id="report">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def render_report(documents: Sequence[Mapping[str, Any]], result: Mapping[str, Any], title: str) -> str:
    """`documents` are those that were clustered, each with an optional `url`; `result` is `to_dict()`."""
    shown = [
        {
            "id": document.get("id", position),
            "title": _opening(document.get("title")),
            "snippet": _opening(document.get("snippet")),
            "url": document.get("url"),
        }
        for position, document in enumerate(documents)
    ]
    data = json.dumps({"documents": shown, "result": result}, ensure_ascii=False, separators=(",", ":"))
    style = "".join((STATIC_FOLDER / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES)
    script = "".join(_modules(STATIC_FOLDER / "report.js", {}).values())
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    # With no "<" in the data, no text can close its element.
    return _PAGE.format(
        policy=policy, title=html.escape(title), style=style, data=data.replace("<", "\\u003c"), script=script
    )


def _opening(text: str | Sequence[str] | None) -> str:
    whole = text if isinstance(text, str) else " … ".join(text or ())
    plain = plain_text(whole[: 10 * SHOWN_LENGTH])  # room for markup
    return plain if len(plain) <= SHOWN_LENGTH else plain[:SHOWN_LENGTH].rstrip() + "…"


def _modules(path: Path, joined: dict[Path, str]) -> dict[Path, str]:
    """Add a module after those it imports. They come to share one scope, so top-level names must differ."""
    if path not in joined:
        source = path.read_text("utf-8")
        for name in _IMPORT.findall(source):
            _modules((path.parent / name).resolve(), joined)
        joined[path] = _EXPORT.sub("", _IMPORT.sub("", source))
    return joined


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
