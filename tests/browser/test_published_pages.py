"""Pages from `nbreg publish` and Save as page, opened from a file with no kernel and no network."""

import nbformat
import pytest
from firefox import Firefox
from hosts import offline_page
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pages import button, control, marks, serious_findings
from playwright.sync_api import expect

import nbreg
from nbreg import cli

pytestmark = pytest.mark.full

LIVE = """%%lm
k <- slider(1, 1, 5, label = "Degree")
if (k == 3) stop("Three fails.")
m <- lm(mpg ~ poly(wt, k) + variables(mtcars[c("hp", "qsec")]), mtcars)
plot(mpg ~ wt, mtcars, main = choice("Cars", "Autos"))
if (checkbox(FALSE, label = "Fitted")) points(mtcars$wt, fitted(m), col = "red")
cat("Sigma is", round(sigma(m), 4))"""
EXPERIMENT = """b <- slider(0.5, 0, 1, step = 0.25, label = "Effect")
x <- rnorm(30); z <- rnorm(30); y <- b * x + z + rnorm(30)
short <- lm(y ~ x); long <- lm(y ~ x + z)
truth(x = b)"""
HEIGHT = "document.querySelector('%s').getBoundingClientRect().height"


def sigma(formula):
    return f"Sigma is {round(nbreg.lm(formula, nbreg.dataset('mtcars')).sigma, 4)}"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    notebook = tmp_path_factory.mktemp("published") / "week.ipynb"
    long = " + ".join(rf"\beta_{at} x_{at}" for at in range(9))
    cells = [
        new_markdown_cell("# Cars\n" + rf"Take $x$ in $$\frac{{a}}{{b}} = {long}$$"),
        new_code_cell("%load_ext nbreg"),
        new_code_cell(LIVE),
        new_code_cell(f"%%experiment reps = 100\n{EXPERIMENT}"),
    ]
    nbformat.write(new_notebook(cells=cells), notebook)
    cli.main(["publish", str(notebook), "--seconds", "600"])
    return notebook.with_suffix(".html").as_uri()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (340, "dark")])
def test_every_control_works_from_the_keyboard(browser, address, width, scheme):
    with offline_page(browser, width, 800) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.emulate_media(color_scheme=scheme)
        page.goto(address)
        cell, trial = page.locator(".nbreg-live"), page.locator(".nbreg-experiment")
        expect(cell).to_contain_text(sigma("mpg ~ wt"))
        expect(page.locator(".remark")).to_have_text(
            "“Degree” leaves out 3, where the code can fail."
        )
        control(cell, "Degree").focus()
        for key in ("ArrowRight", "ArrowRight", "Tab", "Tab", "Space", "Tab", "ArrowDown"):
            page.keyboard.press(key)
        expect(cell).to_contain_text(sigma("mpg ~ poly(wt, 4) + qsec"))
        expect(cell.locator("[data-plot]")).to_have_attribute("data-plot", "Autos")
        control(cell, "Fitted").press("Space")
        expect(cell.locator("[data-mark]")).to_have_count(2)

        own = nbreg.experiment(EXPERIMENT, reps=100, b=1, seed=1)
        control(trial, "Effect").press("End")
        button(trial, "New sample").press("Enter")
        control(trial, "Result").select_option("rejects")
        rates = [f"{100 * rate:.1f}%" for rate in own.results.rejects]
        expect(trial.locator(".nbreg-large-figure")).to_have_text(rates)
        control(trial, "View").select_option("b")
        expect(trial.locator("[data-plot]")).to_contain_text("Rejection rate along the slider")
        expect(marks(trial, "long")).to_have_count(1)

        expect(page.locator(":disabled, .nbreg-error, textarea")).to_have_count(0)
        assert page.evaluate(HEIGHT % "mfrac") > 1.8 * page.evaluate(HEIGHT % "mi")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        # Chromium and Firefox give the keyboard to a wide formula unasked.
        assert {rule for rule, _ in serious_findings(page.locator("main"))} <= {
            "scrollable-region-focusable"
        }
        assert (requests, page.errors) == ([address], [])


def test_in_firefox_at_a_phones_width(address, tmp_path):
    with Firefox.start(tmp_path / "profile") as firefox:
        firefox.resize(360, 800)
        firefox.goto(address)
        firefox.drag("document.querySelector('[aria-label=Degree]')", right=150)
        firefox.type("\ue004 ")  # Tab, and a space
        firefox.wait_for(f"document.body.innerText.includes({sigma('mpg ~ poly(wt, 5) + hp')!r})")
        assert firefox.evaluate(HEIGHT % "mfrac") > 1.8 * firefox.evaluate(HEIGHT % "mi")
        assert firefox.evaluate("document.documentElement.scrollWidth") <= 360


def test_save_as_page_downloads_the_present_state(run, page, jupyter, browser, tmp_path):
    notebook = run(LIVE, "%explore wage ~ educ, data = wage1")
    control(notebook.widget(), "Degree").press("End")
    for number in range(2):
        with page.expect_download(timeout=90_000) as download:
            button(notebook.widget(number), "Save as page").click()
        download.value.save_as(tmp_path / f"{number}.html")
    expect(notebook.widget()).to_contain_text("“Degree” leaves out 3")
    assert list(jupyter.folder.glob("*.html")) == []
    with offline_page(browser) as saved:
        saved.goto((tmp_path / "0.html").as_uri())
        expect(saved.locator("main")).to_contain_text(sigma("mpg ~ poly(wt, 5)"))
        control(saved, "Degree").press("Home")
        expect(saved.locator("main")).to_contain_text(sigma("mpg ~ wt"))
        saved.goto((tmp_path / "1.html").as_uri())
        expect(saved.locator("main")).to_contain_text("0.5414")
        expect(saved.locator("img")).to_be_visible()
