"""After every step, each open request is moving or is shown. `NEED_SEEDS=500` plays more nights."""

import os

import pytest

from tests.simulation.need_oracle import ANYONE, BrokenPromise
from tests.simulation.need_world import HOOKED, Night, list_every_need

SEEDS = range(int(os.environ.get("NEED_SEEDS", 3)))
STEPS = 150
MOVES = {
    **{"hand_off": 5, "ask": 3, "offer": 1, "chain": 2, "cancel": 3, "reassign": 2, "answer": 2},
    **{"use_tool": 4, "ack": 4, "take": 1, "finish": 7, "give_up": 2, "stop": 9, "pass_time": 4},
    **{"leave_to_helpers": 1, "interrupt": 1, "ask_permission": 1, "permit": 2, "hit_error": 1},
    **{"quit": 0.5, "die": 1, "restart": 3, "type_prompt": 2},
}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_open_request_is_moving_or_is_a_need(project, seed):
    with Night(project, seed) as night:
        night.play(STEPS, MOVES)
    assert len(night.met) > 4


def test_a_healthy_night_raises_no_need(project):
    with Night(project, 0) as night:
        chain = []
        for step in range(24):
            worker = ANYONE if step % 8 == 7 else HOOKED[step % 2]
            chain.append(night.send("handoff", "cleo", worker, chain[-1:]))
        for name in HOOKED:
            night.do("stop", name)
        for ask in chain:
            night.wake_all()
            if ask.worker == ANYONE:
                night.prompt("ada")
                night.do("take", "ada")
            night.do("use_tool", ask.worker)
            night.do("ack", ask)
            night.clock.now += 1500
            night.do("finish", ask)
            for name in HOOKED:
                while night.actors[name].state == "working" and not night.list_open(name):
                    night.do("stop", name)
    assert {ask.ending for ask in chain} == {"done"}
    assert not night.met


@pytest.mark.parametrize(
    "hidden", ["gone", "stopped", "silent", "overdue", "untaken", "permission", "question", "held"]
)
def test_the_check_fails_when_a_kind_of_need_is_hidden(project, hidden):
    def look(project):
        needs = list_every_need(project)
        return [need for need in needs if hidden not in (need["kind"], need.get("cause"))]

    # Not every night has every kind of need.
    seed = 1 if hidden == "silent" else 0
    with Night(project, seed, look) as night, pytest.raises(BrokenPromise):
        night.play(4 * STEPS, MOVES)


def test_the_check_fails_on_a_false_need(project):
    def look(_):
        false = {"kind": "stalled", "agent": "ada"}
        return [{**false, "id": ask.id, "messageId": ask.id} for ask in night.asks]

    with Night(project, 0, look) as night, pytest.raises(BrokenPromise, match="a false need"):
        night.do("hand_off")
