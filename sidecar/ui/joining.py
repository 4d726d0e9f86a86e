"""A page's modules as one script, and its style sheets as one.

A report has to hold them, and the explorer would wait longer for fifty small files than for its search.
"""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sidecar.ui import STATIC_FOLDER

SHARED_STYLES = ("theme", "workspace", "topics", "results")
EXPLORER_STYLES = (*SHARED_STYLES, "explorer", "panels")

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def joined_styles(names: Iterable[str]) -> str:
    return "".join((STATIC_FOLDER / "styles" / f"{name}.css").read_text("utf-8") for name in names)


@cache
def joined_script(entry: str) -> str:
    """Each module keeps its own scope, and follows those that it imports.

    Only named imports and exported declarations are understood, which is all that the explorer uses.
    """
    names: dict[Path, str] = {}
    parts: list[str] = []

    def add(path: Path) -> str:
        if path not in names:
            source = path.read_text("utf-8")
            exports = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _IMPORT.sub(
                lambda found: f"const {found[1]} = {add((path.parent / found[2]).resolve())};",
                _EXPORT.sub(r"\1", source),
            )
            names[path] = f"module{len(names)}"
            parts.append(f"const {names[path]} = (() => {{\n{body}return {{ {exports} }};\n}})();\n")
        return names[path]

    add((STATIC_FOLDER / entry).resolve())
    return "".join(parts)
