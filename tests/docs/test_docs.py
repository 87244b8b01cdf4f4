"""The docs say what the code does."""

import re
import shutil

import pytest

from ensemble.cli.commands import MODULES, load_command
from ensemble.core import limits
from scripts import generate
from tests.support import REPOSITORY

DOCS = REPOSITORY / "docs"
REFERENCE = DOCS / "reference"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.rglob("*.md"))]


def test_the_command_reference_is_current():
    assert (REFERENCE / "commands.md").read_text() == generate.render_commands(), "run `make docs`"


@pytest.mark.parametrize("name", MODULES)
def test_every_command_has_help_and_a_place_in_the_manual(name):
    command = load_command(name)
    assert command.handler.__doc__
    assert all(parameter.help for parameter in command.parameters)
    manual = "".join(page.read_text() for page in PAGES if page.name != "commands.md")
    assert re.search(rf"(ensemble |`){name}\b", manual)


def test_every_limit_is_listed():
    page = (REFERENCE / "limits.md").read_text()
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in page] == []


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page_and_links_lead_somewhere():
    readme = PAGES[0].read_text()
    paths = [page.relative_to(REPOSITORY).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in readme] == []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in list_anchors(target), (page.name, name, anchor)


def test_the_example_is_what_the_commands_write(bare):
    def blur(files):
        varying = r"\d{4}-[\d-]+T[\d:.]+Z|msg_\w+|\"id\":\"\w+\""
        return {name: re.sub(varying, "", text) for name, text in files.items()}

    paths = [path for path in generate.EXAMPLE.rglob("*") if path.is_file()]
    kept = {str(path.relative_to(generate.EXAMPLE)): path.read_text() for path in paths}
    assert blur(kept) == blur(generate.play_example()), "run `python -m scripts.generate --example`"
    shutil.copytree(generate.EXAMPLE, bare.folder)
    assert bare.json("doctor")["ok"]
    assert list(bare.json("claims")) == [f"{bare.root}/src/module-a"]
