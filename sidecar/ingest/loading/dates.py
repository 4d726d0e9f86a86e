"""The ways to spell a date. Each function gives ISO 8601, or raises ValueError for any other spelling."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), start=1) for length in (3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:?\d\d)?)?")
_TIME = (
    r"(?:(?:,? | @ | at |T)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d{1,6})?\d*)?"
    r"(?:\s?(?P<half>[AP])\.?M\.?)?(?: ?(?:UTC|GMT|Z)?(?P<offset>[-+]\d\d(?::?\d\d)?)?))?"
)
_IN_FIGURES = re.compile(rf"(\d{{1,4}})([-./])(\d\d?)\2(\d{{1,4}}){_TIME}", re.IGNORECASE)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_WITH_MONTH_NAME = [
    re.compile(rf"{_WEEKDAY}{first}[-/ ]{second},?[-/ ](?P<year>\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_COUNT = re.compile(r"(\d+)(?:[.,](\d+))?")
_EXCEL_EPOCH = datetime(1899, 12, 30)


def is_iso_date(text: str) -> bool:
    try:
        return iso_date(text) == text
    except ValueError:
        return False


def iso_date(cell: str) -> str:
    spelled = cell.replace(" ", "T")
    if not _ISO.fullmatch(spelled):
        raise ValueError(cell)
    datetime.fromisoformat(spelled)  # refuses 31 February
    return spelled


def date_in_figures(order: DateOrder, cell: str) -> str:
    """`order` decides only what the cell leaves open."""
    if is_iso_date(spelled := cell.replace(" ", "T")):
        return spelled
    if not (found := _IN_FIGURES.fullmatch(cell)):
        raise ValueError(cell)
    first, separator, second, third = found.groups()[:4]
    if separator == "." and 4 not in (len(first), len(third)) and len(first + second + third) != 6:
        raise ValueError(cell)  # 1.2.10 is a version
    if len(first) == 4 or (order == "ymd" and len(third) != 4):
        return _moment(first, int(second), third, found)
    if order == "mdy" and separator != ".":  # no country writes the month first with dots
        return _moment(third, int(first), second, found)
    return _moment(third, int(second), first, found)


def date_with_month_name(cell: str) -> str:
    for pattern in _WITH_MONTH_NAME:
        if (found := pattern.fullmatch(cell)) and found["month"].lower() in _MONTH_NUMBERS:
            return _moment(found["year"], _MONTH_NUMBERS[found["month"].lower()], found["day"], found)
    raise ValueError(cell)


def date_as_number(cell: str) -> str:
    """Excel's count of days, 20260131, or Unix time. Their ranges, from the 1950s on, do not meet."""
    if found := _COUNT.fullmatch(cell):
        count = float(f"{found[1]}.{found[2] or 0}")
        if 20_000 <= count < 80_000:
            moment = _EXCEL_EPOCH + timedelta(seconds=round(count * 86_400))
            return moment.isoformat() if count % 1 else moment.date().isoformat()
        if 19_000_000 < count < 22_000_000:
            return datetime.strptime(cell, "%Y%m%d").date().isoformat()
        for per_second in (1, 1_000):
            if 5e8 < count / per_second < 4e9:
                return datetime.fromtimestamp(count / per_second, UTC).isoformat()
    raise ValueError(cell)


def _moment(year: str, month: int, day: str, time: re.Match[str]) -> str:
    if len(year) not in (2, 4):
        raise ValueError(time.string)
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900  # as Excel reads it
    moment = datetime(century + int(year), month, int(day))
    if not time["hour"]:
        return moment.date().isoformat()
    hour = int(time["hour"]) % 12 + 12 * (time["half"].upper() == "P") if time["half"] else int(time["hour"])
    moment = moment.replace(hour=hour, minute=int(time["minute"]), second=int(time["second"] or 0))
    return datetime.fromisoformat(f"{moment}{time['fraction'] or ''}{time['offset'] or ''}").isoformat()
