"""What `%load_ext nbreg` registers with IPython."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core import magic
from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from nbreg.errors import NbregError, Place, did_you_mean
from nbreg.language.parser import parse_arguments, parse_script
from nbreg.language.syntax import Argument, Call
from nbreg.magics.completion import completions
from nbreg.magics.script import Names, Script
from nbreg.magics.verbs import VERBS
from nbreg.magics.workspace import Workspace
from nbreg.model.spec import OPTIONS

_SHARED = ("data", *OPTIONS)


class MagicError(NbregError):
    """IPython shows its message in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except NbregError as error:
        raise MagicError(error.message, error.place) from None


def _arguments(line: str) -> tuple[Argument, ...]:
    return parse_arguments(line.rstrip().removesuffix(";"))


def _run_line(verb: str, line: str, workspace: Workspace) -> object:
    if assigned := re.match(r"\s*(\w+)\s*<-", line):
        raise NbregError(
            f"To keep the result, write `{assigned[1]} = %{verb} ...`, or use `<-` in a `%%lm` cell."
        )
    arguments = _arguments(line)
    if verb == "lm" and not arguments:
        raise NbregError("`%lm` needs a formula, as in `%lm wage ~ educ, data = wage1`.")
    node = Call(verb, arguments, place=Place(line, 0, len(line)))
    if (
        verb == "lm"
        and len(arguments) == 1
        and isinstance(whole := arguments[0].value, Call)
        and whole.function in ("lm", "feols")
    ):
        node = whole
    return Script(Names(workspace), VERBS).evaluate(node)


def _shared_arguments(line: str) -> tuple[Argument, ...]:
    arguments, seen = _arguments(line), set[str]()
    for argument in arguments:
        name = argument.name or ("data" if "~" not in argument.text else "")
        if name not in _SHARED or name in seen:
            advice = (
                did_you_mean(name, set(_SHARED) - seen) or " Put the models on the lines below."
            )
            raise NbregError(
                f"The first line of `%%lm` takes {', '.join(_SHARED)}, each once.{advice}",
                argument.place,
            )
        seen.add(name)
    return arguments


@magic.magics_class
class RegressionMagics(magic.Magics):
    shell: InteractiveShell

    @magic.no_var_expand
    @magic.needs_local_scope
    @magic.line_cell_magic
    def lm(
        self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None
    ) -> object:
        """Fit a linear model. What follows `%lm` is the argument list of R's `lm`.

        ::

            %lm wage ~ educ, data = wage1
            fit = %lm log(wage) ~ educ + I(exper^2), data = wage1, subset = female == 1, vcov = "HC1"

        `%%lm` runs the model part of an R script. Arguments on its first line go to every model::

            %%lm data = wage1
            ols <- wage ~ educ + exper
            wls <- update(ols, weights = fgls())
            compare(OLS = ols, WLS = wls)
        """
        workspace = Workspace(local_ns or {}, self.shell.user_ns)
        with _short_errors():
            if cell is None:
                return _run_line("lm", line, workspace)
            # The blank line stands for `%%lm`, so that line numbers are the editor's.
            shown = Script(Names(workspace), VERBS, _shared_arguments(line)).run(
                parse_script("\n" + cell)
            )
        self.shell.user_ns.update(workspace.staged)
        for thing in shown:
            display(thing)
        return None

    @magic.no_var_expand
    @magic.needs_local_scope
    @magic.line_magic
    def explore(self, line: str, local_ns: dict[str, Any] | None = None) -> object:
        """Open the live explorer on a model, a fit or a frame. It takes the arguments of `%lm`.

        ::

            %explore wage ~ educ, data = wage1
            view = %explore wage ~ educ * female, data = wage1, colour = female
        """
        with _short_errors():
            return _run_line("explore", line, Workspace(local_ns or {}, self.shell.user_ns))


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register `%lm`, `%%lm` and `%explore`. IPython calls this for `%load_ext nbreg`."""

    @context_matcher(identifier="nbreg", priority=100)  # type: ignore[untyped-decorator]
    def complete(context: CompletionContext) -> Any:
        found = completions(
            Workspace(shell.user_ns),
            context.full_text,
            context.line_with_cursor,
            context.cursor_position,
        )
        if found is None:
            return {"completions": []}
        matches = [SimpleCompletion(name, type=kind) for name, kind in found[1].items()]
        return {"completions": matches, "matched_fragment": found[0], "suppress": True}

    shell.register_magics(RegressionMagics)
    matchers = shell.Completer.custom_matchers
    matchers[:] = [
        *(each for each in matchers if getattr(each, "matcher_identifier", "") != "nbreg"),
        complete,
    ]
