"""Times nbreg beside its peers and prints Markdown tables: python benchmarks/run.py [PART ...]"""

import argparse
import sys
import warnings
from importlib import import_module
from pathlib import Path

from timing import has_r

PARTS = [
    "fits",
    "features",
    "specifications",
    "designs",
    "interfaces",
    "scripts",
    "plots",
    "notebook",
    "overheads",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default"
    )
    chosen = parser.parse_args().parts or PARTS
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for hosts.py
    warnings.showwarning = lambda *details: None  # the peers' warnings would break the tables
    if not has_r():
        print("R with its packages was not found, so it is left out. Set NBREG_RSCRIPT.")
    for part in chosen:
        print(f"\n### {part.title()}\n")
        import_module(part).main()
