"""The `nbreg` command, which runs one of the modules in `commands`."""

from __future__ import annotations

import argparse
import pkgutil
import sys
from importlib import import_module

from nbreg import commands
from nbreg.commands.lab import with_values_joined
from nbreg.errors import NbregError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nbreg", description="R's lm in a Python notebook, live.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").add_to(subparsers)
    return parser


def _parsed(words: list[str]) -> argparse.Namespace:
    if words[:1] != ["lab"]:
        return _parser().parse_args(words)
    given, others = _parser().parse_known_args(with_values_joined(words))
    given.for_jupyter = others
    return given


def main(words: list[str] | None = None) -> None:
    given = _parsed(sys.argv[1:] if words is None else words)
    try:
        given.run(given)
    except NbregError as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
