import copy
import datetime
import decimal
import json
import lzma
import pickle
import pickletools
import subprocess
import sys
import uuid
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from stored import cases

import nbreg
from nbreg import progress
from nbreg.language.syntax import Node
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.pickling import Storable
from nbreg.model.structure import Structure
from nbreg.model.vcov import Vcov
from nbreg.stored import migration, records
from nbreg.teach.live.controls import Terms

FOLDER = Path(cases.__file__).parent
FILES = ["0.2.0", "format-1"]
ANSWERS = {
    name: json.loads(lzma.decompress((FOLDER / f"{name}.json.xz").read_bytes())) for name in FILES
}
d = cases.data()


def contents(name):
    return lzma.decompress((FOLDER / f"{name}.pkl.xz").read_bytes())


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "fit.pkl"

    def from_bytes(pickled):
        path.write_bytes(pickled)
        return nbreg.load(path)

    return from_bytes


@pytest.fixture(scope="module")
def opened(load):
    return cache(lambda name: load(contents(name)))


def again(thing):
    return pickle.loads(pickle.dumps(thing))


def assert_answers(fit, expected):
    for question, answer in cases.answers(fit).items():
        wanted = expected[question]
        if isinstance(wanted, str):
            assert answer == wanted
        elif wanted is not None:
            np.testing.assert_allclose(answer, wanted, rtol=1e-7, atol=1e-10, err_msg=question)


@pytest.mark.parametrize(("name", "case"), [(n, case) for n in FILES for case in ANSWERS[n]])
def test_a_stored_fit_answers_as_it_did_and_can_be_stored_again(opened, name, case):
    fit = opened(name)["fits"][case]
    assert_answers(fit, ANSWERS[name][case])
    assert_answers(again(fit), ANSWERS[name][case])


@pytest.mark.parametrize("name", FILES)
def test_stored_row_labels_and_frames_are_whole(opened, name):
    stored = opened(name)
    for case, index in cases.indexes().items():
        found = stored["fits"][case].resid.index
        labels = [each.to_flat_index().astype(object) for each in (found, index)]
        assert labels[0].equals(labels[1]), case  # pandas 2 counts dates in another unit
        assert (type(found), found.names) == (type(index), index.names)
        assert getattr(index, "freq", None) in (None, getattr(found, "freq", None))
        assert str(getattr(found, "tz", None)) == str(getattr(index, "tz", None))
    pd.testing.assert_frame_equal(stored["data"], d)
    pd.testing.assert_series_equal(stored["series"], d.x)
    assert repr(stored["test"]) == repr(stored["fits"]["plain"].f_test)


@pytest.mark.parametrize("name", FILES)
def test_a_script_knows_a_stored_fit_as_it_knows_a_new_one(opened, session, name):
    session.names["d"] = d
    session.cell(cases.SCRIPT)
    questions = [
        *(f"vcovHC({fit})" for fit in ("m_within", "m_random", "m_fd", "m_ivreg", "m_padded")),
        *(f"coef(summary({fit}))" for fit in ("m_feols", "m_robust", "m_pooling", "m_between")),
        "coef(update(m_ivreg, data = d[-1, ]))",
        "time(resid(m_dynlm))",
        "resid(m_padded)",
        "predict(m_function, data.frame(x = 1:3))",
        "coef(m_given)",
    ]
    expected = [session.value(question) for question in questions]
    session.names.update(opened(name)["fits"])
    for question, wanted in zip(questions, expected, strict=True):
        np.testing.assert_allclose(session.value(question), wanted, rtol=1e-8, err_msg=question)


def test_a_new_fit_of_every_kind_is_one_public_call_on_plain_data(session, load):
    for case, fit in cases.everything().items():
        for protocol in range(2, 6):
            pickled = pickle.dumps(fit, protocol)
            steps = [(step.name, argument) for step, argument, _ in pickletools.genops(pickled)]
            assert sum("GLOBAL" in step for step, _ in steps) == 1
            words = [argument for _, argument in steps if isinstance(argument, str)]
            assert words[0] == "nbreg load" or words[:2] == ["nbreg", "load"]
            assert b"private" not in pickled, case
        assert repr(load(pickle.dumps(fit, 2))) == repr(fit)
        assert repr(again(fit)) == repr(fit)


