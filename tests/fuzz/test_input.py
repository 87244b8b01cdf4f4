"""Whatever a file or an argument holds, the answer is a result or a refusal, never a traceback."""

import json
import os
from contextlib import suppress

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ensemble import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.recall.search_terms import fold_text, read_terms
from ensemble.store.journal.file import Position, measure_stamp

SCALE = int(os.environ.get("ENSEMBLE_FUZZ_SCALE", "1"))
TS = "2026-01-01T00:00:00.000Z"
IDS = ["msg_00000001", "msg_00000002", "msg_000000011"]


def fuzz(examples):
    return settings(max_examples=examples * SCALE, suppress_health_check=list(HealthCheck))


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=most).map("".join)


texts = joined("\n", "\r", "\0", "\x1b", "\ud800", "## 2026-", " — ", " {#", "}", "a/b.py", "*")
paths = joined(
    *("/", "/", "\\", "..", ".", "*", "**", "?", "[a]", "~/", "src", "a.py", "loop", " ", "\0"),
    *("\n", "e\u0301", "ß", "İ", "\udcff", "\ud800", "x" * 300, ":", "-", "resource:"),
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
names, ids = st.sampled_from(["pi", "PI", "codex", "human"]), st.sampled_from(IDS)
times = st.sampled_from([TS, "0", "x", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59"])
areas = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(("path", "checkout", "resource", "tree", "literal"), paths)
)
REQUIRED = {
    "action": st.sampled_from(
        [
            *("init", "send", "send", "send", "note", "ack", "done", "claim", "claim_update"),
            *("release", "inbox_read", "inbox_clear", "retire", "doctor", "new"),
        ]
    ),
    "type": st.sampled_from(["handoff", "question", "blocker", "note", "result", "ack", "odd"]),
    **dict.fromkeys(("actor", "from", "to", "agent"), names),
    **{"ts": times, "body": texts, "path": paths, "messageId": ids},
}
OPTIONAL = {
    **dict.fromkeys(("replyTo", "about", "for"), ids),
    **dict.fromkeys(("expiresAt", "since", "doneAt"), times),
    **dict.fromkeys(("root", "archivedTo", "checkout", "key", "reason", "via", "kind"), paths),
    **dict.fromkeys(("force", "shared", "failed", "mirrored", "keepsOpen", "malformed"), anything),
    **{"area": areas, "refs": st.lists(texts, max_size=2), "messageIds": st.lists(ids | texts)},
    "previous": st.fixed_dictionaries({}, optional={"agent": texts}),
    "tx": st.fixed_dictionaries({"id": ids, "n": st.integers(0, 2), "of": st.integers(0, 2)}),
}


@st.composite
def events(draw):
    """Mostly sound events, so that they get past the first check, with a few fields spoiled."""
    event = draw(st.fixed_dictionaries(REQUIRED))
    for key in draw(st.lists(st.sampled_from(list(OPTIONAL)), max_size=4)):
        event[key] = draw(OPTIONAL[key])
    if draw(st.integers(0, 3)) == 0:
        event[draw(st.sampled_from([*REQUIRED, *OPTIONAL]))] = draw(anything)
    return json.dumps({"ts": event["ts"], **event}, separators=(",", ":")).encode()


lines = st.one_of(
    *[events().map(lambda line: line + b"\n")] * 4,
    st.tuples(events(), st.integers(0, 300)).map(lambda pair: pair[0][: pair[1]]),
    st.binary(max_size=20),
)


def line(**fields):
    return json.dumps({"ts": TS, **fields}).encode() + b"\n"


def use_everything(ledger):
    """Ask every question, print each answer as JSON, and then change what can be changed."""
    answers = [ledger.overview(0), ledger.messages(0), ledger.resume(), ledger.stale(0)]
    answers += [ledger.board(), ledger.audit(0), ledger.doctor(), ledger.check("**", agent="new")]
    answers += [ledger.show(one["messageId"]) for one in ledger.messages(0)]
    answers += [ledger.brief(agent="codex"), ledger.inbox(agent="pi"), ledger.inbox(agent="codex")]
    answers += [ledger.renew(agent="pi"), ledger.claim("**", agent="new", force=True)]
    for answer in answers:
        json.loads(format_json(answer, indent=True), parse_constant=reject)


def reject(constant):
    raise AssertionError(f"{constant} is not JSON")


def read_state(ledger):
    return ledger.messages(0), ledger.claims(), ledger.audit(0)


@fuzz(30)
@given(st.lists(lines, max_size=10))
@example([line(action="note", body="x", type="handoff", doneAt=TS, **{"from": "pi"})])
@example([b'{"ts":"0","action":"new","n":1e999}\n'])
@example([b'{"ts":"0","action":"new","n":' + b"[" * 700 + b"]" * 700 + b"}\n"])
@example([b"[" * 100_000 + b"\n", b'{"n":' + b"9" * 5000 + b"}\n"])
def test_any_journal_opens_and_takes_the_next_event(fresh, pieces):
    project = fresh()
    ledger = project.open(clock=lambda: 1_800_000_000)
    for piece in pieces:
        with project.journal.open("ab") as journal:
            journal.write(piece)
        ledger.status()
    note = ledger.note("still here", agent="pi")
    assert ledger.audit(1)[0]["body"] == note["body"]
    use_everything(ledger)
    assert ledger.search("still here")
    caught_up = read_state(ledger)
    (project.folder / "index.sqlite").unlink()
    assert read_state(ledger) == caught_up


@fuzz(100)
@given(st.lists(lines, max_size=6).map(b"".join), st.lists(st.integers(0, 1500), max_size=4))
def test_a_journal_read_in_pieces_gives_the_events_of_one_reading(project, data, stops):
    project.journal.write_bytes(line(action="status") * 10 + data + b"\n")
    journal = project.open().project.store.journal
    size = measure_stamp(journal.stamp())

    def scan(ends):
        position = Position()
        batches = [batch for end in ends for batch in journal.scan(position, min(end, size))]
        return [text for batch in batches for text, event in batch if event]

    assert scan([*sorted(stops), size]) == scan([size])


VIEWS = ["blackboard.md", "worktrees.json", "config.cache", "presence/codex.seen"]
VIEWS += [f"agents/codex/{name}" for name in ("inbox.md", "inbox.read.md", "state.json")]
junk = st.one_of(
    st.binary(max_size=30),
    st.tuples(texts, st.sampled_from(["utf-8", "utf-16", "utf-16-le", "utf-32"])).map(
        lambda pair: pair[0].encode(pair[1], "surrogatepass")
    ),
    anything.map(lambda value: json.dumps(value).encode()),
    st.dictionaries(paths, st.dictionaries(st.sampled_from(["agent", "since"]), anything)).map(
        lambda value: json.dumps(value).encode()
    ),
)


@fuzz(30)
@given(st.sampled_from(VIEWS), junk, st.just(0) | st.integers(0, 400), st.booleans())
@example(VIEWS[-1], b'{"a":' + b"[" * 700 + b"]" * 700 + b"}", 0, False)
@example(VIEWS[-1], b'{"since":1e999}', 0, False)
@example(VIEWS[-3], b"\n## 2026-01-01 {#\xff}\n", 400, True)
def test_any_text_in_a_view_changes_no_answer(fresh, name, data, at, keeps_rest):
    project = fresh()
    ledger = project.open()
    ledger.send("codex", "first", agent="pi")
    ledger.inbox(agent="codex")
    ledger.send("codex", "second", agent="pi", give=["src"])
    ledger.note("a note", agent="pi")
    before, view = read_state(ledger), project.folder / name
    whole = view.read_bytes()
    view.write_bytes(whole[:at] + data + (whole[at:] if keeps_rest else b""))
    ledger = project.open()
    assert read_state(ledger) == before
    assert "a note" in ledger.board()
    assert "second" in ledger.inbox(agent="codex", peek=True)["content"]
    checks = {one["name"]: one["status"] for one in ledger.doctor(fix=True)["checks"]}
    assert (checks["views"], checks["index"]) == ("pass", "pass")
    use_everything(ledger)


configs = joined(
    *("version", "default_agent", "a", ": ", ": ", "\n", "\n", "  ", "- ", "1", "[", "]", "{", "}"),
    *("&a ", "*a", "<<", "!!int ", "!!float ", "!!bool ", "!!python/name:os.system ", "? ", "|"),
    *('"', "'", "\\U", "\\ud800", "---\n", "%YAML 1.1\n", "\t", "0x", ".inf", "2026-13-01", "_"),
)


@fuzz(300)
@given(configs.map(lambda text: text.encode("utf-8", "surrogatepass")) | junk)
@example(b"a: &a [*a]")
@example(b"a: 0x" + b"f" * 5000)
@example(b"a: " + b"1:" * 300 + b"1.5")
@example(b"a: .inf")
@example(rb'a: "\ud83d\ude00"')
def test_any_config_is_read_or_refused_and_its_cache_agrees(project, data):
    (project.folder / "config.yaml").write_bytes(data)
    try:
        parsed = project.open().project.config
    except EnsembleError as error:
        assert "config.yaml" in error.message and error.hint
    else:
        assert project.open().project.config == parsed


@fuzz(80)
@given(paths, paths)
def test_any_path_is_refused_or_excludes_others_until_released(fresh, path, other):
    project = fresh()
    (project.root / "loop").symlink_to("loop")
    ledger = project.open()
    with suppress(EnsembleError):
        ledger.note("a pointer", agent="pi", refs=[other])
    try:
        ledger.claim(path, agent="pi")
    except EnsembleError as error:
        assert error.code in ("bad_path", "bad_encoding") and error.hint
        return
    assert ledger.check(path, agent="codex")
    with suppress(EnsembleError):
        ledger.check(other, agent="codex")
    assert json.loads(project.read("worktrees.json")).keys() == ledger.claims().keys()
    ledger.release(path, agent="pi")
    assert not ledger.claims()


queries = joined(
    *(" ", " ", '"', "'", "*", "-", "(", ")", "^", ":", "%", "_", "\\", "\0", "NEAR", "AND", "OR"),
    *("TASK-12", "src/app.py", "don't", "É", "e\u0301", "ß", "İ", "日本", "\ufffe"),
    most=6,
)


@fuzz(40)
@given(st.lists(queries, min_size=1, max_size=3), queries, st.none() | texts | times)
def test_any_search_finds_what_a_plain_scan_finds(fresh, bodies, query, since):
    project = fresh()
    bodies = [f"note {body}" for body in (*bodies, query)]
    project.append(*({"action": "note", "from": "pi", "body": body} for body in bodies))
    ledger, words = project.open(), fold_text(query).split()
    with suppress(EnsembleError):
        ledger.search(query, since=since)
    if words and not any(term.is_phrase for term in read_terms(query)):
        wanted = [body for body in bodies if all(word in fold_text(body) for word in words)]
        assert sorted(one["body"] for one in ledger.search(query)) == sorted(wanted)
