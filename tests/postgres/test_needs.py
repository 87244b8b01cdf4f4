from ensemble.dashboard.glance import list_needs
from tests.postgres.test_hooks import Lead


def test_a_worker_on_another_machine_is_a_need_only_there_until_it_has_ended(north, south):
    def list_causes(machine):
        return [need["cause"] for need in list_needs(machine.open().project)]

    for machine in (north, south):
        machine.write(".pi-ensemble/config.yaml", "stall_after: 0s")
    worker = Lead(south)
    try:
        worker.fire("SessionStart", source="startup")
        worker.fire("UserPromptSubmit", prompt="Begin")
        worker.run("ack", north.send("pi", "claude-lead", "Port it"))
        assert (list_causes(north), list_causes(south)) == ([], ["silent"])
    finally:
        worker.end()
    for cache in north.folder.glob("presence/*names*"):
        cache.unlink()
    assert (list_causes(north), list_causes(south)) == (["silent"], ["gone"])


def test_a_typed_task_is_shared_without_the_persons_words(fleet, north, south):
    worker = Lead(south)
    try:
        worker.fire("SessionStart", source="startup")
        worker.fire("UserPromptSubmit", prompt="Paint the zebra")
        worker.run("claim", "src")
        worker.fire("Stop", last_assistant_message="Which colour do you want?")
        worker.run("release", "src")
    finally:
        worker.end()
    [here], [there] = (list_needs(one.open().project) for one in (south, north))
    assert (here["text"], there["reason"]) == ("Paint the zebra", "Which colour do you want?")
    south.run("reassign", "claude-lead", "codex")
    assert "Paint the zebra" in south.run("inbox", "--agent", "codex").stdout
    fleet.assert_in_step(north, south)
    assert b"zebra" not in north.journal.read_bytes()
