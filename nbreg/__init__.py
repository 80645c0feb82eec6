"""R's lm in a Python notebook, live.

>>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
>>> round(fit.r2, 4)
0.1648

In a notebook, `%load_ext nbreg` adds the magics `%lm`, `%%lm` and `%explore`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbreg.data import dataset, datasets
    from nbreg.errors import NbregError
    from nbreg.inference.comparison import compare
    from nbreg.inference.diagnostics import breusch_pagan, chow, reset, vif, white
    from nbreg.inference.effects import margins
    from nbreg.inference.equations import equation
    from nbreg.inference.hypotheses import hypothesis
    from nbreg.inference.instruments import first_stage, sargan, wu_hausman
    from nbreg.inference.serial import breusch_godfrey, durbin_watson
    from nbreg.inference.variance_tables import anova
    from nbreg.magics.extension import load_ipython_extension
    from nbreg.model.fit import Fit, lm
    from nbreg.model.testing import Test
    from nbreg.plots.figures import plot
    from nbreg.teach.derivation import steps
    from nbreg.teach.optimisation import optim
    from nbreg.widgets.by_hand import by_hand
    from nbreg.widgets.explorer import explore
    from nbreg.widgets.simulator import simulate

# Each module loads at first use, so that a script which only fits never loads matplotlib or IPython.
_HOMES = {
    "data": ["dataset", "datasets"],
    "errors": ["NbregError"],
    "inference.comparison": ["compare"],
    "inference.diagnostics": ["breusch_pagan", "chow", "reset", "vif", "white"],
    "inference.effects": ["margins"],
    "inference.equations": ["equation"],
    "inference.hypotheses": ["hypothesis"],
    "inference.instruments": ["first_stage", "sargan", "wu_hausman"],
    "inference.serial": ["breusch_godfrey", "durbin_watson"],
    "inference.variance_tables": ["anova"],
    "magics.extension": ["load_ipython_extension"],
    "model.fit": ["Fit", "lm"],
    "model.testing": ["Test"],
    "plots.figures": ["plot"],
    "teach.derivation": ["steps"],
    "teach.optimisation": ["optim"],
    "widgets.by_hand": ["by_hand"],
    "widgets.explorer": ["explore"],
    "widgets.simulator": ["simulate"],
}

__all__ = [
    "Fit", "NbregError", "Test", "anova", "breusch_godfrey", "breusch_pagan", "by_hand", "chow", "compare",
    "dataset", "datasets", "durbin_watson", "equation", "explore", "first_stage", "hypothesis", "lm",
    "load_ipython_extension", "margins", "optim", "plot", "reset", "sargan", "simulate", "steps", "vif",
    "white", "wu_hausman",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"nbreg.{home}"), name))
        raise AttributeError(f"module 'nbreg' has no attribute {name!r}")
