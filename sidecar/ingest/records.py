"""What every file reader is told, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Layout:
    """What the user says about a file. Whatever is None is found from the file itself."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0: there is none


class Record(NamedTuple):
    place: str  # where a person finds it: "line 7", "row 7", "guides/vpn.md"
    fields: dict[str, Any]  # a table's empty cells are left out


class Rejection(NamedTuple):
    place: str
    reason: str


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # decisions that the user may want to overrule
    ranked: bool = False  # the best come first, as in a saved search response
    untyped: bool = False  # every value is text, as in a table, though it may spell a number or a date
    decimal_point: bool = False  # the format shows that 1.234 is not a thousand
