"""Reading and writing topic sets. People edit these files, so each fault is reported with its line."""

import difflib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.rewriting.queries import topic_fields_in
from sidecar.search.rewriting.topic_field import TopicField
from sidecar.sets.format import FORMAT, SavedTopic, TopicSet

Place = tuple[str | int, ...]  # the keys and positions that lead to a value

MAX_BYTES = 10 * 1024 * 1024
MAX_DEPTH = 60

_NAME = re.compile(r"[\w-]+")
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[\[\]{},]|[^\s\[\]{},"]+')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_KEYS = [*TopicSet.__struct_fields__, *SavedTopic.__struct_fields__]
_WIDTH = 100


class _Fault(Exception):
    def __init__(self, where: Place | int, reason: str) -> None:
        self.where, self.reason = where, reason  # a place, or a line


def load_fields(path: Path) -> dict[str, TopicField]:
    """The keyword fields of the set in this file, or of each `.json` file in this folder."""
    files = _sets_in(path) if path.is_dir() else [path]
    fields = (field for file in files for field in read_set(file).to_fields(set_name(file)))
    return {field.name: field for field in fields}


def set_name(file: Path) -> str:
    if not _NAME.fullmatch(file.stem):
        raise InvalidInput(
            f"{file}: a topic set is named after its file, so use only letters, digits, _ and - in the name."
        )
    return file.stem


def read_set(file: Path) -> TopicSet:
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{file} is over {MAX_BYTES:,} bytes, the most for a topic set.")
    lines: dict[Place, int] = {}
    try:
        text, value = _parse(data)
        lines = _lines(text)
        return _to_set(value)
    except _Fault as fault:
        line = fault.where if isinstance(fault.where, int) else lines.get(fault.where, 1)
        raise InvalidInput(f"{file}, line {line}: {fault.reason}") from None


def write_set(topic_set: TopicSet, file: Path) -> None:
    """The file is replaced in one step, so a failure leaves the old one whole."""
    file = file.resolve()  # a link stays a link
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as stream:
            stream.write(_laid_out(topic_set))
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _sets_in(folder: Path) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.suffix.lower() == ".json" and not f.name.startswith("."))


