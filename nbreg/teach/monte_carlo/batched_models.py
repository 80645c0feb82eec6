"""A script's models in many samples at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nbreg.estimate.batch import Basis, Batch
from nbreg.estimate.variance_models import Pilot
from nbreg.model.schemes import Scheme


def estimated_weights(
    scheme: Scheme, codes: np.ndarray, y: np.ndarray, columns: Sequence[np.ndarray], ols: Batch
) -> np.ndarray:
    """NaN where the scheme gives no variance. `columns` include a constant or an effect."""

    def explain(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        if rows is None:
            return ols.basis.fitted(values)
        return Basis(columns, rows.astype(float), ols.basis.effect).fitted(values)

    return np.asarray(1 / scheme.variances(Pilot(y - ols.resid, ols.resid, explain), codes))
