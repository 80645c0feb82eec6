"""Readers and writers, against R, readr, data.table, readxl, haven and foreign."""

import json
from pathlib import Path

import pytest
from answers import R
from r_values import assert_as_in_r, session

from nbreg.runtime.library import LIBRARY
from nbreg.runtime.parameters import signature_of

PACKAGES = ("readr", "data.table", "readxl", "haven", "foreign", "dplyr")

TEXTS = {
    "words": 'a,a,,x y,x.y,2b\n1, 2,None, u ,T,"NA"\nNA,3 ,,NA,F,""\n\n4,5,b, ,NA,"x,""y"""',
    "numbers": "z,n,e,big,l1,l2,c\n007,NaN,,3000000000,true,TRUE,1e3\n010,inf,NA,1,false,,.5",
    "codes": "a,b,c\n-99,.,x\n-99.0,2,.\n3,4,-99",
    "dates": 'd,s,t,k\n2020-01-02,2020/01/02,1/2/2020,"1,000"\n,2020/01/03,2/2/2020,"2,500.5"',
    "plain": "id,y,g\n3,1.5,b\n1,2.25,a\n2,,B\n7,4,a",
    "semicolons": "id;y;g\n3;1,5;b\n1;2,25;a\n2;;c",
    "tabs": "id\ty\tg\n3\t1.5\tb c\n1\t\ta\n\t\t\n2\t1\t",
    "spaces": "# made up\ny g\n1.5   'b c' # first\n  # none\n 2 a\nNA\tO'Neil",
    "named rows": '"y" "g"\n"r1" 1 "x \\"y\\""\n"r2" 2 "z"',
    "title": "Survey of 2020\n\nid,y,g\n3,1.5,b\n1,2.25,a\n2,3,c",
    "short": "a,b,c\n1,2,x\n3\n4,5",
    "bare": "1,2.5,a\n3,4,b",
    "padded": 'a, b\n1, "x"\n2, "y"',
    "columns": "y  x\n1.5  2\n 3 4",
    "no rows": "a,b",
    "footer": "a,b\n1,2\n3,4\n5,6\nSource: ours",
    "spaces alone": "a,b\n1,x\n  \n3,y",
}
READINGS = [
    *(
        (text, f"{reader}(f)")
        for reader in ("read.csv", "read_csv")
        for text in ("words", "numbers", "codes", "dates", "plain", "short", "padded", "no rows")
    ),
    *((text, "fread(f)") for text in ("numbers", "codes", "dates", "plain", "semicolons")),
    *((text, "fread(f)") for text in ("tabs", "title", "bare", "columns")),
    ("codes", "read.csv(f, na.strings = c('-99', '.'))"),
    ("codes", "read.csv(f, na = '.')"),
    ("codes", "read_csv(f, na = c('-99', '.'))"),
    ("codes", "fread(f, na.strings = '.')"),
    ("short", "read.csv(f, stringsAsFactors = TRUE)"),
    ("words", "read.csv(f, strip.white = TRUE, na.strings = '')"),
    ("plain", "read.csv(f, header = FALSE, skip = 1, nrows = 2)"),
    ("plain", "read.csv(f, col.names = c('p', 'q r', 's'), check.names = FALSE)"),
    ("plain", "read.csv(f, colClasses = c('factor', 'NULL', NA))"),
    ("plain", "read.csv(f, colClasses = c(id = 'character'))"),
    ("plain", "read.csv(f, as.is = FALSE)$g == 'a'"),
    ("plain", "rownames(read.csv(f, row.names = 1))"),
    ("plain", "read.csv(f, row.names = 'id')['1', ]"),
    ("plain", "sapply(read.csv(f), class)"),
    ("plain", "sapply(read_csv(f), class)"),
    ("plain", "read.table(f, TRUE, ',')"),
    ("plain", "read_csv(f, col_types = 'cd_', n_max = 3)"),
    ("plain", "read_csv(f, col_types = cols(g = col_factor(), y = col_integer()))"),
    ("plain", "read_csv(f, col_types = list(id = 'c'), col_select = c(g, id))"),
    ("plain", "read_csv(f, col_names = c('p', 'q'), skip = 1)"),
    ("plain", "fread(f, select = c('g', 'id'), nrows = 2, stringsAsFactors = TRUE)"),
    ("plain", "fread(f, drop = 2, colClasses = c(id = 'character'))"),
    ("plain", "fread(f)[id > 1, mean(id)]"),
    ("dates", "read_csv(f, col_types = cols_only(t = col_date('%d/%m/%Y'), k = 'n'))"),
    ("dates", "read.csv(f, colClasses = c(d = 'Date'))"),
    ("semicolons", "read.csv2(f)"),
    ("semicolons", "read.csv(f, sep = ';')"),
    ("semicolons", "read.csv(f, sep = ';', dec = ',')"),
    ("semicolons", "read_csv2(f)"),
    ("semicolons", "read_delim(f, ';', locale = locale(decimal_mark = ','))"),
    ("tabs", "read.delim(f)"),
    ("tabs", "read_tsv(f)"),
    ("tabs", "read_tsv(f, skip_empty_rows = FALSE)"),
    ("tabs", "read.csv(f, nrows = 2)"),
    ("tabs", "read_tsv(f, n_max = 2)"),
    ("tabs", "read_delim(f, n_max = 2)"),
    ("spaces", "read.table(f, header = TRUE)"),
    ("spaces", "read.table(f)"),
    ("named rows", "read.table(f)"),
    ("named rows", "rownames(read.table(f))"),
    ("named rows", "read.table(f, row.names = NULL)"),
    ("title", "read.csv(f, skip = 1)"),
    ("title", "read_csv(f, skip = 2)"),
    ("title", "fread(f, skip = 'id')"),
    ("title", "readLines(f)"),
    ("short", "fread(f, fill = TRUE)"),
    ("bare", "read.csv(f)"),
    ("footer", "fread(f)"),
    ("spaces alone", "read.csv(f)"),
    ("bare", "read_csv(f, col_names = FALSE)"),
    ("columns", "read_table(f)"),
]


