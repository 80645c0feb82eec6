import re
from xml.etree import ElementTree

import matplotlib.image
import pytest
from hosts import redrawn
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
    serious_findings,
    tick,
    vertices,
)
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.full
EXPLORE = "w = %explore wage ~ educ\nw"
SURVEY = """r = np.random.default_rng(0)
survey = pd.DataFrame(r.integers(1, 6, (300, 55))).add_prefix('Satisfaction question n° ')
survey.insert(0, 'RespondentID', range(300))
survey['Dépenses publicité (k€)'] = r.lognormal(3, 1, 300)
survey['Région'] = r.choice(['Bretagne', 'Île-de-France', "Provence-Alpes-Côte d'Azur"], 300)
survey['Revenu'] = np.where(r.random(300) < 0.6, np.nan, r.normal(size=300))
survey['Sales'] = 1e4 * r.normal(size=300) - 30 * survey['Dépenses publicité (k€)']
w = nbreg.explore(survey)
w"""


def pick(widget, label, text):
    """By mouse: open the menu and click the entry."""
    control(widget, label).click()
    entry = re.compile(rf"^{re.escape(text)}( |$)".replace("/", r"\/"))
    with redrawn(widget):
        widget.get_by_role("option").filter(has_text=entry).first.click()


def keys(page, widget, typed):
    """Types into whatever has the focus, and presses Enter."""
    with redrawn(widget):
        page.keyboard.type(typed)
        page.keyboard.press("Enter")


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
        ("1/x", "ifelse(educ > 0, 1/educ, 0)"),
        ("1/x²", "ifelse(educ != 0, 1/educ^2, 0)"),
        ("A column", "educ"),
        ("Estimated: FGLS, log", 'fgls("log")'),
    ]:
        pick(widget, "Weights", scheme)
        expected = nbreg.lm("wage ~ educ + exper", wage1, weights)
        assert numbers(widget, "educ")[:3:2] == pytest.approx(
            [0.64427, expected.coef["educ"]], abs=1e-4
        )
        expect(marks(widget, "points").last).to_have_attribute("data-count", str(expected.nobs))
        assert ("2 rows with weight zero" in widget.inner_text()) == (expected.nobs == 524)
    expect(marks(widget, "fit")).to_have_count(2)
    expect(widget).to_contain_text("√w·e")
    pick(widget, "Weights", "Estimated: by group")
    pick(widget, "Weights column", "female")
    expect(widget).to_contain_text("Assumes one variance for each female")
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
    pick(widget, "Response", "wage")
    assert notebook.python("w.fit.formula") == "wage ~ tenure"


def test_building_a_model_by_pointing(run, wage1):
    widget = run("%explore wage ~ exper + numdep").widget()
    formula = control(widget, "Formula")
    tick(widget, "log")
    button(widget, "Shape exper").click()
    for form, term in [
        ("log", "log(exper)"),
        ("spline", "ns(exper, df = 4)"),
        ("standardised", "scale(exper)"),
        ("with its square", "exper + I(exper^2)"),
    ]:
        pick(widget, "Form of exper", form)
        expect(formula).to_have_value(f"log(wage) ~ {term} + numdep")
    heights = [y for _, y in vertices(marks(widget, "fit"))]
    assert min(heights) < min(heights[0], heights[-1]) - 10
    expect(widget.locator(".nbreg-reading")).to_contain_text("peaks at exper")
    pick(widget, "Interact exper with", "female")
    button(widget, "Plot options").click()
    pick(widget, "Colour by", "female")
    expect(marks(widget, "fit")).to_have_count(2)

    button(widget, "Shape numdep").click()
    pick(widget, "Form of numdep", "as a factor")
    pick(widget, "Baseline of numdep", "2")
    with redrawn(widget):
        widget.locator('tr[data-term^="relevel"]').first.click()
    expect(control(widget, "Focus")).to_have_value("numdep")
    expect(marks(widget, "boxes")).to_have_count(1)
    for _ in range(3):
        press(widget, "Undo")
    press(widget, "Redo")
    text = "log(wage) ~ exper + I(exper^2) + factor(numdep) + female + (exper + I(exper^2)):female"
    expect(formula).to_have_value(text)

    button(widget, "Standard errors and rows").click()
    pick(widget, "Standard errors", "robust (HC1)")
    choose(widget, "Confidence level", "0.9")
    enter(widget, "Subset", "educ > 8")
    expected = nbreg.lm(text, wage1, subset="educ > 8", vcov="HC1")
    assert numbers(widget, "exper")[-2:] == pytest.approx(
        list(expected.confint(0.9).loc["exper"]), abs=1e-4
    )
    expect(row(widget, "exper").locator(".nbreg-clear")).to_have_count(1)
    pick(widget, "Cluster by", "tenure")
    expect(control(widget, "Standard errors")).to_have_value("clustered by tenure")
    press(widget, "Undo")
    expect(control(widget, "Standard errors")).to_have_value("robust (HC1)")


