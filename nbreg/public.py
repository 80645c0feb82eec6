"""The public names, read from the one list of them in `__init__.pyi`.

Each module loads at first use, so a script that only fits never loads matplotlib or IPython.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import lazy_loader

load: Callable[[str], Any]
NAMES: list[str]
load, _, NAMES = lazy_loader.attach_stub("nbreg", str(Path(__file__).with_name("__init__.py")))
