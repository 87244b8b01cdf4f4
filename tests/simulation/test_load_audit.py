"""The load test's verdicts can be bad ones."""

from benchmarks.load_audit import Record, list_doubled, list_lost, list_starved


def life(*rows, seconds=0.1):
    return [Record(kind, subject, seconds, 0) for kind, subject in map(str.split, rows)]


def test_a_confirmed_write_or_unshown_mail_counts_as_lost(ledger):
    ledger.send("codex", "kept", agent="pi")
    assert list_lost(ledger, [life("send kept", "send gone")]) == ["send gone"]
    ledger.inbox(agent="codex")
    assert list_lost(ledger, []) == ["unseen kept"]
    assert list_lost(ledger, [life("shown kept")]) == []


def test_only_a_killed_reader_excuses_mail_shown_twice(ledger):
    whole = life("shown a", "inbox -")
    assert list_doubled(ledger, [whole, whole]) == ["shown a"]
    assert list_doubled(ledger, [life("shown a"), whole]) == []


def test_a_repeated_event_or_a_second_owner_counts_as_doubled(project, ledger):
    note = {"action": "note", "from": "pi", "body": "twice"}
    claims = ({"action": "claim", "agent": agent, "path": "/a"} for agent in ("pi", "codex"))
    project.append(note, note, *claims)
    assert list_doubled(ledger, []) == ["journalled twice", "granted /a"]


def test_a_process_that_gives_up_or_lags_counts_as_starved():
    busy = [life(*["send a"] * 100)] * 10
    assert list_starved(busy) == []
    assert list_starved([*busy, life("busy a")]) == ["gave up on a"]
    assert list_starved([*busy, life("send a", seconds=20)]) == ["1 calls in 20 s"]
