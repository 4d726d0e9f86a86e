"""The index templates of `mappings/`."""

import json
from pathlib import Path
from typing import Any

TEMPLATES = ("english", "multilingual")

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the folder inside the package; a checkout has it at the top.
_FOLDER = _PACKAGE / "mappings" if (_PACKAGE / "mappings").is_dir() else _PACKAGE.parent / "mappings"


def index_body(template: str) -> dict[str, Any]:
    """The template's settings and mappings, as the body of a request that creates an index."""
    body: dict[str, Any] = json.loads((_FOLDER / f"intranet-{template}.json").read_bytes())["template"]
    return body
