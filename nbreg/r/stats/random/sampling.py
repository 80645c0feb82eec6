"""Positions drawn from a population, counted from 0."""

from __future__ import annotations

from operator import length_hint

import numpy as np

from nbreg.r.stats.random.stream import Stream

_CHUNK_BITS = 16  # taken from each uniform
_HUGE_POPULATION = 10_000_000
_MOST_AT_ONCE = 4096  # candidates
_SPARSE = 100


def _candidates(stream: Stream, population: int, count: int) -> tuple[np.ndarray, int]:
    """The stream's next whole numbers below a power of two, and the uniforms that each takes."""
    bits = (population - 1).bit_length()
    width = bits // _CHUNK_BITS + 1
    chunks = (stream.peek(count * width) * 2.0**_CHUNK_BITS).astype(np.int64)
    numbers = chunks[::width]
    for column in range(1, width):
        numbers = (numbers << _CHUNK_BITS) | chunks[column::width]
    return numbers & (2**bits - 1), width


def with_replacement(stream: Stream, population: int, size: int) -> np.ndarray:
    """Candidates beyond the population are rejected, which keeps the chances exactly equal."""
    if stream.rounds:
        return np.asarray(population * stream.uniforms(size), dtype=np.int64)
    parts = [np.empty(0, dtype=np.int64)]
    while size:
        numbers, width = _candidates(stream, population, 2 * size + 8)
        accepted = (numbers < population).nonzero()[0][:size]
        size -= len(accepted)
        stream.skip(width * (len(numbers) if size else int(accepted[-1]) + 1))
        parts.append(numbers[accepted])
    return np.concatenate(parts)


def _shrinking(stream: Stream, population: int, size: int) -> list[int]:
    """One draw below each of population, population - 1, and so on."""
    if stream.rounds:
        return list(((population - np.arange(size)) * stream.uniforms(size)).astype(int).tolist())
    draws: list[int] = []
    end = population - size
    while population > end:
        numbers, width = _candidates(
            stream, population, min(2 * (population - end) + 8, _MOST_AT_ONCE)
        )
        # One batch of candidates serves until each takes a uniform fewer.
        floor = max(end, 2 ** (_CHUNK_BITS * (width - 1)) // 2)
        unused = iter(numbers.tolist())
        while population > floor and length_hint(unused):
            power = 2 ** (population - 1).bit_length()
            mask = power - 1
            last = max(floor, power // 2)
            for number in unused:
                number &= mask
                if number < population:
                    draws.append(number)
                    population -= 1
                    if population == last:
                        break
        stream.skip(width * (len(numbers) - length_hint(unused)))
    return draws


def without_replacement(stream: Stream, population: int, size: int) -> np.ndarray:
    if population > _HUGE_POPULATION and size <= population / 2:
        distinct: dict[int, None] = {}  # repeats are rare, and are drawn again
        while len(distinct) < size:
            draws = with_replacement(stream, population, size - len(distinct))
            distinct.update(dict.fromkeys(draws.tolist()))
        return np.array(list(distinct), dtype=np.int64)
    # Fisher and Yates: the last member still in the urn takes the place of the one drawn.
    places = _shrinking(stream, population, size)
    if population <= _SPARSE * size:
        urn = np.arange(population, dtype=np.int64).data
        drawn = []
        for last, place in enumerate(places, 1):
            drawn.append(urn[place])
            urn[place] = urn[population - last]
    elif len(set(places)) == size:  # each member starts in the place of its own number
        drawn = places
    else:
        moved: dict[int, int] = {}  # only the places that have changed
        drawn = []
        for last, place in enumerate(places, 1):
            drawn.append(moved.get(place, place))
            moved[place] = moved.get(population - last, population - last)
    return np.array(drawn, dtype=np.int64)


def _likeliest_first(chances: list[float]) -> np.ndarray:
    """A heapsort. It is not stable, and the order in which it leaves ties decides the draws."""
    order = list(range(len(chances)))

    def sift(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and chances[order[child]] > chances[order[child + 1]]:
                child += 1
            if chances[order[parent]] <= chances[order[child]]:
                return
            order[parent], order[child] = order[child], order[parent]
            parent = child

    for parent in reversed(range(len(order) // 2)):
        sift(parent, len(order))
    for end in reversed(range(1, len(order))):
        order[0], order[end] = order[end], order[0]
        sift(0, end)
    return np.array(order)


def weighted(stream: Stream, chances: np.ndarray, size: int, replace: bool) -> np.ndarray:
    """Inversion of the cumulative chances, which sum to 1."""
    order = _likeliest_first(chances.tolist())
    uniforms = stream.uniforms(size)
    if replace:
        return np.asarray(order[chances[order].cumsum()[:-1].searchsorted(uniforms)])
    chosen = []
    for uniform in uniforms:
        cumulative = np.cumsum(chances[order])
        place = np.searchsorted(cumulative[:-1], uniform * cumulative[-1])
        chosen.append(order[place])
        order = np.delete(order, place)
    return np.array(chosen, dtype=np.int64)
