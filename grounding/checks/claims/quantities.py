"""Numbers with units and comparisons, each as the range of values that it allows."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_UNIT_TABLE: dict[str, dict[str, float]] = {
    "bytes": {"byte bytes": 1, "kb kib": 2**10, "mb mib": 2**20, "gb gib gigabytes": 2**30, "tb tib": 2**40},
    "mass": {
        "mg": 1e-3,
        "g gram grams": 1,
        "kg kilogram kilograms": 1e3,
        "lb lbs pounds": 453.592,
        "oz": 28.3495,
    },
    "length": {
        "mm": 1e-3,
        "cm": 1e-2,
        "m metres meters": 1,
        "km": 1e3,
        "inch inches": 0.0254,
        "ft feet": 0.3048,
    },
    "time": {"ms": 1e-3, "s sec second seconds": 1, "min minute minutes": 60, "h hr hrs hour hours": 3600}
    | {"day days": 86_400, "week weeks": 604_800, "month months": 2_629_800, "year years": 31_557_600},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "voltage": {"mv": 1e-3, "v volt volts": 1, "kv": 1e3},
    "current": {"ma": 1e-3, "amp amps": 1},
    "power": {"w watt watts": 1, "kw": 1e3},
    "energy": {"wh": 1, "kwh": 1e3},
    "charge": {"mah": 1, "ah": 1e3},
    "volume": {"ml millilitres milliliters": 1e-3, "l litre litres liter liters": 1},
    "percent": {"% percent": 1},
    "USD": {"$ usd dollar dollars": 1},
    "EUR": {"€ eur euro euros": 1},
    "GBP": {"£ gbp": 1},
}
UNITS = {
    name: (dimension, size)
    for dimension, units in _UNIT_TABLE.items()
    for names, size in units.items()
    for name in names.split()
}
CURRENCIES = frozenset(["USD", "EUR", "GBP"])
_SPELLED = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_NUMBER = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_QUANTITY = re.compile(
    rf"""(?:\b(?:(?P<least>at\ least|no\ (?:less|fewer)\ than)|(?P<most>at\ most|no\ more\ than)
        |(?P<over>over|above|exceeds?|(?:more|greater|higher|larger|longer|heavier)\ than)
        |(?P<under>under|below|(?:less|fewer|lower|smaller|shorter|lighter|cheaper)\ than)
        |(?P<about>about|around|roughly|approximately|nearly|almost)|(?P<limit>up\ to)|exactly|only
        |between\ [$€£]?(?P<first>{_NUMBER})\ and)\ |(?P<sign>[<>≤≥~])\ ?)?
    (?P<currency>[$€£])?(?<![\w.+-])(?P<number>-?(?:{_NUMBER})|{"|".join(_SPELLED)}|one(?=[ -](?:{_UNIT})\b))(?![.,]\d)
    (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?(?P<plus>\+)?
    (?:[ -]?(?P<unit>{_UNIT}))?(?!\w)
    (?:\ or\ (?:(?P<up>more|higher|later|newer)|(?P<down>less|fewer|lower))\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_ROUGHLY = 0.1
# Wide enough for rounding, and for a gigabyte of 1,000 or 1,024 megabytes.
_CONVERTED = 0.025


class Quantity(NamedTuple):
    low: float
    high: float
    dimension: str = ""
    size: float = 1
    """Of its unit. `low` and `high` are in that unit."""
    is_limit: bool = False
    start: int = 0
    end: int = 0


def quantities_in(text: str) -> Iterator[Quantity]:
    for match in _QUANTITY.finditer(text):
        low = high = _value(match["number"]) * _SCALES.get((match["scale"] or "").lower(), 1)
        sign = match["sign"]
        if match["least"] or match["plus"] or match["up"] or sign == "≥":
            high = math.inf
        elif match["most"] or match["down"] or sign == "≤":
            low = -math.inf
        elif match["over"] or sign == ">":
            low, high = math.nextafter(low, math.inf), math.inf
        elif match["under"] or sign == "<":
            low, high = -math.inf, math.nextafter(high, -math.inf)
        elif match["about"] or sign == "~":
            low, high = low - abs(low) * _ROUGHLY, high + abs(high) * _ROUGHLY
        elif match["first"]:
            low = _value(match["first"])
        unit = UNITS.get((match["currency"] or match["unit"] or "").lower(), ("", 1))
        yield Quantity(low, high, *unit, bool(match["limit"]), *match.span())


def _value(number: str) -> float:
    spelled, names = number.casefold(), ["one", *_SPELLED]
    return names.index(spelled) + 1 if spelled in names else float(number.replace(",", ""))


def holds(claimed: Quantity, stated: Quantity) -> bool | None:
    """Whether the claimed quantity is right, given the stated one; None when that leaves it open."""
    if claimed.dimension and stated.dimension and claimed.dimension != stated.dimension:
        return None
    ratio = claimed.size / stated.size if claimed.dimension and stated.dimension else 1
    low, high = claimed.low * ratio, claimed.high * ratio
    if ratio != 1 and low == high:
        low, high = low - abs(low) * _CONVERTED, high + abs(high) * _CONVERTED
    if low <= stated.low and stated.high <= high:
        return True
    if high == stated.high == math.inf and math.isclose(low, stated.low):
        return True  # People read "100+" as "more than 100".
    if low == high and stated.low == stated.high and abs(low - stated.low) < 0.5 and low % 1 == 0:
        # Rounded: 249.99 is 250, and 4.8 is neither 5 nor at odds with it.
        return math.isclose(low, stated.low, rel_tol=_CONVERTED) or None
    if high >= stated.low and low <= stated.high:
        return None
    # A number with no unit may be in another one; and what takes up to 32 also takes 8.
    unit_unknown = claimed.dimension != stated.dimension and claimed.dimension not in CURRENCIES | {""}
    below_limit = stated.is_limit and not claimed.is_limit and low == high < stated.low
    return None if unit_unknown or below_limit else False
