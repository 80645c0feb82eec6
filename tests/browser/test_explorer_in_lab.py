import nbformat
import pytest
from hosts import redrawn
from nbconvert import HTMLExporter
from pages import (
    button,
    centre,
    choose,
    control,
    drag,
    enter,
    in_data,
    inked,
    marks,
    numbers,
    press,
    row,
    tick,
    vertices,
)
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.system
EXPLORE = "w = %explore wage ~ educ\nw"


def test_the_magics_show_rs_numbers_and_short_errors(run):
    notebook = run(
        "%lm wage ~ educ",
        "%%lm data = gapminder\nm <- lifeExp ~ country\nm\nplot(m)",
        "%lm wage ~ eduk",
    )
    expect(notebook.output(1)).to_contain_text("0.54136")
    expect(notebook.output(2).get_by_text("countryChad")).to_be_hidden()
    notebook.output(2).get_by_text("country: 141 coefficients").click()
    expect(notebook.output(2).get_by_text("countryChad")).to_be_visible()
    expect(notebook.output(2).locator("img")).to_have_count(1)
    expect(notebook.output(3)).to_contain_text("Did you mean `educ`?")
    expect(notebook.output(3)).not_to_contain_text("Traceback")


def test_pickers_weights_and_plots(run, wage1, page):
    notebook = run(EXPLORE)
    widget = notebook.widget()
    main = widget.locator(".nbreg-plot").first
    assert numbers(widget, "educ")[:2] == [0.5414, 0.0532]
    (_, low), *_, (_, high) = in_data(main, marks(widget, "fit"))
    assert (low, high) == pytest.approx((-0.905, -0.905 + 18 * 0.5414), abs=0.05)
    assert inked(main) > 2000
    expect(marks(widget, "band")).to_have_count(1)

    control(widget, "Search predictors").fill("potential")
    expect(widget.locator(".nbreg-predictors li")).to_have_count(1)
    tick(widget, "exper")
    expect(control(widget, "Formula")).to_have_value("wage ~ educ + exper")
    expect(main).to_contain_text("averaged over exper")

    for scheme, weights in [
        ("inverse", "ifelse(educ > 0, 1/educ, 0)"),
        ("inverse_square", "ifelse(educ != 0, 1/educ^2, 0)"),
        ("column", "educ"),
        ("fgls_log", 'fgls("log")'),
    ]:
        choose(widget, "Weights", scheme)
        expected = nbreg.lm("wage ~ educ + exper", wage1, weights)
        assert numbers(widget, "educ")[:3:2] == pytest.approx(
            [0.64427, expected.coef["educ"]], abs=1e-4
        )
        expect(marks(widget, "points").last).to_have_attribute("data-count", str(expected.nobs))
        assert ("2 rows with weight zero" in widget.inner_text()) == (expected.nobs == 524)
    expect(marks(widget, "fit")).to_have_count(2)
    expect(widget).to_contain_text("√w·e")
    choose(widget, "Weights", "groups")
    choose(widget, "Weights column", "female")
    expect(widget).to_contain_text("Assumes one variance for each female")
    control(widget, "Weights").select_option("typed")
    enter(widget, "Weights expression", "1/exper")
    button(widget, "Copy").click()
    expect(button(widget, "Copied")).to_be_visible()
    line = "%lm wage ~ educ + exper, data = wage1, weights = 1/exper"
    assert page.evaluate("navigator.clipboard.readText()") == notebook.python("w.code") == line

    enter(widget, "Formula", "wage ~ eduk")
    expect(widget.get_by_role("alert")).to_contain_text("Did you mean educ?")
    expect(widget).to_have_attribute("data-stale", "true")
    enter(widget, "Formula", "lwage ~ tenure")
    expect(control(widget, "Response")).to_have_value("lwage")
    expect(control(widget, "exper")).not_to_be_checked()
    choose(widget, "Response", "wage")
    assert notebook.python("w.fit.formula") == "wage ~ tenure"


