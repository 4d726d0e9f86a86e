"""Text on its way to a terminal, which would obey any control sequence in it."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import click

# Controls other than the line feed, marks that break or reorder a line, and halves of surrogate pairs.
_NOT_TEXT = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_EXAMPLE_LENGTH = 90


class Branch(NamedTuple):
    label: str
    size: int
    examples: Sequence[str]
    branches: Sequence["Branch"]


def one_line(text: str) -> str:
    return " ".join(_NOT_TEXT.sub(" ", text).split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def note(text: str) -> None:
    """For the person, beside the result: standard output stays fit for a pipe."""
    click.echo(one_line(text), err=True)


def progress_bar(label: str, length: int) -> Any:
    return click.progressbar(length=length, label=label, show_pos=True, file=sys.stderr)


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=float)
    click.echo(_NOT_TEXT.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())


def print_tree(heading: str, branches: Sequence[Branch]) -> None:
    tree = "\n".join([one_line(heading), *_lines(branches, "")])
    click.echo(tree.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def _lines(branches: Sequence[Branch], indent: str) -> Iterator[str]:
    for number, branch in enumerate(branches, start=1):
        joint, below = ("└─ ", "   ") if number == len(branches) else ("├─ ", "│  ")
        yield f"{indent}{joint}{click.style(one_line(branch.label), bold=not indent)} ({branch.size:,})"
        for example in branch.examples:
            stem = "│ " if branch.branches else "  "
            yield f"{indent}{below}{stem}{click.style(one_line(example)[:_EXAMPLE_LENGTH], dim=True)}"
        yield from _lines(branch.branches, indent + below)
