"""`ensemble mirror`, as a process."""

import json
import subprocess

import pytest

from ensemble.mirror.message_lines import LINE_CHARS_MAX
from ensemble.mirror.rules.entries import MIRRORED_CHARS_MAX
from ensemble.mirror.rules.team import RUNTIME_NAMES
from ensemble.runtimes import RUNTIMES
from tests.hooks.support import configure
from tests.mirror.support import (
    ACCEPT,
    BLOCKER,
    CLAIM,
    FACT,
    FINISH,
    GUESS,
    QUESTION,
    RESULT,
    SPEND,
    encode,
    is_stored,
    list_mirrored,
)


def mirror(project, data, *flags, **options):
    done = project.run("mirror", "--stdin", "--json", *flags, stdin=data, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def list_rules(project, data, *flags, **options):
    return [row["rule"] for row in mirror(project, data, *flags, **options)]


def hand_over(ledger, body="Review the query builder", sender="pi"):
    handoff = ledger.send("claude-lead", body, agent=sender)["messageId"]
    ledger.ack(handoff, agent="claude-lead")
    return handoff


def test_a_dry_run_gives_one_decision_a_line_and_writes_nothing(project):
    before = project.journal.read_bytes()
    rows = mirror(project, encode(FACT, ("coder", "pi", RESULT), ("coder", RESULT)), "--dry-run")
    assert rows == [
        {"decision": "mirror", "kind": "fact", "rule": "classifier:milestone"},
        {"decision": "drop", "kind": "teammate", "rule": "structure:from-teammate"},
        {"decision": "drop", "kind": "teammate", "rule": "structure:to-teammate"},
    ]
    assert project.journal.read_bytes() == before
    assert project.json("mirror", "--stats") == {"mirrored": 0, "dropped": 0, "counts": []}


def test_only_a_dry_run_works_without_a_ledger(bare):
    assert list_rules(bare, encode(FACT), "--dry-run") == ["classifier:milestone"]
    assert "ensemble install" in bare.run("mirror", "--stdin", stdin=encode(FACT), code=1).stderr


def test_milestones_show_in_resume_and_chatter_is_only_counted(project, ledger):
    handoff = hand_over(ledger)
    lines = encode(FACT, GUESS, SPEND, ("pi", QUESTION), BLOCKER, RESULT)
    done = project.run("mirror", project.write("team.jsonl", lines))
    assert done.stdout == "mirrored 4, dropped 2\n"
    assert (
        list_mirrored(project, "from", "about", "replyTo") == [("claude-lead", handoff, None)] * 4
    )
    story = ledger.resume(agent="pi")
    assert [one["body"] for one in story["results"]] == [FACT, RESULT]
    assert [one["body"] for one in story["unresolved"]] == [QUESTION, BLOCKER]
    assert QUESTION in project.run("inbox", "--agent", "pi").stdout
    assert not is_stored(project.folder, "cache is to blame")
    stats = project.json("mirror", "--stats")
    assert (stats["mirrored"], stats["dropped"]) == (4, 2)
    spend = {"decision": "drop", "kind": "cost", "rule": "classifier:noise", "count": 1}
    assert spend in stats["counts"]
    assert ledger.doctor()["summary"]["warn"] == 0


@pytest.mark.parametrize("is_acked", [True, False])
def test_a_guess_closes_acks_claims_and_releases_nothing(project, ledger, is_acked):
    handoff = ledger.send("claude-lead", "Review", agent="pi", give=["src"])["messageId"]
    if is_acked:
        ledger.ack(handoff, agent="claude-lead")
    before, claims = len(project.events()), ledger.claims()
    mirror(project, encode(*[("pi", text) for text in (ACCEPT, CLAIM, RESULT, FINISH)]))
    assert list_mirrored(project, "kind") == ["accept", "claim", "result", "finish"]
    assert {event["action"] for event in project.events()[before:]} == {"send"}
    [still_open] = ledger.messages(open=True)
    assert still_open["status"] == ("acked" if is_acked else "open")
    assert ledger.claims() == claims


def test_an_entry_is_about_the_handoff_that_it_names_or_that_its_reader_sent(project, ledger):
    first, second = hand_over(ledger), hand_over(ledger, sender="codex")
    mirror(project, encode(("pi", QUESTION), f"{FACT} ({first})", RESULT))
    assert list_mirrored(project, "about") == [first, first, second]


def test_who_is_outside_the_team(project, ledger):
    ledger.note("here", agent="Reviewer")
    names = ["REVIEWER", "gemini", "Human", "stranger", "claude-lead", "*"]
    mirror(project, encode(*[(name, QUESTION) for name in names]))
    assert list_mirrored(project, "to") == ["Reviewer", "gemini", "human"]
    namesake = encode(("reviewer", "team-lead", "Ready."), ("reviewer", BLOCKER))
    assert list_rules(project, namesake)[1] == "structure:to-teammate"
    assert set(RUNTIMES) - {"generic"} == set(RUNTIME_NAMES)


def test_entries_go_under_the_acting_agent_and_never_the_login(project):
    mirror(project, encode(("Boss", None, FACT), FACT), "--lead", "boss")
    mirror(project, encode(FACT), "--agent", "scout")
    mirror(project, encode(FACT), env={"PI_ENSEMBLE_AGENT": "codex"})
    assert list_mirrored(project, "from") == ["boss", "scout", "codex"]


def test_a_replay_adds_nothing_even_under_a_later_handoff(project, ledger):
    first = hand_over(ledger)
    lines = encode(FACT, ("pi", RESULT), FACT.upper(), RESULT)
    assert list_rules(project, lines)[2:] == ["repeat:already-recorded"] * 2
    ledger.done(first, agent="claude-lead")
    hand_over(ledger)
    (project.folder / "index.sqlite").unlink()
    mirror(project, encode(FACT, ("pi", RESULT)))
    assert list_mirrored(project, "body") == [FACT, RESULT]


def test_the_same_words_count_anew_for_a_later_handoff(project, ledger):
    first = hand_over(ledger)
    mirror(project, encode(RESULT))
    ledger.done(first, agent="claude-lead")
    second = hand_over(ledger)
    mirror(project, encode(GUESS, RESULT))
    assert list_mirrored(project, "about") == [first, second]


def test_two_streams_at_once_record_a_line_once(project):
    path = project.write("team.jsonl", encode(*[f"{FACT} ({number})" for number in range(200)]))
    for process in [project.start("mirror", path) for _ in range(3)]:
        assert process.communicate()[1] == ""
    assert len(list_mirrored(project, "body")) == 200


def test_what_the_lead_recorded_itself_is_not_recorded_again(project, ledger):
    hand_over(ledger)
    ledger.claim("src/auth", agent="claude-lead")
    ledger.note(f"Two things.\n\n**{FACT}**", agent="claude-lead")
    ledger.note("Review complete, all six findings in docs/review.md", agent="claude-lead")
    ledger.note(QUESTION, agent="claude-lead")
    mirror(project, encode(ACCEPT, CLAIM, FACT, RESULT, ("pi", QUESTION)))
    # A note is in nobody's inbox, so the question must still be delivered.
    assert list_mirrored(project, "body") == [QUESTION]


def test_a_result_summed_up_again_is_a_repeat_and_its_opposite_is_not(project, ledger):
    hand_over(ledger)
    ledger.send("pi", "See docs/review.md", agent="claude-lead", type="result")
    ledger.note(FACT, agent="claude-lead")
    opposite = FACT.replace("not ", "")
    mirror(project, encode(RESULT, opposite))
    assert list_mirrored(project, "body") == [opposite]


def test_secrets_are_redacted_and_long_text_is_cut(project):
    configure(project, "mirror_rules: [{name: all, action: keep, pattern: '^keep'}]")
    text = "keep postgres://app:hunter2secret@db/prod \x1b[2J " + "and more " * 1000
    assert list_rules(project, encode(text)) == ["user:all"]
    [body] = list_mirrored(project, "body")
    assert len(body) == MIRRORED_CHARS_MAX
    assert "app:[redacted]@db" in body
    assert not is_stored(project.folder, "hunter2secret")
    assert "\x1b" not in project.run("mirror", "--stdin", "--dry-run", stdin=encode(text)).stdout
    mirror(project, json.dumps({"from": "team-lead", "text": "keep half a pair \ud83d"}))
    assert list_mirrored(project, "body")[1] == "keep half a pair \\ud83d"


def test_a_bad_rule_is_refused_by_name_and_stops_only_the_mirror(project):
    configure(project, "mirror_rules: [{name: drafts, action: hide, pattern: draft}]")
    refusal = project.run("mirror", "--stdin", stdin=encode(FACT), code=1).stderr
    assert "config.yaml: Mirror rule 'drafts' is refused" in refusal
    assert list_mirrored(project, "body") == []
    project.run("note", "still works")
    [failed] = [check for check in project.json("doctor")["checks"] if check["status"] == "fail"]
    assert "'drafts' is refused" in failed["message"]


@pytest.mark.parametrize(
    "bad",
    [
        b"{not json",
        b"[1]",
        b'{"from": "team-lead"}',
        b'{"text": "x"}',
        b'{"from": "team-lead", "to": 7, "text": "x"}',
        b'{"from": "team-lead", "text": "caf\xe9"}',
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(encode("x" * 2 * LINE_CHARS_MAX).strip().encode(), id="long"),
    ],
)
def test_a_bad_line_is_reported_by_number_and_the_rest_go_on(project, bad):
    data = encode(FACT).encode() + b"\n" + bad + b"\n" + encode(RESULT).strip().encode()
    done = project.run("mirror", "--stdin", "--json", stdin=data, code=1)
    assert done.stderr.startswith("Line 3 is skipped: ")
    assert json.loads(done.stdout.splitlines()[1])["rule"] == "input:bad-line"
    assert list_mirrored(project, "body") == [FACT, RESULT]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_other_systems_save_them(project, codec, ending):
    texts = [f"{FACT} See café\u2028.", RESULT]
    mirror(project, encode(*texts).replace("\n", ending).encode(codec))
    assert list_mirrored(project, "body") == texts


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le"])
def test_a_slow_stream_is_recorded_line_by_line(project, ledger, codec):
    process = project.start("mirror", "--stdin", "--json", stdin=subprocess.PIPE, encoding=None)
    first, second = encode(FACT).encode(codec), encode(("newcomer", QUESTION)).encode(codec)
    with process:
        for data, count in ((first + second[:7], 1), (second[7:], 2)):
            process.stdin.write(data)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["decision"] == "mirror"
            assert len(list_mirrored(project, "body")) == count
            ledger.note("here", agent="newcomer")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ((), "Give one of"),
        (("a.jsonl", "--stdin"), "Give one of"),
        (("missing.jsonl",), "Cannot read missing.jsonl"),
        ((".",), "Cannot read ."),
        (("--stdin", "--lead", " "), "--lead is empty"),
    ],
)
def test_refusals(project, words, problem):
    assert problem in project.run("mirror", *words, code=1).stderr


def test_damaged_counts_start_afresh(project):
    mirror(project, encode(GUESS))
    (project.folder / "presence/mirror-counts.json").write_text("{broken")
    mirror(project, encode(GUESS, GUESS))
    assert project.run("mirror", "--stats").stdout.startswith("mirrored 0, dropped 2\n")
