"""The year of a date, however a registry or a spreadsheet has spelt it. Day and month are never needed."""

import re
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from dateutil import parser

from lm_eval_legal.messages import LegalError

_FULL_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
# 14.03.21, 3/14/21 and 14-Mar-21, perhaps with a time.
_SHORT_DATE = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?|[^\W\d]{3,}\.?)\2 ?(\d\d?)(?:[ T].*)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_EARLIEST = 1800


def year_range(text: str | None) -> tuple[int, int] | None:
    if text and not re.fullmatch(r"\d{4}([-–:]\d{4})?", text):
        raise LegalError(f"--years cannot be {text!r}. Write 2024 or 2020-2025.")
    return (int(text[:4]), int(text[-4:])) if text else None


def year_of(value: object, date_format: str | None, where: str) -> int | None:
    """Reads the year. Gives None for a missing, unreadable or impossible date."""
    year = value.year if isinstance(value, date) else _parse(str(value or "").strip(), date_format, where)
    return year if year and _EARLIEST <= year <= date.today().year + 1 else None


def _parse(text: str, date_format: str | None, where: str) -> int | None:
    if text and date_format:
        try:
            return datetime.strptime(text, date_format).year
        except ValueError:
            raise LegalError(
                f"{where}: the date {text!r} is not of the --date-format {date_format}."
            ) from None
    if number := _NUMBER.fullmatch(text):
        return _from_digits(number[1], text, where)
    if short := _SHORT_DATE.fullmatch(text):
        first, separator, month, last = short.groups()
        # dateutil knows only English months, and only the year is needed.
        digits = f"{first}/{month if month.isdigit() else 1}/{last}"
        may_begin_with_year = len(first) == 2 and separator != "." and month.isdigit() and int(month) <= 12
        year = _short_year(digits, year_first=False)
        if may_begin_with_year and year != _short_year(digits, year_first=True):
            raise _ambiguous(text, where)
        return year
    full = _FULL_YEAR.search(text)
    return int(full[0]) if full else None


@lru_cache(maxsize=2**16)
def _short_year(text: str, year_first: bool) -> int | None:
    try:
        year = parser.parse(text, yearfirst=year_first).year
    except ValueError:
        return None
    # dateutil takes two digits for the nearest such year, which may lie far ahead.
    return year - 100 if year > date.today().year + 20 else year


def _from_digits(digits: str, text: str, where: str) -> int | None:
    if len(digits) <= 2 and (full := _FULL_YEAR.search(text)):  # 03.2021
        return int(full[0])
    if len(digits) == 5:
        return (_SPREADSHEET_EPOCH + timedelta(days=int(digits))).year
    if len(digits) in (9, 10, 12, 13):  # Unix time, in seconds or milliseconds.
        return datetime.fromtimestamp(int(digits) // (1000 if len(digits) > 10 else 1), timezone.utc).year
    if len(digits) in (4, 8, 14) and int(digits[:4]) >= _EARLIEST and int(digits[4:6] or 1) <= 12:
        return int(digits[:4])
    if len(digits) == 6:
        raise _ambiguous(text, where)
    return int(digits[-4:]) if len(digits) in (7, 8) else None


def _ambiguous(text: str, where: str) -> LegalError:
    return LegalError(
        f"{where}: either end of the date {text!r} could be the year. Pass --date-format, such as %d/%m/%y."
    )