def test_views_and_checks(run):
    widget = run("%explore y ~ x, data = fan_noise").widget()
    expect(widget.locator('[data-check="Breusch-Pagan"]')).to_contain_text("uneven variance")
    button(widget, "Plot options").click()
    narrow = vertices(marks(widget, "band"))
    choose(widget, "Band", "prediction")
    assert vertices(marks(widget, "band"))[0][1] > narrow[0][1] + 20
    tick(widget, "Loess")
    expect(marks(widget, "loess")).to_have_count(2)
    pick(widget, "Weights", "Estimated: FGLS, abs")
    expect(widget.locator('[data-check="Breusch-Pagan"]')).to_contain_text("variance looks even")
    even = inked(widget.locator(".nbreg-plot").first)
    tick(widget, "Size points by weight")
    assert inked(widget.locator(".nbreg-plot").first) != even
    for panel, title in [
        ("Q-Q", "Normal Q-Q"),
        ("scale-location", "Scale-location"),
        ("leverage", "Residuals and leverage"),
        ("against x", "Weighted residuals"),
    ]:
        pick(widget, "Residual plot", panel)
        assert inked(widget.locator(f'[data-plot="{title}"]')) > 1000
    tick(widget, "Added-variable view")
    expect(widget).to_contain_text("x, net of the rest")


def test_effects_and_instruments(run):
    widget = run("%explore lwage ~ educ + exper + expersq, data = mroz").widget()
    expect(control(widget, "Fixed effects")).to_have_count(0)
    button(widget, "Effects and instruments").click()
    pick(widget, "Endogenous", "educ")
    expect(widget.get_by_role("alert")).to_contain_text("too few instruments")
    expect(control(widget, "educ")).to_be_checked()
    pick(widget, "Instruments", "motheduc")
    control(widget, "Instruments").focus()
    keys(widget.page, widget, "fatheduc")
    expect(control(widget, "Formula")).to_have_value(re.compile(r"educ ~ motheduc \+ fatheduc$"))
    assert numbers(widget, "educ")[:2] == pytest.approx([0.0614, 0.0314], abs=1e-4)
    expect(widget).to_contain_text("First-stage F (educ) 55.40")
    pick(widget, "Fixed effects", "city")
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


def test_a_ring_on_tied_points_puts_its_own_row_back(run, page):
    data = "{'x': [1, 1, 1, 2, 3, 4], 'y': [2, 2, 2, 5, 4, 9]}"
    notebook = run(f"w = nbreg.explore({data}, 'y ~ x', subset='!(row_number() %in% c(2))')\nw")
    widget = notebook.widget()
    with redrawn(widget):
        page.mouse.click(*centre(marks(widget, "left-out")))
    assert notebook.python("w.subset") == ""


def test_pins_and_copies(run, page):
    notebook = run(EXPLORE)
    widget = notebook.widget()
    press(widget, "Pin")
    tick(widget, "tenure")
    button(widget, "Standard errors and rows").click()
    enter(widget, "Subset", "female == 1")
    press(widget, "Pin")
    assert numbers(widget, "N", "Pinned models") == [526, 252]
    expect(widget).to_contain_text("different rows")
    press(widget, "Unpin (1)")
    with redrawn(widget):
        page.keyboard.press("Control+z")
    assert numbers(widget, "N", "Pinned models") == [526, 252]
    for kind, text in [
        ("python", "nbreg.dataset('wage1'), subset='female == 1')"),
        ("r", "fit <- lm(wage ~ educ"),
        ("latex", r"\toprule"),
        ("word", "<table"),
    ]:
        choose(widget, "Copy as", kind)
        assert text in control(widget, "Code").input_value()
    button(widget, "Copy").click()
    expect(button(widget, "Copied")).to_be_visible()
    assert "text/html" in page.evaluate("async () => (await navigator.clipboard.read())[0].types")


