"""Makes the README's picture in real JupyterLab: python docs/screenshot.py"""

import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from hosts import Jupyter, chromium, offline_page  # noqa: E402

with (
    tempfile.TemporaryDirectory() as folder,
    Jupyter.start(Path(folder)) as jupyter,
    chromium() as browser,
    offline_page(browser, width=1340, scale=1.5) as page,
):
    notebook = jupyter.run(page, "%explore wage ~ exper + I(exper^2) + educ, weights = fgls()")
    notebook.widget().screenshot(path=HERE / "explorer.png")
