"""How much one model or script may ask for. Each limit is checked before the memory is taken."""

from nbreg.errors import NbregError

TEXT_LENGTH = 50_000
NESTING = 50  # brackets inside one another
DEPTH = 120  # operations inside one another
RECURSION = 500  # calls of a script's own functions inside one another
TERMS = 5_000
COLUMNS = 5_000
DEGREE = 100
VECTOR_LENGTH = 50_000_000
CHARACTERS = 100_000_000  # in the text that one call makes
FRAME_COLUMNS = 200_000
LIST_DEPTH = 100
LIST_ENTRIES = 5_000_000  # in the lists inside a list, each as often as it is held
DENSE_CELLS = 500_000_000


def require_within(amount: float, limit: int, what: str, remedy: str) -> None:
    if amount > limit:
        raise NbregError(f"Too many {what}: {amount:,.0f}, and the limit is {limit:,}. {remedy}")