def _parse(data: bytes) -> tuple[str, Any]:
    try:
        text = data.decode(json.detect_encoding(data))
        return text, json.loads(text)
    except UnicodeDecodeError as error:
        raise _Fault(data.count(b"\n", 0, error.start) + 1, "this is not UTF-8. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise _Fault(error.lineno, f"this is not JSON: {error.msg} (column {error.colno}).") from None
    except (RecursionError, ValueError):
        raise _Fault(1, "this JSON is nested too deeply, or holds too long a number.") from None


def _lines(text: str) -> dict[Place, int]:
    """The line of every value of valid JSON. It also finds what a parser lets pass in silence."""
    lines: dict[Place, int] = {}
    place: list[Any] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        _check_token(token[1] or token[0], line, len(place))
        if token[0] in ("]", "}"):
            place.pop()
        elif token[0] == ",":
            place[-1] = place[-1] + 1 if isinstance(place[-1], int) else None
        elif token[2]:
            place[-1] = json.loads(token[1])
            if tuple(place) in lines:
                raise _Fault(line, f"{token[1]} is already on line {lines[tuple(place)]}. Keep one.")
            lines[tuple(place)] = line
        else:
            lines.setdefault(tuple(place), line)
            if token[0] in ("[", "{"):
                place.append(0 if token[0] == "[" else None)
    return lines


def _check_token(token: str, line: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _Fault(line, f"this is nested more than {MAX_DEPTH} levels deep.")
    if token.lstrip("-") in ("NaN", "Infinity"):
        raise _Fault(line, f"{token} is no number in JSON.")
    if token.startswith('"') and _SURROGATE.search(json.loads(token)):
        raise _Fault(line, "this text holds half of a surrogate pair.")


def _to_set(value: Any) -> TopicSet:
    number = value.get("format") if isinstance(value, dict) else None
    if type(number) is not int or number < 1:
        raise _Fault(("format",), f'a topic set is a JSON object with "format": {FORMAT}.')
    if number > FORMAT:
        raise _Fault(
            ("format",),
            f"format {number} is newer than {FORMAT}, which this version reads. Upgrade shoc-sidecar.",
        )
    try:
        topic_set = msgspec.convert(value, TopicSet)
    except msgspec.ValidationError as error:
        raise _explained(error) from None
    _check_query(topic_set.within, ("within",))
    for key, topics in (("topics", topic_set.topics), ("found", topic_set.found)):
        ids = set()
        for place, topic in _with_places(topics, (key,)):
            _check_topic(topic, place, has_fields=bool(topic_set.fields))
            if topic.id and topic.id in ids:
                raise _Fault((*place, "id"), f'the id "{topic.id}" is used twice. Change or remove one.')
            ids.add(topic.id)
    return topic_set


def _explained(error: msgspec.ValidationError) -> _Fault:
    reason, _, path = str(error).partition(" - at `")
    place: Place = tuple(key or int(position) for key, position in re.findall(r"\.(\w+)|\[(\d+)\]", path))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", reason, re.DOTALL):
        close = difflib.get_close_matches(unknown[1].lower(), _KEYS, n=1)
        remedy = f'Did you mean "{close[0]}"?' if close else 'A remark can go in "note".'
        return _Fault((*place, unknown[1]), f'"{unknown[1]}" is no key of a topic set here. {remedy}')
    if lacking := re.fullmatch(r"Object missing required field `(.*)`", reason):
        return _Fault(place, f'"{lacking[1]}" is missing.')
    key = next((step for step in reversed(place) if isinstance(step, str)), "")
    return _Fault(place, f'"{key}" is not valid. {reason}.')


def _with_places(topics: list[SavedTopic], place: Place) -> Iterator[tuple[Place, SavedTopic]]:
    for position, topic in enumerate(topics):
        yield (*place, position), topic
        yield from _with_places(topic.subtopics, (*place, position, "subtopics"))


def _check_topic(topic: SavedTopic, place: Place, *, has_fields: bool) -> None:
    rule = topic.rule
    _check_query(topic.query, (*place, "query"))
    if not topic.label.strip():
        raise _Fault((*place, "label"), "a label cannot be blank.")
    if rule and topic.query:
        raise _Fault(place, f'"{topic.label}" has both "words" and "query". Keep one.')
    if not (rule or topic.query or topic.subtopics):
        raise _Fault(place, f'"{topic.label}" needs "words", a "query" or "subtopics".')
    if topic.threshold and not rule:
        raise _Fault((*place, "threshold"), 'a threshold needs "words".')
    if rule and not has_fields:
        raise _Fault((*place, "words"), '"words" need the set\'s "fields", which say where to look for them.')


def _check_query(query: Any, place: Place) -> None:
    if any(topic_fields_in(query)):
        raise _Fault(place, "a query in a topic set cannot use a field that begins with _shoc.")


def _laid_out(topic_set: TopicSet) -> str:
    """For reading and for diffs: `found` is not meant to be edited, so each of its topics takes one line."""
    value = msgspec.to_builtins(topic_set)
    found = ",\n".join(f"    {_one_line(topic)}" for topic in value.pop("found", []))
    entries = [f"  {_one_line(key)}: {_indented(part, '  ')}" for key, part in value.items()]
    return "{\n" + ",\n".join([*entries, f'  "found": [\n{found}\n  ]'] if found else entries) + "\n}\n"


def _indented(value: Any, indent: str) -> str:
    line, inner = _one_line(value), indent + "  "
    if len(inner) + len(line) <= _WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, list):
        parts = [_indented(part, inner) for part in value]
    else:
        parts = [f"{_one_line(key)}: {_indented(part, inner)}" for key, part in value.items()]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