def test_names_and_levels_stay_text(run, page):
    name, level = "<img src=x onerror=\"window.hit=1\"> `a` 'b'", '<b>$x$</b> "q" `'
    column = f"np.where(wage1.female, {level!r}, 'plain')"
    table = f"t = wage1[['wage', 'educ']].assign(**{{{name!r}: {column}}})"
    notebook = run(table, "w = nbreg.explore(t)\nw", "w.fit")
    widget = notebook.widget()
    tick(widget, name)
    button(widget, f"Shape {name}").click()
    pick(widget, f"Baseline of {name}", "plain")
    pick(widget, "Focus", name)
    button(widget, "Plot options").click()
    pick(widget, "Colour by", name)
    press(widget, "Pin")
    expect(widget.locator(".nbreg-legend").first).to_contain_text(level)
    expect(widget.locator(".nbreg-reading")).to_contain_text(f"{name} = {level} goes with")
    expect(widget.locator("img, mjx-container")).to_have_count(0)
    assert page.evaluate("window.hit") is None
    assert notebook.python("get_ipython().run_line_magic('lm', w.code[4:]).coef.equals(w.fit.coef)")


def test_large_data(run):
    notebook = run(
        "r = np.random.default_rng(0)",
        "nbreg.explore(pd.DataFrame(r.normal(size=(10**6, 3)), columns=list('yab')))",
        "wide = pd.DataFrame(r.normal(size=(3000, 2000))).add_prefix('v')",
        "w = nbreg.explore(wide.assign(g=[f'L{i % 500}' for i in range(3000)]))\nw",
    )
    long, wide = notebook.widget(0), notebook.widget(1)
    tick(long, "b")
    expect(long).to_contain_text("All 1,000,000 rows are drawn as a density")
    expect(long.locator('[data-check="RESET"]')).to_contain_text("p = ")
    assert inked(long.locator(".nbreg-plot").first) > 20_000
    control(wide, "Search predictors").fill("g")
    tick(wide, "g")
    wide.get_by_role("button", name="g: 499 coefficients").click()
    expect(row(wide, "g: L499")).to_be_attached()
    pick(wide, "Focus", "g")
    assert len(vertices(marks(wide, "fit"))) == 1000

    notebook.python(
        "0",
        "import time; c = w.controller; f = c.compute; c.compute = lambda: time.sleep(3) or f()",
    )
    control(wide, "g").click()
    expect(wide.get_by_text("Working")).to_be_visible()
    expect(wide.get_by_text("Working")).to_have_count(0)


def test_browsing_a_menu_changes_nothing_and_ctrl_z_is_undo(run, page):
    widget = run("%explore wage ~ educ + exper").widget()
    formula = control(widget, "Formula")
    button(widget, "Effects and instruments").click()
    revision = widget.get_attribute("data-revision")
    for menu in ("Response", "Weights", "Fixed effects"):
        for key in [*["ArrowDown"] * 5, *["ArrowUp"] * 2, "t", "e", "Escape", "ArrowDown", "Tab"]:
            control(widget, menu).press(key)
    expect(widget).to_have_attribute("data-pending", "false")
    assert widget.get_attribute("data-revision") == revision

    formula.press("End")
    keys(page, widget, " + tenure")
    tick(widget, "married")
    with redrawn(widget):
        page.keyboard.press("Control+z")
    tick(widget, "female")
    formula.click()
    formula.blur()
    expect(formula).to_have_value("wage ~ educ + exper + tenure + female")
    expect(control(widget, "married")).not_to_be_checked()

    enter(widget, "Weights expression", "exper + 1")
    expect(control(widget, "Weights")).to_have_value("Typed expression")
    with redrawn(widget):
        page.keyboard.press("Control+z")
    expect(control(widget, "Weights")).to_have_value("None")
    with redrawn(widget):
        page.keyboard.press("Control+Shift+z")
    expect(control(widget, "Weights expression")).to_have_value("exper + 1")


