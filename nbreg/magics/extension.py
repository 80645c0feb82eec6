"""What `%load_ext nbreg` registers with IPython."""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core import magic
from IPython.core.interactiveshell import InteractiveShell

from nbreg import public
from nbreg.errors import NbregError, listing
from nbreg.magics import completion, slips
from nbreg.magics.display import show
from nbreg.progress import Job, tracked
from nbreg.r import lines
from nbreg.r.session import Session


class Stopped(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return ["The script was stopped."]


def _remark(session: Session, sentence: str) -> None:
    """A note on the whole cell, and so under no statement."""
    session.transcript.statement = None
    session.transcript.note(sentence)


def _remark_on_losses(session: Session) -> None:
    if names := listing(f"`{name}`" for name in session.assigned):
        _remark(session, f"The cell did not finish, so it has not assigned {names}.")


@magic.magics_class
class RegressionMagics(magic.Magics):
    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._session: Session | None = None
        # After `np <- n * p`, scripts see their `np`, and Python still has numpy.
        self._beside_modules: dict[str, Any] = {}

    @property
    def session(self) -> Session:
        """One for the notebook, so that a seed or an attached frame lasts from cell to cell."""
        if self._session is None:
            self._session = Session()
            self._session.show_progress = tracked
        return self._session

    @contextmanager
    def _cell(self, local_ns: dict[str, Any] | None) -> Iterator[Session]:
        """What ran is shown even if a later line fails. Only a whole success binds anything."""
        session = self.session
        names = self.shell.user_ns
        own = {key: each for key, each in self._beside_modules.items() if self._is_module(key)}
        with session.transaction(ChainMap(own, local_ns or {}, names), names):
            try:
                with Job():
                    yield session
                modules = {name: names[name] for name in session.assigned if self._is_module(name)}
                for name in modules:
                    _remark(session, f"`{name}` stays a module in Python. Only scripts see yours.")
            except KeyboardInterrupt:
                _remark_on_losses(session)
                raise Stopped from None
            except NbregError:
                _remark_on_losses(session)
                raise
            finally:
                show(session.transcript.outputs)
        self._beside_modules = own | {name: names[name] for name in modules}
        names.update(modules)

    def _is_module(self, name: str) -> bool:
        return inspect.ismodule(self.shell.user_ns.get(name))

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
        """
        with self._cell(local_ns) as session:
            if cell is None:
                return lines.fit(session, line)
            # The blank line stands for `%%lm`, so that line numbers are the editor's.
            session.run("\n" + cell, lines.shared_arguments(line))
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
    shell.register_magics(RegressionMagics(shell))
    slips.install(shell)
    completion.install(shell)
