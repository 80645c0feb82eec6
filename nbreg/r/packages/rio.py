"""rio's `import`, which leaves a file to the reader for its ending."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any, Literal

from nbreg.errors import NbregError, listing
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, refuse

_READERS = {
    **dict.fromkeys(["csv", "tsv", "txt", "dat"], "fread"),
    **dict.fromkeys(["xlsx", "xls"], "read_excel"),
    "dta": "read_dta",
    "sav": "read_sav",
    "sas7bdat": "read_sas",
    "rds": "readRDS",
}


@function("import", lacks=["format"])
def import_(
    context: Context,
    file: str,
    *dots: Promise,
    which: Promise | None = None,
    setclass: Literal["data.frame", "tibble", "tbl_df", "data.table"] = "data.frame",
) -> Any:
    """The further arguments are the reader's, and `which` is a workbook's sheet."""
    ending = PurePosixPath(file).suffix.lower().removeprefix(".")
    if ending not in _READERS:
        raise NbregError(
            f"nbreg's `import` reads files that end in {listing(_READERS, 12)}. For an .RData file,"
            " use `load`."
        )
    sheet = {} if which is None else {"sheet": which}
    found = context.call(_READERS[ending], file, *dots, **sheet)
    is_table = isinstance(found, RFrame) and ending != "rds"
    if setclass != "data.frame":
        return context.call("as.data.table" if setclass == "data.table" else "as_tibble", found)
    return found.with_attributes(**{"class": None}) if is_table else found


refuse("export", advice="Use `write.csv`, `write_xlsx`, `write_dta` or `saveRDS`.")
