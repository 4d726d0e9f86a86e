"""Take out what surrounds the messages in a mail or a post: prefixes, quoted headers and attributions.

The rules go by structure, so that they hold in any language and in text that has lost its line breaks.
Each starts from a rare character, which the regular expression engine finds far quicker than a word.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.text.cleaning.signatures import (
    has_contact,
    is_finished,
    is_prose,
    without_greeting_and_signature,
    without_run_on_signature,
)

# Structure cannot tell "AW:" from "IBM:", so the abbreviations that mail programs write are listed.
_REPLY_PREFIX = re.compile(
    r"(?:(?<!\w)(?:re|fwd?|aw|wg|antw|antwort|doorst|sv|vl|tr|rv|res|enc|rif|odp|pd|ynt|ilt|vá|atb"
    r"|отв|ответ|пересл|απ|σχετ|πρθ|השב|הועבר|رد|(?<=\()was|^vs)|回复|回覆|答复|转发|轉寄|返信|転送|회신|전달|답장)"
    r"(?:[\[(^]\d++[\])]?)?\s?:",
    re.IGNORECASE,
)
_PEOPLE_FIELDS = frozenset([
    "from", "to", "cc", "bcc", "reply-to", "von", "an", "kopie", "de", "à", "para", "da", "a",
    "van", "aan", "från", "till", "fra", "til", "od", "do", "от", "кому", "копия", "kimden", "kime",
    "发件人", "收件人", "抄送", "差出人", "宛先",
])  # fmt: skip
_SUBJECT_FIELDS = frozenset([
    "subject", "betreff", "objet", "asunto", "assunto", "oggetto", "onderwerp", "ämne", "emne",
    "aihe", "temat", "předmět", "тема", "konu", "主题", "件名", "제목",
])  # fmt: skip
_FIELDS_EVEN_ALONE = ("from", "to", "cc", "importance")

_MESSAGE_END = "\f"
_CLOCK_TIME = re.compile(r":(?<=\d:)[0-5]\d")
_QUOTE_MARKS = re.compile(r"\n[ \t]*+(?:\w{0,3}+>|[|:](?![-)|]))[ \t>|:]*+")
# "-----Original Message-----"
_BANNER = re.compile(r"----++ ?[^\W\d](?:[^\n-]|-(?!--)|\n(?!\s*\n)){1,120}+---++")
_INTRODUCING_COLON = re.compile(
    r":(?:(?P<quote>\s*+(?:>|(?<=\n)[|:]))|[ \t]*+(?:\n|$)|(?<=writes:)|(?<=wrote:))"
)
_SENTENCE_END = re.compile(r"[.!?:。>](?:(?<=[^\W\d_A-Z]{3}[.!?:]) (?!\d)|(?<=。)|(?<= >))")
_SIGN_OF_A_HEADER = re.compile(r":(?:[0-5]\d|(?<=From:)|(?<=To:))")
_FIELD_COLON = re.compile(r":(?=\*?\s)")
# These follow the subject, which ends a row of fields.
_TECHNICAL_FIELD = re.compile(
    r"\n(?:(?:X|Content|Mime|MIME|Message|Reply|In)-[\w-]++|Importance|Sensitivity):.*+"
)
# A list of recipients may take several lines.
_LAST_VALUE = re.compile(r".*+(?:\n.*[;@/].*+)*+")
# Up to ten names, addresses, dates and little words such as "on".
_SENDER = re.compile(r"(?:(?<!\S)(?:[^\sa-z]\S*+|\S+@\S++|[a-z]{2})(?<![.!?])\s++){1,10}\S*+$")
_PLAIN_WORD = re.compile(r"\s[a-z]{3,}+(?![@.]\w)|[?!]|[^\0-\x7f]")
_LONGEST_ATTRIBUTION = 200


class _Field(NamedTuple):
    name: str
    start: int
    value_start: int


def without_reply_prefixes(text: str) -> str:
    end = text.rfind(":") + 1
    return _REPLY_PREFIX.sub(" ", text[:end]) + text[end:] if end else text


def message_bodies(text: str) -> str:
    """What people wrote, in a message and in the earlier ones that it quotes."""
    if "Sent by:" in text:  # Lotus Notes names a secretary between the sender and the time
        text = text.replace("Sent by:", "")
    if "----" in text:
        text = _BANNER.sub(_MESSAGE_END, text)
    if ":" in text:
        text = _cut(text, _attributions(text))
    if "\n" in text:
        text = _QUOTE_MARKS.sub("\n", text)
    if _SIGN_OF_A_HEADER.search(text):
        text = _TECHNICAL_FIELD.sub("", _cut(text, _headers(text)))
    messages = text.split(_MESSAGE_END)
    # A forwarded mail often has nothing above it but a signature.
    if len(messages) > 1 and has_contact(messages[0]) and not _PLAIN_WORD.search(messages[0]):
        messages[0] = ""
    if "\n" in text:
        return "\n\n".join([without_greeting_and_signature(each) for each in messages if each.strip()])
    return "\n\n".join([without_run_on_signature(each, is_mail=len(messages) > 1) for each in messages])


def _cut(text: str, spans: Iterator[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return _MESSAGE_END.join([*kept, text[position:]])


def _attributions(text: str) -> Iterator[tuple[int, int]]:
    """Such as "On 4 March at 10:01, Ann wrote:"."""
    end = 0
    for colon in _INTRODUCING_COLON.finditer(text):
        start = _start_of_sentence(text, max(end, colon.start() - _LONGEST_ATTRIBUTION), colon.start())
        if _is_attribution(text[start : colon.start()], before_quote=bool(colon["quote"])):
            end = colon.start() + 1
            yield start, end


def _start_of_sentence(text: str, earliest: int, end: int) -> int:
    """It is no earlier than its line, unless a long address pushed the last words onto that line."""
    start = max(earliest, text.rfind("\n", earliest, end) + 1)
    above = text[max(earliest, text.rfind("\n", earliest, max(start - 1, 0)) + 1) : start]
    if end - start < 40 and "@" in above and ":" not in above[-3:] and not is_finished(above):
        return start - len(above)
    return max([start, *(found.end() for found in _SENTENCE_END.finditer(text, start, end))])


def _is_attribution(sentence: str, *, before_quote: bool) -> bool:
    words = sentence.split()
    if not words or words[-1].lower() in _PEOPLE_FIELDS or words[-1].lower() in _SUBJECT_FIELDS:
        return False
    if before_quote and (len(words) < 9 or "@" in sentence):
        return True
    # A log line opens with its time, and may end in a colon too.
    is_dated = words[0][0].isalpha() and bool(_CLOCK_TIME.search(sentence))
    signs = ("@" in sentence) + is_dated + (words[-1] in ("writes", "wrote"))
    return signs > 1 or (signs == 1 and (before_quote or not is_prose(sentence)))


def _headers(text: str) -> Iterator[tuple[int, int]]:
    """Rows of `Name: value` that tell who wrote to whom and when. The subject's own words stay."""
    end = 0
    for fields in _rows_of_fields(text):
        first, last = fields[0], fields[-1]
        block = text[first.start : last.value_start]
        is_addressed = first.name in _PEOPLE_FIELDS or last.name in _SUBJECT_FIELDS
        is_stamped = len(fields) > 2 and "@" in block and _CLOCK_TIME.search(block)
        if not (is_stamped or (is_addressed and len(fields) > 1) or first.name in _FIELDS_EVEN_ALONE):
            continue
        start, end = _with_sender(text, end, first.start), last.value_start
        value = _LAST_VALUE.match(text, end)
        if last.name in _SUBJECT_FIELDS:
            while prefix := _REPLY_PREFIX.search(text, end, end + 9):
                end = prefix.end()
        elif value and _is_envelope(last.name, value[0]):
            end = value.end()
        yield start, end