@pytest.fixture(autouse=True)
def in_the_folder_of_files(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    R("setwd('tests/files'); 0")
    monkeypatch.chdir("tests/files")
    monkeypatch.setattr(session(), "reaches_files", True)


def same(code):
    """Dates are compared as text."""
    spelled = "function(x) if (inherits(x, c('Date', 'POSIXct'))) as.character(as.Date(x)) else x"
    assert_as_in_r(f"v <- {{{code}}}; if (is.list(v)) lapply(v, {spelled}) else v", PACKAGES)


@pytest.mark.parametrize(("text", "call"), READINGS)
def test_text_files(text, call):
    same(f"f <- tempfile(); writeLines({json.dumps(TEXTS[text])}, f); {call}")


@pytest.mark.parametrize(
    "code",
    [
        "read_excel('survey.xlsx')",
        "excel_sheets('survey.xlsx')",
        "read_excel('survey.xlsx', 2)",
        "read_excel('survey.xlsx', 'Mixed', skip = 1)",
        "read_excel('survey.xlsx', 2, col_names = FALSE, n_max = 3)",
        "read_excel('survey.xlsx', 2, na = c('NA', '-99'), trim_ws = FALSE)",
        "read_excel('survey.xlsx', range = 'Mixed!B2:C9')",
        "read_excel('survey.xlsx', range = cell_cols('A:B'))",
        "read_excel('survey.xlsx', range = cell_rows(1:4))",
        "read_excel('survey.xlsx', 2, col_types = 'text')",
        "read_excel('survey.xlsx', 2, col_types = c('skip', rep('numeric', 4), 'date'))",
        *(f"read_dta('survey{version}.dta')" for version in ("", "12")),
        "read_dta('survey.dta', col_select = c(age, wage), skip = 2, n_max = 5)",
        "as_factor(read_dta('survey.dta'))",
        *(
            f"as_factor(read_dta('survey.dta')[2:4], levels = '{levels}')"
            for levels in ("labels", "values", "both")
        ),
        "attr(read_dta('survey.dta')$health, 'labels')",
        "attr(read_dta('survey.dta')$wage, 'label')",
        "s <- read_dta('survey.dta'); as_factor(s$health[s$kids > 1])",
        "s <- read_dta('survey.dta'); as_factor(subset(s, kids > 1)$vote)",
        "s <- read_dta('survey.dta'); s$health[s$health == 3] <- NA; as_factor(s$health)",
        "s <- read_dta('survey.dta'); as_factor(s$health + 1)",
        "s <- read_dta('survey.dta'); as_factor(zap_labels(s)$health)",
        "s <- read_dta('survey.dta'); factor(s$health)",
        "read_dta('survey.dta') %>% filter(kids > 0) %>% mutate(h = as_factor(health)) %>% pull(h)",
        "read_dta('survey.dta') %>% group_by(kids) %>% mutate(h = as_factor(health)) %>% pull(h)",
        "read_dta('survey.dta') %>% count(health) %>% as_factor()",
        "coef(lm(wage ~ health + age + town_name, read_dta('survey.dta')))",
        "coef(lm(wage ~ as_factor(health) + as_factor(vote), read_dta('survey.dta')))",
        "coef(lm(wage ~ as_factor(health), read_dta('survey.dta'), subset = kids > 0))",
        "s <- read_dta('survey.dta'); as_factor(rbind(s, s)$health)",
        "s <- read_dta('survey.dta'); as_factor(bind_rows(s, s)$vote)",
        "class(read_dta('survey.dta')$health)",
        "read.csv('survey.csv')$day > '2020-01-15'",
        "as_factor(c('b', 'a', 'b'))",
        "k <- cols(kids = col_factor(c('0', '1', '2', '3'), TRUE))\n"
        "coef(lm(wage ~ kids, read_csv('survey.csv', col_types = k)))",
        "read.dta('survey12.dta')",
        "read.dta('survey12.dta', convert.factors = FALSE, convert.underscore = TRUE)",
        "coef(lm(wage ~ health + age, read.dta('survey12.dta')))",
        "read_sav('survey.sav')",
        "as_factor(read_sav('survey.sav'))",
        "read.spss('survey.sav', to.data.frame = TRUE)[-5]",
        "read.spss('survey.sav', use.value.labels = FALSE, to.data.frame = TRUE)[-5]",
        "read.spss('survey.sav')$vote",
        "read_sav('answers.sav')",
        "as_factor(read_sav('answers.sav'))",
        "read.spss('answers.sav', to.data.frame = TRUE)[1:2]",
        "is.na(read.spss('answers.sav')$code)",
        "coef(lm(wage ~ town_name + kids, read.csv('survey.csv')))",
        "f <- tempfile(); write_dta(as_factor(read_dta('survey.dta')), f); as_factor(read_dta(f))",
        "f <- tempfile(); write_sav(read_sav('survey.sav')[-4], f); as_factor(read_sav(f))",
        "f <- tempfile(); writexl::write_xlsx(read.csv('survey.csv'), f); read_xlsx(f)",
        "f <- tempfile(); writeLines('k <- 2\\nh <- function(x) k * x', f); source(f); h(4)",
        "c(basename(c('a/b.csv', 'c/')), dirname(c('a/b.csv', 'c')), file.path('a', 'b'))",
        "list.files(pattern = '*.dta$', full.names = TRUE)",
        "file.exists(c('survey.csv', 'none.csv'))",
        "parse_number(c('125 b', '$1,250.5', 'none', '-3%'))",
        r"gsub('\r', '', c('rare', 'line\r'))",
        r"c('\x41\101\`\ ', '\u41\u{41}\U41\U{41}')",
        r"'\a\b\f\v' == '\7\10\14\13'",
        r"nchar(c('\u00e9', '\U0001F600'))",
        "parse_number(c('1,234', '1,23,456', '15.01.2020', '1.234'))",
    ],
)
def test_other_files(code):
    same(code)


@pytest.mark.parametrize(
    ("name", "originals"),
    [
        ("read.csv", "read.table"),
        ("write.csv", "write.table"),
        ("read_csv", "read_delim"),
        ("as_factor", "getS3method('as_factor', 'data.frame'), haven:::as_factor.haven_labelled"),
        ("write_xlsx", "writexl::write_xlsx"),
        *((name, name) for name in ("read_delim", "locale", "fread", "fwrite")),
        *((name, name) for name in ("read_excel", "read_dta", "read.dta", "read.spss", "source")),
    ],
)
def test_arguments_are_spelt_as_in_r(name, originals):
    same("0")
    theirs = R(f"unlist(lapply(c({originals}), function(f) names(formals(f))))")["values"]
    formals = signature_of(LIBRARY.default(name)).formals
    assert set(map(formals.spelling, formals.names)) <= set(theirs)


FRAME = """x <- data.frame(
    n = c(1.5, NA, 1e5, 1/3, 1e-5, 123456789012), i = 1:6, t = c('a"b', NA, 'c,d', '', 'e', ' e'),
    g = factor(c('u', 'v', NA, 'u', 'u', 'u')), l = c(TRUE, NA, F, F, F, F),
    day = as.Date('2020-01-01') + 0:5)"""


@pytest.mark.parametrize(
    "call",
    [
        "write.csv(x, f)",
        "write.csv(x[3:2, ], file = f, row.names = FALSE, na = '', quote = FALSE)",
        "write.csv2(x, f)",
        "write.table(x, f)",
        "write.table(x, f, sep = '\\t', col.names = NA, qmethod = 'double')",
        "write.table(x, f); write.table(x, f, append = TRUE, col.names = FALSE)",
        "write.csv(cbind(a = 1:2, b = 3:4), f)",
        "write.csv(c(a = 1, b = 2), f)",
        "write.csv(table(x$g, x$l), f)",
        "write.csv(coef(summary(lm(i ~ n, x)))[, 1:2] > 0, f)",
        "write.csv(table(x$g), f)",
        "write_csv(x, f)",
        "write_tsv(x[-3], f, na = ''); write_tsv(x[-3], f, append = TRUE)",
        "fwrite(x, f)",
        "fwrite(x, f, sep = ';', na = 'NA'); fwrite(x[1:2], f, append = TRUE)",
        "cat('a', 1, '\\n', file = f); cat('b\\n', file = f, append = TRUE)",
    ],
)
def test_what_is_written(call):
    same(f"{FRAME}; f <- tempfile(); {call}; readLines(f)")