def test_building_a_model_by_pointing(run, wage1):
    widget = run("%explore wage ~ exper + numdep").widget()
    formula = control(widget, "Formula")
    tick(widget, "log")
    button(widget, "Shape exper").click()
    for form, term in [
        ("log", "log(exper)"),
        ("spline", "ns(exper, df = 4)"),
        ("scale", "scale(exper)"),
        ("square", "exper + I(exper^2)"),
    ]:
        choose(widget, "Form of exper", form)
        expect(formula).to_have_value(f"log(wage) ~ {term} + numdep")
    heights = [y for _, y in vertices(marks(widget, "fit"))]
    assert min(heights) < min(heights[0], heights[-1]) - 10
    expect(widget.locator(".nbreg-reading")).to_contain_text("peaks at exper")
    choose(widget, "Interact exper with", "female")
    button(widget, "Plot options").click()
    choose(widget, "Colour by", "female")
    expect(marks(widget, "fit")).to_have_count(2)

    button(widget, "Shape numdep").click()
    choose(widget, "Form of numdep", "factor")
    choose(widget, "Baseline of numdep", "2")
    with redrawn(widget):
        widget.locator('tr[data-term^="relevel"]').first.click()
    expect(control(widget, "Focus")).to_have_value("numdep")
    expect(marks(widget, "boxes")).to_have_count(1)
    for _ in range(3):
        press(widget, "Undo")
    press(widget, "Redo")
    text = "log(wage) ~ exper + I(exper^2) + factor(numdep) + female + exper:female"
    expect(formula).to_have_value(text)

    button(widget, "Standard errors and rows").click()
    choose(widget, "Standard errors", "HC1")
    choose(widget, "Confidence level", "0.9")
    enter(widget, "Subset", "educ > 8")
    expected = nbreg.lm(text, wage1, subset="educ > 8", vcov="HC1")
    assert numbers(widget, "exper")[-2:] == pytest.approx(
        list(expected.confint(0.9).loc["exper"]), abs=1e-4
    )
    expect(row(widget, "exper").locator(".nbreg-clear")).to_have_count(1)
    control(widget, "Standard errors").select_option("cluster")
    choose(widget, "Cluster by", "tenure")
    expect(widget).to_contain_text("clustered by tenure")


def test_views_and_checks(run):
    widget = run("%explore y ~ x, data = fan_noise").widget()
    expect(widget.locator('[data-check="Breusch-Pagan"]')).to_contain_text("uneven variance")
    button(widget, "Plot options").click()
    narrow = vertices(marks(widget, "band"))
    choose(widget, "Band", "prediction")
    assert vertices(marks(widget, "band"))[0][1] > narrow[0][1] + 20
    tick(widget, "Loess")
    expect(marks(widget, "loess")).to_have_count(2)
    choose(widget, "Weights", "fgls_abs")
    expect(widget.locator('[data-check="Breusch-Pagan"]')).to_contain_text("variance looks even")
    even = inked(widget.locator(".nbreg-plot").first)
    tick(widget, "Size points by weight")
    assert inked(widget.locator(".nbreg-plot").first) != even
    for panel, title in [
        ("qq", "Normal Q-Q"),
        ("scale_location", "Scale-location"),
        ("leverage", "Residuals and leverage"),
        ("x:x", "Weighted residuals"),
    ]:
        choose(widget, "Residual plot", panel)
        assert inked(widget.locator(f'[data-plot="{title}"]')) > 1000
    tick(widget, "Added-variable view")
    expect(widget).to_contain_text("x, net of the rest")


def test_effects_and_instruments(run):
    widget = run("%explore lwage ~ educ + exper + expersq, data = mroz").widget()
    expect(control(widget, "Fixed effects")).to_have_count(0)
    button(widget, "Effects and instruments").click()
    choose(widget, "Endogenous", "educ")
    expect(widget.get_by_role("alert")).to_contain_text("too few instruments")
    choose(widget, "Instruments", "motheduc")
    choose(widget, "Instruments", "fatheduc")
    assert numbers(widget, "educ")[:2] == pytest.approx([0.0614, 0.0314], abs=1e-4)
    expect(widget).to_contain_text("First-stage F (educ) 55.40")
    choose(widget, "Fixed effects", "city")
    expect(widget).to_contain_text("Within R²")


def test_hovering_clicking_and_brushing(run, page):
    notebook = run(EXPLORE)
    widget = notebook.widget()
    surface = widget.locator(".nbreg-surface").first
    surface.press("End")
    place = centre(widget.locator(".nbreg-marked").first)
    surface.blur()
    expect(widget.locator(".nbreg-marked")).to_have_count(0)
    page.mouse.move(*place)
    expect(widget.locator('.nbreg-marked[data-row="111"]')).to_have_count(2)
    expect(widget.locator(".nbreg-tip")).to_contain_text("wage 24.98")
    with redrawn(widget):
        page.mouse.click(*place)
    assert notebook.python("w.code").endswith("subset = !(row_number() %in% c(112))")

    box = surface.bounding_box()
    with redrawn(widget):
        drag(
            page,
            (box["x"] + 2, box["y"] + 2),
            (box["x"] + box["width"] - 1, box["y"] + 0.4 * box["height"]),
        )
    highest, left = notebook.python("(float(w.fit.y.max()), 526 - w.fit.nobs)")
    assert 12 < highest < 16
    expect(widget).to_contain_text(f"{left} rows left out")
    assert vertices(marks(widget, "ghost"))[-1][1] < vertices(marks(widget, "fit"))[-1][1] - 5
    press(widget, "Put back")
    expect(marks(widget, "ghost")).to_have_count(0)
    with redrawn(widget):
        surface.press("Home")
        surface.press("Enter")
    assert notebook.python("w.fit.nobs") == 525


