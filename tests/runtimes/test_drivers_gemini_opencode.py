"""The harness itself, against Gemini CLI and OpenCode with no ledger."""

import pytest

from .harness.gemini import Gemini
from .harness.opencode import OpenCode
from .harness.smoke import check_neutral_steps


@pytest.mark.parametrize("runtime", [Gemini, OpenCode])
def test_a_headless_run_plays_every_step(workspace, runtime):
    check_neutral_steps(runtime(workspace))
