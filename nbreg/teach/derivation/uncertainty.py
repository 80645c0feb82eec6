"""The steps from the covariance matrix to tests and intervals."""

from __future__ import annotations

from collections.abc import Iterator

from nbreg.teach.derivation.notation import Notation, Step
from nbreg.teach.derivation.sandwiches import meat_of


def degrees(notation: Notation) -> str:
    """The degrees of freedom of the fit's tests, as code."""
    df = notation.model.reference.df
    return "n - k" if df == notation.result.df_resid else f"{df:.0f}"


def covariance(notation: Notation) -> Iterator[Step]:
    vcov, bread = notation.model.spec.vcov, notation.bread
    inverse = f"(X′{notation.W}X)⁻¹"
    matrix = notation.fit.vcov.loc[notation.kept, notation.kept]
    if vcov.kind == "iid":
        scaled = notation.result.estimates_dispersion
        maths = f"V = σ̂² {inverse}" if scaled else f"V = {inverse}"
        meaning = "How the estimates would vary, and vary together, from sample to sample."
        numpy = r = f"sigma2 * {bread}" if scaled else bread
    elif meat := meat_of(notation):
        yield Step(
            name="meat",
            title="The sandwich's meat",
            maths=meat.maths,
            value=notation.square(notation.XtWX @ matrix.to_numpy() @ notation.XtWX),
            meaning=meat.meaning,
            numpy="\n".join(meat.numpy),
            r="\n".join(meat.r),
        )
        maths = f"V = {inverse} M {inverse}"
        meaning = f"The sandwich. Its standard errors are {vcov.label}."
        numpy = f"{bread} @ meat @ {bread}"
        r = f"{bread} %*% meat %*% {bread}"
    else:
        maths = "V"
        meaning = f"It is taken from the fit, whose standard errors are {vcov.label}."
        numpy = "fit.vcov.loc[fit.coef.notna(), fit.coef.notna()].to_numpy()"
        entries = ", ".join(f"{entry:.10g}" for entry in matrix.to_numpy().ravel())
        r = f"matrix(c({entries}), k)"
    yield Step(
        name="vcov",
        title="The covariance matrix",
        maths=maths,
        value=matrix,
        meaning=meaning,
        numpy=f"vcov = {numpy}",
        r=f"vcov <- {r}",
    )
    yield Step(
        name="se",
        title="Standard errors",
        maths="seⱼ = √Vⱼⱼ",
        value=notation.fit.se[notation.kept],
        meaning="The typical distance of each estimate from the truth.",
        numpy="se = np.sqrt(np.diag(vcov))",
        r="se <- sqrt(diag(vcov))",
    )


def tests(notation: Notation) -> Iterator[Step]:
    fit, kept, reference = notation.fit, notation.kept, notation.model.reference
    symbol = reference.symbol
    if reference.is_normal:
        distribution, variable, df = "norm", "Z", ""
    else:
        distribution, variable, df = "t", "T", f", {degrees(notation)}"
    shape = "is standard normal" if reference.is_normal else f"has {reference.df:,.0f} df"
    yield Step(
        name="t",
        title=f"{symbol} statistics",
        maths=f"{symbol}ⱼ = β̂ⱼ / seⱼ",
        value=fit.t[kept],
        meaning="How many standard errors each estimate lies from zero.",
        numpy="t = beta / se",
        r="tvalue <- beta / se",
    )
    yield Step(
        name="p",
        title="p-values",
        maths=f"pⱼ = 2 Pr({variable} > |{symbol}ⱼ|), where {variable} {shape}",
        value=fit.p[kept],
        meaning=f"The chance of a {symbol} this far from zero if the true coefficient were zero.",
        numpy=f"p = 2 * stats.{distribution}.sf(np.abs(t){df})",
        r=f"p <- 2 * p{distribution}(-abs(tvalue){df})",
    )
    yield Step(
        name="critical",
        title="The critical value",
        maths=f"c, such that Pr(|{variable}| > c) = 0.05",
        value=reference.critical(0.95),
        meaning=f"A {symbol} beyond this is significant at the 5% level.",
        numpy=f"critical = stats.{distribution}.ppf(0.975{df})",
        r=f"critical <- q{distribution}(0.975{df})",
    )
    yield Step(
        name="confint",
        title="95% confidence intervals",
        maths="β̂ⱼ ± c · seⱼ",
        value=fit.tidy().loc[kept, ["lower", "upper"]],
        meaning="Intervals made this way cover the truth in 95% of samples.",
        numpy="confint = np.column_stack([beta - critical * se, beta + critical * se])",
        r="confint <- cbind(beta - critical * se, beta + critical * se)",
    )
