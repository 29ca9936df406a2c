"""One cell as a date or a duration."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

LONGEST_DATE = 64
CENTURY_PIVOT = 69
"""Two-digit years from here on are in the 1900s, as in POSIX."""

_MONTH_NAMES = (
    "january januar janvier janv enero ene gennaio janeiro jan",
    "february februar février févr febrero febbraio fevereiro fev feb",
    "march märz mär mrz mars marzo março mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho jun",
    "july juli juillet juil julio luglio julho jul",
    "august août agosto ago aug",
    "september septembre septiembre settembre setembro sept sep",
    "october oktober okt octobre octubre ottobre outubro oct",
    "november novembre noviembre novembro nov",
    "december dezember dez décembre déc diciembre dic dicembre dezembro dec",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_TIME = (
    r"(?:(?:t|:|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"\s?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_FULL_YEAR = r"(?P<year>(?:1[5-9]|2[0-2]|99)\d\d)"
_YEAR = r"(?P<year>(?:1[5-9]|2[0-2]|99)?\d\d)"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"{_FULL_YEAR}(?P<by>[-/.])(?P<month>\d\d?|[a-z]{{3}})(?P=by)(?P<day>\d\d?){_TIME}",
        rf"(?P<first>\d\d?)(?P<by>[-/.]) ?(?P<next>\d\d?)(?P=by) ?{_FULL_YEAR}{_TIME}",
        rf"(?P<first>\d\d?)(?P<by>/)(?P<next>\d\d?)/(?P<year>\d\d){_TIME}",
        # 1.2.10 is more often a version than a date, so these need both digits.
        rf"(?P<first>\d\d)(?P<by>[-.])(?P<next>\d\d)(?P=by)(?P<year>\d\d){_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH_NAME}(?:[-/ ]|, )?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_MONTH_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}{_TIME}",
        rf"{_FULL_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日{_TIME}",
        rf"{_MONTH_NAME}[- ]{_FULL_YEAR}",
        rf"{_FULL_YEAR}-(?P<month>\d\d)",
    )
]
_DURATION = re.compile(r"(-?)(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)")


class Date(NamedTuple):
    """A cell's value in each order of day and month; None in an order that makes no date."""

    month_first: datetime | None
    day_first: datetime | None
    dotted: bool = False
    short_year: bool = False
    zoned: bool = False

    @property
    def ambiguous(self) -> bool:
        return None not in (self.month_first, self.day_first) and self.month_first != self.day_first

    def value(self, day_first: bool) -> datetime | None:
        return self.day_first if day_first else self.month_first


def parse_date(text: str) -> Date | None:
    if len(text) > LONGEST_DATE:
        return None
    text = text.lower()
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = {name: part for name, part in match.groupdict().items() if part}
    if "first" in parts:
        first, following = int(parts["first"]), int(parts["next"])
        month_first, day_first = _moment(parts, first, following), _moment(parts, following, first)
    else:
        month = int(parts["month"]) if parts["month"].isdecimal() else _MONTHS.get(parts["month"], 0)
        month_first = day_first = _moment(parts, month, int(parts.get("day", 1)))
    if month_first is None and day_first is None:
        return None
    return Date(month_first, day_first, parts.get("by") == ".", len(parts["year"]) == 2, "zone" in parts)


def _moment(parts: dict[str, str], month: int, day: int) -> datetime | None:
    year, hour = int(parts["year"]), int(parts.get("hour", 0))
    if year < 100:
        year += 1900 if year >= CENTURY_PIVOT else 2000
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    minute, second = int(parts.get("minute", 0)), int(parts.get("second", 0))
    microsecond = int(parts.get("fraction", "").ljust(6, "0")[:6])
    try:
        return datetime(year, month, day, hour, minute, second, microsecond) - _utc_offset(parts.get("zone", "z"))
    except (ValueError, OverflowError):
        return None


def _utc_offset(zone: str) -> timedelta:
    if zone.isalpha():
        return timedelta()
    offset = timedelta(hours=int(zone[1:3]), minutes=int(zone[3:].lstrip(":") or 0))
    return -offset if zone.startswith("-") else offset


def parse_duration(text: str) -> timedelta | None:
    """Hours, minutes and seconds. Two parts are not enough: 1:10 may be a ratio."""
    match = _DURATION.fullmatch(text)
    if match is None:
        return None
    length = timedelta(hours=int(match[2]), minutes=int(match[3]), seconds=float(match[4]))
    return -length if match[1] else length