def test_the_format_has_a_tag_for_every_class_and_keeps_its_fields():
    def family(kind):
        return {kind}.union(*map(family, kind.__subclasses__()))

    tagged = {kind.type for kind in records.KINDS.values()}
    classes = set().union(*map(family, (Node, Vcov, Structure, Storable)))
    untagged = {kind.__name__ for kind in classes - tagged}
    bases = {"Node", "Vcov", "Structure", "Storable", "PackageFit"}
    # These exist only while a fit is opened, or while a control's value is put in.
    assert untagged == bases | {"Unbound", "_Grouped", Terms.__name__}
    for tag, names in json.loads((FOLDER / "format-1.fields.json").read_text()).items():
        assert set(names.split()) <= set(records.field_names(records.CLASSES[tag]))


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_beside_a_fit_opens_in_every_protocol(load, protocol):
    table = pd.DataFrame(cases.indexes() | {"levels": 0})
    table.attrs["labels"] = {"days": "Days"}
    matrix = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    labels = [pd.NaT, pd.NA, pd.Timedelta("1h"), pd.Period("2020Q1"), {1}, np.float32(2), b"\xff"]
    fit = nbreg.lm("y ~ x", d)
    found = load(pickle.dumps([fit, table, matrix, labels, nbreg.compare(fit)], protocol))
    assert repr(found[0]) == repr(fit)
    pd.testing.assert_frame_equal(found[1].astype(str), table.astype(str))
    assert found[1].dtypes.map(str).equals(table.dtypes.map(str))
    assert found[1].attrs == table.attrs
    np.testing.assert_array_equal(found[2], matrix)
    assert repr(found[3]) == repr(labels)
    assert repr(found[4]) == repr(nbreg.compare(fit))


def test_a_frame_of_arrow_columns_opens_with_its_values(load):
    days = pd.date_range("2020", periods=3)
    columns = {"n": [1, None, 3], "word": ["a", None, "é"], "date": days.date, "time": days}
    table = pa.table(columns | {"zoned": days.tz_localize("Asia/Tokyo")})
    table = table.to_pandas(types_mapper=pd.ArrowDtype)[1:]
    _, found = load(pickle.dumps([nbreg.lm("y ~ x", d), table]))
    assert found.isna().equals(table.isna())
    assert found.iloc[1].tolist() == table.iloc[1].tolist()


def test_row_labels_of_any_usual_type_are_kept():
    noon = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)
    labels = [noon, noon.time(), noon - noon, decimal.Decimal("1.10"), uuid.UUID(int=7), b"a"]
    labels += [pd.NA, pd.NaT, pd.Timedelta("1h"), pd.Period("2020Q1"), pd.Interval(0, 1)]
    fit = nbreg.lm("y ~ x", d[: len(labels)].set_axis(pd.Index(labels, dtype=object)))
    assert repr(again(fit).resid.index.tolist()) == repr(labels)


def test_copies_and_other_processes():
    fit = nbreg.lm("y ~ poly(x, 2)", d, vcov="HC1")
    assert copy.copy(fit) is copy.deepcopy([fit])[0] is fit
    for view in (fit.summary(), fit.f_test, nbreg.compare(fit)):
        assert repr(again(view)) == repr(copy.deepcopy(view)) == repr(view)
    work = "import pickle, sys; fit = pickle.load(sys.stdin.buffer)"
    work += "; pickle.dump(fit.update('. ~ . + I(x > 0)'), sys.stdout.buffer)"
    other = subprocess.check_output([sys.executable, "-c", work], input=pickle.dumps(fit))
    other = pickle.loads(other)
    assert repr(other) == repr(fit.update(". ~ . + I(x > 0)"))


def test_opening_draws_no_bootstrap_and_shows_no_progress(monkeypatch, capsys):
    fit = nbreg.glm("won ~ x", d, "logit", vcov="bootstrap(20)")
    se = fit.se
    monkeypatch.setattr(Bootstrap, "compute", None)
    monkeypatch.setattr(progress, "DELAY", 0)
    np.testing.assert_allclose(again(fit).se, se, rtol=1e-12)
    assert capsys.readouterr() == ("", "")


def test_rows_that_earlier_clusters_cost_stay_out(session):
    session.names["d"] = d.assign(firm=d.firm.where(d.u > -1))
    summary = session.value('summary(feols(y ~ x, d, cluster = ~firm), vcov = "iid")')
    assert repr(again(summary)) == repr(summary)


