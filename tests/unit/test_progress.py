"""The line of progress, on a clock that the tests move."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import nbreg
from nbreg import progress
from nbreg.estimate import wide


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    return now


def lines(capsys):
    return [line.strip() for line in "".join(capsys.readouterr()).split("\r") if line.strip()]


def loop(clock, turns, seconds, unit):
    for _ in progress.tracked(range(turns), turns, unit):
        clock.seconds += seconds


def test_quick_loops_add_up_to_a_wait_that_shows(clock, capsys):
    loop(clock, 3, 0.25, "rows")
    assert lines(capsys) == []
    with progress.Job():
        loop(clock, 3, 0.25, "rows")
        loop(clock, 2, 0.25, "draws")
    assert lines(capsys) == ["Working, 1 s..."] * 2


def test_a_long_loop_is_counted_and_says_how_long_is_left(clock, capsys):
    loop(clock, 4, 2, "draws")
    first, *_, last = lines(capsys)
    assert first == "Working, 2 s:  25%|█████               | 1/4 draws, about 6 s left"
    assert last.endswith("| 4/4 draws")


def test_an_inner_loop_keeps_the_outer_ones_line_alive(clock, capsys):
    with progress.Job():
        for _ in progress.tracked(range(2), 2, "draws"):
            loop(clock, 3, 1, "blocks")
    shown = lines(capsys)
    assert [line.partition(":")[0] for line in shown] == [f"Working, {s} s" for s in range(1, 7)]
    assert "blocks" not in "".join(shown)


def test_a_long_step_is_announced_and_an_error_clears_the_line(clock, capsys):
    with pytest.raises(KeyboardInterrupt), progress.Job():
        wide.announce(1000)
        assert lines(capsys) == []
        wide.announce(3000, passes=20)
        raise KeyboardInterrupt
    written = "".join(capsys.readouterr())
    assert "Working, 0 s..." in written
    assert not written.rstrip("\r").rpartition("\r")[2].strip()
    with progress.Job():
        loop(clock, 1, 0.5, "rows")
    assert lines(capsys) == []


def test_a_stopped_fit_shows_none_of_its_insides(monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(wide, "announce", stop)
    with pytest.raises(KeyboardInterrupt) as stopped:
        nbreg.lm("y ~ x", {"y": [1, 3, 2], "x": [1, 2, 3]})
    assert [entry.name for entry in stopped.traceback[1:]] == ["lm", "_fit", "guarded"]


def test_a_fit_is_one_job(monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY", 0)
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["y", "x"])
    nbreg.lm("y ~ x", data, vcov="bootstrap(5)")
    assert lines(capsys)[0].startswith("Working, 0 s: 100%")