def test_a_wide_survey_by_keyboard_keeps_its_numbers_in_view(run, page):
    widget = run(SURVEY).widget()
    formula = control(widget, "Formula")
    expect(formula).to_have_value("Sales ~ `Satisfaction question n° 0`")
    expect(widget.locator("li", has_text="Revenu")).to_contain_text(re.compile(r"−1\d\d rows"))
    control(widget, "Search predictors").focus()
    for words in ("depenses", "satisf 12", "region"):
        keys(page, widget, words)
    for key in ("ArrowDown", "Tab", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    keys(page, widget, "ile")
    page.keyboard.press("Tab")
    keys(page, widget, "dep")
    interaction = row(widget, "Dépenses publicité (k€) × Région: Bretagne").locator("th")
    expect(interaction).to_have_attribute("title", re.compile('ref = "Île-de-France"\\)Bretagne$'))

    control(widget, "Weights").focus()
    keys(page, widget, "fgls log")
    control(widget, "Search predictors").fill("")
    is_cut = "(elements) => elements.some((each) => each.scrollWidth > each.clientWidth + 1)"
    for width in (700, 900, 1000, 1100, 1200, 1366):
        page.set_viewport_size({"width": width, "height": 900})
        page.evaluate("new Promise((done) => setTimeout(() => requestAnimationFrame(done), 300))")
        assert not widget.locator(".nbreg-scroll, .nbreg-predictors ul").evaluate_all(is_cut)

    control(widget, "Response").focus()
    keys(page, widget, "region")
    expect(widget.locator(".nbreg-notice")).to_contain_text("holds 3 categories")
    enter(widget, "Formula", "`Satisfaction question n° 1` ~ log(`Satisfaction question n° 2` - 1)")
    expect(widget.get_by_role("alert")).to_contain_text("log(`Satisfaction question n° 2` - 1)")


def test_the_data_view_adds_a_variable(run):
    widget = run(SURVEY).widget()
    press(widget, "Data")
    expect(widget.locator('[data-variable="RespondentID"]')).to_contain_text("looks like an ID")
    press(widget, "Next")
    expect(widget.locator('[data-variable="Revenu"]')).to_contain_text("missing")
    press(widget, "Add Région")
    control(widget, "Response").click()
    assert serious_findings(widget) == []
    control(widget, "Response").press("Escape")
    press(widget, "Results")
    expect(row(widget, "Région: Île-de-France")).to_be_visible()


def test_a_plot_enlarges_and_downloads(run, page):
    widget = run("%explore wage ~ educ, colour = female").widget()
    drawing = widget.locator(".nbreg-drawing").first
    small = drawing.bounding_box()
    button(widget, "Enlarge: Data and fit").click()
    expect(drawing.locator("svg").first).not_to_have_attribute("width", str(int(small["width"])))
    assert drawing.bounding_box()["height"] > 1.5 * small["height"]
    files = {}
    for form in ("SVG", "PNG"):
        with page.expect_download() as download:
            button(widget, f"Download {form}: Data and fit").click()
        assert download.value.suggested_filename == f"data-and-fit.{form.lower()}"
        files[form] = download.value.path()
    svg = ElementTree.parse(files["SVG"])
    assert len(svg.findall(".//{*}g[@data-mark='points']/{*}circle")) == 526
    assert "95% confidence band" in " ".join(svg.getroot().itertext())
    with files["PNG"].open("rb") as file:
        pixels = matplotlib.image.imread(file)
    assert pixels.shape[1] == 2160
    assert (pixels[..., 0] - pixels[..., 2] > 0.4).sum() > 5000  # the vermilion points


def test_a_probit_on_mroz_by_mouse(run):
    notebook = run("mroz = nbreg.dataset('mroz')", "w = nbreg.explore(mroz, 'lwage ~ educ')\nw")
    widget = notebook.widget()
    expect(control(widget, "Model")).to_have_count(0)
    pick(widget, "Response", "inlf")
    pick(widget, "Model", "Probit")
    for name in ("nwifeinc", "exper", "age", "kidslt6", "kidsge6"):
        tick(widget, name)
    button(widget, "Shape exper").click()
    pick(widget, "Form of exper", "with its square")
    assert numbers(widget, "educ")[:2] == pytest.approx([0.131, 0.025], abs=5e-4)
    expect(widget.locator(".nbreg-reading")).to_contain_text(
        re.compile(r"3\.9\d* percentage point")
    )
    expect(widget.locator(".nbreg-legend").first).to_contain_text(re.compile("OLS.*Probit.*share"))
    expect(marks(widget, "band")).to_have_count(2)
    expect(widget.locator('[data-plot="Binned residuals"]')).to_be_visible()
    assert notebook.python("w.code").endswith('data = mroz, family = "probit"')


def test_random_effects_and_autocorrelations(run):
    widget = run("%explore lwage ~ married + union, data = wagepan").widget()
    pick(widget, "Residual plot", "autocorrelations")
    assert len(vertices(marks(widget, "acf"))) == 2 * 7
    button(widget, "Effects and instruments").click()
    pick(widget, "Fixed effects", "nr")
    pick(widget, "Treat the effects as", "random")
    expect(widget.locator('[data-table="Coefficients"] thead')).to_contain_text("FixedSERandom")
    expect(widget.locator('[data-check="Hausman"]')).to_contain_text("prefer fixed effects")


def test_what_is_ticked_and_what_is_pinned_can_be_found(run, page):
    page.set_viewport_size({"width": 1366, "height": 700})
    widget = run("%explore wage ~ servocc + expersq").widget()
    expect(control(widget, "servocc")).to_be_in_viewport()
    press(widget, "Pin")
    table = widget.locator('[data-table="Pinned models"]')
    expect(table).not_to_be_in_viewport()
    button(widget, "1 pinned ↓").click()
    expect(table).to_be_in_viewport(ratio=0.9)
