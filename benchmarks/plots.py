"""A plot in `%%lm`, up to its PNG, beside R's `png` device at the same size."""

import io

from PIL import Image
from samples import bundled
from timing import in_r, milliseconds, print_comparison, print_row

from nbreg.r.session import ScriptSession

PLOTS = {
    "a scatter plot with a line and a legend": """
        plot(lwage ~ educ, d); abline(0.6, 0.08); legend("topleft", "OLS", lty = 1)
    """,
    "a histogram": "hist(d$wage)",
    "seven boxes": "boxplot(wage ~ numdep, d)",
    "a fit's four diagnostics": "par(mfrow = c(2, 2)); plot(lm(lwage ~ educ + exper, d))",
    "`pairs` of four variables": "pairs(d[, 1:4])",
}


def main():
    print_row("Work", "nbreg, ms", "Peer", "Ratio", "", header=True)
    wage1 = bundled("wage1")[["wage", "lwage", "educ", "exper", "numdep"]]
    session = ScriptSession({"d": wage1})
    for work, script in PLOTS.items():

        def draw(_=None, script=script):
            return session.run(script)[0].thing.picture().png

        width, height = Image.open(io.BytesIO(draw())).size
        peer = f"png(tempfile(), {width}, {height}, res = 120); {script}; dev.off()"
        print_comparison(work, milliseconds(draw), {"R": in_r(peer.replace("\n", " "), wage1)})


if __name__ == "__main__":
    main()
