import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.system


def test_the_derivation_and_the_equation_are_typeset(run):
    notebook = run(
        "fit = %lm wage ~ educ + I(exper^2), weights = 1/exper, vcov = HC1\nnbreg.steps(fit)",
        "nbreg.equation(fit)",
    )
    expect(notebook.output(1).locator("mjx-container")).to_have_count(25)
    expect(notebook.output(2).locator("mjx-container")).to_have_count(1)
    expect(notebook.page.locator("mjx-merror")).to_have_count(0)
