"""The distributions that do without scipy.stats agree with it, at the ends of their ranges too."""

import itertools

import numpy as np
import pytest
from scipy import stats

from nbreg.r.stats.probability import Distribution, _short_cuts

VALUES = [-np.inf, -2, 0, 1e-12, 0.03, 0.5, 0.975, 1, 3, 7.5, 40, 900, np.inf, np.nan]
DF = [-1, 0, 0.5, 1, 2, 9, 3000, np.inf, np.nan]
PARAMETERS = {
    "norm": [[0, -3], [-1, 0, 1, 2.5]],
    "logistic": [[0, -3], [-1, 0, 1, 2.5]],
    "uniform": [[0, -3], [-1, 0, 1, 2.5]],
    "poisson": [DF],
    "t": [DF[:-2]],
    "chi2": [DF],
    "f": [DF, DF[:-2]],
    "binom": [[0, 3, 40, 900, 5000, 2.5], [0, 1e-9, 0.3, 0.5, 1, 2]],
}


@pytest.mark.parametrize(("name", "method"), list(_short_cuts()))
@np.errstate(all="ignore")
def test_as_in_scipy_stats(name, method):
    for given in itertools.product(*PARAMETERS[name]):
        parameters = [np.array([each], float) for each in given]
        theirs = getattr(getattr(stats, name), method)(VALUES, *parameters)
        own = Distribution(name, *parameters)
        ours = np.ravel([own.compute(method, np.array([x], float)) for x in VALUES])
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-15, err_msg=str(given))
