"""The experiments that come with nbreg. Each is a script in `scripts/`."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

from nbreg.errors import own_call
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.live.script import heading

# In the order of a course.
NAMES = (
    "sampling_variation",
    "non_normal_errors",
    "omitted_variable",
    "bad_control",
    "multicollinearity",
    "measurement_error",
    "serial_correlation",
    "clustered_errors",
    "weak_instruments",
    "fixed_or_random_effects",
    "staggered_adoption",
    "spurious_regression",
    "power",
)


class Scripts(dict[str, str]):
    """Names to scripts. It displays as a list of what each one shows."""

    def _table(self) -> Table:
        rows = [Row(name, [Cell(heading(script).title)]) for name, script in self.items()]
        note = "Open one by its name: " + own_call('experiment("omitted_variable")') + "."
        return Table(["Name", "Topic"], rows, notes=[note])

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


@cache
def _read(name: str) -> str:
    return (files("nbreg.teach") / "scripts" / f"{name}.R").read_text(encoding="utf-8")


def experiments() -> Scripts:
    """The ready-made experiments, as a dictionary from name to script.

    >>> print(nbreg.experiments()["power"].splitlines()[-1])
    truth(treated = effect, "(Intercept)" = 0)
    """
    return Scripts({name: _read(name) for name in NAMES})