def test_pins_and_copies_are_in_the_saved_notebook(run, jupyter, page):
    notebook = run(EXPLORE)
    widget = notebook.widget()
    widget.evaluate("(root) => { root.untouched = true; }")
    press(widget, "Pin")
    tick(widget, "tenure")
    button(widget, "Standard errors and rows").click()
    enter(widget, "Subset", "female == 1")
    press(widget, "Pin")
    assert numbers(widget, "N", "Pinned models") == [526, 252]
    expect(widget).to_contain_text("The models use different rows")
    for kind, text in [
        ("python", "nbreg.lm('wage ~ educ + tenure', wage1, subset='female == 1')"),
        ("r", "fit <- lm(wage ~ educ"),
        ("latex", r"\toprule"),
        ("word", "<table"),
    ]:
        choose(widget, "Copy as", kind)
        assert text in control(widget, "Code").input_value()
    button(widget, "Copy").click()
    expect(button(widget, "Copied")).to_be_visible()
    assert "text/html" in page.evaluate("async () => (await navigator.clipboard.read())[0].types")

    tick(widget, "exper")
    last = "%lm wage ~ educ + tenure + exper, data = wage1, subset = female == 1"
    twin = notebook.output(1).locator("pre", has_text=last)
    expect(twin).to_be_attached()
    expect(twin).to_be_hidden()
    assert widget.evaluate("(root) => root.untouched")
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "contents" in response.url
    ):
        control(widget, "Formula").press("Control+s")
    html = HTMLExporter().from_notebook_node(nbformat.read(notebook.path, 4))[0]
    assert last in html
    assert "(1) %lm wage ~ educ, data = wage1" in html

    (notebook.path.parent / "handed-in.ipynb").write_bytes(notebook.path.read_bytes())
    reopened = jupyter.open(page, "handed-in.ipynb")
    expect(reopened.output(1).locator("pre", has_text=last)).to_be_visible()
    expect(reopened.output(1).get_by_text("Pinned models")).to_be_visible()


def test_a_reloaded_page_says_that_saving_no_longer_follows(run, jupyter, page):
    notebook = run(EXPLORE)
    tick(notebook.widget(), "exper")
    notebook.command("docmanager:save")
    widget = jupyter.open(page, notebook.path.name).widget()
    expect(widget).to_contain_text("saving no longer records")
    tick(widget, "tenure")
    expect(row(widget, "tenure")).to_be_visible()


def test_names_and_levels_stay_text(run, page):
    name, level = "<img src=x onerror=\"window.hit=1\"> `a` 'b'", '<b>$x$</b> "q" `'
    table = f"t = wage1[['wage', 'educ']].assign(**{{{name!r}: np.where(wage1.female, {level!r}, 'plain')}})"
    notebook = run(table, "w = nbreg.explore(t)\nw", "w.fit")
    widget = notebook.widget()
    tick(widget, name)
    button(widget, f"Shape {name}").click()
    choose(widget, f"Baseline of {name}", "plain")
    choose(widget, "Focus", name)
    button(widget, "Plot options").click()
    choose(widget, "Colour by", name)
    press(widget, "Pin")
    expect(widget.locator(".nbreg-legend").first).to_contain_text(level)
    expect(widget.locator(".nbreg-reading")).to_contain_text(f"{name} = {level} goes with")
    expect(notebook.output(2).get_by_text("Pinned models")).to_have_count(2)
    expect(notebook.output(2).locator("img, mjx-container")).to_have_count(0)
    assert page.evaluate("window.hit") is None
    assert notebook.python("get_ipython().run_line_magic('lm', w.code[4:]).coef.equals(w.fit.coef)")


def test_large_data(run):
    notebook = run(
        "r = np.random.default_rng(0)\nlong = pd.DataFrame(r.normal(size=(10**6, 3)), columns=list('yab'))\n"
        "nbreg.explore(long)",
        "wide = pd.DataFrame(r.normal(size=(3000, "
        "2000))).add_prefix('v').assign(g=[f'L{i % 500}' for i in range(3000)])\nw = nbreg.explore(wide)\nw",
    )
    long, wide = notebook.widget(0), notebook.widget(1)
    tick(long, "b")
    expect(long).to_contain_text("All 1,000,000 rows are drawn as a density")
    expect(long.locator('[data-check="RESET"]')).to_contain_text("p = ")
    assert inked(long.locator(".nbreg-plot").first) > 20_000
    control(wide, "Search predictors").fill("g")
    tick(wide, "g")
    wide.get_by_role("button", name="g: 499 coefficients").click()
    expect(row(wide, "gL499")).to_be_attached()
    choose(wide, "Focus", "g")
    assert len(vertices(marks(wide, "fit"))) == 1000

    notebook.python(
        "0", "import time; slow = w._compute; w._compute = lambda: time.sleep(1.5) or slow()"
    )
    control(wide, "g").click()
    expect(wide.get_by_text("Working")).to_be_visible()
    expect(wide.get_by_text("Working")).to_have_count(0)
