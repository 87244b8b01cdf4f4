import faulthandler
import shutil
from itertools import count

import pytest

from tests.support import Project

HANG_SECONDS = 600


@pytest.fixture(autouse=True)
def stop_a_hang():
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def fresh(project, tmp_path):
    """Make any number of new projects within one test."""
    numbers = count()

    def make():
        root = (tmp_path / f"copy-{next(numbers)}").resolve()
        shutil.copytree(project.root, root)
        return Project(root, tmp_path / "home")

    return make
