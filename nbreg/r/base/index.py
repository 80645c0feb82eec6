"""The list of a script's functions, for `help()` and the manual, from the table that defines them.

`python -m nbreg.r.base.index > docs/r-functions.md` writes the manual's page.
"""

from __future__ import annotations

import sys
import textwrap

from nbreg.runtime.library import LIBRARY, Library

_INTRODUCTION = """# The functions of a script

Everything that [`%%lm`](scripts.md) can call. In a cell, `?name` shows a function's arguments, and
`help()` prints this list. A package's functions work without `library`.
"""

# Each topic takes functions by their names, and by their modules or folders under `nbreg/r`, which
# end in a slash. A name comes before a module, and a module before its folder.
_SECTIONS = {
    "Data": {
        "Data sets and packages": "base/libraries/",
        "Reading and writing": "base/read_table/ base/write_table/ base/saving/ packages/readr/"
        " packages/readxl/ packages/haven/ packages/foreign/ packages/fread/ packages/rio/"
        " packages/xlsx/",
        "Files and folders": "base/files/ packages/here/",
        "Looking at data": "base/structure/ base/summary/ packages/skimr/ head tail View view"
        " describe",
        "Data frames": "base/frames/ base/filtering/ base/merging/ stats/aggregation/"
        " packages/janitor/ attach detach cbind rbind",
        "dplyr and tidyr": "packages/dplyr/ packages/tidyr/ packages/reshape2/",
        "data.table": "packages/data_table/",
        "Factors": "base/factors/ packages/forcats/ packages/plyr/",
        "Text": "base/text/ base/patterns/ packages/stringr/",
        "Dates": "base/dates/ packages/lubridate/",
    },
    "Models": {
        "Fitting": "stats/models/fitting/ packages/fixest_glm/ packages/ivreg/ packages/estimatr/"
        " packages/nlme/ packages/mass/robust/ stats/nonlinear/ lm.ridge"
        " packages/dynlm/ stats/splines/ feols plm aov update loess lowess",
        "Formulas": "stats/terms/ stats/models/contrasts/ stats/models/term_lists/"
        " stats/models/formulas/ stats/models/designs/ I offset",
        "Results and predictions": "stats/models/ packages/fixest/ packages/fixest_r2/"
        " packages/broom/ packages/marginaleffects/ packages/modelr/ packages/emmeans/ sumary test"
        " fixef first_stage",
        "Robust errors and the bootstrap": "packages/sandwich/ packages/boot/ coeftest coefci",
        "Tests of coefficients": "stats/models/anova/ packages/car/ hypothesis wald chow"
        " anderson_rubin TukeyHSD",
        "Diagnostics": "stats/models/influence/ packages/lmtest/ packages/car/residuals/ vif white"
        " reset breusch_pagan breusch_godfrey durbin_watson sargan wu_hausman dispersiontest",
        "Choosing a model": "stats/models/selection/ packages/leaps/ packages/mass/ specifications"
        " cv.glm",
        "Panels": "packages/plm/ panel hausman",
        "Time series": "timeseries/ packages/urca/ packages/quantmod/",
        "Tables for a paper": "tables/ compare equation",
    },
    "Statistics": {
        "Summaries and counts": "base/totals/ base/tabulation/ stats/moments/ stats/components/",
        "Classical tests": "stats/htest/",
        "Distributions": "stats/distributions/",
        "Random numbers": "stats/random/",
    },
    "Plots": {
        "Base graphics": "graphics/",
        "Plots of a fit": "graphics/car/ iplot coefplot",
        "Adding to a plot": "graphics/additions/ graphics/margins/ graphics/plotmath/"
        " graphics/colours/ lines points matlines matpoints qqline",
        "Layout and saving": "graphics/layouts/ graphics/saving/",
        "ggplot2": "packages/ggplot2/",
    },
    "Programming": {
        "Operators": "base/operators/ %in% %*% %o% %x%",
        "Mathematics": "base/maths/ stats/optimisation/ logit ilogit inv.logit invlogit",
        "Vectors and lists": "base/combining/ base/ordering/",
        "Matrices": "base/matrices/ base/linear_algebra/ base/arrays/",
        "Names and types": "base/naming/ base/attributes/ base/types/",
        "apply and purrr": "base/iteration/ packages/purrr/",
        "Printing, errors and the session": "base/ packages/knitr/",
    },
    "Teaching": {
        "Live controls": "packages/manipulate/ live",
        "Lessons and exercises": "packages/nbreg/",
    },
}
_TOPICS = {
    key: topic
    for section in _SECTIONS.values()
    for topic, keys in section.items()
    for key in keys.split()
}
OTHERS = "Other functions"


def _topic(library: Library, name: str) -> str:
    row = library.default(name) or next(iter(library.methods[name].values()))
    path = row.run.__module__.split(".")[2:]
    homes = ("/".join(path[:depth]) + "/" for depth in range(len(path), 0, -1))
    return next((_TOPICS[key] for key in (name, *homes) if key in _TOPICS), OTHERS)


def topics(library: Library) -> dict[str, list[str]]:
    """The names under each topic, in alphabetical order."""
    found: dict[str, list[str]] = {topic: [] for topic in _TOPICS.values()}
    for name in sorted(library.names(), key=str.casefold):
        found.setdefault(_topic(library, name), []).append(name)
    return found


def as_text(library: Library) -> str:
    lists = (
        f"{title}\n{textwrap.indent(textwrap.fill(' '.join(names), 96), '  ')}\n"
        for title, names in topics(library).items()
    )
    return "".join(lists)


def as_markdown(library: Library) -> str:
    listed = topics(library)
    lines = [_INTRODUCTION]
    for section, titles in _SECTIONS.items():
        entries = (f"- **{title}:** `{' '.join(listed.pop(title))}`" for title in titles)
        lines += [f"## {section}\n", *entries, ""]
    for title, names in listed.items():
        lines += [f"## {title}\n", f"`{' '.join(names)}`\n"]
    refused = " ".join(sorted(library.refusals, key=str.casefold))
    lines += ["## Not in nbreg\n", f"Each of these says what to use in its place: `{refused}`\n"]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.write(as_markdown(LIBRARY.loaded()))
