"""Reduce log lines to their messages, so that the lines that one statement wrote are copies of each other."""

import re

_LEVEL = "(?:TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|SEVERE|CRITICAL|FATAL)"
_STAMP = re.compile(
    rf"""
    # A level, a priority, a web server's client, or the name of the field.
    (?: \[?{_LEVEL}\]?:?\ ++ | <\d++>(?:\d\ )? | [\d.]{{7,15}}+\ \S++\ \S++[ ]
      | \{{?"?@?(?:ts|time\w*+)"?[=:]\ ?"? )?
    \[?
    (?: (?: \d{{1,4}}[-/.]\w{{1,3}}[-/.]\d{{2,4}}[T :_-] | (?:\w{{3}}\ )?\w{{3}}\ \ ?\d\d?\s
          | [IWEF]\d{{4}}\  )?
        \d\d?:\d\d:\d\d[\d.,:]*+ (?:\ [AP]M)?
      | \d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d (?=\ \[?{_LEVEL})
      # Without separators, or as seconds since 1970 or since the start.
      | \d{{6,8}}[T\ ]\d{{6}} | 1\d{{9}}(?:\.?\d{{3,6}})? | \ *+\d++\.\d{{4,6}}(?=\]) )
    (?: Z | \ ?[+-]\d\d:?\d\d | \ (?:UTC|GMT|\d{{4}}(?=\])) )? (?: ["\]][,:]? | [,:|]?\s )
    """,
    re.VERBOSE,
)
# "ERROR: no space left" may open a question, so a colon and a space do not count.
_OPENING_LEVEL = re.compile(rf"\[{_LEVEL}\]|{_LEVEL}(?::[\w.]++:| ++(?=\[|\S*[a-z]\S*\d))")
_NAMED_LEVEL = re.compile(rf"""\b{_LEVEL}\b:?|(?i:^\s*+{_LEVEL}\b|\b(?:level|severity)"?[=:]\ ?"?\w++)""")
_KEY = re.compile(r'"\w++": ?|\b(?:msg|message)=')
# Fields in brackets, and words with a digit, differ from line to line. "HTTP 404" and ORA-00942 stay.
_VARIABLE = re.compile(
    r"""(?P<status>(?:"|(?i:status|code|error|http|returned|with))[=: ]++[45]\d\d\b(?!\.\d))"""
    r"|\[[^\s\[\]]*+\]|(?<![\w.:-])(?:\w++=)?(?![A-Z])(?=[\w.:-]{0,40}\d)[\w.:-]++"
)
# "link is down" then has the phrase "link down", which can be a label.
_COPULA = re.compile(r" (?:is|was)(?= )")
# In capitals these are no stop words, and they may be all that tells two lines apart.
_STATE = re.compile(r" (?:up|on|off|in|out)(?=\s*+(?:$|[.,;(\"]|(?:from|to|at|by|as|after|for|on)\b))")


def is_log(text: str) -> bool:
    return bool(_STAMP.match(text) or _OPENING_LEVEL.match(text))


def log_messages(text: str) -> str:
    return "\n\n".join(map(_message, text.split("\n")))


def _message(line: str) -> str:
    if stamp := _STAMP.match(line):
        line = line[stamp.end() :]
    line = _STATE.sub(lambda state: state[0].upper(), _COPULA.sub("", line))
    return _VARIABLE.sub(r"\g<status>", _KEY.sub(" ", _NAMED_LEVEL.sub(";", line)))
