"""The pure weave: whose lines are whose, and what each author would commit."""

import pytest

from ensemble.committing.rules.choosing import choose_deeds
from ensemble.core.names import Name
from ensemble.work.rules.lines import join_file, split_file
from ensemble.work.rules.weave.changing import apply_change
from ensemble.work.rules.weave.model import Deed, Weave
from ensemble.work.rules.weave.rebasing import lay_on

BASE = "import os\n\nif ready:\n    total = a - b\n    Log(total)\nend = 1\n"


def split(text):
    return split_file("100644", "", text.encode())


class File:
    def __init__(self, text=BASE):
        self.text, self.weave = text, Weave(split(text), minds_indent=True)

    def change(self, name, old, new, *, is_edit=True):
        """Give the authors who lost a line by it. The person has no name."""
        assert old in self.text
        self.text = self.text.replace(old, new, 1)
        deed = Deed("chg", (Name(name),) if name else (), is_edit=is_edit and bool(name))
        effect = apply_change(self.weave, deed, split(self.text))
        assert self.weave.read_live() == split(self.text)
        return {self.weave.deeds[one.deed].agents[0] for one in effect.casualties}

    def list_authors(self):
        return {name for at in self.weave.list_working() for name in self.weave.deeds[at].agents}

    def plan(self, name):
        """Give the author's commit, or None if it has to wait."""
        own = {at for at, deed in enumerate(self.weave.deeds) if name in deed.agents}
        choice = choose_deeds(self.weave, own)
        return None if choice.blockers else join_file(self.weave.project(choice.deeds))[2].decode()

    def commit(self, text):
        lay_on(self.weave, split(text))


SMALL_CHANGES = [("a - b", "b - a"), ("    Log", "Log"), ("Log", "log"), ("    Log(total)\n", "")]


@pytest.mark.parametrize("is_edit", [True, False])
@pytest.mark.parametrize(("old", "new"), SMALL_CHANGES)
def test_a_small_change_is_work_and_its_wiping_is_a_loss(old, new, is_edit):
    file = File()
    file.change("ada", old, new, is_edit=is_edit)
    assert file.change("bob", "end = 1", "end = 2") == set()
    assert file.plan("ada") == BASE.replace(old, new)
    assert file.plan("bob") == BASE.replace("end = 1", "end = 2")
    assert file.change("cy", file.text, BASE, is_edit=False) == {"ada", "bob"}
    assert file.list_authors() == set()


@pytest.mark.parametrize("is_edit", [True, False])
@pytest.mark.parametrize(("old", "new"), SMALL_CHANGES[:3])
def test_a_small_change_to_anothers_line_is_a_rewrite(old, new, is_edit):
    file = File("end = 1\n")
    file.change("ada", file.text, BASE)
    assert file.change("bob", old, new, is_edit=is_edit) == {"ada"}
    assert (file.plan("bob"), file.plan("ada")) == (None, BASE)
    file.commit(BASE)
    assert (file.plan("bob"), file.list_authors()) == (file.text, {"bob"})


def test_a_formatters_layout_leaves_the_lines_with_their_author():
    file = File()
    file.change("ada", "end = 1\n", "end = f('x',y)\n")
    assert file.change("bob", "f('x',y)", 'f(\n    "x",\n    y,\n)', is_edit=False) == set()
    assert (file.plan("ada"), file.list_authors()) == (file.text, {"ada"})


@pytest.fixture
def twice():
    """Ada has changed the top and the bottom."""
    file = File()
    file.change("ada", "import os\n", "import os\nimport sys\n")
    file.change("ada", "end = 1", "end = sys.maxsize")
    return file


def test_a_commit_of_a_part_ends_the_ownership_of_that_part(twice):
    twice.commit(BASE.replace("end = 1", "end = sys.maxsize"))
    old, new = twice.weave.list_sides(twice.weave.list_working())
    assert (set(old) ^ set(new), twice.list_authors()) == ({b"import sys\n"}, {"ada"})
    twice.commit(twice.text)
    assert twice.list_authors() == set()


@pytest.mark.parametrize("is_edit", [True, False])
@pytest.mark.parametrize("name", ["ada", "bob", ""])
@pytest.mark.parametrize(("old", "new"), [("import sys\n", ""), ("sys.maxsize", "1")])
def test_a_revert_of_a_part_by_anyone_ends_the_ownership_of_that_part(
    twice, old, new, name, is_edit
):
    assert twice.change(name, old, new, is_edit=is_edit) == {"ada"} - {name}
    assert (twice.plan("ada"), twice.list_authors()) == (twice.text, {"ada"})


def test_a_revert_that_follows_a_rewrite_is_part_of_that_work(twice):
    adas = twice.text
    twice.change("bob", "sys.maxsize", "2**63")
    twice.change("bob", "import sys\n", "")
    assert twice.plan("ada") == adas
    twice.commit(adas)
    assert twice.plan("bob") == twice.text


def test_lines_added_after_an_unended_one_leave_it_with_its_author():
    file = File("a\n")
    file.change("ada", "a\n", "a\nb")
    assert file.change("bob", "b", "b\nc") == set()
    assert (file.plan("ada"), file.plan("bob")) == ("a\nb\n", "a\nc")


def test_ending_the_last_line_is_work_that_a_commit_ends():
    file = File("a\nz")
    file.change("ada", "z", "z\n")
    file.change("bob", "z\n", "y\n")
    file.commit(file.plan("ada"))
    assert (file.plan("bob"), file.list_authors()) == ("a\ny\n", {"bob"})


@pytest.mark.parametrize("old", ["end = 1\n", ""])
def test_work_that_a_hook_formatted_in_the_commit_is_committed(old):
    file = File()
    file.change("ada", old, "new=2\n")
    file.change("bob", "a - b", "b - a")
    head = BASE.replace(old, "new = 2\n", 1)
    file.commit(head)
    assert (file.plan("ada"), file.list_authors()) == (head, {"bob"})
    assert file.change("bob", "new=2", "new=3") == set()
    assert file.plan("bob") == file.text


@pytest.mark.parametrize("old", ["end = 1\n", ""])
def test_a_line_that_a_hook_rewrote_in_the_commit_is_not_committed_twice(old):
    file = File()
    file.change("ada", old, "new = list(x for x in xs) + ys\n")
    file.commit(BASE.replace(old, "new = sorted(x for x in xs) + ys\n", 1))
    assert file.plan("ada") == file.text


def test_a_rewrite_of_one_formatted_line_leaves_the_next_in_the_commit():
    file = File("a = 1\n")
    file.change("ada", "a = 1\n", "b=2\nc=3\n")
    file.change("bob", "b=2", "d = 4")
    file.commit("b = 2\nc = 3\n")
    assert file.plan("bob") == "d = 4\nc = 3\n"


def test_the_formatter_then_brings_the_file_up_to_the_commit():
    file = File("a = 1\n")
    file.change("ada", "a = 1\n", "a = 1\nb=2\n")
    file.change("bob", "a = 1", "a = 0")
    file.commit("a = 1\nb = 2\n")
    assert file.change("ada", "b=2", "b = 2", is_edit=False) == set()
    assert (file.plan("bob"), file.list_authors()) == (file.text, {"bob"})


def test_a_line_put_between_formatted_ones_is_committed_between_them():
    file = File("a = 1\n")
    file.change("ada", "a = 1\n", "a = 1\nb=2\nd=4\n")
    file.commit("a = 1\nb = 2\nd = 4\n")
    file.change("bob", "d=4", "c = 3\nd=4")
    assert file.plan("bob") == "a = 1\nb = 2\nc = 3\nd = 4\n"
