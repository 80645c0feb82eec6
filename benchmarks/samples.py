"""The frames that are timed. Each is seeded by its size."""

import numpy as np
import pandas as pd
from timing import scaled

import nbreg


def bundled(name):
    data = nbreg.dataset(name)
    data.attrs = {}  # pandas would copy the labels at each of the peers' steps
    return data


def summed(columns):
    return " + ".join(f"x{at}" for at in range(columns))


def simulated(rows, columns, groups=0):
    rows = scaled(rows)
    random = np.random.default_rng(rows + columns)
    data = pd.DataFrame({f"x{at}": random.normal(size=rows) for at in range(columns)})
    data["y"] = data.sum(axis=1) + random.normal(size=rows)
    return data.assign(g=random.integers(0, min(groups, rows // 20), rows)) if groups else data


def with_outcomes(data):
    """A 0/1 response and a count, from y."""
    random = np.random.default_rng(len(data))
    signal = (data.y - data.y.mean()) / data.y.std()
    yes = random.logistic(size=len(data)) < signal
    return data.assign(yes=yes.astype(int), count=random.poisson(np.exp(signal / 2)))


def trends(rows, levels):
    """Powers of the year are nearly collinear."""
    data = simulated(rows, 1, levels)
    return data.assign(year=np.random.default_rng(1).integers(1950, 2021, len(data)))


def workers(people, years, firms):
    """A tenth of the rows lie in another firm than the worker's own."""
    people = scaled(people)
    data = simulated(people * years, 3).iloc[: people * years]
    random = np.random.default_rng(people)
    firms = min(firms, people // 10)
    worker = np.arange(len(data)) // years
    firm = random.integers(0, firms, people)[worker]
    firm = np.where(random.random(len(data)) < 0.1, random.integers(0, firms, len(data)), firm)
    return data.assign(worker=worker, firm=firm, year=np.arange(len(data)) % years)


def panel(rows, periods):
    data = simulated(rows, 4)
    unit, period = np.divmod(np.arange(len(data)), periods)
    effects = np.random.default_rng(0).normal(size=len(data))
    return data.assign(id=unit, t=period, y=data.y + effects[unit])


def series(rows):
    data = simulated(rows, 4)
    noise = pd.Series(np.random.default_rng(0).normal(size=len(data))).ewm(alpha=0.3).mean()
    return data.assign(t=np.arange(len(data)), y=data.y + 5 * noise)


def awkward(rows):
    """Correlated regressors on scales from 0.001 to 100,000, far from zero."""
    rows = scaled(rows)
    random = np.random.default_rng(rows)
    common, noise = random.normal(size=(2, rows))
    near = [common + 0.1 * random.normal(size=rows) + 50 for _ in range(5)]
    data = pd.DataFrame({f"x{at}": each * 10.0 ** (2 * at - 3) for at, each in enumerate(near)})
    firm = random.integers(0, rows // 20, rows)
    z = random.normal(size=rows)
    data = data.assign(
        x5=z + noise / 2,
        z=z,
        firm=firm,
        year=random.integers(0, 20, rows),
        w=random.uniform(0.1, 5, rows),
        text=[f"city {at}" for at in random.integers(0, 40, rows)],
        half=firm % 2,
        gappy=np.where(random.random(rows) < 0.1, np.nan, z),
    )
    return with_outcomes(data.assign(y=common + data.x5 + firm % 7 + noise * data.w**-0.5))
