"""Take the greeting and the signature off one message. Both stand outside its sentences."""

import re

_GREETING = re.compile(
    r"\s*+(?:[^\s,]++[ \t]?){1,4}[,，][ \t]*+\n|\s*+[A-Z][a-z]++(?::| ?--?)[ \t]*+\n\s*?\n"
)
_RUN_ON_GREETING = re.compile(r"\s*+(?:(?:Hi|Hello|Hey|Dear|Hallo|Bonjour)(?: [A-Z][\w.]*+){1,3}[,:!]) ")
_FIRST_NAME = re.compile(r"\s*+[A-Z][a-z]++(?:[,:]| ?--?) (?=[A-Z][a-z ])")
_UP_TO_THE_LAST_SENTENCE = re.compile(r".*\s[^\W\d_A-Z]++[.?!]++[)\"]?(?=\s)")
# The line "-- " is the standard way to begin a signature.
_DELIMITED = re.compile(r"\n-- ?\n(?:(?s:.){0,400}+\Z|\s*+(?:.*\S.*+\n?){1,8}+)")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_PHONE_NUMBER = re.compile(r"[0-9+](?:\d\d[-. ]\d{4}|(?<=\+)\d\d[ (])")
_LAST_WORD_OF_A_SENTENCE = re.compile(r"(?:[^\W\d_A-Z]++[.?!]|.*[。？！])\W*+")
# A list, a figure or an error message may end a ticket, and is then its subject.
_SIGN_OF_CONTENT = re.compile(r"[\d:;=•]|[^\W_]{17}|^\s*+[-*] .*\n\s*+[-*] ", re.MULTILINE)
_MOST_LINES = 10
_LONGEST_SIGNATURE = 400
_LONGEST_LINE = 120


def is_prose(text: str) -> bool:
    """Names, job titles and addresses have few words in lower case."""
    words = text.split()
    plain = 0
    for word in words:
        plain += word[0].isalpha() and not word[0].isupper() and "@" not in word
        if plain > 3 and 3 * plain > len(words):
            return True
    return "。" in text


def without_greeting_and_signature(message: str) -> str:
    if greeting := _GREETING.match(message):
        message = message[greeting.end() :]
    if "\n--" in message:
        message = _DELIMITED.sub("\n\n", message)
    # A disclaimer may follow a signature, so a paragraph that ends in an address counts as an end too.
    kept, start = [], 0
    for blank_line in _BLANK_LINE.finditer(message):
        if has_contact(message[max(blank_line.start() - 25, 0) : blank_line.start()]):
            kept.append(_without_closing(message[start : blank_line.start()]))
            start = blank_line.start()
    return "".join([*kept, _without_closing(message[start:].rstrip())])


def without_run_on_signature(message: str, *, is_mail: bool) -> str:
    """For text that has lost its line breaks. `is_mail` says that it had a header or an attribution."""
    greeting = _RUN_ON_GREETING.match(message)
    first_name = greeting or _FIRST_NAME.match(message)
    start = max(len(message) - _LONGEST_SIGNATURE, 0)
    if not (is_mail or first_name or _PHONE_NUMBER.search(message, start)):
        return message
    body = _UP_TO_THE_LAST_SENTENCE.match(message, start)
    closing = message[body.end() :] if body else ""
    is_name = len(closing.split()) < 5 and closing.istitle()
    is_signed = is_name or (_PHONE_NUMBER.search(closing) and not is_prose(closing))
    message = message.removesuffix(closing) if is_signed else message
    # "Paris, France" looks like a greeting, so more must show that this is a mail.
    return message[first_name.end() :] if first_name and (is_mail or greeting or is_signed) else message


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
    # Only a name or a word of thanks follows the last sentence without a blank line.
    is_set_off = bool(closing) and len(lines[last + 1].split()) < 3
    is_signature = has_contact(text) or (is_set_off and not _SIGN_OF_CONTENT.search(text))
    return "\n".join(lines[: last + 1]) if is_signature and len(closing) <= _MOST_LINES else message


def is_finished(text: str) -> bool:
    return text.rstrip().endswith((".", "?", "!", "。"))


def _is_body(line: str) -> bool:
    if len(line) > _LONGEST_LINE:
        return True
    if not line.strip() or has_contact(line):
        return False
    return bool(_LAST_WORD_OF_A_SENTENCE.fullmatch(line.rsplit(maxsplit=1)[-1])) or is_prose(line)


def has_contact(text: str) -> bool:
    return "@" in text or "www." in text or bool(_PHONE_NUMBER.search(text))
