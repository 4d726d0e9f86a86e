"""What every reader is told, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sidecar.errors import InvalidInput

# Why a whole file could not be read. A folder's rejections are counted by it.
Fault = Literal["broken", "encrypted", "scanned", "unsupported"]


@dataclass(frozen=True)
class Layout:
    """What the user says about a file. Whatever is None is found from the file itself."""

    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None  # whether a " at the start of a cell opens a quotation
    sheet: str | None = None
    header_row: int | None = None  # 0: there is none


class Record(NamedTuple):
    place: str  # where a person finds it: "line 7", "row 7", "guides/vpn.md"
    fields: dict[str, Any]  # a table's empty cells are left out
    index_name: str = ""  # of a saved search hit: the index that it was found in


class Rejection(NamedTuple):
    place: str
    reason: str
    fault: Fault | None = None


class Unreadable(InvalidInput):
    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(reason)
        self.fault = fault


@dataclass
class Contents:
    # The records of a table hold only text, which may spell a number or a date, and those of JSON hold typed
    # values. In both, the user named the fields. Those of prose, such as mail or PDF, have our own names.
    shape: Literal["table", "json", "prose"]
    records: list[Record] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # decisions that the user may want to overrule
    ranked: bool = False  # the best come first, as in a saved search response
    query: str = ""  # of a saved search that names it
    decimal_point: bool = False  # the format shows that 1.234 is not a thousand
    unread_paths: set[str] = field(default_factory=set)  # of a folder's files that were not read whole


def filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
