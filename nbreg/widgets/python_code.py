"""Scripts and options as Python source, for the call that rebuilds a widget."""

from __future__ import annotations

import keyword

from nbreg.widgets.controller import Json


def as_literal(source: str) -> str:
    """Triple quotes keep a script's lines, where they can hold it as it is."""
    is_plain = source.replace("\n", "").isprintable() and '"""' not in source
    if not is_plain or "\\" in source or source.endswith('"'):
        return repr(source)
    return f'"""\\\n{source}"""'


def keywords(options: Json) -> list[str]:
    """As arguments in Python, where R's `lambda` and `sd.x` can only come in a dictionary."""
    return [
        f"{name}={value!r}"
        if name.isidentifier() and not keyword.iskeyword(name)
        else f"**{ {name: value}!r}"
        for name, value in options.items()
    ]
