"""What nbreg knows about its data sets beyond their files: labels, levels, units and time."""

from __future__ import annotations

# The sets that ship here, each with its source and the labels of its columns.
OWN: dict[str, tuple[str, dict[str, str]]] = {
    "gapminder": (
        "Gapminder Foundation, as excerpted in Jennifer Bryan's R package gapminder (CC0).",
        {
            "country": "country",
            "continent": "continent",
            "year": "year, 1952 to 2007 in steps of 5",
            "lifeExp": "life expectancy at birth, years",
            "pop": "population",
            "gdpPercap": "GDP per head, inflation-adjusted dollars",
        },
    ),
    "mtcars": (
        "Henderson and Velleman (1981), Biometrics 37, from the 1974 Motor Trend magazine.",
        {
            "mpg": "miles per US gallon",
            "cyl": "cylinders",
            "disp": "displacement, cubic inches",
            "hp": "gross horsepower",
            "drat": "rear axle ratio",
            "wt": "weight, 1,000 lbs",
            "qsec": "seconds for a quarter mile",
            "vs": "=1 if the engine is straight, 0 if V-shaped",
            "am": "=1 if the transmission is manual",
            "gear": "forward gears",
            "carb": "carburettors",
        },
    ),
    "iris": (
        "Anderson (1935), Bulletin of the American Iris Society 59; published by Fisher (1936).",
        {
            "Sepal.Length": "sepal length, cm",
            "Sepal.Width": "sepal width, cm",
            "Petal.Length": "petal length, cm",
            "Petal.Width": "petal width, cm",
            "Species": "species",
        },
    ),
    "poisson_noise": (
        "Simulated in R with seed 12345 (CC0).",
        {"x": "Poisson with mean 2", "y": "3 + 4x + noise with sd 2x"},
    ),
    "fan_noise": (
        "Simulated in R with seed 12345 (CC0).",
        {"x": "1 to 100, twice", "y": "3 + x + noise with sd x"},
    ),
}

_REGIONS = [
    "new england",
    "middle atlantic",
    "e. nor. central",
    "w. nor. central",
    "south atlantic",
    "e. sou. central",
    "w. sou. central",
    "mountain",
    "pacific",
]

# A CSV file loses a factor's order. Those of `happiness` follow the General Social Survey's codes.
LEVELS: dict[str, dict[str, list[str] | None]] = {
    "gapminder": {"country": None, "continent": None},  # None is the order of the alphabet
    "iris": {"Species": ["setosa", "versicolor", "virginica"]},
    "happiness": {
        "workstat": [
            "working fulltime",
            "working parttime",
            "temp not working",
            "unempl, laid off",
            "retired",
            "school",
            "keeping house",
            "other",
        ],
        "divorce": ["yes", "no"],
        "widowed": ["iap", "yes"],
        "reg16": ["foreign", *_REGIONS],
        "income": [
            "lt $1000",
            "$1000 to 2999",
            "$3000 to 3999",
            "$4000 to 4999",
            "$5000 to 5999",
            "$6000 to 6999",
            "$7000 to 7999",
            "$8000 to 9999",
            "$10000 - 14999",
            "$15000 - 19999",
            "$20000 - 24999",
            "$25000 or more",
        ],
        "region": _REGIONS,
        "attend": [
            "never",
            "lt once a year",
            "once a year",
            "sevrl times a yr",
            "once a month",
            "2-3x a month",
            "nrly every week",
            "every week",
            "more thn once wk",
        ],
        "happy": ["very happy", "pretty happy", "not too happy"],
        "owngun": ["iap", "yes"],
    },
}

# The columns that the files hold as days since 1970.
DATES = {"beveridge": ["month"]}

# The unit, the time, and how much time one period takes.
PANELS: dict[str, tuple[str | None, str | None, int]] = {
    "admnrev": ("state", "year", 5),
    "airfare": ("id", "year", 1),
    "athlet1": ("school", "year", 1),
    "big9salary": ("id", None, 1),  # three waves, unevenly spaced
    "countymurders": ("countyid", "year", 1),
    "crime3": ("district", "year", 6),
    "crime4": ("county", "year", 1),
    "driving": ("state", "year", 1),
    "ezunem": ("city", "year", 1),
    "gapminder": ("country", "year", 5),
    "gpa3": ("id", "term", 1),
    "jtrain": ("fcode", "year", 1),
    "lowbrth": ("state", "year", 3),
    "mathpnl": ("distid", "year", 1),
    "murder": ("id", "year", 3),
    "prison": ("state", "year", 1),
    "rental": ("city", "year", 10),
    "wagepan": ("nr", "year", 1),
    "approval": (None, "id", 1),
    "barium": (None, "t", 1),
    "beveridge": (None, "t", 1),
    "consump": (None, "year", 1),
    "earns": (None, "year", 1),
    "fair": (None, "year", 4),
    "fertil3": (None, "year", 1),
    "fish": (None, "t", 1),
    "hseinv": (None, "year", 1),
    "intdef": (None, "year", 1),
    "inven": (None, "year", 1),
    "minwage": (None, "t", 1),
    "nyse": (None, "t", 1),
    "okun": (None, "year", 1),
    "phillips": (None, "year", 1),
    "prminwge": (None, "year", 1),
    "traffic2": (None, "t", 1),
    "wageprc": (None, "t", 1),
    # These have no column that numbers their periods, so their rows' order serves.
    "cement": (None, None, 1),
    "ezanders": (None, None, 1),
    "intqrt": (None, None, 1),
    "volat": (None, None, 1),
}
