"""Makes the pictures of the README and the manual in real JupyterLab: python docs/screenshot.py"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from hosts import Jupyter, chromium, offline_page, redrawn  # noqa: E402

EXPLORER = "%explore wage ~ exper + I(exper^2) + educ, weights = fgls()"
POWERS = [step / 4 for step in range(17)]
FRAME_MILLISECONDS = 160
PAUSE_MILLISECONDS = 1200


def slider_frames(notebook):
    simulator = notebook.widget(1)
    for power in POWERS:
        with redrawn(simulator):
            notebook.python("0", before=f"simulator.power = {power}")
        yield Image.open(io.BytesIO(simulator.screenshot())).convert("RGB")


def save_animation(frames, path):
    """There and back, with a pause at each end. One palette keeps the colours from flickering."""
    palette = frames[-1].quantize(96)
    there = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    first, *rest = there + there[-2:0:-1]
    durations = [PAUSE_MILLISECONDS, *[FRAME_MILLISECONDS] * (len(there) - 2)] * 2
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


with (
    tempfile.TemporaryDirectory() as folder,
    Jupyter.start(Path(folder)) as jupyter,
    chromium() as browser,
    offline_page(browser, width=1280) as page,
):
    notebook = jupyter.run(page, EXPLORER, "simulator = nbreg.simulate()\nsimulator")
    notebook.widget().screenshot(path=HERE / "explorer.png")
    save_animation(list(slider_frames(notebook)), HERE / "slider.gif")
