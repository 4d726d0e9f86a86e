"""The prose of a docstring: no signatures, argument lists, examples, tables or formulas."""

import re
import textwrap
from collections.abc import Iterator

TITLE_LENGTH = 120

_PROSE_SECTIONS = {"", "notes", "warnings"}
_HEADING = re.compile(r"^(\S.*)\n[-=~]{3,} *$", re.MULTILINE)
_SIGNATURES = re.compile(r"\A(?:\s*[\w.]+\((?:.*\n {2,})*.*[)\]](?: *-+>.*)?(?:\n|\Z))+")
_NOT_PROSE = re.compile(r"\A\s|^\s*(?:>>>|\.\. |[-=+]{4,})|\A\w+:$|\A[\w, *]+ : ", re.MULTILINE)
_FORMULA = re.compile(r":math:`[^`]*\\[^`]*`")
_LINK = re.compile(r"`([^`<]*?) *<[^`>]*>`_*")
_MARKUP = re.compile(r":[\w:]+:(?=`)|`[~!]?|(?<!\w)\*+(?=\w)|(?<=[\w.])\*+(?!\w)| ?\[\w+\]_,?")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])\.(?:\s+|$)|\n+")
# Paragraphs that SciPy pastes into hundreds of docstrings.
_PASTED = re.compile(
    r"Array API|As an instance of the rv_|(?:density|function) above is defined in"
    r"|Beginning in SciPy|dev-arrayapi"
)


def title_and_body(docstring: str) -> tuple[str, str]:
    """The first sentence and the rest. A sentence that stands alone, or is cut short, is the body too."""
    prose = "\n\n".join(text for text in _paragraphs(docstring) if not _PASTED.search(text))
    first, *rest = _SENTENCE_END.split(prose, maxsplit=1)
    title = textwrap.shorten(first[:1].upper() + first[1:], TITLE_LENGTH, placeholder="…").rstrip(":")
    return title, rest[0] if any(rest) and len(first) <= TITLE_LENGTH else prose


def _paragraphs(docstring: str) -> Iterator[str]:
    parts = ["", *_HEADING.split(_SIGNATURES.sub("", docstring))]
    for heading, section in zip(parts[::2], parts[1::2], strict=True):
        if heading.lower() not in _PROSE_SECTIONS:
            continue
        for block in re.split(r"\n\s*\n", section.strip("\n")):
            if _NOT_PROSE.search(block) or _FORMULA.search(block):
                continue
            text = _MARKUP.sub("", _LINK.sub(r"\1", " ".join(block.split()))).replace("::", ":")
            if sum(map(str.isalpha, text)) > 0.6 * len(text):
                yield text
