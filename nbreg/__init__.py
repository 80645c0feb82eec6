"""R's lm in a Python notebook, live.

>>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
>>> round(fit.r2, 4)
0.1648

In a notebook, `%load_ext nbreg` adds the magics `%lm`, `%%lm` and `%explore`.
"""

from nbreg import public

__all__ = public.NAMES
__getattr__ = public.load
__dir__ = public.NAMES.copy
