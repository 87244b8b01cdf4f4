"""Rules of the layout that the import contracts cannot see."""

import re
from collections import Counter

from tests.support import REPOSITORY

SOURCES = {path: path.read_text("utf-8") for path in (REPOSITORY / "ensemble").rglob("*.py")}


def find_files(pattern, folders=None):
    found = (path for path, text in SOURCES.items() if re.search(pattern, text))
    parts = (path.relative_to(REPOSITORY / "ensemble").parts for path in found)
    return ["/".join(one) for one in parts if folders is None or one[0] in folders]


def test_the_ways_in_never_look_inside_the_project():
    inside = r"(project|ledger)\.(store|unchecked_store|workspace|config)\b"
    assert find_files(inside, ("cli", "mcp", "web")) == []


def test_sql_lives_in_the_store():
    found = find_files(r"\b(SELECT .* FROM|INSERT INTO|DELETE FROM|CREATE TABLE)\b")
    assert found and [name for name in found if not name.startswith("store/")] == []


def test_a_class_name_has_one_meaning():
    names = Counter(re.findall(r"^class ([A-Z]\w+)", "\n".join(SOURCES.values()), re.M))
    assert [name for name, count in names.items() if count > 1] == []
