"""Take the greeting and the signature off one message. Both are lines that are no prose."""

import re

_GREETING = re.compile(r"\s*+(?:[^\s,]++[ \t]?){1,4}[,，][ \t]*+\n")
# The line "-- " is the standard way to begin a signature.
_DELIMITED = re.compile(r"\n-- ?\n(?:(?s:.){0,400}+\Z|\s*+(?:.*\S.*+\n?){1,8}+)")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_PHONE_NUMBER = re.compile(r"\d{3}[-. ]\d{4}|\+\d\d[ (]")
_LAST_WORD_OF_A_SENTENCE = re.compile(r"(?:(?<!\S)[^\W\d_A-Z]++[.?!]++|[。？！])\W*+$")
# A list, a figure or an error message may end a ticket, and is then its subject.
_SIGN_OF_CONTENT = re.compile(r"[\d:;=•]|[^\W_]{17}|^\s*+[-*] .*\n\s*+[-*] ", re.MULTILINE)
_MOST_LINES = 10
_LONGEST_LINE = 120


def is_prose(text: str) -> bool:
    """Names, job titles and addresses have few words in lower case."""
    words = text.split()
    plain = [word for word in words if word[0].isalpha() and not word[0].isupper() and "@" not in word]
    return (len(plain) > 3 and 3 * len(plain) > len(words)) or "。" in text


def without_greeting_and_signature(message: str) -> str:
    if greeting := _GREETING.match(message):
        message = message[greeting.end() :]
    if "\n--" in message:
        message = _DELIMITED.sub("\n\n", message)
    # A disclaimer may follow a signature, so a paragraph that ends in an address counts as an end too.
    kept, start = [], 0
    for blank_line in _BLANK_LINE.finditer(message):
        if _has_contact(message[max(blank_line.start() - 25, 0) : blank_line.start()]):
            kept.append(_without_closing(message[start : blank_line.start()]))
            start = blank_line.start()
    return "".join([*kept, _without_closing(message[start:].rstrip())])


def _without_closing(message: str) -> str:
    """Drop the lines after the last sentence, if they look like a name or an address."""
    lines = message.rsplit("\n", 2 * _MOST_LINES)
    last = next((number for number in reversed(range(len(lines))) if _is_body(lines[number])), len(lines))
    if last + 1 >= len(lines) or lines[last].rstrip().endswith(":"):
        return message
    # The last line of a wrapped sentence is short too.
    while last + 1 < len(lines) and lines[last + 1].strip() and not is_finished(lines[last]):
        last += 1
    closing = [line for line in lines[last + 1 :] if line.strip()]
    text = "\n".join(closing)
    if len(closing) > _MOST_LINES or (not _has_contact(text) and _SIGN_OF_CONTENT.search(text)):
        return message
    return "\n".join(lines[: last + 1])


def is_finished(text: str) -> bool:
    return text.rstrip().endswith((".", "?", "!", "。"))


def _is_body(line: str) -> bool:
    if len(line) > _LONGEST_LINE:
        return True
    return bool(
        line and (is_prose(line) or _LAST_WORD_OF_A_SENTENCE.search(line[-25:]))
    ) and not _has_contact(line)


def _has_contact(text: str) -> bool:
    return "@" in text or "www." in text or bool(_PHONE_NUMBER.search(text))
