import itertools

import numpy as np
import pytest

import nbreg


@pytest.fixture(params=[("wage ~ educ", "wage1"), ("lifeExp ~ year", "gapminder")], ids=str)
def game(request):
    formula, name = request.param
    return nbreg.by_hand(nbreg.lm(formula, nbreg.dataset(name)))


def marks(scene, name):
    return [mark for mark in scene.marks if mark.name == name]


def test_every_place_on_the_map_is_a_line_across_the_plot(game):
    for place in itertools.product([0, 0.5, 1], repeat=2):
        game.controller.act("place", *place)
        points, line_map = game.controller.scenes()
        heights = points.y.share(marks(points, "yours")[0].y)
        assert heights.min() < 1 and heights.max() > 0
        (dot,) = marks(line_map, "yours")
        assert (line_map.x.share(dot.x[0]), line_map.y.share(dot.y[0])) == pytest.approx(
            place, abs=1e-3
        )


def test_contours_are_round_and_level(game):
    line_map = game.controller.scenes()[1]
    contour = marks(line_map, "contour")[3]
    width = np.ptp(line_map.x.share(contour.x))
    height = np.ptp(line_map.y.share(contour.y))
    assert 1 / 3 < width / height < 3
    assert abs(np.corrcoef(contour.x, contour.y)[0, 1]) < 0.05
    board = game.controller.state.board
    lines = contour.x[:, None] + contour.y[:, None] * (board.x - board.x.mean())
    sums = ((board.y - lines) ** 2).sum(axis=1)
    assert sums == pytest.approx(sums[0])


def test_the_optimiser_ends_on_the_best_line(game):
    game.controller.act("search")
    game.intercept, game.slope = game.view["path"][-1]
    assert game.slope == pytest.approx(game.fit.coef.iloc[1], rel=1e-3)
    assert game.view["verdict"].startswith("This is the least-squares line")


def test_the_best_line_can_be_hidden_after_a_move(game):
    game.controller.act("drag_point", 3, 0.9, 0.1)
    assert game.revealed
    game.revealed = False
    game.controller.act("drag_point", 3, 0.8, 0.1)
    points = game.controller.scenes()[0]
    assert marks(points, "best") == marks(points, "before") == []
    assert "?" in repr(game)


def test_its_call_and_its_choices_rebuild_it(session, wage1):
    session.names["few"] = few = wage1[:30]
    game = nbreg.by_hand(nbreg.lm("wage ~ educ", few, weights="exper"))
    game.controller.act("drag_handle", 1, 0.7)
    game.controller.act("drag_point", 3, 0.9, 0.1)
    ((point, x, y),) = game.moved
    educ, wage = few[["educ", "wage"]].to_numpy(float, copy=True).T
    educ[point], wage[point] = x, y
    assert game.fit.coef.iloc[1] == pytest.approx(np.polyfit(educ, wage, 1, w=few.exper**0.5)[0])
    assert "weighted sum of squares" in game.view["verdict"]

    assert repr(eval(game.view["call"], session.names)) == repr(game)
    restored = nbreg.by_hand(nbreg.lm("wage ~ educ", few, weights="exper"))
    restored.controller.restore(game.controller.choices())
    assert repr(restored) == repr(game)


def test_points_on_one_line():
    game = nbreg.by_hand(nbreg.lm("y ~ x", {"x": [1, 2, 3.5], "y": [0.3, 0.6, 1.05]}))
    assert game.view["verdict"] == "One line passes through every point."
    game.intercept, game.slope = 0, 0.3
    assert game.view["verdict"].startswith("This is the least-squares line")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"moved": [(526, 1, 1)]}, "no point 526"),
        ({"moved": {3: (1, 1)}}, r"list of \(point, x, y\)"),
        ({"slope": 1e200}, "must be between"),
        ({"slop": 1}, "Did you mean `slope`"),
    ],
)
def test_bad_options(wage1, options, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.by_hand(nbreg.lm("wage ~ educ", wage1), **options)


def test_a_line_has_its_sum_of_squares(wage1):
    fit = nbreg.lm("wage ~ log(exper)", wage1, weights="educ + 1")
    game = nbreg.by_hand(fit, intercept=3, slope=2)
    weights = wage1.educ + 1
    residuals = wage1.wage - 3 - 2 * np.log(wage1.exper)
    assert game.sum_of_squares == pytest.approx((weights * residuals**2).sum())
    assert game.least == pytest.approx((weights * fit.resid**2).sum())


def test_only_a_least_squares_line_is_taken(wage1):
    with pytest.raises(nbreg.NbregError, match="one predictor"):
        nbreg.by_hand(nbreg.lm("wage ~ educ + exper", wage1))
    with pytest.raises(nbreg.NbregError, match="by hand"):
        nbreg.by_hand(nbreg.glm("female ~ educ", wage1, "logit"))
