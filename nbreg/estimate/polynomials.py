"""Orthogonal polynomials, for `poly` and for the contrasts of an ordered factor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError


@dataclass(frozen=True, eq=False)
class Orthogonal:
    """Polynomials orthonormal over a sample, held as their three-term recurrence.

    With x centred, norm[j] p[j+1] = (x - shift[j]) p[j] - norm[j-1] p[j-1], from a constant p[0].
    """

    centre: float
    steps: list[tuple[float, float]]  # each degree's shift and norm
    constant: float

    @classmethod
    def over(cls, sample: np.ndarray, degree: int) -> Orthogonal:
        if len(np.unique(sample[:1000])) <= degree and len(np.unique(sample)) <= degree:
            raise NbregError(
                f"A polynomial of degree {degree} needs more than {degree} different values."
            )
        centre = float(sample.mean())
        constant = len(sample) ** -0.5
        x = sample - centre
        previous, current = np.zeros(1), np.full(len(sample), constant)
        norm = 0.0
        steps = []
        for _ in range(degree):
            shift = float((x * current) @ current)
            following = (x - shift) * current - norm * previous
            norm = float(np.linalg.norm(following))
            previous, current = current, following / norm
            steps.append((shift, norm))
        return cls(centre, steps, constant)

    def at(self, values: np.ndarray) -> np.ndarray:
        x = values - self.centre
        result = np.empty((len(self.steps), len(values)))
        previous, current = np.zeros(1), np.full(1, self.constant)
        previous_norm = 0.0
        for degree, (shift, norm) in enumerate(self.steps):
            result[degree] = ((x - shift) * current - previous_norm * previous) / norm
            previous, current = current, result[degree]
            previous_norm = norm
        return result.T
