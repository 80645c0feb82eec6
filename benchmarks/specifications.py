"""One coefficient under every subset of the controls, beside fixest's `mvsw`."""

from samples import bundled, simulated
from timing import TRIAL, in_r, milliseconds, print_comparison, print_row, shown

import nbreg

CONTROLS = ["exper", "tenure", "nonwhite", "female", "married", "numdep", "smsa", "northcen"]
CONTROLS += ["south", "west", "construc", "profocc"]
IN_FIXEST = {"iid": '"iid"', "HC1": '"hetero"', "~numdep": "~numdep"}


def timed(data, response, term, controls, vcov):
    """From the frame to the table of every model's estimate, error and interval."""

    def work(_):
        fit = nbreg.lm(f"{response} ~ {term}", data, vcov=vcov)
        return nbreg.specifications(fit, term, controls).results

    return milliseconds(work)


def compared(name, data, response, term, controls, vcov):
    """fixest is timed on its fits alone, without the table."""
    controls = controls[:3] if TRIAL else controls
    formula = f"{response} ~ {term} + mvsw({', '.join(controls)})"
    peer = in_r(f"fixest::feols({formula}, d, vcov = {IN_FIXEST[vcov]}, lean = TRUE)", data)
    work = f"{name}, {2 ** len(controls):,} models, {vcov}"
    print_comparison(work, timed(data, response, term, controls, vcov), {"fixest": peer})


def main():
    print_row("Work", "nbreg, ms", "Fastest peer", "Ratio", "Others", header=True)
    wage1 = bundled("wage1")
    for vcov in IN_FIXEST:
        compared("wage1", wage1, "lwage", "educ", CONTROLS[:10], vcov)
    compared("wage1", wage1, "lwage", "educ", CONTROLS, "HC1")
    long = simulated(1_000_000, 13)
    controls = [f"x{at}" for at in range(1, 13)]
    compared("1,000,000 rows", long, "y", "x0", controls[:6], "iid")
    alone = shown(timed(long, "y", "x0", controls, "iid"))
    print_row("1,000,000 rows, 4,096 models, iid", alone, "not run", "", "")
