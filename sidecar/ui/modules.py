"""ES modules joined into one script, for a page that cannot fetch them one by one."""

import re
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def joined_script(entry: Path) -> str:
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

    add(entry.resolve())
    return "".join(parts)
