import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.system


def test_the_derivation_unfolds_and_the_equation_is_typeset(run):
    notebook = run(
        "fit = %lm wage ~ educ + I(exper^2), weights = 1/exper, vcov = HC1\nnbreg.steps(fit)",
        "nbreg.equation(fit)",
    )
    formula = notebook.output(1).get_by_text("β̂ = (X′WX)⁻¹ X′Wy")
    part = notebook.output(1).get_by_role("button", name="2. The coefficients")
    expect(part).to_be_visible()
    expect(formula).to_be_hidden()
    part.press("Enter")
    expect(formula).to_be_visible()
    expect(notebook.output(1).locator("mjx-container")).to_have_count(0)
    expect(notebook.output(2).locator("mjx-container")).to_have_count(1)
    expect(notebook.page.locator("mjx-merror")).to_have_count(0)
