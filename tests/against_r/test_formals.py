"""Each argument of R's functions is taken, refused by name, or listed here as a matter of looks."""

from collections import defaultdict
from functools import cache
from types import SimpleNamespace

from answers import R

from nbreg import NbregError
from nbreg.language.syntax import Name
from nbreg.model.fit import Fit
from nbreg.r.graphics.look import Look
from nbreg.r.packages.emmeans.functions import plot_intervals
from nbreg.r.packages.mass.ridge import plot_trace
from nbreg.r.packages.reshape2 import melt_list
from nbreg.r.stats.models.members import of_its_fit
from nbreg.r.timeseries.periods import of_plain_years, still_periods
from nbreg.r.timeseries.zoo_methods import by_entry
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.matching import EXTRA, IGNORED
from nbreg.runtime.parameters import signature_of

PACKAGES = (
    "base stats utils graphics grDevices splines MASS sandwich lmtest car AER plm fixest estimatr"
    " broom marginaleffects stargazer dplyr tidyr tibble ggplot2 data.table zoo xts tseries prais"
    " orcutt"
)
# A line for each function of a package and for its usual methods: the name, then the arguments.
FORMALS = """
formals_of <<- function(package) {
  classes <- c("default", "data.frame", "formula", "factor", "table", "matrix", "lm", "glm", "plm",
    "ivreg", "ts", "zoo", "pseries", "Date")
  line <- function(name, f) if (is.function(f) && length(formals(args(f))))
    paste(c(name, names(formals(args(f)))), collapse = " ")
  method <- function(name, class)
    tryCatch(getS3method(name, class, envir = asNamespace(package)), error = function(e) NULL)
  lines <- lapply(sort(getNamespaceExports(package)), function(name) c(
    line(name, getExportedValue(package, name)),
    lapply(classes, function(class) line(name, method(name, class)))))
  unique(unlist(lines))
}; 0"""


@cache
def in_r():
    """The argument lists of all that R knows by each name."""
    R(FORMALS)
    lists = defaultdict(list)
    for package in PACKAGES.split():
        for line in R(f'formals_of("{package}")')["values"]:
            name, *arguments = line.split()
            lists[name].append(arguments)
    return lists


def rows():
    methods = LIBRARY.loaded().methods.items()
    found = [*LIBRARY.functions.items(), *((n, row) for n, by in methods for row in by.values())]
    found = [(name.rpartition("::")[2], row) for name, row in dict.fromkeys(found)]
    return [(name, row) for name, row in found if name in in_r()]


def fates():
    """Each function's name and row, one of R's arguments, and where it goes. None is a refusal."""
    for name, row in rows():
        formals = signature_of(row).formals
        for argument in sorted({each for own in in_r()[name] for each in own} - {"..."}):
            given = SimpleNamespace(name=argument, place=None)
            try:
                yield name, row, argument, formals._parameter_for(name, given, [given])
            except NbregError as error:
                assert f"`{argument}`" in error.message


def listed(table):
    return {
        (name, each) for names in table for name in names.split() for each in table[names].split()
    }


