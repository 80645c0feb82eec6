"""What Python tells the browser to write into a notebook."""

import uuid

import pytest

import nbreg
from nbreg.widgets import conversation

CELL = "view = nbreg.simulate(reps=20)"


@pytest.fixture
def made(session):
    """A widget that `CELL` has made and shown, and the messages that it sends from then on."""
    session.names["nbreg"] = nbreg
    session.shell.parent_header = {
        "header": {"msg_id": uuid.uuid4().hex},
        "content": {"code": CELL},
    }
    session.shell.run_cell(CELL).raise_error()
    widget = session.names["view"]
    widget._ipython_display_()
    sent = []
    widget._send = lambda message, buffers=None: sent.append(message.get("content"))
    return widget, sent


def kept(made, cell, is_locked=False):
    widget, sent = made
    widget.conversation.receive({"keep": cell, "isLocked": is_locked, "page": "a"})
    return sent[-1]["kept"]


def test_a_cell_is_rewritten_only_while_it_reads_as_it_ran_or_was_kept(made):
    made[0].power = 3
    first = kept(made, CELL + "\n")
    assert (first["source"], first["isNew"]) == (CELL.replace("20", "20, power=3") + "\n", False)
    made[0].power = 4
    assert kept(made, first["source"])["source"].endswith("power=4)\n")
    for answer in (kept(made, CELL.replace("20", "500")), kept(made, CELL, is_locked=True)):
        assert answer["isNew"]
        assert answer["source"] == "import nbreg\nnbreg.simulate(reps=20, power=4)"


def test_keeping_says_that_a_change_that_failed_is_left_out(made):
    made[0].weights = "1/"
    answer = kept(made, CELL)
    assert answer["source"] == CELL
    assert answer["note"].endswith("The change that failed is left out.")


def test_pages_that_share_a_notebook_take_turns_at_writing(made, monkeypatch):
    widget, sent = made

    def ask(page):
        widget.conversation.receive({"host": "notebook", "draw": False, "sharer": page})
        return sent[-1]["writer"], bool(sent[-1]["outputs"])

    monkeypatch.setattr(conversation, "_TURN_SECONDS", 1000)
    assert [ask(page) for page in "aba"] == [("a", True), ("a", False), ("a", True)]
    monkeypatch.setattr(conversation, "_TURN_SECONDS", 0)
    assert ask("b") == ("b", True)
