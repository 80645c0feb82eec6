"""How text sorts, and text that is not what it seems: numbers, dates, one level spelled two ways."""

from __future__ import annotations

import re
import unicodedata

from nbreg.errors import NbregError
from nbreg.language.values import Factor

# Punctuation sorts before digits and letters, in the order of R's English locale.
_PUNCTUATION = " _-–,;:!?.'’\"()[]{}@*/\\&#%`^°+<=>|~≥$£€"
_SORTS_AS = str.maketrans(
    {mark: chr(rank + 1) for rank, mark in enumerate(_PUNCTUATION)}
    | {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
)

_MONEY = r"(?:[$£€¥₹₩]|R\$|US\$|USD|EUR|GBP|CHF)"
_DIGITS = r"(?:\d+(?:[.,'’\s]\d+)*\.?|[.,]\d+)(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"['(]?[-+−]?\s*{_MONEY}?\s*[-−]?{_DIGITS}\s*(?:{_MONEY}|%|-)?\)?", re.I)
_MEASURE = re.compile(rf"[-+−]?{_DIGITS}\s*[^\W\d]{{1,5}}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}([-/.]) ?\d{{1,2}}\1 ?\d{{1,4}}|(?:19|20)\d\d[-/ ]?[qm]\d\d?"
    rf"|(?:19|20)\d\d[-/](?:0\d|1[0-2])|\d\d?/\d{{4}}|\d\d?\.?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH}[-/ ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}})(?:[T ,]+\d\d?:\d\d.*)?",
    re.I,
)
_LEVELS_INSPECTED = 200
_MANY_MEASURES = 10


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


def plain_number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)
    except ValueError:
        return None


def _number_remedy(name: str, words: list[str]) -> str:
    unreadable = [word for word in words if plain_number(word) is None]
    decorated = [word for word in unreadable if looks_like_number(word)]
    if commas := [word for word in decorated if re.fullmatch(r"\s*-?[\d.]*,[\d,.]+\s*", word)]:
        return (
            f'with a comma, such as "{commas[0]}". Read the file with `decimal=","` if that is a decimal'
            ' comma, or with `thousands=","` if it separates thousands.'
        )
    if decorated or (unreadable and len(unreadable) == len(words)):
        example = (decorated or unreadable)[0]
        return f'such as "{example}". Remove the currency sign, unit or separator, then use `pd.to_numeric`.'
    if unreadable:
        return (
            f'because of "{unreadable[0]}". If that means missing, read the file with'
            f" `na_values=[{unreadable[0]!r}]`, or write `as.numeric({name})`."
        )
    return f'such as "{words[0]}". Convert it with `pd.to_numeric`, or write `as.numeric({name})`.'


def refuse_disguised(value: Factor, as_response: bool = False) -> None:
    """Refuse a text column that holds numbers or dates."""
    words = value.keys[:_LEVELS_INSPECTED].tolist()
    if not value.source or not words:
        return
    name = value.source
    on_purpose = "" if as_response else f" If these are categories, write `factor({name})`."
    dates = [word for word in words if _DATE.fullmatch(word.strip())]
    if 2 * len(dates) >= len(words):
        raise NbregError(
            f'`{name.strip("`")}` holds dates stored as text, such as "{dates[0]}". Convert it with'
            f" `pd.to_datetime`, giving the `format` that the dates are in.{on_purpose}"
        )
    numbers = sum(map(looks_like_number, words))
    measures = sum(_MEASURE.fullmatch(word.strip()) is not None for word in words)
    if 2 * numbers >= len(words) or (
        measures > _MANY_MEASURES and 2 * (numbers + measures) >= len(words)
    ):
        remedy = _number_remedy(name, value.levels)
        raise NbregError(f"`{name.strip('`')}` holds numbers stored as text, {remedy}{on_purpose}")


def refuse_respelled(value: Factor, wanted: list[str] | None = None) -> None:
    """Refuse a text column with levels that differ only in case or outer spaces.

    With `wanted`, only other spellings of those words count.
    """
    if not value.source:
        return
    seen = {folded(word): word for word in wanted or ()}
    for word in value.levels:
        key = folded(word)
        other = seen.setdefault(key, word) if wanted is None else seen.get(key, word)
        if other != word and word not in (wanted or ()):
            raise NbregError(
                f'`{value.source.strip("`")}` has "{word}", which differs from "{other}" only in case,'
                " spaces or a like detail. Spell them alike, as `.str.strip().str.lower()` does. If they really differ,"
                f" write `factor({value.source})`."
            )
