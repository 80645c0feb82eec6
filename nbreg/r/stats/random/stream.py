"""R's default stream of uniforms: the Mersenne Twister, with normals by inversion."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from nbreg.estimate.distributions import normal_quantiles

# The draw that begins at each place, and how many uniforms it takes: 0 where there is none.
Table: TypeAlias = tuple[Any, bytes]

_WORDS = 624  # in the twister's state
_WARM_UP = 51  # steps of the seeding generator before the first word
_BATCH = 2048
_NORMAL_CELLS = 2.0**27
_FIRST_WINDOW = 1024  # uniforms. Each window is twice the last, since a loop goes on drawing
_LARGEST_WINDOW = 8192
_FEW_NORMALS = 128  # taken from a window at once
_WORTH_A_TABLE = 400  # draws from one distribution, in this window or the last
_LOG_2 = math.log(2)
# Partial sums of (log 2)^k / k!, which rise to 1. The 11th is nearer to it than any uniform.
_EXPONENTIAL_STEPS = np.cumsum([_LOG_2**k / math.factorial(k) for k in range(1, 12)])
_MOST_USED = len(_EXPONENTIAL_STEPS) + 2  # uniforms, by one draw


def _state(seed: int) -> np.ndarray:
    """The twister's words come from the congruential generator x -> 69069 x + 1 (mod 2^32)."""
    words = []
    for _ in range(_WARM_UP + _WORDS):
        seed = (69069 * seed + 1) % 2**32
        words.append(seed)
    return np.array(words[_WARM_UP:], dtype=np.uint32)


