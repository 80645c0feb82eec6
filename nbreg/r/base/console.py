"""Printing and its settings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from nbreg.design.contrasts import CONTRASTS, USUAL_CONTRASTS, Contrasts
from nbreg.errors import Lacking, NbregError, one_of
from nbreg.r.base.files import put
from nbreg.r.base.printing import Style
from nbreg.r.base.text import words_of
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named, named_list
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, described
from nbreg.runtime.parameters import Looks
from nbreg.runtime.session import Setting
from nbreg.runtime.sizes import joined, limited
from nbreg.runtime.values import Factor, text
from nbreg.runtime.vectors import is_factor, level_codes, stripped


def _checked_digits(digits: int) -> int:
    if not 1 <= digits <= 22:
        raise NbregError("`digits` runs from 1 to 22.")
    return digits


_LAYOUT = (
    "na.print", "zero.print", "print.gap", "right", "justify", "width", "max", "max.levels", "n",
    "useSource", "showEnv", "calendar", "signif.stars", "signif.legend", "topn", "nrows", "class",
    "vp", "newpage",
)  # fmt: skip


@function("print", ignore=_LAYOUT, invisible=True)
def print_(
    context: Context,
    x: object,
    digits: int | None = None,
    quote: bool = True,
    *,
    row_names: bool = True,
    **options: Looks,
) -> object:
    if context.session.library.method_for("print.xtable", x):
        return context.call("print.xtable", x, **options)
    if options:  # a package's `print` may take one that changes a value
        name, given = next(iter(options.items()))
        raise Lacking(f"nbreg's `print` has no argument `{name}`. Leave it out.", given.place)
    style = context.state(Style)
    usual = replace(style)
    style.digits = _checked_digits(style.digits if digits is None else digits)
    style.quote = quote
    style.row_names = row_names
    try:
        context.session.show(x, digits)
    finally:
        vars(style).update(vars(usual))
    return x


@function("View", "view", invisible=True)
def view(context: Context, x: object, title: object = None) -> object:
    return print_(context, x)


@function("fix", "edit", invisible=True)
def fix(context: Context, x: object) -> object:
    context.note(f"nbreg has no editor, so `{context.name}` only shows the value.")
    return print_(context, x)


@function("noquote", invisible=True)
def noquote(context: Context, obj: object) -> object:
    return print_(context, obj, quote=False)


def _pieces(thing: object, style: Style) -> list[str]:
    if isinstance(thing, RList | RFrame):
        if isinstance(thing, RFrame) and len(thing) != 1:
            raise NbregError(f"`cat` writes vectors, and this is {described(thing)}. Use `print`.")
        items = thing.items if isinstance(thing, RList) else [value for _, value in thing.items()]
        return [piece for item in items for piece in _pieces(as_atomic(item), style)]
    value = stripped(as_atomic(thing))
    value = level_codes(value) if is_factor(value) else value
    if isinstance(value, Factor) or value.kind == "logical":
        return words_of(value)
    return [
        format_numbers(number, style.digits, penalty=style.scipen)[0]
        for number in value.values.reshape(-1, 1)
    ]


@function("cat", invisible=True)
def cat(
    context: Context,
    *things: object,
    sep: str = " ",
    fill: bool = False,
    file: str = "",
    append: bool = False,
) -> None:
    style = context.state(Style)
    pieces = [piece for thing in things for piece in _pieces(thing, style)]
    written = joined(pieces, sep)
    ends_line = "\n" in sep or (fill and not written.endswith("\n"))
    put(context, file, written + "\n" if ends_line else written, append)


@function("writeLines", invisible=True)
def write_lines(context: Context, text: list[str], con: str = "", sep: str = "\n") -> None:
    put(context, con, "".join(limited(f"{line}{sep}" for line in text)))


def message_of(things: tuple[object, ...]) -> str:
    return joined([word for thing in things for word in words_of(thing)])


@function("message", ignore=["appendLF"], invisible=True)
def message(context: Context, *things: object) -> None:
    context.write(message_of(things) + "\n")


@function("warning", ignore=["call."], invisible=True)
def warning(context: Context, *things: object) -> None:
    context.note(message_of(things) or "The script gave a warning.")


@dataclass
class Coding(Setting):
    """How the next model codes its factors."""

    contrasts: Contrasts = USUAL_CONTRASTS


def _checked_contrasts(names: list[str]) -> Contrasts:
    if len(names) != 2:
        raise NbregError(
            '`contrasts` names two codings, as in `c("contr.sum", "contr.poly")`: one for'
            " unordered factors, and one for ordered."
        )
    unordered, ordered = (one_of("contrasts", name, CONTRASTS) for name in names)
    return unordered, ordered


# Any name can be an option. Of R's own and the packages', these would change a value.
_SETTINGS = ("OutDec", "ts.eps", "dplyr.legacy_locale", "marginaleffects_numDeriv")


@function("options", ignore="*", lacks=_SETTINGS, invisible=True)
def options(
    context: Context,
    *saved: object,
    digits: int | None = None,
    scipen: float | None = None,
    width: int | None = None,
    contrasts: list[str] | None = None,
    na_action: object = None,
) -> RList:
    """Gives the earlier values of those that it sets, and takes such a list to set them again."""
    if na_action is not None and "na.omit" not in (
        words_of(na_action) if isinstance(na_action, Factor) else repr(na_action)
    ):
        raise NbregError("nbreg's `na.action` is always `na.omit`. Leave the option out.")
    style = context.state(Style)
    coding = context.state(Coding)
    earlier = {name: getattr(style, name) for name in ("digits", "scipen", "width")}
    earlier["contrasts"] = named(text(coding.contrasts), ["unordered", "ordered"])
    changed = [each.name for each in context.arguments] if context.arguments else list(earlier)
    for settings in saved:
        if isinstance(settings, RList) and settings.names:
            context.call("options", **dict(zip(settings.names, settings.items, strict=True)))
            changed += settings.names
        elif isinstance(settings, Factor):
            changed += words_of(settings)
    if contrasts is not None:
        coding.contrasts = _checked_contrasts(contrasts)
    if digits is not None:
        style.digits = _checked_digits(digits)
    if scipen is not None:
        style.scipen = scipen
    if width is not None:
        style.width = max(width, 20)
    return named_list({name: value for name, value in earlier.items() if name in changed})


@function("getOption")
def get_option(context: Context, x: Literal["digits", "scipen", "width", "contrasts"]) -> object:
    return context.call("options", x).get(x)


@function("txtProgressBar", "setTxtProgressBar", ignore="*", invisible=True)
def progress_bar(*settings: object) -> RList:
    """A long loop shows its own progress."""
    return RList([], None, {"class": ("txtProgressBar",)})


@method("close", "txtProgressBar", invisible=True)
def close_bar(con: RList) -> None:
    """It has nothing open."""
