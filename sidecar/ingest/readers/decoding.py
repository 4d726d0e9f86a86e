"""Bytes to text."""

import chardet

from sidecar.errors import InvalidInput

# Unicode, and the code pages in which Windows and Excel save. Without ASCII, chardet would weigh them all
# against each other for plain text.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
]


def decode(raw: bytes, stated: str | None, notes: list[str]) -> str:
    # chardet names no encoding for text that is rich in control characters, such as a coloured log.
    encoding = (
        stated
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
        or "utf-8"
    )
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"Byte {error.start:,} is not {encoding}. The file is binary, or needs another --encoding."
        ) from None
    if not (stated or raw.isascii() or encoding.lower().startswith("utf")):
        notes.append(f"Read as {encoding}. If letters look wrong, give --encoding.")
    return text.removeprefix("\ufeff").replace("\0", "")  # fixed-width exports pad with NUL
