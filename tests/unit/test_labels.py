import pytest
from answers import d

import nbreg
from nbreg.present.labels import coefficient_labels

FRENCH = d.rename(columns={"x": "Dépenses (k€)", "g": "Région"})


@pytest.mark.parametrize(
    ("regressors", "labels"),
    [
        ("z + I(z^2) + I(z/100)", ["z", "z²", "z/100"]),
        ("log(`Dépenses (k€)` + 1) + scale(z)", ["log(Dépenses (k€) + 1)", "z (standardised)"]),
        ("poly(z, 2) + ns(u, 1)", ["z (degree 1)", "z (degree 2)", "u (spline 1)"]),
        ("I(z > 1)", ["z > 1: TRUE"]),
        ("z + I(z)", ["z", "I(z)"]),
    ],
)
def test_a_coefficient_reads_as_words(regressors, labels):
    design = nbreg.lm(f"y ~ {regressors}", FRENCH).model.design
    assert coefficient_labels(design) == ["Intercept", *labels]


def test_each_label_of_an_interaction_stands_by_its_own_coefficient():
    fit = nbreg.lm('y ~ `Dépenses (k€)` * relevel(factor(Région), ref = "south") * h', FRENCH)
    labels = coefficient_labels(fit.model.design)
    for name, label in zip(fit.coef.index[1:], labels[1:], strict=True):
        spelled = (
            label.replace("Dépenses (k€)", "`Dépenses (k€)`")
            .replace("Région: ", 'relevel(factor(Région), ref = "south")')
            .replace("h: ", "h")
            .replace(" × ", ":")
        )
        assert spelled == name