COSMETIC = listed(
    {
        "print": (
            "calendar justify max max.levels na.print print.gap right showEnv useSource"
            " width zero.print"
        ),
        "cat": "append",
        "download.file": "method mode quiet",
        "readLines": "warn",
        "source": "keep.source max.deparse.length",
        "sink": "append split type",
        "read.table": "flush skipNul",
        "load save": "envir",
        "save saveRDS": "ascii compress compression_level version",
        "fread fwrite": "nThread showProgress verbose",
        "message": "appendLF",
        "warning stop": "call.",
        "expand.grid": "KEEP.OUT.ATTRS",
        "help": "package",
        "str": "give.attr list.len max.level vec.len",
        "attach": "warn.conflicts",
        "detach": "character.only unload",
        "lm glm ivreg aov lm.ridge": "model qr x y",
        "rlm": "model x.ret y.ret",
        "nls": "model trace",
        "normalizePath": "winslash",
        "feols fepois feglm": "notes nthreads verbose warn",
        "iplot coefplot": (
            "bg cex ci.col ci.fill ci.fill.par ci.join ci.join.par ci.lty ci.lwd ci.width col dict"
            " grid grid.par horiz lab.cex lab.fit lty lwd pch pt.bg pt.cex pt.col pt.join"
            " pt.join.par pt.lwd pt.pch ref.line ref.line.par sep style value.lab xlim xlim.add"
            " ylim ylim.add zero zero.par"
        ),
        "coeftest": "save",
        "fisher.test": "workspace",
        "smooth.spline": "keep.data",
        "grid": "nx ny",
        "barplot": "args.legend axisnames",
        "boxplot": "notch varwidth",
        "linearHypothesis Anova": "singular.ok verbose",
        "lm_robust iv_robust": "ci return_vcov try_cholesky",
        "coord_cartesian coord_flip coord_fixed coord_equal": "clip expand",
        "avPlots avPlot residualPlots residualPlot": "ask col.lines col.quad id key layout",
        "qqPlot influencePlot": "col.lines fill fill.alpha fill.col grid line scale",
        "confidenceEllipse": "center.cex center.pch",
        "interaction.plot": "fixed xtick",
        "spineplot mosaicplot": "off tol.ylab",
        "image contour persp": "labcex lphi ltheta method nticks shade ticktype useRaster vfont",
        "facet_wrap facet_grid": "labeller nrow",
        "position_jitter": "seed",
        "pdata.frame": "row.names",
        "waldtest lrtest": "name",
        "uniroot": "trace",
        "stargazer": (
            "align column.sep.width dep.var.caption dep.var.labels.include df digit.separator"
            " digits.extra flip float float.env font.size header initial.zero label model.names"
            " model.numbers multicolumn no.space notes.align notes.append notes.label object.names"
            " omit.labels omit.table.layout table.layout table.placement"
        ),
        "etable esttable": "depvar label style.df style.tex",
        "summary": "digits",
        "plot": "col lwd xlab xlim ylab ylim",
    }
)
SCALE_COSMETICS = (
    "expand guide palette low high option range n.breaks minor_breaks date_labels date_breaks"
)
# What base graphics honour or pass over through their dots.
GRAPHICAL = (
    "adj angle ann asp axes bg border box.col box.lty box.lwd bty cex cex.axis cex.caption cex.id"
    " cex.labels cex.names cex.oma.main col col.ticks density font font.labels frame.plot grid"
    " inset legend.text lend length line line.main log lty lwd lwd.ticks main merge nc offset outer"
    " padj panel panel.first panel.last pch plot plot.type pt.bg pt.cex pt.lwd screens seg.len sub"
    " sub.caption text.col text.font text.panel text.width tick x x.intersp xjust xlab xlim xpd y"
    " y.intersp yax.flip yjust ylab ylim gap gap.axis hadj las leg.bg leg.bty pt.wts title.adj"
    " title.cex title.col title.font type xaxs xaxt yaxs box"
)
# Devices, themes and the like, where no argument bears on a value.
ALL_LOOKS = (
    "dev.off dev.new dev.copy dev.print x11 quartz png pdf jpeg svg tiff bmp ggsave box gc"
    " geom_rug position_dodge position_dodge2 position_stack position_fill txtProgressBar"
    " setTxtProgressBar"
    " library require requireNamespace install.packages update.packages vignette"
)
TABLE_LOOKS = (
    "adjustbox arraystretch caption ci.separator coef.just coef.style coef.sub colnames"
    " convergence create_dirs decimal.mark digit.separate digits.stats div.class drop.section"
    " drop_raw export extralines family fit_format fitstat fixef.group fixef_sizes"
    " fixef_sizes.simplify float fontsize group highlight i.equal interaction.combine"
    " interaction.order keepFactors keep_raw markdown mean.sd meta meta.author meta.call"
    " meta.comment meta.sys meta.time min.max nobs notes omit.yes.no ord.intercepts order_raw"
    " out.header page.width placement poly_dict postprocess.df postprocess.tex powerBelow rq.se"
    " se.below se.row selection.equation signif.code star.char suppress.errors tabular tpt view"
    " zero.component"
)
# These go through their dots themselves, and refuse there or in the function that they call.
READ_THEIR_DOTS = (
    "[ [[ [<- [[<- aes aes_string annotate labs phtest pFtest update predict simulate var.test"
    " t.test wilcox.test ks.test cor.test data iplot coefplot"
)
IN_DOTS = listed(
    {
        "print": "style",  # refused there
        "rbind": "make.row.names stringsAsFactors",  # read from the dots where there is a frame
        # Those of other methods, which go to the dots in R too.
        "cbind": "all drop fill sep suffixes",
        "aggregate": (
            "by coredata data frequency na.action ndeltat nfrequency regular subset ts.eps"
        ),
        "filter": "circular filter init method sides",
        "merge": "all.x all.y by by.x by.y incomparables no.dups sort y",
    }
)


