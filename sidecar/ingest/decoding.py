"""Bytes to text."""

import chardet

from sidecar.errors import InvalidInput

# Unicode, and the code pages in which Windows and Excel save.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
]


def decode(raw: bytes, stated: str | None, notes: list[str]) -> str:
    encoding = stated or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InvalidInput(
            "It is binary, or holds control characters such as NUL. If it is text, give --encoding."
        )
    if not (stated or raw.isascii() or encoding.lower().startswith("utf")):
        notes.append(f"Read as {encoding}. If letters look wrong, give --encoding.")
    try:
        return raw.decode(encoding).removeprefix("\ufeff").replace("\0", "")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"Byte {error.start:,} is not {encoding}. Give the right --encoding.") from None