def _is_envelope(name: str, value: str) -> bool:
    """Without line breaks, a header's last value runs on into the message."""
    if is_prose(value) or is_finished(value):
        return False
    return (
        name in _PEOPLE_FIELDS
        or name in _FIELDS_EVEN_ALONE
        or "@" in value
        or bool(_CLOCK_TIME.search(value))
    )


def _rows_of_fields(text: str) -> Iterator[list[_Field]]:
    """Fields with nothing but names, addresses and dates between them."""
    row: list[_Field] = []
    for colon in _FIELD_COLON.finditer(text):
        before = text[max(colon.start() - 24, 0) : colon.start()].rstrip()
        name = before.split()[-1].lstrip("*") if before else ""
        if not name.replace("-", "").isalpha() or _REPLY_PREFIX.fullmatch(name + ":"):
            continue
        field = _Field(name.lower(), text.rindex(name, 0, colon.start()), colon.end())
        if row:
            value = text[row[-1].value_start : field.start]
            is_date = len(value) < 80 and _CLOCK_TIME.search(value)
            has_ended = row[-1].name in _SUBJECT_FIELDS or _MESSAGE_END in value
            if has_ended or (is_prose(value) and not is_date):
                yield row
                row = []
        if row or not name[0].islower():
            row.append(field)
    if row:
        yield row


def _with_sender(text: str, earliest: int, start: int) -> int:
    """Some programs write the sender and the time above the header, without naming those fields."""
    banner = text.rfind(_MESSAGE_END, max(start - 200, earliest), start)
    if banner >= 0 and not _PLAIN_WORD.search(text, banner, start):  # a letterhead
        return banner
    earliest = max(earliest, banner)
    time = _CLOCK_TIME.search(text, max(start - 100, earliest), start)
    if not time:
        return start
    sender = _SENDER.search(text, max(time.start() - 120, earliest), time.start())
    return sender.start() if sender else time.start()
