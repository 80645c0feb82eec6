"""Which statements are the instructor's answers and work, and which are given to the student."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.mentions import GIVEN, INVITATION
from nbreg.teach.handout.statements import Statement
from nbreg.teach.handout.tree import Part

_NOTHING = re.compile(r"None|NA(_\w+_)?|NULL|NaN|\w+\.(nan|NA)|float\(.nan.\)")
_EMPTY = re.compile(r"0(\.0*)?|''|\"\"|\[\]|\{\}|c\(\)")
_KEEP_THE_VALUE = re.compile(r"round|signif|float|int|str|list|(as)?array|as\.\w+|unname|print")


def _variable(part: Part) -> str | None:
    """The one whose value it is, but for rounding or its type."""
    if part.kind == "call" and _KEEP_THE_VALUE.fullmatch(part.function) and part.parts[1:]:
        return _variable(part.parts[1])
    return part.name if part.kind == "name" else None


class Plan:
    """Later exercises are settled first, so that what they leave shows what is still needed."""

    def __init__(self, cells: list[Cell], statements: list[Statement], with_checks: bool) -> None:
        self.statements = statements
        self.lines: dict[Cell, list[Statement]] = {cell: [] for cell in cells}
        for each in statements:
            self.lines[each.cell].append(each)
        self._places = {each: at for at, each in enumerate(statements)}
        self.gone = {each for each in statements if each.cell.is_solution or each.region}
        self.blanks: dict[Statement, list[str]] = defaultdict(list)  # in place of one that is gone
        self.added: dict[Statement, list[str]] = defaultdict(list)  # blanks above one that stays
        self.answered: set[Cell] = set()  # whose answers had to be taken out
        self.names: set[str] = set()  # of the variables that hold answers
        self.sources: set[str] = set()  # of those that answers are computed from
        self.kept_work: set[Statement] = set()  # steps to an answer that later code needs
        self._gaps = set(filter(self._is_gap, statements))
        self._emptied = {cell for cell in cells if self._is_all_answer(cell)}
        self._open = self._open_statements()
        for each in reversed(statements):
            if not (each.cell.is_solution or each.cell.is_given):
                self._settle(each)
        self._drop_tests(with_checks)
        self._blank_solutions()

    @property
    def unfinished(self) -> set[Cell]:
        """The cells from which on an error is to be expected, until the student has worked."""
        changed = {each.cell for each in self._gaps | self.gone if not each.key_calls}
        empty = {cell for cell in self.lines if cell.is_code and not cell.parts}
        return changed | empty | self.answered | {e.cell for e in self.added if self.added[e]}

    @property
    def unsettled(self) -> list[Cell]:
        """The cells with a check of which only a run can show that it fails."""
        return [
            each.cell
            for each in self.statements
            if each not in self.gone and not each.cell.is_given
            for check in each.checks
            for answer in check.answers
            if answer not in each.replaced and not self._is_left_blank(answer, each)
        ]

    def _is_left_blank(self, answer: Part, reader: Statement) -> bool:
        if answer.kind != "name":
            return bool(answer.named("hole"))
        last = self._writers(answer.name, reader)[:1]
        return all(each in self.gone or each in self._gaps for each in last)

    def _before(self, statement: Statement) -> list[Statement]:
        """The nearest first."""
        return self.statements[: self._places[statement]][::-1]

    def _is_gap(self, statement: Statement) -> bool:
        """Whether the instructor has left it, or a part of it, for the student to write."""
        cell, part = statement.cell, statement.part
        if statement.checks or cell.is_solution:
            return False
        solutions = (each for each in cell.regions if each.is_solution)
        if any(each.start < part.end and part.start < each.end for each in solutions):
            return not statement.blocks
        if any(each.kind == "hole" for each in statement.own_parts):
            return True
        if part.kind != "assign":
            return False
        value = cell.text(statement.value)
        others = [each for each in self.lines[cell] if each is not statement]
        changes = (each for each in others if set(each.writes) - set(each.binds))
        if any(set(each.writes) & set(statement.writes) for each in changes):
            return False
        is_invited = INVITATION.search(statement.rest_of_line)
        is_start = is_invited or any(each.part.named("hole") for each in others)
        return bool(_NOTHING.fullmatch(value) or (_EMPTY.fullmatch(value) and is_start))

    def _is_all_answer(self, cell: Cell) -> bool:
        """An exercise in which nothing tells the answer from the rest."""
        lines = self.lines[cell]
        if not cell.is_exercise or cell.is_given or cell.has_marked_solution:
            return False
        if cell.grading.get("solution"):
            return not any(each.value.kind == "hole" for each in lines)
        # `weights = None` may be a setting of the solution's.
        read = {name for each in lines for name in each.reads} - {"answer"}
        gaps = (each for each in lines if each in self._gaps)
        has_gap = any(each.part.named("hole") or not read & set(each.writes) for each in gaps)
        return not has_gap and not any(each.checks for each in lines)

    def _open_statements(self) -> set[Statement]:
        """The gaps, and the given code that has no value until they are filled."""
        found: set[Statement] = set()
        earlier: set[str] = set()  # left open by cells whose checks are yet to come
        for cell, lines in self.lines.items():
            names: set[str] = set()
            may_be_any = False  # after a gap that could assign anything
            for each in () if cell.is_solution else lines:
                is_test = each.checks or cell.grading.get("grade") or each.region
                waits = each.reads & (names | earlier if is_test else names)
                is_emptied = cell in self._emptied and not each.is_setup
                if each in self._gaps or is_emptied or waits or (may_be_any and each.reads):
                    found.add(each)
                    names |= set(each.writes)
                else:
                    names -= set(each.binds)
                    earlier -= set(each.binds)
                is_plain = each.part.kind == "assign" or each.region
                may_be_any |= each in self._gaps and not is_plain and not cell.has_marked_solution
                checked = {answer.name for check in each.checks for answer in check.answers}
                names, earlier = names - checked, earlier - checked
            if cell.grading or not any(each.checks and not each.region for each in lines):
                earlier |= names
        return found

    def is_needed(self, name: str, after: Statement, without: Iterable[Statement] = ()) -> bool:
        """Whether given code or a hidden test reads the value that the variable then has."""
        ignored = set(without)
        for each in self.statements[self._places[after] + 1 :]:
            is_hidden = each.region and not each.region.is_solution
            stays = each not in self.gone and each not in ignored
            if (stays or is_hidden) and name in each.reads:
                return True
            if name in each.binds and not each.cell.is_solution:
                return False
        return any(
            name in option.reads()
            for cell in self.lines
            if cell.number > after.cell.number and not cell.is_solution
            for option in cell.options
        )

    def _is_fixed(self, statement: Statement) -> bool:
        """Whether it stays, whatever is computed from it."""
        holds_test = statement.checks or statement.blocks or statement.keys or statement.key_calls
        is_given = statement.cell.is_given or GIVEN.match(statement.rest_of_line)
        return bool(holds_test or is_given) or statement in self._open

    def _writers(self, name: str, reader: Statement) -> list[Statement]:
        """The statements behind the variable's value, and those of their cell that they undo."""
        found: list[Statement] = []
        bound_in = None
        for each in self._before(reader):
            is_checked = any(a.name == name for check in each.checks for a in check.answers)
            if bound_in and (each.cell is not bound_in or is_checked):
                break
            if name in each.writes and not each.cell.is_solution:
                found.append(each)
                bound_in = bound_in or (each.cell if name in each.binds else None)
        return found

    def _take_work(self, last: Statement, reads: set[str], answers: set[str]) -> None:
        """Removes what the cell does on the way to an answer, but for what other code needs."""
        self._note_sources(last, reads)
        if last.cell.has_marked_solution:
            return
        lines = [each for each in self.lines[last.cell] if each not in self.gone]
        free = [each for each in lines if not (self._is_fixed(each) or each.is_setup)]
        work: set[Statement] = set()
        wanted = set(reads)
        for each in self._before(last):
            if each.cell is not last.cell or each in self._gaps:
                break
            # A number that was typed in has been read off a model.
            is_model = not reads and "~" in each.cell.text(each.part)
            if each in free and (wanted & set(each.writes) or is_model):
                work.add(each)
                wanted = wanted - set(each.binds) | each.reads
        lost: set[str] = set()
        for each in lines:
            if each in work or (each in free and each.reads & lost - answers):
                work.add(each)
                lost |= set(each.writes)
        while needed := {e for e in work if any(self.is_needed(n, e, work) for n in e.writes)}:
            work -= needed
            self.kept_work |= needed
        self.gone |= work

    def _note_sources(self, last: Statement, reads: set[str]) -> None:
        wanted = set(reads)
        for each in self._before(last):
            if wanted & set(each.writes):
                wanted |= each.reads
        self.sources |= wanted

    def _take_answer(self, name: str, reader: Statement, is_asked: bool) -> None:
        """`is_asked` if the student is to assign this variable, which is not just a step."""
        self.names.add(name)
        writers = self._writers(name, reader)
        given, is_start = [], False
        for each in writers:
            if each in self._open or is_start:
                is_start = name in each.reads or name not in each.binds
            elif each not in self.gone and not self._is_fixed(each):
                given.append(each)
        if not given:
            return
        self.gone.update(given)
        self.answered |= {each.cell for each in given}
        for each in given:
            others = (other for other in each.binds if other != name)
            self.blanks[each] += [other for other in others if self.is_needed(other, each)]
        is_apart = given[0].cell is not reader.cell
        if not self._gaps & set(writers) and (
            is_asked or is_apart or self.is_needed(name, given[0])
        ):
            self.blanks[given[0]].insert(0, name)
        for each in given:
            if (source := _variable(each.value)) and source != name:
                self._take_answer(source, each, is_asked=False)
            if is_asked or not is_apart:
                self._take_work(each, each.reads - {name}, {name})
            else:
                self._note_sources(each, each.reads)

    def _lacks_a_blank(self, name: str, reader: Statement) -> bool:
        """Whether no place is left in which the student would assign the variable."""
        above = [c for c in self.lines if c.number < reader.cell.number and not c.is_solution]
        if (
            reader.cell.grading
            or reader.region
            or any(not c.parts for c in above[-1:] if c.is_code)
        ):
            return False
        is_solved = False
        for each in self._before(reader):
            if any(answer.name == name for check in each.checks for answer in check.answers):
                return is_solved and not each.cell.is_solution
            if name in each.writes and not each.cell.is_solution:
                return False
            is_solved |= name in each.writes
            if each in self._gaps and not each.writes:
                return False
        return True

    def _fresh_name(self, statement: Statement) -> str:
        lines = self.lines[statement.cell]
        taken = {name for each in lines for name in each.part.named("name", "target")}
        taken |= {name for each in lines for name in self.added.get(each, ())}
        names = (f"answer{number if number > 1 else ''}" for number in range(1, len(taken) + 99))
        return next(n for n in names if n not in taken and not self.is_needed(n, statement))

    def _take_out_of_call(self, statement: Statement, answer: Part) -> None:
        """An answer that is written inside a check gets a variable of its own."""
        reads = answer.reads()
        if (
            statement.region
            or answer.named("hole")
            or _NOTHING.fullmatch(statement.cell.text(answer))
        ):
            return
        waiting = (e for name in reads for e in self._writers(name, statement)[:1])
        if statement in self._open and self._open.intersection(waiting):
            return
        statement.replaced[answer] = "NA" if answer.is_r else "..."
        self.answered.add(statement.cell)

    def _name_answers(self, cell: Cell) -> None:
        for each in self.lines[cell]:
            for answer in sorted(each.replaced, key=lambda part: part.start):
                if not answer.reads() & set(each.top.part.named("local")):
                    each.replaced[answer] = name = self._fresh_name(each)
                    self.added[each.top].append(name)

    def _empty(self, cell: Cell) -> None:
        work = [e for e in self.lines[cell] if not (e.is_setup or e.top.checks or e.top.blocks)]
        work = [each for each in work if each not in self.gone]
        if not work:
            return
        self.gone.update(work)
        self.answered.add(cell)
        for each in work:
            self.blanks[each] += [n for n in dict.fromkeys(each.writes) if self.is_needed(n, each)]
        if not any(self.blanks[each] for each in work):
            self.blanks[work[-1]].append("answer")

    def _settle(self, statement: Statement) -> None:
        cell = statement.cell
        lines = self.lines[cell]
        if statement is lines[-1]:
            self._settle_cell(cell)
        if statement.region and statement.region.is_solution:
            return
        for answer in (answer for check in statement.checks for answer in check.answers):
            if answer.kind == "name":
                self._take_answer(answer.name, statement, is_asked=True)
                is_added = any(answer.name in self.added[each] for each in lines)
                if not is_added and self._lacks_a_blank(answer.name, statement):
                    self.added[statement.top].append(answer.name)
            elif answer in statement.replaced:
                if source := _variable(answer):
                    self._take_answer(source, statement, is_asked=False)
                self._take_work(statement, answer.reads(), set())
        for call in statement.key_calls:
            keyed = call.argument(0, "answer")
            if keyed and (source := _variable(keyed)):
                self._take_answer(source, statement, is_asked=False)
            self._note_sources(statement, call.reads())

    def _settle_cell(self, cell: Cell) -> None:
        lines = self.lines[cell]
        for each in lines:
            for answer in (answer for check in each.checks for answer in check.answers):
                if answer.kind != "name":
                    self._take_out_of_call(each, answer)
        self._name_answers(cell)
        for each in lines:
            each.replaced |= dict.fromkeys(each.key_calls, "")  # until the keys are made
        if cell in self._emptied:
            self._empty(cell)
        elif cell.is_exercise and not any(each.checks for each in lines):
            # A blank that is filled in further down.
            asked = {name for each in self._gaps.intersection(lines) for name in each.binds}
            filled = [e for e in lines if asked & set(e.binds) and not self._is_fixed(e)]
            for each in (each for each in filled[::-1] if each not in self.gone):
                self.gone.add(each)
                self.answered.add(cell)
                self._take_work(each, each.reads, asked)
        if cell.is_exercise or any(each.checks for each in lines):
            self.sources.update(name for each in lines for name in each.writes)

    def _drop_tests(self, with_checks: bool) -> None:
        """Checks go if they are not wanted, and so does a key that no check is left to use."""
        stay = [each for each in self.statements if each not in self.gone]
        stay = [each for each in stay if not each.cell.is_given]
        lost: set[str] = set()
        for each in () if with_checks else stay:
            if each.checks or each.reads & lost or (each.parent and each.parent in self.gone):
                self.gone.add(each)
                lost |= set(each.writes)
            else:
                lost -= set(each.binds)
        for each in reversed(stay):
            if any(self.gone.issuperset(lines) for lines in each.blocks.values()):
                self.gone.add(each)
            if (each.keys or each.key_calls) and not (each.checks or each.blocks or each.parent):
                self._drop_if_unused(each, with_checks)

    def _drop_if_unused(self, holder: Statement, with_checks: bool) -> None:
        """For a statement that does nothing but make a key, keep it or show it."""
        calls = (each for each in holder.part.walk(holder.key_calls) if each.kind == "call")
        if any(each.function not in ("print", "cat", "dict") for each in calls):
            return
        names = set(holder.writes)
        readers = [e for e in self.statements[self._places[holder] + 1 :] if e.reads & names]
        shows = [each for each in readers if _variable(each.part) in names and not each.checks]
        is_for_students = with_checks and names and not readers  # whom the text tells to use it
        if self.gone.union(shows).issuperset(readers) and not is_for_students:
            self.gone.update([holder, *shows])

    def _blank_solutions(self) -> None:
        """Each variable that a marked solution hands on gets a blank."""
        for each in self.statements:
            if each.region and each.region.is_solution:
                own = [other for other in self.lines[each.cell] if other.region is None]
                known = {name for other in own for name in other.writes if other in self._gaps}
                names = each.binds if each.part.kind == "assign" else each.part.named("target")
                is_new = each.part.kind == "assign" or not any(e.writes for e in own)
                needed = (n for n in names if is_new and n not in known)
                self.blanks[each] += [n for n in needed if self.is_needed(n, each)]
