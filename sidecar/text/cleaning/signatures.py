"""Take the greeting and the signature off one message. Both are lines that are no prose."""

import re

CLOCK_TIME = re.compile(r":(?<=\d:)[0-5]\d")

_GREETING = re.compile(r"\s*+(?:[^\s,]++[ \t]?){1,4}[,，][ \t]*+\n")
# The line "-- " is the standard way to begin a signature.
_DELIMITED = re.compile(r"\n-- ?\n(?:(?s:.){0,400}+\Z|\s*+(?:.*\S.*+\n?){1,8}+)")
_PHONE_NUMBER = re.compile(r"\d{3}[-. ]\d{4}")
_SENTENCE_END = re.compile(r"(?:(?<!\S)[^\W\d_A-Z]++[.?!]++|[。？！])\W*+$")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_MOST_LINES = 10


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
    """Drop the lines after the last sentence, unless they are a list or there is no sentence."""
    lines = message.rsplit("\n", 2 * _MOST_LINES)
    closing = 0
    for number in range(len(lines) - 1, -1, -1):
        line = lines[number]
        if _ends_the_body(line):
            break
        closing += bool(line.strip())
    else:
        return message
    if not closing or closing > _MOST_LINES or line.rstrip().endswith(":"):
        return message
    # The last line of a wrapped sentence is short too.
    while number + 1 < len(lines) and lines[number + 1].strip() and not _is_finished(lines[number]):
        number += 1
    return "\n".join(lines[: number + 1])


def _ends_the_body(line: str) -> bool:
    if len(line) > 120:
        return True
    return bool(line and (is_prose(line) or _SENTENCE_END.search(line[-25:]))) and not _has_contact(line)


def _has_contact(text: str) -> bool:
    return "@" in text or "www." in text or bool(_PHONE_NUMBER.search(text))


def _is_finished(line: str) -> bool:
    return line.rstrip().endswith((".", "?", "!", "。"))
