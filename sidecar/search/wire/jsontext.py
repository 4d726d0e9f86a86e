"""JSON as search servers speak it, read and written without changing a digit.

They accept comments and lone surrogate escapes, which strict parsers do not, and they reject repeated keys.
"""

import json
import re
import secrets
from typing import Any, NoReturn, TypeVar

import msgspec
from msgspec import Raw

from sidecar.errors import InvalidInput

Json = dict[str, Any]
Decoded = TypeVar("Decoded")

# What taking a backend's answer apart may raise.
UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError, LookupError)

# While a text is taken apart, the `\u` of each lone surrogate is spelled like this, which no text holds.
_SHIELD = f"\ufdd0{secrets.token_hex(8)}".encode()
_SHIELDED = re.compile(_SHIELD + rb"([0-9a-fA-F]{4})")
_ESCAPE = re.compile(rb"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|u(d[89a-f][0-9a-f]{2})|.)", re.IGNORECASE)
# Every closing mark is optional, so that an unclosed string or comment is passed over only once.
_STRING_OR_COMMENT = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|//[^\r\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MEMBERS, _ELEMENTS = msgspec.json.Decoder(dict[str, Raw]), msgspec.json.Decoder(list[Raw])


def decode_request(text: bytes) -> Json:
    """A caller's object. Its fractions stay `Raw`, to go on to the backend as they were written."""
    try:
        value = json.loads(
            _without_comments(_shielded(text)).decode("utf-8-sig"),
            parse_float=Raw,
            parse_constant=_refuse_constant,
            object_pairs_hook=_object_without_repeats,
        )
    except RecursionError:
        raise InvalidInput("The body is nested too deeply. Flatten it.") from None
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidInput("The body must be a JSON object.")
    return value


def decode_for_reading(text: bytes | Raw, decoder: msgspec.json.Decoder[Decoded]) -> Decoded:
    """A backend's answer that is only read, so that comments and lone surrogates can be dropped."""
    try:
        return decoder.decode(text)
    except msgspec.DecodeError:
        mended = _ESCAPE.sub(lambda escape: b" " if escape[1] else escape[0], _unshielded(bytes(text)))
        return decoder.decode(_without_comments(mended))


def members(text: bytes | Raw) -> dict[str, Raw]:
    """One level of an object, whose values `encode` writes back byte for byte."""
    try:
        return _MEMBERS.decode(text)
    except msgspec.DecodeError:
        return _MEMBERS.decode(_shielded(bytes(text)))


def elements(text: bytes | Raw) -> list[Raw]:
    """One level of an array that came out of `members`."""
    return _ELEMENTS.decode(text)


def starts_with(value: Any, bracket: bytes) -> bool:
    """Whether `value` is an object or array that is yet to be taken apart."""
    return isinstance(value, Raw) and memoryview(value)[:1] == bracket


def parts_of(value: Any) -> Json:
    """One level of an object, whether it is still as the backend wrote it or was taken apart before."""
    return members(value) if isinstance(value, Raw) else dict(value)


def whole_number(value: Any) -> int | None:
    """A caller's count, which the backend also takes as `"3"` or `3.0`. None for anything else."""
    text = bytes(value).decode() if isinstance(value, Raw) else str(value)
    return int(digits[1]) if (digits := re.fullmatch(r"([0-9]{1,10})(\.0+)?", text)) else None


def encode(value: Any, *, pretty: bool = False) -> bytes:
    text = msgspec.json.encode(value)
    return _unshielded(msgspec.json.format(text, indent=2) + b"\n" if pretty else text)


def with_floats(value: Any) -> Any:
    """Part of a request for the sidecar's own use: with ordinary numbers, and no lone surrogates."""
    return json.loads(_SHIELDED.sub(b" ", msgspec.json.encode(value)))


def check_depth(value: Any, limit: int) -> None:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise InvalidInput(f"The body is nested too deeply for topics. Use at most {limit} levels.")


def _shielded(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda escape: _SHIELD + escape[1] if escape[1] else escape[0], text)


def _unshielded(text: bytes) -> bytes:
    return _SHIELDED.sub(rb"\\u\1", text) if _SHIELD in text else text


def _without_comments(text: bytes) -> bytes:
    if b"//" not in text and b"/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or b" ", text)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number")


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("an object repeats a key")
    return value
