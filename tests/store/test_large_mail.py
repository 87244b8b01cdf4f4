"""An inbox that is larger than the memory allows."""

import json

import pytest

from ensemble.core.mail.blocks import render_view_block, subtract_blocks
from ensemble.store import disk
from ensemble.store.mail import inbox_batches as inbox_queries
from ensemble.store.views import block_pieces
from tests.systems import needs_linux

MESSAGES = 24
MEMORY_BYTES = 72 * 1024 * 1024


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


@needs_linux("a limit on memory")
def test_inbox_and_doctor_stream_large_mail(project):
    send = {"action": "send", "from": "pi", "to": "codex", "type": "note"}
    project.append(
        *(
            {**send, "body": f"<{n}>" + "x" * 10**6, "messageId": f"msg_{n:016x}"}
            for n in range(MESSAGES)
        )
    )
    assert project.json("doctor", preexec_fn=cap_memory)["ok"]
    inbox = project.json("inbox", "--agent", "codex", "--peek", preexec_fn=cap_memory)
    assert len(inbox["messages"]) == MESSAGES
    assert (
        project.run("inbox", "--agent", "codex", preexec_fn=cap_memory).stdout == inbox["content"]
    )
    assert project.read("agents/codex/inbox.read.md").count("\n## ") == MESSAGES
    checks = project.json("doctor", preexec_fn=cap_memory)["checks"]
    assert {one["status"] for one in checks if one["name"] in ("index", "views")} == {"pass"}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_streamed_output_is_that_of_the_python_api(project, ledger, monkeypatch, count):
    for number in range(count):
        ledger.send("codex", f'{number} "" [] é\x1b\u2028\n## 2026-01-01', agent="pi")
    printed = project.run("inbox", "--agent", "codex", "--peek", "--json").stdout
    monkeypatch.setattr(inbox_queries, "BATCH_CHARS", 1)
    inbox = ledger.inbox(agent="codex", peek=True)
    assert json.loads(printed) == inbox
    assert printed.count("\n") == json.dumps(inbox, indent=2).count("\n") + 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_view_is_sifted_as_if_it_were_read_whole(tmp_path, encoding, line_end):
    note = {"ts": "2026-01-01T00:00:00.000Z", "action": "note", "from": "pi"}
    events = [{**note, "body": body} for body in ("a", "a\nb", "a", "edited", "absent", "last")]
    blocks = [render_view_block(event) for event in events]
    text = "# title\n" + "typed\n".join(blocks[:4]).replace("edited", "é") + blocks[5].rstrip()
    path = tmp_path / "view.md"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    wanted = subtract_blocks(disk.read_view(str(path)), events)
    assert block_pieces.sift_view(str(path), lambda: events) == wanted
    assert wanted[1] == events[3:5]
