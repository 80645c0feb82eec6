"""The list of a script's functions, for `help()` and the manual, from the table that defines them.

`python -m nbreg.r.base.index > docs/r-functions.md` writes the manual's page.
"""

from __future__ import annotations

import sys
import textwrap

from nbreg.runtime.library import LIBRARY, Library

_INTRODUCTION = """# The functions of a script

Everything that [`%%lm`](scripts.md) can call. In a cell, `?name` shows the arguments that nbreg
takes, and `help()` prints this list. `python -m nbreg.r.base.index` writes this page from the table
that defines the functions.
"""


def topics(library: Library) -> dict[str, list[str]]:
    """The names in each module, under the first sentence of its docstring."""
    by_module: dict[str, list[str]] = {}
    for name in library.names():
        row = library.default(name) or next(iter(library.methods[name].values()))
        by_module.setdefault(row.run.__module__, []).append(name)
    result: dict[str, list[str]] = {}
    for module in sorted(by_module):
        title = " ".join((sys.modules[module].__doc__ or module).partition("\n\n")[0].split())
        result.setdefault(title.partition(". ")[0].rstrip("."), []).extend(by_module[module])
    return result


def as_text(library: Library) -> str:
    lists = (
        f"{title}\n{textwrap.indent(textwrap.fill(' '.join(names), 96), '  ')}\n"
        for title, names in topics(library).items()
    )
    return "".join(lists)


def as_markdown(library: Library) -> str:
    rows = [
        "| {} | `{}` |".format(*(cell.replace("|", r"\|") for cell in (title, " ".join(names))))
        for title, names in topics(library).items()
    ]
    refused = " ".join(sorted(library.refusals))
    lines = [_INTRODUCTION, "| Topic | Functions |", "|---|---|", *rows]
    return "\n".join([*lines, "", f"These answer with what to do in their place: `{refused}`.", ""])


if __name__ == "__main__":
    sys.stdout.write(as_markdown(LIBRARY.loaded()))