def test_what_is_passed_over_is_cosmetic():
    passed_over = {
        (name, argument)
        for name, _, argument, slot in fates()
        if slot == IGNORED
        and name not in [*ALL_LOOKS.split(), "data"]
        and not (name.startswith("scale_") and argument in SCALE_COSMETICS.split())
    }
    assert len(passed_over) > 50
    assert passed_over - COSMETIC == set()


def is_noted_by_graphics(name, argument):
    notes = []
    unread = Promise(argument, Name("x"), None, value=None)
    Look.of(SimpleNamespace(name=name, note=notes.append), {argument: unread})
    return bool(notes)


def is_subject(name, row, argument):
    """R's name for the first argument, which nbreg takes by position and so finds missing."""
    formals = signature_of(row).formals
    is_nameless = formals.nameless or not formals.positional
    return is_nameless and any(argument == own[0] for own in in_r()[name])


def test_no_argument_is_lost_in_the_dots():
    lost = set()
    for name, row, argument, slot in fates():
        if slot != EXTRA or name in f"{ALL_LOOKS} {READ_THEIR_DOTS}".split():
            continue
        if name.startswith(
            ("theme", "geom_", "stat_", "scale_", "facet_", "qplot", "quickplot", "ggplot")
        ):
            continue  # which note or refuse each argument that they don't take
        if is_subject(name, row, argument):
            continue
        if name in ("stargazer", "etable", "esttable") and argument in TABLE_LOOKS.split():
            continue  # under a note
        if row in [LIBRARY.methods[each].get(Fit) for each in ("plot", "optim")]:
            continue  # they hand their dots to nbreg's own functions
        if row.run in (plot_trace, plot_intervals):
            continue  # they hand their dots to `matplot` and `plot`
        if row.run in (melt_list, by_entry):
            continue  # they refuse every call
        if row.run in (still_periods, of_plain_years):
            continue  # they hand them to the default method, which is held to R here too
        if row.run is of_its_fit:
            continue  # it hands them to the fit's method, which is held to R here too
        is_graphical = argument in GRAPHICAL.split() or is_noted_by_graphics(name, argument)
        if not (is_graphical and row.run.__module__.startswith("nbreg.r.graphics")):
            lost.add((name, argument))
    assert lost - IN_DOTS == set()


def test_each_argument_reaches_the_parameter_of_its_own_spelling():
    astray = {
        (name, argument)
        for name, row, argument, slot in fates()
        if slot not in (EXTRA, IGNORED)
        and signature_of(row).formals.spelling(slot) != argument.rstrip(".")
    }
    # `alpha` is `adjustcolor` too, in zoo `n` is short for `na.pad`, and `file` is `filename`.
    assert astray == {("alpha", "alpha"), ("lag", "n"), ("pdf", "file")}


def stands_as_in(formals, theirs, every):
    """A parameter may have another name than R's, but not one that R has in another place."""
    ours = [formals.spelling(each) for each in formals.names]
    theirs = [each.rstrip(".") or each for each in theirs]
    leading = theirs[: theirs.index("...")] if "..." in theirs else theirs
    for at, own in enumerate(ours[: formals.positional]):
        if at < max(1, formals.nameless) or leading[at : at + 1] == [own]:
            continue
        if own in every or (at < len(leading) and leading[at] in ours):
            return False
    return True


def test_positions_are_those_of_r():
    moved = set()
    for name, row in rows():
        every = {each.rstrip(".") for own in in_r()[name] for each in own}
        if not any(stands_as_in(signature_of(row).formals, own, every) for own in in_r()[name]):
            moved.add(name)
    moved -= {"$", "["}  # operators, whose operands have no names
    # `setNames` has `nm` under two names, and `ggplot` also takes its mapping first.
    assert moved == {"setNames", "ggplot"}
