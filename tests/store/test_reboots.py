"""A reboot costs no pass over the history, and hooks alone complete the views."""

import json
import sqlite3

import pytest

from ensemble.store import fold, transaction
from ensemble.store.index import database as index
from ensemble.store.journal import file as journal
from ensemble.store.views import block_files
from tests.hooks.support import Sessions

VIEWS = ("blackboard.md", "agents/codex/inbox.md", "agents/gemini/inbox.read.md", "worktrees.json")


@pytest.fixture
def lived_in(project, ledger, monkeypatch):
    """Give the views as they were at a checkpoint, and then as they are after more work."""

    def work(text):
        ledger.note(text, agent="pi")
        ledger.send("codex", text, agent="pi", give=[text])
        ledger.send("gemini", text, agent="pi")
        ledger.inbox(agent="gemini")
        return {name: (project.folder / name).read_bytes() for name in VIEWS}

    with monkeypatch.context() as patch:
        patch.setattr(transaction, "CHECKPOINT_STEP_BYTES", 1)
        synced = [work(f"old-{number}") for number in range(5)][-1]
    return synced, work("new")


def forget_boot(project):
    with sqlite3.connect(project.folder / "index.sqlite") as connection:
        connection.execute("UPDATE progress SET boot = 'earlier'")
    connection.close()


def test_alternating_boot_ids_fold_nothing_and_read_no_old_block(
    project, ledger, lived_in, monkeypatch
):
    touched, render = [], block_files.render_view_block
    monkeypatch.setattr(journal, "_sum_prefix", lambda _, size: touched.append(size))
    monkeypatch.setattr(fold.Fold, "apply", lambda _, line, event: touched.append(line))
    monkeypatch.setattr(
        block_files,
        "render_view_block",
        lambda event: touched.append(event["body"]) or render(event),
    )
    for boot in ("host", "guest") * 2:
        monkeypatch.setattr(index, "read_boot_id", lambda boot=boot: boot)
        assert len(ledger.status()["worktrees"]) == 6
    assert touched == ["new"] * 3
    assert {name: (project.folder / name).read_bytes() for name in VIEWS} == lived_in[1]


@pytest.mark.parametrize("loss", ["since the checkpoint", "the last bytes", "everything"])
def test_after_a_power_cut_a_hook_completes_the_views(project, ledger, lived_in, loss):
    sessions = Sessions(project)
    session = sessions.start("claude")
    for name, whole in lived_in[1].items():
        kept = {"since the checkpoint": lived_in[0][name], "the last bytes": whole[:-4]}
        (project.folder / name).write_bytes(kept.get(loss, b""))
    forget_boot(project)
    session.fire("PostToolUse", tool_name="Read", tool_input={})
    sessions.close()
    for name in VIEWS[:3]:
        text = project.read(name)
        assert (text.count("\n## "), text.count("\n\nnew\n")) == (6, 1), name
    assert len(json.loads(project.read("worktrees.json"))) == 6
