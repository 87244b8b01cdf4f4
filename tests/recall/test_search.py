import pytest


def find(project, *words):
    return [one["body"] for one in project.json("search", *words)]


@pytest.fixture
def tickets(project, ledger):
    for body in ("TASK-120 is new", "Fixed TASK-12.", "TASK-121 and TASK-1200", "TASK-129"):
        ledger.note(body, agent="pi")
    return project


def test_a_ticket_ranks_above_longer_numbers(tickets):
    assert find(tickets, "TASK-12")[:2] == ["Fixed TASK-12.", "TASK-120 is new"]
    assert find(tickets, "task-12", "--limit", "1") == ["Fixed TASK-12."]
    assert find(tickets, "task-12", "--limit", "2") == ["Fixed TASK-12.", "TASK-129"]
    assert "Fixed" in tickets.run("search", "TASK-12").stdout.splitlines()[0]


def test_a_quoted_phrase_matches_exactly(project, ledger):
    for body in ("the Rate\n limit holds", "limit the rate", "separate limits", "料金の上限です"):
        ledger.note(body, agent="pi")
    assert (
        find(project, '"rate limit"') == find(project, "rate limit") == ["the Rate\n limit holds"]
    )
    assert len(find(project, "rate", "limit")) == 3
    assert find(project, '"holds limit"') == []
    assert find(project, '"上限"') == ["料金の上限です"]
    assert "Nothing has that exact phrase" in project.run("search", "holds limit").stderr


def test_acks_endings_refs_and_ids_are_found(project, ledger):
    sent = ledger.send("codex", "Mend the roof", agent="pi")["messageId"]
    ledger.ack(sent, "fetching the ladder", agent="codex")
    ledger.done(sent, "slates replaced", agent="codex", refs=["https://example.com/pull/7"])

    def list_actions(text, **options):
        return [one["action"] for one in ledger.search(text, **options)]

    assert list_actions("ladder") == ["ack"]
    assert list_actions("slates", type="done") == list_actions("pull/7", type="done") == ["done"]
    assert list_actions(sent[4:10])[:3] == list_actions(sent)[:3] == ["send", "ack", "done"]
    assert "ack" not in list_actions(sent[6:10])
    assert f"{sent} codex [ack] fetching" in project.run("search", "ladder").stdout
