"""The steps from the data to the least-squares coefficients and residuals."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from nbreg.teach.derivation.notation import Notation, Step


def design_matrix(notation: Notation) -> Step:
    meaning = "A row for each of the n observations and a column for each of the k coefficients."
    columns = r_columns = r_part = ""
    if not notation.kept.all():
        meaning += " Aliased columns are left out."
        columns = ".loc[:, fit.coef.notna()]"
        r_columns = "!is.na(coef(fit))"
    if notation.r_condition or r_columns:
        r_part = f"[{notation.r_condition}, {r_columns}, drop = FALSE]"
    return Step(
        name="X",
        title="The design matrix",
        maths="X",
        value=notation.X,
        meaning=meaning,
        numpy=f"X = fit.X{columns}.to_numpy(){notation.rows}; n, k = X.shape",
        r=f"X <- model.matrix(fit){r_part}; n <- nrow(X); k <- ncol(X)",
    )


def data(notation: Notation) -> Iterator[Step]:
    meaning = "The response, one value for each row that counts."
    y = "fit.y"
    r_y = "model.response(model.frame(fit))"
    if notation.model.design.offsets:
        meaning += " The offset is taken off first."
        y = "(fit.resid + fit.X @ fit.coef.fillna(0))"
        r_y = f"({r_y} - fit$offset)"
    yield Step(
        name="y",
        title="The response",
        maths="y",
        value=notation.by_row(notation.result.problem.y),
        meaning=meaning,
        numpy=f"y = {y}.to_numpy(){notation.rows}",
        r=f"y <- {r_y}{notation.r_rows}",
    )
    yield design_matrix(notation)
    if notation.weighted:
        yield Step(
            name="W",
            title="The weights",
            maths="W = diag(w₁, …, wₙ)",
            value=notation.fit.weights[notation.counted],
            meaning="Each weight is 1 over a variance. Only the diagonal of W is kept.",
            numpy=f"w = fit.weights.to_numpy(){notation.rows}",
            r=f"w <- weights(fit){notation.r_rows}",
        )


def normal_equations(notation: Notation, y: str = "y") -> Iterator[Step]:
    """`y` names what is regressed on X."""
    W, result = notation.W, notation.result
    Xt = "(X.T * w)" if notation.weighted else "X.T"
    r_Xt = "t(X * w)" if notation.weighted else "t(X)"
    XtX, Xty = f"Xt{W}X", f"Xt{W}{y}"
    yield Step(
        name=XtX,
        title="Cross-products of the regressors",
        maths=f"X′{W}X",
        value=notation.square(notation.XtWX),
        meaning="Sums of squares on the diagonal, and sums of products off it.",
        numpy=f"{XtX} = {Xt} @ X",
        r=f"{XtX} <- {r_Xt} %*% X",
    )
    yield Step(
        name=notation.bread,
        title="Their inverse",
        maths=f"(X′{W}X)⁻¹",
        value=notation.square(result.bread[notation.kept][:, notation.kept]),
        meaning="It exists because no column is a combination of the others.",
        numpy=f"{notation.bread} = np.linalg.inv({XtX})",
        r=f"{notation.bread} <- solve({XtX}{notation.r_tolerance})",
    )
    yield Step(
        name=Xty,
        title="Cross-products with the response",
        maths=f"X′{W}{y}",
        value=pd.Series(notation.XtWX @ result.coef[notation.kept], notation.X.columns),
        meaning="Each regressor times the response, summed over the rows.",
        numpy=f"{Xty} = {Xt} @ {y}",
        r=f"{Xty} <- {r_Xt} %*% {y}",
    )
    kind = "weighted sum" if notation.weighted else "sum"
    yield Step(
        name="beta",
        title="The coefficients",
        maths=f"β̂ = (X′{W}X)⁻¹ X′{W}{y}",
        value=notation.fit.coef[notation.kept],
        meaning=f"No other coefficients give a smaller {kind} of squared residuals.",
        numpy=f"beta = {notation.bread} @ {Xty}",
        r=f"beta <- drop({notation.bread} %*% {Xty})",
    )


def residuals(notation: Notation) -> Iterator[Step]:
    result = notation.result
    yield Step(
        name="fitted",
        title="Fitted values",
        maths="ŷ = Xβ̂",
        value=notation.by_row(result.problem.y - result.resid),
        meaning="What the model predicts for each row.",
        numpy="fitted = X @ beta",
        r="fitted <- drop(X %*% beta)",
    )
    yield Step(
        name="resid",
        title="Residuals",
        maths="e = y − ŷ",
        value=notation.by_row(result.resid),
        meaning="What the model leaves unexplained.",
        numpy="resid = y - fitted",
        r="resid <- y - fitted",
    )
    yield error_variance(notation)


def error_variance(notation: Notation, title: str = "The error variance") -> Step:
    return Step(
        name="sigma2",
        title=title,
        maths=f"σ̂² = e′{notation.W}e / (n − k)",
        value=float(notation.result.dispersion),
        meaning="Dividing by n − k, not n, allows for the k coefficients that were fitted.",
        numpy=f"sigma2 = np.sum({notation.times_w}resid**2) / (n - k)",
        r=f"sigma2 <- sum({notation.times_w}resid^2) / (n - k)",
    )
