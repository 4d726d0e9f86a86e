"""Bytes to text."""

from charset_normalizer import from_bytes

from sidecar.errors import InvalidInput

# What editors and Excel write in the West. Among all code pages, a guess is often wrong: crème as crčme.
_EXPECTED = ["utf_8", "utf_16", "cp1252"]


def decode(raw: bytes, encoding: str | None, notes: list[str]) -> str:
    match = from_bytes(raw, cp_isolation=[encoding] if encoding else _EXPECTED).best()
    if match is None or "\0" in str(match):
        raise InvalidInput(
            f"This is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1251."
        )
    if match.encoding == "cp1252" and not encoding and not raw.isascii():
        notes.append("Read as Windows-1252. If letters look wrong, give --encoding.")
    return str(match).lstrip("\ufeff")
