"""Raising and catching errors."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from nbreg.errors import NbregError
from nbreg.r.base.console import message_of
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import text


class StoppedError(NbregError):
    """The script's own `stop`."""


@function("stop", ignore=["call."])
def stop(*things: object) -> None:
    if len(things) == 1 and isinstance(things[0], RList) and "error" in class_of(things[0]):
        things = (things[0].get("message"),)
    raise StoppedError(message_of(things) or "The script stopped itself.")


def _caught(context: Context, error: NbregError) -> RList:
    # R may have had an answer where nbreg refuses, so a handler must not hide that.
    if not isinstance(error, StoppedError):
        context.note(f"`{context.name}` caught this: {error.message}")
    classes = ("simpleError", "error", "condition")
    return named_list({"message": error.message, "call": None}, {"class": classes})


@function("tryCatch")
def try_catch(
    context: Context,
    expr: Promise,
    *,
    error: Callback | None = None,
    warning: Promise | None = None,
    finally_: Promise | None = None,
) -> Any:
    if warning is not None:
        raise NbregError(
            "nbreg raises none of R's warnings, so `warning` would miss them. Leave it out.",
            warning.place,
        )
    try:
        return context.passed_on(expr)
    except NbregError as trouble:
        if error is None:
            raise
        return context.passed_on(error(_caught(context, trouble)))
    finally:
        if finally_ is not None:
            hidden = context.session.hides_result
            finally_.value  # noqa: B018
            context.session.hides_result = hidden


@function("try")
def try_(context: Context, expr: Promise, silent: bool = False) -> Any:
    try:
        return context.passed_on(expr)
    except NbregError as trouble:
        report = f"Error : {trouble.message}\n"
        if silent:
            _caught(context, trouble)
        else:
            context.write(report)
        return context.invisible(replace(text([report]), attributes={"class": ("try-error",)}))


@method("conditionMessage", "condition")
def condition_message(c: RList) -> Any:
    return c.get("message")


@method("print", "condition")
def print_condition(x: RList) -> str:
    return f"<simpleError: {message_of((x.get('message'),))}>"
