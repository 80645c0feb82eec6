import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.full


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


def test_progress_shows_and_then_leaves_the_cell_as_it_would_have_been(run, page):
    cell = """import time
print('before', end='')
for _ in nbreg.progress.tracked(range(12), 12):
    time.sleep(0.25)
print('after')"""
    notebook = run("import nbreg.progress", cell)
    outputs = page.locator(".jp-Cell").nth(2).locator(".jp-OutputArea-child")
    page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(outputs.nth(1)).to_contain_text("/12 turns")
    assert notebook.python("1") == 1
    expect(outputs.last).to_have_text("after")
    expect(outputs.nth(1)).to_have_text("")  # Lab may paint the update after the later output
    assert [text.strip() for text in outputs.all_inner_texts() if text.strip()] == [
        "before",
        "after",
    ]
    assert outputs.nth(1).evaluate("(output) => output.offsetHeight") == 0