def _normals(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One uniform has too few bits for the tails, so a second fills in below the 27th."""
    cells = np.floor(first * _NORMAL_CELLS)
    cells += second
    cells *= 1 / _NORMAL_CELLS
    return normal_quantiles(cells)


class Rejection(Protocol):
    """A sampler whose first proposal, from a normal and the uniform after it, mostly stands."""

    def draw(self, stream: Stream) -> float: ...

    def first_tries(
        self, normals: np.ndarray, uniforms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The proposals, and the uniforms that each uses up: 0 where it doesn't stand."""


class _Normals(dict[int, np.ndarray]):
    """Each takes two uniforms, so those from even places (0) and from odd ones (1) are apart."""

    def __init__(self, uniforms: np.ndarray) -> None:
        self._uniforms = uniforms

    def __missing__(self, first: int) -> np.ndarray:
        made = _normals(self._uniforms[first:-1:2], self._uniforms[first + 1 :: 2])
        return self.setdefault(first, made)


class _Window:
    """The draw that would begin at each of the next uniforms, for samplers that take one at a time.

    Making them all at once is quicker than making only those that turn out to be needed.
    """

    def __init__(self, uniforms: np.ndarray, size: int, last: _Window | None = None) -> None:
        self.size = size
        self._uniforms = uniforms  # with enough beyond `size` to finish any draw
        self.normals = _Normals(uniforms[: size + 2 * _FEW_NORMALS + 1])
        self._asked = Counter(dict.fromkeys(last._tables if last else (), _WORTH_A_TABLE))
        self._tables: dict[Rejection, Table] = {}

    def _table(self, draws: np.ndarray, lengths: np.ndarray) -> Table:
        """The lengths end in zeros, where a draw would begin beyond the window."""
        return draws.data, lengths.astype(np.uint8).tobytes() + bytes(_MOST_USED)

    @cached_property
    def every_normal(self) -> Sequence[float]:
        """A memoryview gives Python's numbers, with no list of them all."""
        both = [self.normals[first][: self.size // 2] for first in range(2)]
        return cast(Sequence[float], np.column_stack(both).ravel().data)

    def first_tries(self, sampler: Rejection, count: int) -> Table | None:
        """None until enough draws have been asked of this sampler."""
        if sampler not in self._tables:
            self._asked[sampler] += count
            if self._asked[sampler] < _WORTH_A_TABLE:
                return None
            normals = np.asarray(self.every_normal)
            tries = sampler.first_tries(normals, self._uniforms[2 : self.size + 2])
            self._tables[sampler] = self._table(*tries)
        return self._tables[sampler]

    @cached_property
    def exponentials(self) -> Table:
        """Algorithm SA of Ahrens and Dieter (1972), and how many uniforms each draw uses up."""
        fraction, exponent = np.frexp(self._uniforms[: self.size])
        whole = -exponent * _LOG_2  # log 2 for each leading zero bit
        rest = 2 * fraction - 1
        # Past the first step, the rest gives way to the least of one more uniform than steps.
        steps = np.searchsorted(_EXPONENTIAL_STEPS, rest)
        least = self._uniforms[1 : self.size + 1].copy()
        places = np.flatnonzero(steps)
        for step in range(1, steps.max() + 1):
            places = places[steps[places] >= step]
            least[places] = np.minimum(least[places], self._uniforms[places + step + 1])
        draws = whole + np.where(steps, least * _LOG_2, rest)
        return self._table(draws, np.where(steps, steps + 2, 1))


class Stream:
    """Uniforms are made ahead, so that a sampler can look at many and use up only some."""

    def __init__(self, seed: int | None = None) -> None:
        self.rounds = False  # whether `sample` rounds a uniform down, as it did before R 3.6
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self.seeded = seed is not None
        self._twister = np.random.MT19937()
        if seed is not None:
            self._twister.state = {
                "bit_generator": "MT19937",
                "state": {"key": _state(seed), "pos": _WORDS},
            }
        self._start = self._twister.state
        self._made = 0
        self._ahead = np.empty(0)
        self._used = 0
        self._window = _Window(self._ahead, 0)
        self._window_start = 0  # counted as `_used` is

    def copy(self) -> Stream:
        """The twister changes in place, and all else is replaced."""
        twin = copy.copy(self)
        twin._twister = copy.deepcopy(self._twister)
        return twin

    def as_in_r(self) -> np.ndarray:
        """`.Random.seed`: the kinds of generator, the place in the twister's words, and those."""
        twister = np.random.MT19937()
        twister.state = self._start
        twister.random_raw(self._made - len(self._ahead) + self._used, output=False)
        state = twister.state["state"]
        return np.append([403 if self.rounds else 10403, state["pos"]], state["key"].view(np.int32))

    def peek(self, count: int) -> np.ndarray:
        """The next uniforms, which stay in the stream."""
        lacking = self._used + count - len(self._ahead)
        if lacking > 0:
            words = self._twister.random_raw(max(lacking, _BATCH))
            self._made += len(words)
            left = self._ahead[self._used :]
            self._ahead = np.empty(len(left) + len(words))
            self._ahead[: len(left)] = left
            fresh = np.multiply(words.view(np.int64), 2.0**-32, out=self._ahead[len(left) :])
            if not fresh.min():
                fresh[words == 0] = 2.0**-33  # half a step
            self._window_start -= self._used
            self._used = 0
        return self._ahead[self._used : self._used + count]

    def skip(self, count: int) -> None:
        self._used += count

    def uniforms(self, count: int) -> np.ndarray:
        values = self.peek(count)
        self._used += count
        return values

    def uniform(self) -> float:
        if self._used == len(self._ahead):
            self.peek(1)
        self._used += 1
        return self._ahead.item(self._used - 1)

    def normals(self, count: int) -> np.ndarray:
        if count <= _FEW_NORMALS:
            at = self._used - self._window_start
            if at >= self._window.size:
                at = self._place_in_window()
            self._used += 2 * count
            first = at // 2
            return self._window.normals[at - 2 * first][first : first + count]
        pairs = self.uniforms(2 * count)
        return _normals(pairs[::2], pairs[1::2])

    def _place_in_window(self) -> int:
        if self._used - self._window_start >= self._window.size:
            size = min(max(2 * self._window.size, _FIRST_WINDOW), _LARGEST_WINDOW)
            uniforms = self.peek(size + max(_MOST_USED, 2 * _FEW_NORMALS + 1))
            self._window = _Window(uniforms, size, self._window)
            self._window_start = self._used
        return self._used - self._window_start

    def normal(self) -> float:
        at = self._used - self._window_start
        if at >= self._window.size:
            at = self._place_in_window()
        self._used += 2
        return self._window.every_normal[at]

    def _follow(self, table: Table, result: list[float], count: int) -> None:
        """Add the table's draws, each from where the last ended, until one is not there."""
        draws, lengths = table
        at = self._used - self._window_start
        for _ in range(count - len(result)):
            length = lengths[at]
            if not length:
                break
            result.append(draws[at])
            at += length
        self._used = self._window_start + at

    def draws(self, sampler: Rejection, count: int) -> np.ndarray:
        result: list[float] = []
        while len(result) < count:
            self._place_in_window()
            table = self._window.first_tries(sampler, count - len(result))
            if table is None:
                result += [sampler.draw(self) for _ in range(count - len(result))]
                break
            self._follow(table, result, count)
            if len(result) < count:
                result.append(sampler.draw(self))
        return np.array(result, dtype=float)

    def exponentials(self, count: int) -> np.ndarray:
        result: list[float] = []
        while len(result) < count:
            self._place_in_window()
            self._follow(self._window.exponentials, result, count)
        return np.array(result)

    def exponential(self) -> float:
        at = self._place_in_window()
        draws, lengths = self._window.exponentials
        self._used += lengths[at]
        return float(draws[at])
