"""Every document below a folder."""

import os
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from sidecar.errors import InvalidInput, SidecarError
from sidecar.ingest.readers.formats import read_prose_file
from sidecar.ingest.records import Contents, Layout, Rejection, Unreadable

_TABLE_ENDINGS = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson"}
_HIDDEN = (".", "~$")  # the second marks the lock of a document that is open in Office
_BYTES_FOR_PROCESSES = 2_000_000  # less is read sooner than they start
_MOST_PROCESSES = 8
_NAMED_PER_NOTE = 3
_KINDS_NAMED = 12

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # takes the files' outcomes and their number


def read_folder(root: Path, layout: Layout, progress: Progress = lambda steps, _: steps) -> Contents:
    contents = Contents("prose")
    left_out: Counter[str] = Counter()
    noted: dict[str, list[str]] = {}
    places = list(_places(root, contents, left_out))
    with _reading(root, places, layout) as outcomes:
        for part, place in zip(progress(outcomes, len(places)), places, strict=True):
            if part is None:
                left_out[_ending(place)] += 1
                continue
            contents.records += part.records
            contents.rejections += part.rejections
            if part.rejections:
                contents.unread_paths.add(place)
            for note in part.notes:
                noted.setdefault(note, []).append(place)
    contents.notes += [f"{_some(places)}: {note}" for note, places in noted.items()]
    if left_out:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in left_out.most_common(_KINDS_NAMED))
        tables = " To load a table or JSON, name that file itself." if _TABLE_ENDINGS & set(left_out) else ""
        contents.notes.append(
            f"Files left out because they are no documents: {left_out.total():,}, such as {kinds}.{tables}"
        )
    return contents


def _places(root: Path, contents: Contents, left_out: Counter[str]) -> Iterator[str]:
    """The paths of the visible files, from the root and in a fixed order."""

    def reject(error: OSError) -> None:
        place = Path(error.filename).relative_to(root).as_posix()
        contents.rejections.append(Rejection(place, f"{error.strerror}.", "broken"))
        contents.unread_paths.add(place)

    for folder, folders, names in os.walk(root, onerror=reject):
        # A maildir keeps its mailboxes in hidden folders, such as .Sent, and half-written mail in tmp.
        maildir = "cur" in folders and "new" in folders
        folders[:] = sorted(name for name in folders if (name != "tmp" if maildir else name[0] != "."))
        for name in sorted(names + folders):
            path = Path(folder, name)
            # A link may lead out of the folder, to something that was never meant to be published.
            if path.is_symlink():
                left_out["link"] += 1
            elif path.is_file() and not name.startswith(_HIDDEN):
                yield path.relative_to(root).as_posix()


@contextmanager
def _reading(root: Path, places: list[str], layout: Layout) -> Iterator[Iterable[Contents | None]]:
    """What each file holds, in order. A large folder is read on every core."""
    read = partial(_read, root, layout)
    processes = min(os.cpu_count() or 1, len(places), _MOST_PROCESSES)
    if processes < 2 or sum((root / place).stat().st_size for place in places) < _BYTES_FOR_PROCESSES:
        yield map(read, places)
        return
    # Ctrl-C reaches all of them, and is for this one to act on.
    pool = ProcessPoolExecutor(processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield pool.map(read, places, chunksize=min(len(places) // 200 + 1, 100))
    except BrokenExecutor:
        raise SidecarError("A reader crashed or ran out of memory. Load one subfolder at a time.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _read(root: Path, layout: Layout, place: str) -> Contents | None:
    # Names that are not UTF-8 cannot be stored as they are.
    name = os.fsencode(place).decode(errors="backslashreplace")
    try:
        contents = read_prose_file(root / place, name, layout)
    except (InvalidInput, OSError) as error:
        reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
        fault = error.fault if isinstance(error, Unreadable) else "broken"
        return Contents("prose", rejections=[Rejection(name, reason, fault)])
    return contents and _within_folder(contents, name)


def _within_folder(contents: Contents, place: str) -> Contents:
    """Tell the records of this file from those of the others."""
    folders = PurePosixPath(place).parent.parts
    folder = "/".join(folders[:-1] if folders[-1:] in (("cur",), ("new",)) else folders)
    for number, record in enumerate(contents.records):
        if record.place != place:
            record.fields["_id"] = f"{place}#{record.fields.get('_id', number + 1)}"
            contents.records[number] = record._replace(place=f"{place}, {record.place}")
        if folder:
            record.fields["folder"] = folder
    contents.rejections = [each._replace(place=f"{place}, {each.place}") for each in contents.rejections]
    return contents


def _ending(place: str) -> str:
    return PurePosixPath(place).suffix.lower() or "no ending"


def _some(places: list[str]) -> str:
    more = len(places) - _NAMED_PER_NOTE
    return ", ".join(places[:_NAMED_PER_NOTE]) + (f" and {more:,} more" if more > 0 else "")
