"""Where each plot puts its marks, against what R computes for the same plot."""

import numpy as np
import pytest
from answers import R, d, numbers, same

import nbreg
from nbreg.plots.figures import scenes

LINEAR = "lm(y ~ x + z + g, d, weights = w)"
LOGIT = "glm(flag ~ x + z, binomial, d)"
POISSON = "glm(count ~ x + z, poisson, d)"
FITS = {
    LINEAR: lambda: nbreg.lm("y ~ x + z + g", d, weights="w"),
    LOGIT: lambda: nbreg.glm("flag ~ x + z", d, "logit"),
    POISSON: lambda: nbreg.glm("count ~ x + z", d, "poisson"),
}
# R takes a glm's weights from its last iteration but one.
CLOSE = {"rtol": 1e-4, "names": False}


def marks(fit, kind, **options):
    (scene,) = scenes(fit, kind=kind, **options)
    return {mark.name: mark for mark in scene.marks}


@pytest.mark.parametrize("model", FITS)
@pytest.mark.parametrize(
    ("kind", "x", "y"),
    [
        ("pearson", "predict(m)", 'resid(m, "pearson")'),
        ("scale_location", "predict(m)", "sqrt(abs(r))"),
        ("leverage", "hatvalues(m)", "r"),
        ("cooks", "seq_along(r)", "cooks.distance(m)"),
        ("cooks_leverage", "hatvalues(m) / (1 - hatvalues(m))", "cooks.distance(m)"),
    ],
)
def test_diagnostics(model, kind, x, y):
    points = marks(FITS[model](), kind)["points"]
    standardised = "rstandard(m)" if model == LINEAR else 'rstandard(m, type = "pearson")'
    same([*points.x, *points.y], R(f"m <- {model}; r <- {standardised}; c({x}, {y})"), **CLOSE)


def test_the_normal_qq_plot_and_its_line():
    found = marks(FITS[LINEAR](), "qq")
    points, line = found["points"], found["normal"]
    start = f"r <- rstandard({LINEAR})"
    same([*points.x, *points.y], R(f"{start}; unlist(qqnorm(r, plot.it = FALSE))"), names=False)
    quartiles = np.interp(numbers(R("qnorm(c(0.25, 0.75))")), line.x, line.y)
    same(quartiles, R(f"{start}; quantile(r, c(0.25, 0.75))"), names=False)


def test_a_glm_gets_a_half_normal_plot():
    points = marks(FITS[POISSON](), "qq")["points"]
    order = np.argsort(points.x)
    code = f"r <- abs(rstandard({POISSON})); c(qnorm((ppoints(r) + 1) / 2), sort(r))"
    same([*points.x[order], *points.y[order]], R(code), **CLOSE)


def test_the_added_variable_plot():
    fit = FITS[LINEAR]()
    found = marks(fit, "added_variable", x="z")
    code = "sapply(c('z', 'y'), function(v) resid(lm(d[[v]] ~ x + g, d, weights = w)))"
    same([*found["points"].x, *found["points"].y], R(f"c({code})"), names=False)
    assert found["fit"].y / found["fit"].x == pytest.approx(fit.coef["z"])


@pytest.mark.parametrize("band", ["confidence", "prediction"])
def test_the_line_and_its_band(band):
    found = marks(nbreg.lm("y ~ log(z)", d), "fit", band=band, level=0.9)
    grid = "data.frame(z = seq(min(d$z), max(d$z), length.out = 60))"
    code = f'c(predict(lm(y ~ log(z), d), {grid}, interval = "{band}", level = 0.9))'
    same([*found["fit"].y, *found["band"].y, *found["band"].y2], R(code), names=False)


def test_a_probit_curve_its_band_and_the_ols_line():
    (scene,) = scenes(nbreg.glm("flag ~ x", d, "probit"))
    line, band, curve = (mark for mark in scene.marks if mark.name in ("fit", "band"))
    code = """g <- data.frame(x = seq(min(d$x), max(d$x), length.out = 60))
        p <- predict(glm(flag ~ x, binomial("probit"), d), g, se.fit = TRUE)
        h <- qnorm(0.975) * p$se.fit
        c(predict(lm(flag ~ x, d), g), pnorm(c(p$fit, p$fit - h, p$fit + h)))"""
    same([*line.y, *curve.y, *band.y, *band.y2], R(code), **CLOSE)


def test_binned_shares_and_binned_residuals():
    fit = nbreg.glm("flag ~ x + g", d, "logit")
    same(marks(fit, "fit", x="g")["bins"].y, R("c(tapply(d$flag, d$g, mean))"), names=False)
    found = marks(fit, "residuals", x="h")
    code = """p <- fitted(glm(flag ~ x + g, binomial, d))
        c(tapply(d$flag - p, d$h, mean),
          qnorm(0.975) * sqrt(tapply(p * (1 - p), d$h, sum)) / table(d$h))"""
    same([*found["bins"].y, *found["band"].y2], R(code), **CLOSE)


def test_boxes_and_bars_of_a_factor():
    found = marks(nbreg.lm("y ~ g", d), "fit")
    ours = [*found["boxes"].y, *found["medians"].y, *found["boxes"].y2, *found["fit"].y]
    code = "c(sapply(1:3 / 4, function(p) tapply(d$y, d$g, quantile, p)), tapply(d$y, d$g, mean))"
    same(ours, R(code), names=False)


def test_coefficients_and_their_intervals():
    found = marks(FITS[LINEAR](), "coefficients", level=0.9)
    ours = [*found["estimates"].x, *found["intervals"].x, *found["intervals"].x2]
    same(ours, R(f"m <- {LINEAR}; c(coef(m)[-1], confint(m, level = 0.9)[-1, ])"), names=False)


def test_the_smoother_is_loess():
    curve = marks(nbreg.lm("y ~ x", d), "fit", loess=True)["loess"]
    grid = "data.frame(x = seq(min(d$x), max(d$x), length.out = 80))"
    same(curve.y, R(f'predict(loess(y ~ x, d, surface = "direct"), {grid})'), **CLOSE)


def test_residuals_along_time_and_their_autocorrelations():
    shuffled = nbreg.panel(d.assign(t=np.arange(len(d))).sample(frac=1, random_state=0), time="t")
    fit = nbreg.lm("y ~ x", shuffled)
    start = "e <- resid(lm(y ~ x, d))"
    same(marks(fit, "acf")["acf"].y2, R(f"{start}; c(acf(e, plot = FALSE)$acf)[-1]"), names=False)
    strokes = marks(fit, "residual_series")["series"]
    assert (strokes.x2 - strokes.x == 1).all()
    same(strokes.y2[np.argsort(strokes.x)], R(f"{start}; e[-1]"), names=False)
