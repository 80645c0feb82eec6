"""The models that a user has pinned. Each is kept as the text after `%lm`, without the data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, a_kind
from nbreg.language.parser import parse
from nbreg.language.syntax import Call
from nbreg.model.fit import Fit
from nbreg.model.spec import Spec
from nbreg.present.comparison import compare
from nbreg.report.table import Table
from nbreg.widgets.inputs import Input

MOST_PINS = 8


class Pins(Input[list[str]]):
    def checked(self, name: str, value: object) -> list[str]:
        texts = (
            list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        )
        for text in texts:
            if not isinstance(text, str):
                raise NbregError(
                    f'`{name}` lists texts such as "y ~ x, vcov = ~g", not {a_kind(text)}.'
                )
        if len(texts) > MOST_PINS:
            raise NbregError(f"No more than {MOST_PINS} models fit side by side. Unpin one.")
        return [str(text) for text in texts]


def pin_text(spec: Spec) -> str:
    return ", ".join([spec.formula.text, *(option.text for option in spec.options())])


def pinned_spec(text: str, frame: Frame) -> Spec:
    match parse(f"lm({text})"):
        case Call("lm", [first, *options]) if all(option.name for option in options):
            named = {str(option.name): option.value for option in options}
            return Spec(Formula.of(first.value)).with_options(frame, named)[0]
    raise NbregError(f"The pin `{text}` must be a formula, followed by any options by name.")


@dataclass(frozen=True, repr=False)
class Pinned(Table):
    """A side-by-side table that is also the sequence of its fits."""

    fits: tuple[Fit, ...] = ()

    @classmethod
    def of(cls, fits: tuple[Fit, ...]) -> Pinned:
        if not fits:
            return cls(notes=["No model is pinned."])
        table = compare(*fits)
        return cls(
            table.header, table.rows, "Pinned models", notes=table.notes, centred=True, fits=fits
        )

    @cached_property
    def readable(self) -> Table:
        """With the coefficients in words."""
        return compare(*self.fits, readable=True, title=self.title)

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __getitem__(self, at: int) -> Fit:
        return self.fits[at]