def test_a_function_is_stored_with_just_what_it_uses(session):
    session.names["d"] = d
    session.cell("secret <- 'private'\nf <- function(v) v + nchar(secret)\ng <- function(v) v^2")
    fit = session.value("lm(y ~ f(x) + g(z), d)")
    assert b"private" in pickle.dumps(fit)
    assert b"private" not in pickle.dumps(fit.update("y ~ g(z)"))


def test_what_cannot_be_stored_is_refused_when_pickling(session):
    session.names["d"] = d
    session.cell("f <- formula(y ~ x)\ng <- function(v) if (is.null(f)) v else v^2")
    fit = session.value("lm(y ~ g(x), d)")
    with pytest.raises(nbreg.NbregError, match=r"holds a formula.*a column"):
        pickle.dumps(fit)
    with pytest.raises(nbreg.NbregError, match="reset_index"):
        pickle.dumps(nbreg.lm("y ~ x", d.set_axis([object() for _ in d.index])))


def test_estimates_that_no_longer_agree_are_reported():
    fit = nbreg.lm("y ~ x", d, vcov="HC1")
    _, (data,) = fit.__reduce_ex__(5)
    model = data["content"][1]["model"][1]
    model["coef"][1]["data"] = np.array([7.0, 8.0]).tobytes()
    with pytest.warns(UserWarning, match="x = 8"):
        found = nbreg.load(data)
    assert "have changed" in " ".join(found.notes)
    np.testing.assert_allclose(found.tidy(), fit.tidy())
    del model["frame"][1]["source"][1]["keys"][0]
    with pytest.raises(nbreg.NbregError, match="can't fit the stored `y ~ x`"):
        nbreg.load(data)


def test_an_old_term_that_cannot_be_computed_again_keeps_its_values(load, monkeypatch):
    monkeypatch.setattr(migration, "_IFELSE", "function(test, yes, no) test")
    fit = load(contents("0.2.0"))["fits"]["ifelse"]
    np.testing.assert_allclose(np.ravel(fit.tidy()), ANSWERS["0.2.0"]["ifelse"]["tidy"])
    assert "0.2.0 computed" in " ".join(again(fit).notes)


class Call:
    def __init__(self, function, *arguments):
        self.parts = function, arguments

    def __reduce__(self):
        return self.parts


def test_bad_files_get_the_cause_and_the_remedy(load, tmp_path):
    whole = pickle.dumps(nbreg.lm("y ~ x", d))
    for pickled, message in [
        (b"y,x\n1,2\n", "no pickle"),
        *((whole[:end], "only part of one") for end in range(0, len(whole), 97)),
        (pickle.dumps(d), "a DataFrame and no fit"),
        (pickle.dumps(Call(nbreg.load, {"version": 2})), "later release.*Upgrade"),
        (pickle.dumps(Call(nbreg.load, {"version": 1, "content": ("fit", {})})), "damaged"),
        (pickle.dumps(Call(nbreg.load, str(tmp_path))), "damaged"),
    ]:
        with pytest.raises(nbreg.NbregError, match=message):
            load(pickled)
    for path, message in [(tmp_path / "no.pkl", "Check the path"), (whole, "not a bytes")]:
        with pytest.raises(nbreg.NbregError, match=message):
            nbreg.load(path)


def test_load_runs_nothing_that_a_file_names(load, tmp_path):
    made = str(tmp_path / "made.npy")
    for call in (Call(open, made, "w"), Call(np.save, made, 1), Call(nbreg.dataset, "wage1")):
        with pytest.raises(nbreg.NbregError, match=rf"names `.*\.{call.parts[0].__name__}`"):
            load(pickle.dumps([nbreg.lm("y ~ x", d), call]))
    assert not list(tmp_path.iterdir())


def test_no_script_or_formula_reaches_load(session, tmp_path):
    path = tmp_path / "fit.pkl"
    path.write_bytes(pickle.dumps(nbreg.lm("y ~ x", d)))
    for function in ("load", "nbreg::load"):
        with pytest.raises(nbreg.NbregError):
            session.value(f'{function}("{path}")')
        with pytest.raises(nbreg.NbregError):
            nbreg.lm(f'y ~ fitted({function}("{path}"))', d)
