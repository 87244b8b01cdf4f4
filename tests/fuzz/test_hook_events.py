"""Real events with spoiled fields: no adapter fails inside, blocks its runtime or hangs."""

import json
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble import EnsembleError
from ensemble.runtimes import RUNTIMES, load_runtime, serve
from ensemble.work import holds
from tests.adapters.dialects import DIALECTS
from tests.fuzz.test_input import anything, fuzz, paths

# What the adapters read beyond the fields of `DIALECTS`.
EXTRAS = {
    **{"prompt": "Go on", "source": "clear", "reason": "clear", "status": "completed"},
    **{"agent_id": "a1", "agent_type": "tester", "tool_use_id": "t1", "lead_id": "one"},
    **{"last_assistant_message": "Result: all tests pass.", "prompt_response": "Done."},
    **{"background_tasks": [{"type": "teammate", "status": "running"}], "has_members": True},
    **{"mode": "print", "client_pid": 0, "arguments": ["claim", "held", "--force"]},
    **{"workspace_cwd": ".", "invocationNum": 1, "terminationReason": "error"},
}
TEAM_CALLS = [
    {"tool_name": "SendMessage", "tool_input": {"to": "pi", "message": "The review is complete."}},
    {"tool_name": "Agent", "tool_response": {"status": "teammate_spawned", "name": "tester"}},
    {
        "tool_name": "TaskUpdate",
        "tool_input": {"subject": "Test it", "metadata": {"ensemble": True}},
        "tool_response": {"taskId": "1", "statusChange": {"to": "completed"}},
    },
]
NOTE_FAILURE = "ensemble.sessions.failures.note_failure"
FOLDER_KEYS = ("dir_path", "workdir", "working_directory", "Cwd")
ODD = [None, -1, 2**70, [], {}, "", "\0", "a\ud800", "x" * 5000, "~/\0", "file://[", "\udcff"]


@pytest.fixture
def fire(monkeypatch):
    """Serve one event in this process, and give the answers that were written."""

    def fire(project, runtime, name, payload):
        written, failures = [], []
        monkeypatch.chdir(project.root)
        monkeypatch.setattr(serve, "_read_stdin", lambda: json.dumps(payload).encode())
        monkeypatch.setattr(NOTE_FAILURE, lambda _, __, error, *more: failures.append(error) or "")
        named = None if DIALECTS[runtime].names_event else name
        call = serve.HookCall(
            runtime, None, project.environ, lambda *both: written.append(both), named
        )
        code = call.run()
        for error in failures:
            if not isinstance(error, EnsembleError):
                raise AssertionError(ascii(payload)[:1000]) from error
        is_wake = runtime == "claude" and payload.get("hook_event_name") == "FileChanged"
        assert code == 0 or (code == 2 and is_wake)
        return [json.loads(out) for out, _ in written if out]

    # The hook's own alarm would hide a hang from `stop_a_hang`, and ring on a busy machine.
    monkeypatch.setattr(serve, "set_time_limit", lambda *_: None)
    # No call here ever ends, so each edit would sit out the hold of the one before.
    monkeypatch.setattr(holds, "WAIT_SECONDS_MAX", 0)
    return fire


def prepare(project, runtime, fire):
    ledger, dialect = project.open(), DIALECTS[runtime]
    ledger.claim("held", agent="rival")
    ledger.send(load_runtime(runtime).TRAITS.lead, "Review it", agent="rival", new=True)
    fire(project, runtime, dialect.start, dialect.frame(dialect.start, "one", str(project.root)))


def list_places(value, above=()):
    """List the way to each value inside `value`."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [
        place for key in keys for place in [(*above, key), *list_places(value[key], (*above, key))]
    ]


def spoil(payload, place, value):
    copy = json.loads(json.dumps(payload))
    reduce(getitem, place[:-1], copy)[place[-1]] = value
    return copy


def list_calls(runtime):
    dialect = DIALECTS[runtime]
    shell = dialect.shell("rm -r held; echo > free.py")
    arguments = shell.get("tool_input") or shell.get("input") or shell["toolCall"]["args"]
    arguments.update(dict.fromkeys(FOLDER_KEYS, "."))
    return [dialect.edit("free.py"), shell, *(TEAM_CALLS if runtime == "claude" else ())]


def test_every_adapter_with_events_is_fuzzed():
    assert {name for name in RUNTIMES if load_runtime(name).EVENTS} == DIALECTS.keys()


@pytest.mark.parametrize("runtime", DIALECTS)
def test_each_field_of_a_tool_call_may_hold_anything(project, fire, runtime):
    dialect = DIALECTS[runtime]
    prepare(project, runtime, fire)
    name = dialect.before_tool
    frame = dialect.frame(name, "one", str(project.root))
    [refusal] = fire(project, runtime, name, frame | dialect.edit("held"))
    assert dialect.hear(refusal)[0] == "deny"
    for call in list_calls(runtime)[:2]:
        for place in list_places(frame | call):
            for value in ODD:
                fire(project, runtime, name, spoil(frame | call, place, value))


@pytest.mark.parametrize("runtime", DIALECTS)
@fuzz(3)
@given(data=st.data())
def test_any_run_of_spoiled_events_leaves_a_sound_ledger(fresh, fire, runtime, data):
    project, dialect = fresh(), DIALECTS[runtime]
    prepare(project, runtime, fire)
    names = [*load_runtime(runtime).EVENTS]
    for name in [*names, *data.draw(st.permutations(names))]:
        payload = dialect.frame(name, data.draw(st.sampled_from(["one", "two"])), str(project.root))
        payload |= data.draw(st.sampled_from(list_calls(runtime)))
        payload |= {
            key: EXTRAS[key] for key in data.draw(st.sets(st.sampled_from([*EXTRAS]), max_size=4))
        }
        for _ in range(data.draw(st.integers(0, 2))):
            place = data.draw(st.sampled_from(list_places(payload)))
            payload = spoil(payload, place, data.draw(st.sampled_from(ODD) | paths | anything))
        fire(project, runtime, name, payload)
    checks = project.open().doctor()["checks"]
    assert [one for one in checks if one["status"] == "fail"] == []


def test_a_stray_clear_on_a_tool_call_does_not_switch_the_guard_off(project, fire):
    dialect = DIALECTS["claude"]
    prepare(project, "claude", fire)
    event = dialect.frame("PreToolUse", "one", str(project.root)) | dialect.edit("held")
    [answer] = fire(project, "claude", "PreToolUse", event | {"reason": "clear"})
    assert dialect.hear(answer)[0] == "deny"


MEMORY_KEYS = ["covers", "members", "teammates", "tasks", "wakes", "told", "run", "given"]


@pytest.mark.parametrize("value", [None, 7, "text", [7, [], None], {"1": []}])
def test_a_session_record_with_odd_memories_stops_no_hook(project, fire, value):
    prepare(project, "claude", fire)
    [path] = project.folder.glob("sessions/*.json")
    record = json.loads(path.read_bytes())
    for key in MEMORY_KEYS:
        for name, call in zip(
            ("PreToolUse", "PostToolUse", "PostToolUse", "Stop", "FileChanged"),
            (*TEAM_CALLS, {}, {}),
            strict=True,
        ):
            path.write_text(
                json.dumps(spoil(record, (key,) if key in record else ("saved", key), value))
            )
            frame = DIALECTS["claude"].frame(name, "one", str(project.root))
            fire(project, "claude", name, frame | call)
