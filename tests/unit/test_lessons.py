"""Each ready-made live lesson's sentences, against its own results."""

import re

import numpy as np
import pytest

import nbreg
from nbreg.teach.live.lessons import NAMES


def along(view, name, read):
    found = []
    for position in view.controller.sliders()[name]:
        view[name] = position
        found.append(read(view))
    return np.array(found)


def printed(view):
    text = repr(view.controller.tables()[-1])
    return [float(each) for each in re.findall(r"\d+\.?\d*(?:e[+-]\d+)?", text)]


@pytest.mark.parametrize("name", NAMES)
def test_every_position_works(name):
    controller = nbreg.live(name).controller
    assert controller.fixed()["title"] and controller.fixed()["advice"]
    for control, positions in controller.sliders().items():
        for position in positions:
            view = controller.preview({control: position})
            assert (view["error"], len(view["figures"])) == ("", 1)
            assert "Note:" not in "".join(view["words"])


def test_a_surprise_turns_the_line_only_far_from_the_average():
    def turn(weight):
        view = nbreg.live("leverage", weight=weight, mileage=37.3 - 5.34 * weight + 15)
        return view["with_it"].coef["wt"] - view["without"].coef["wt"], printed(view)[0]

    weights = np.r_[nbreg.dataset("mtcars").wt, 7]
    centred = weights - weights.mean()
    assert abs(turn(3.2)[0]) < 0.02 and turn(7)[0] > 1
    assert turn(7)[1] == round(1 / 33 + centred[-1] ** 2 / (centred @ centred), 2)


@pytest.mark.parametrize("columns", [[], ["exper", "profocc"], ["tenure", "female", "married"]])
def test_the_slope_goes_from_the_simple_to_the_multiple(wage1, columns):
    for share, others in [(0, []), (1, columns)]:
        view = nbreg.live("frisch_waugh", share=share, Controls=columns)
        design = wage1[["educ", *others]].assign(one=1)
        expected = np.linalg.lstsq(design, wage1.lwage)[0][0]
        assert view["here"].coef.iloc[1] == pytest.approx(expected)


@pytest.mark.parametrize("split", range(1, 11))
def test_high_degrees_fit_closer_and_predict_worse(split):
    fitted_on, held_out = along(nbreg.live("overfitting", Split=split), "Degree", printed).T
    assert (np.diff(fitted_on) <= 0).all()
    assert held_out[-1] > 1.5 * held_out[1]


def test_weights_even_out_the_residuals_and_lower_the_error():
    def spreads(view):
        is_rich = view["singles"].inc > view["singles"].inc.median()
        sizes = np.abs(np.asarray(view["weighted"]))
        return sizes[is_rich].mean() / sizes[~is_rich].mean()

    ols, weighted = (nbreg.live("weights", power=power) for power in (0, 2))
    assert ols["wls"].coef.tolist() == pytest.approx(ols["ols"].coef.tolist())
    assert spreads(ols) > 2 and 0.8 < spreads(weighted) < 1.4
    assert weighted["wls"].se["inc"] < 0.7 * weighted["ols"].se["inc"]


def test_a_higher_threshold_trades_sensitivity_for_specificity():
    sensitivity, specificity = along(nbreg.live("threshold"), "threshold", printed).T
    assert (np.diff(sensitivity) <= 0).all() and (np.diff(specificity) >= 0).all()
    assert sensitivity[0] > 0.95 and specificity[-1] > 0.95


def test_the_jump_is_the_gap_between_two_lines():
    view = nbreg.live("discontinuity", h=10)
    flow = nbreg.dataset("Nile").set_index("time").Nile
    sides = flow.loc[1889:1898], flow.loc[1899:1908]
    before, after = (np.polyfit(side.index - 1898.5, side, 1)[1] for side in sides)
    assert view["m"].coef["after"] == pytest.approx(after - before)
    assert view["m"].se["after"] > 1.5 * nbreg.live("discontinuity", h=60)["m"].se["after"]
