"""What `%load_ext nbreg` registers with IPython."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core import magic
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from nbreg import public
from nbreg.errors import NbregError, listing, speaking_r
from nbreg.magics import completion, slips, stray_r
from nbreg.progress import Job, tracked
from nbreg.r import lines
from nbreg.r.session import ScriptSession
from nbreg.r.transcript import as_shown
from nbreg.r.workspace import stays_in_python

_SESSION = "_nbreg_session"
# Most cells have none of these, and need not load the widgets to find that out.
_MAY_BE_LIVE = re.compile(r"\b(slider|choice|checkbox|variables?|manipulate|truth)\s*\(")


class Stopped(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return ["The script was stopped."]


def _remark(session: ScriptSession, sentence: str) -> None:
    """A note on the whole cell, and so under no statement."""
    session.transcript.statement = None
    session.transcript.note(sentence)


def _remark_on_losses(session: ScriptSession) -> None:
    if names := listing(f"`{name}`" for name in session.workspace.variables):
        _remark(session, f"The cell did not finish, so it has not assigned {names}.")


def _remark_on_pythons_names(session: ScriptSession, names: dict[str, Any]) -> None:
    for name in session.workspace.variables:
        if stays_in_python(name, names):
            kind = "a module" if name in names else "a builtin"
            _remark(session, f"`{name}` stays {kind} in Python. Only scripts see yours.")


@magic.magics_class
class RegressionMagics(magic.Magics):
    shell: InteractiveShell

    @property
    def session(self) -> ScriptSession:
        """One for the notebook. It is kept among the variables, so that `%reset` ends it too."""
        names = self.shell.user_ns
        if _SESSION not in names:
            names[_SESSION] = ScriptSession()
            names[_SESSION].show_progress = tracked
            names[_SESSION].reaches_files = True
        session: ScriptSession = names[_SESSION]
        return session

    @contextmanager
    def _cell(self, local_ns: dict[str, Any] | None) -> Iterator[ScriptSession]:
        """What ran is shown even if a later line fails. Only a whole success binds anything."""
        session = self.session
        names = self.shell.user_ns
        with speaking_r(), session.transaction(ChainMap(local_ns or {}, names), names):
            try:
                with Job():
                    yield session
                _remark_on_pythons_names(session, names)
            except KeyboardInterrupt:
                _remark_on_losses(session)
                raise Stopped from None
            except NbregError:
                _remark_on_losses(session)
                raise
            finally:
                for thing in as_shown(session.transcript.outputs):
                    display(thing)

    @magic.no_var_expand
    @magic.needs_local_scope
    @magic.line_cell_magic
    def lm(
        self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None
    ) -> object:
        """Fit a model. What follows `%lm` is the argument list of R's `lm`.

        ::

            %lm wage ~ educ, data = wage1
            fit = %lm log(wage) ~ educ + I(exper^2), data = wage1, subset = female == 1

        `%%lm` runs an R script. Arguments on its first line go to every model::

            %%lm data = wage1
            ols <- wage ~ educ + exper
            wls <- update(ols, weights = fgls())
            compare(OLS = ols, WLS = wls)

        A control in place of a value makes the line or the cell live::

            %lm wage ~ poly(exper, slider(2, 1, 6)), data = wage1, vcov = choice("iid", "HC1")
        """
        with self._cell(local_ns) as session:
            source = f"%lm {line}" if cell is None else f"{f'%%lm {line}'.rstrip()}\n{cell}"
            if _MAY_BE_LIVE.search(source):
                from nbreg.widgets.live import of_magic

                if widget := of_magic(source, session):
                    return widget
            if cell is None:
                return session.value([lines.statement(line)])
            # The blank line stands for `%%lm`, so that line numbers are the editor's.
            script = "\n" + cell
            slips.require_script(script)
            session.run(script, lines.shared_arguments(line))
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
        with self._cell(local_ns) as session:
            return lines.explore(session, line)

    @magic.no_var_expand
    @magic.line_cell_magic
    def experiment(self, line: str, cell: str | None = None) -> object:
        """Run the cell as a live Monte Carlo. The first line takes `reps`, `seed` and sliders.

        ::

            %%experiment reps = 500
            n <- slider(50, 10, 500)
            x <- rnorm(n)
            y <- 2 * x + rnorm(n)
            ols <- lm(y ~ x)
            truth(x = 2)
        """
        if cell is None:
            raise NbregError("Write `%%experiment`, with two signs, and the script below it.")
        with self._cell(None) as session:
            options = lines.named_values(session, line)
            return public.load("experiment")(cell, **options)


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register `%lm`, `%%lm`, `%explore` and `%%experiment`, as `%load_ext nbreg` does."""
    shell.user_ns.pop(_SESSION, None)
    shell.register_magics(RegressionMagics(shell))
    slips.install(shell)
    stray_r.Watch.install(shell)
    completion.install(shell)
