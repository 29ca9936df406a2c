"""One cell as a number, however a person or a spreadsheet spelled it."""

import re
from typing import NamedTuple

LONGEST_NUMBER = 400

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?[$\u00a2-\u00a5\u20a0-\u20bf]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč"
)
_CURRENCIES = re.compile(_CURRENCY)
_NUMBER = re.compile(
    rf"(?P<prefix>(?:[-+(] ?)?(?:(?P<currency>{_CURRENCY}) *[-+(]?)?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,4}))?"
    rf"(?P<suffix>[-)]? ?(?P<unit>%|{_CURRENCY}|(?:°|℃|[^\W\d_]){{1,12}}(?:/[^\W\d_]{{1,6}})?)?[-)]?)"
)
_UNMISTAKABLE = re.compile(r"-?[0-9]+((?P<mark>\.)([0-9]{1,2}|[0-9]{4,}))?")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_TO_ASCII = str.maketrans(
    {0xFF01 + offset: 0x21 + offset for offset in range(94)}
    | dict.fromkeys([0x2212, 0x2010, 0x2011, 0x2012, 0x2013], ord("-"))
    | dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F], ord(" "))
    | {0x2019: ord("'"), 0xFFE5: 0xA5}
)


def _digits_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<by>[{grouping}' ])\d{{3}}(?:(?P=by)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:{re.escape(grouping)}\d\d)+{re.escape(grouping)}\d{{3}}" if grouping == "," else "(?!)"
    return re.compile(rf"(?P<whole>\d*|{thousands}|{lakhs})(?:[{decimal}](?P<fraction>\d*))?")


_WITH_POINT = _digits_pattern(".", ",")
_WITH_COMMA = _digits_pattern(",", ".")
_UNGROUP = str.maketrans("", "", ".,' ")


class Number(NamedTuple):
    """A cell's value under each decimal mark. The two differ only for a spelling like 1,234 or 1.234."""

    with_point: float
    with_comma: float
    mark: str = ""
    """The decimal mark that this spelling proves, if any."""
    unit: str = ""
    bracketed: bool = False

    @property
    def ambiguous(self) -> bool:
        return self.with_point != self.with_comma

    def value(self, decimal: str) -> float:
        return self.with_point if decimal == "." else self.with_comma


def plain_pattern(decimal: str) -> str:
    """Matches a number that has no grouping, unit or other decoration."""
    return rf"^[+-]?([0-9]+([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?$"


def is_sign(unit: str) -> bool:
    """Whether a unit is a percent or currency sign, which alone shows that a cell is an amount."""
    return unit == "%" or bool(_CURRENCIES.fullmatch(unit))


def parse_number(text: str) -> Number | None:
    if len(text) > LONGEST_NUMBER:
        return None
    if plain := _UNMISTAKABLE.fullmatch(text):
        return Number(float(text), float(text), plain["mark"] or "")
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    match = _NUMBER.fullmatch(text)
    if match is None:
        return _infinity(text)
    signs = "".join(character for character in match["prefix"] + match["suffix"] if character in "+-()")
    if signs not in _SIGNS or (match["currency"] and match["unit"]):
        return None
    unit = match["currency"] or match["unit"] or ""
    # Shifting the exponent keeps 7% exactly 0.07, which dividing by 100 does not always do.
    exponent = int(match["exponent"] or 0) - 2 * (unit == "%")
    point = _read_digits(_WITH_POINT, match["digits"], exponent, _SIGNS[signs])
    comma = _read_digits(_WITH_COMMA, match["digits"], exponent, _SIGNS[signs])
    if point is not None and comma is not None:
        return Number(point, comma, "", unit, signs == "()")
    value, mark = (comma, ",") if point is None else (point, ".")
    return None if value is None else Number(value, value, mark, unit, signs == "()")


def _read_digits(pattern: re.Pattern[str], digits: str, exponent: int, sign: int) -> float | None:
    match = pattern.fullmatch(digits)
    if match is None:
        return None
    return sign * float(f"{match['whole'].translate(_UNGROUP)}.{match['fraction'] or 0}e{exponent}")


def _infinity(text: str) -> Number | None:
    if not _INFINITY.fullmatch(text):
        return None
    value = float("-inf" if text.startswith("-") else "inf")
    return Number(value, value)
