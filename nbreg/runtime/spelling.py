"""How text sorts, and text that is not what it seems: numbers, dates, respelled levels."""

from __future__ import annotations

import json
import math
import re
import unicodedata

import numpy as np

from nbreg.errors import NbregError, count, in_language
from nbreg.runtime.values import Factor, Value, tidied

# Punctuation sorts before digits and letters, in the order of R's English locale.
_PUNCTUATION = " _-–,;:!?.'’\"()[]{}@*/\\&#%`^°+<=>|~≥$£€"
_SORTS_AS = str.maketrans(
    {mark: chr(rank + 1) for rank, mark in enumerate(_PUNCTUATION)}
    | {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
)

_MONEY = r"(?:[$£€¥₹₩]|R\$|US\$|USD|EUR|GBP|CHF)"
_DIGITS = r"(?:\d+(?:[.,'’\s]\d+)*\.?|[.,]\d+)(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"['(]?[-+−]?\s*{_MONEY}?\s*[-−]?{_DIGITS}\s*(?:{_MONEY}|%|-)?\)?", re.I)
_UNIT = (
    r"(?:[kmµ]?[gl]|[kcm]?m[23²³]?|lbs?|oz|ft|in|mi|mph|km/h|kwh?|hp|°[cf]?"
    r"|yrs?|years?|months?|days?|hours?|hrs?|h|mins?|k|bn)"
)
_MEASURE = re.compile(rf"[-+−]?{_DIGITS}\s*{_UNIT}\.?", re.I)
# A number with a statistical office's flag or a footnote: 125 b, 3.4*, 17 (p), 1250E.
_FLAGGED = re.compile(
    rf"[-+−]?(?:{_DIGITS}(?:\s+[a-z]{{1,3}}|\s*(?:[*†‡]+|[(\[][A-Za-z\d]{{1,3}}[)\]]))"
    rf"|(?=\d{{3}}|\d*[.,]\d){_DIGITS}\s*[A-Za-z])"
)
_FRACTION = re.compile(r"\d[.,]\d")
_NO_VALUE = re.compile(
    r"\W*(?:n\W?[acdr]|nan|null|none|nil|missing|unknown|refused|d\W?k|don.?t know"
    r"|no (?:data|answer)|not (?:available|applicable|stated)|k\W*a|#.*"
    r"|:\s*[a-z]{1,2}|\.[a-z])?\W*",
    re.I,
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_YEAR = r"(?:\d\d|(?:1[6-9]|20)\d\d)"
_CALENDAR_DATES = (
    rf"{_YEAR}[-/.] ?[01]?\d[-/.] ?[0-3]?\d",  # 2020-01-31
    rf"[0-3]?\d[-/.] ?[0-3]?\d[-/.] ?{_YEAR}",  # 31/01/2020
    r"(?:19|20)\d\d[-/ ]?[qm]\d\d?",  # 2020Q1
    r"(?:19|20)\d\d[-/](?:0\d|1[0-2])",  # 2020-01
    r"[01]?\d/(?:19|20)\d\d",  # 1/2020
    rf"\d\d?\.?[-/ ]?{_MONTH}[-/ ,]*{_YEAR}",  # 31 Jan 2020
    rf"{_MONTH}[-/ ](?:\d\d?(?:st|nd|rd|th)?,? )?{_YEAR}",  # January 31, 2020
)
_DATE = re.compile(
    rf"(?:{_WEEKDAY},? )?(?:{'|'.join(_CALENDAR_DATES)})(?:[T ,]+\d\d?:\d\d.*)?", re.I
)
_TO_POINTS = '.str.replace(",", ".")'
_LEVELS_INSPECTED = 200
_MANY_NUMBERS = 10
_MOST_HEADER_ROWS = 3


def sort_key(word: str) -> tuple[str, str, str]:
    """Letters decide, then accents, then case with the lower first."""
    accented = unicodedata.normalize("NFD", word.casefold())
    plain = (
        accented if word.isascii() else "".join(c for c in accented if not unicodedata.combining(c))
    )
    return plain.translate(_SORTS_AS), accented, word.swapcase()


def folded(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).split()).removesuffix(".").casefold()


def looks_like_number(word: str) -> bool:
    return _NUMBER.fullmatch(word.strip()) is not None


def has_iso_dates(value: Value) -> bool:
    words = value.levels if isinstance(value, Factor) else ["none"]
    return all(re.fullmatch(r"(\d{4}-\d\d-\d\d.*)?", word) for word in words)


def plain_number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)
    except ValueError:
        return None


def number_or_nan(word: str) -> float:
    number = plain_number(word)
    return math.nan if number is None else number


def labelled_data_advice(value: Factor) -> str:
    """A sentence for a categorical column whose codes the user may have expected."""
    if value.kind == "text" or not value.source or value.numeric:
        return ""
    how = in_language("`convert_categoricals=False`", "`read_dta` or `read_sav`")
    return f" For the codes of a Stata or SPSS file, read it with {how}."


def _extra_header_rows(value: Factor) -> int:
    """How many rows of words stand above a column of numbers, as in a survey's export."""
    words = [
        code
        for code, level in enumerate(value.keys[:_LEVELS_INSPECTED].tolist())
        if not (looks_like_number(level) or _NO_VALUE.fullmatch(level) or _FLAGGED.fullmatch(level))
    ]
    if not 0 < len(words) <= _MOST_HEADER_ROWS or len(words) + 2 > len(value.keys):
        return 0
    rows = np.flatnonzero(np.isin(value.codes, words))
    on_top = len(rows) == len(words) and rows[-1] == len(rows) - 1
    return len(rows) if on_top and len(value) > _MANY_NUMBERS else 0


def _flagged(words: list[str]) -> list[str]:
    return [word for word in words if _FLAGGED.fullmatch(word) and not _MEASURE.fullmatch(word)]


def _holds_numbers(words: list[str]) -> bool:
    """Whether these levels can only be numbers. Tickets, or "1", "2" and "3+", are categories."""
    given = [word.strip() for word in words if not _NO_VALUE.fullmatch(word)]
    numbers = [word for word in given if looks_like_number(word)]
    measures = [word for word in given if _MEASURE.fullmatch(word)]
    if len(measures) > _MANY_NUMBERS:
        numbers += measures
    flagged = _flagged(given)
    if len(flagged) > _MANY_NUMBERS or (flagged and numbers):
        numbers += flagged
    strays = len(given) - len(numbers)
    if not strays:
        return bool(numbers)
    if len(numbers) > _MANY_NUMBERS and strays <= max(2, len(numbers) / 10):
        return True
    return sum(_FRACTION.search(word) is not None for word in numbers) > strays


def _comma_remedy(name: str, unreadable: list[str], decorated: list[str], is_signed: bool) -> str:
    """Empty unless a comma is what keeps the words from being numbers."""
    commas = [word for word in decorated if re.fullmatch(r"\s*-?[\d.]*,[\d,.]+\s*", word)]
    with_commas = f'`parse_number({name}, locale = locale(decimal_mark = ","))`'
    strays = sorted(set(unreadable) - set(decorated))
    comma = next((word for word in unreadable if re.search(r"\d,\d", word)), None)
    if comma and strays and not is_signed:  # no option of a reader mends both
        stripped = in_language(
            'pd.to_numeric(column.str.replace(r"[^-\\d{}]", "", regex=True){})', ""
        )
        decimal = in_language(f"`{stripped.format(',', _TO_POINTS)}`", with_commas)
        thousands = in_language(f"`{stripped.format('.', '')}`", f"`parse_number({name})`")
        return (
            f'because of "{strays[0]}". To keep only the numbers, use {decimal} if "{comma}" has a'
            f" decimal comma, or {thousands} if it separates thousands."
        )
    if commas:
        decimal = in_language('`decimal=","`', f'`dec = ","`, or use {with_commas},')
        thousands = in_language('with `thousands=","`', f"use `parse_number({name})`")
        return (
            f'with a comma, such as "{commas[0]}". Read the file with {decimal} if that is a'
            f" decimal comma, or {thousands} if it separates thousands."
        )
    return ""


def _number_remedy(name: str, words: list[str]) -> str:
    unreadable = [word for word in words if word.strip() and plain_number(word) is None]
    decorated = [
        word for word in unreadable if looks_like_number(word) or _MEASURE.fullmatch(word.strip())
    ]
    # `parse_number` would lose the sign of −1, (1) and 1-.
    is_signed = any(re.search(r"[−(]|-\s*$|-[^\d.]|\d\s\d", word) for word in decorated)
    if remedy := _comma_remedy(name, unreadable, decorated, is_signed):
        return remedy
    if flagged := _flagged([word.strip() for word in unreadable]):
        remedy = in_language(
            r'`.str.extract(r"(-?[\d.]+)")[0].astype(float)`', f"`parse_number({name})`"
        )
        return f'with a flag, such as "{flagged[0]}". To keep only the numbers, use {remedy}.'
    if decorated:
        in_r = (
            " with `gsub`, then use `as.numeric`" if is_signed else f" with `parse_number({name})`"
        )
        remedy = in_language(", then use `pd.to_numeric`", in_r)
        return f'such as "{decorated[0]}". Remove the currency sign, unit or separator{remedy}.'
    if unreadable:
        word = json.dumps(unreadable[0], ensure_ascii=False)
        option = in_language(f"na_values=[{unreadable[0]!r}]", f'na.strings = c("NA", {word})')
        return (
            f'because of "{unreadable[0]}". If that means missing, read the file with `{option}`'
            f"{in_language('', ' (`na` in readr and readxl)')}, or write `as.numeric({name})`."
        )
    convert = in_language("with `pd.to_numeric`, or write", "with")
    return f'such as "{words[0]}". Convert it {convert} `as.numeric({name})`.'


def disguised_number(value: Value, width: int) -> str | None:
    """If this is text that holds numbers, a phrase with the word that best shows why it is text."""
    if not isinstance(value, Factor) or value.kind != "text":
        return None
    if not _holds_numbers(value.keys[:_LEVELS_INSPECTED].tolist()):
        return None
    given = [word for word in value.levels if word.strip()]
    word = min(given, key=lambda word: (looks_like_number(word), plain_number(word) is not None))
    is_number = any(form.fullmatch(word.strip()) for form in (_NUMBER, _MEASURE, _FLAGGED))
    return f'numbers stored as text, {"such as" if is_number else "because of"} "{word[:width]}"'


def refuse_disguised(value: Factor, as_response: bool = False) -> None:
    """Refuse a text column that holds numbers or dates."""
    if value.kind != "text" or not value.source or not len(value.keys):
        return
    words = value.keys[:_LEVELS_INSPECTED].tolist()
    column = f"`{value.source.strip('`')}`"
    on_purpose = "" if as_response else f" If these are categories, write `factor({value.source})`."
    dates = [word for word in words if _DATE.fullmatch(word.strip())]
    if 10 * len(dates) >= 9 * len(words) or 0 < len(words) - len(dates) <= min(2, len(dates)):
        convert = in_language("pd.to_datetime", "as.Date")
        raise NbregError(
            f'{column} holds dates stored as text, such as "{dates[0]}". Convert it with'
            f" `{convert}`, giving the `format` that the dates are in.{on_purpose}"
        )
    header_rows = _extra_header_rows(value)
    if header_rows > 1 or (header_rows and _holds_numbers(words)):
        remedy = in_language(
            f"read it with `skiprows={list(range(1, header_rows + 1))}`",
            f"drop them with `d[-(1:{header_rows}), ]` and use `as.numeric`",
        )
        raise NbregError(
            f"{column} holds numbers below {count(header_rows, 'row')} of text, such as"
            f' "{value.levels[value.codes[0]][:60]}". If the file has extra header rows,'
            f" {remedy}.{on_purpose}"
        )
    if _holds_numbers(words):
        remedy = _number_remedy(value.source, value.levels)
        raise NbregError(f"{column} holds numbers stored as text, {remedy}{on_purpose}")


def refuse_flagged(value: Factor) -> None:
    """Refuse a column of numbers with flags that a reader has made a factor."""
    if not value.source or value.numeric or value.keys.dtype != object:
        return
    words = value.keys[:_LEVELS_INSPECTED].tolist()
    if len(words) > _MANY_NUMBERS and _flagged(words) and _holds_numbers(words):
        raise NbregError(
            f"`{value.source.strip('`')}` is a factor that holds numbers"
            f" {_number_remedy(value.source, words)} If these are categories, write"
            f" `factor({value.source})`."
        )


def refuse_respelled(value: Factor, wanted: list[str] | None = None) -> None:
    """Refuse a text column with levels that differ only in case, inner spaces or a final dot.

    With `wanted`, only other spellings of those words count.
    """
    if value.kind != "text" or not value.source:
        return
    asked = {tidied(word) for word in wanted or ()}
    seen = {folded(word): word for word in asked}
    for word in value.levels:
        key = folded(word)
        other = seen.setdefault(key, word) if wanted is None else seen.get(key, word)
        if other != word and tidied(word) not in asked:
            lower = in_language(".str.lower()", "tolower` or `trimws")
            raise NbregError(
                f'`{value.source.strip("`")}` has "{word}", which differs from "{other}" only in'
                f" case or a like detail. Spell them alike, as `{lower}` does. If they really"
                f" differ, write `factor({value.source})`."
            )
