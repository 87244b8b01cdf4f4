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
