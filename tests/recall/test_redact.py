import itertools
import json
import os
import shutil
from contextlib import suppress

import pytest

KEY = "ghp_" + "a1B2" * 9
PEM_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
PEM = f"-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n{PEM_LINE[::-1]}\n-----END PRIVATE KEY-----"


def list_copies(project, text):
    files = (one for one in project.folder.rglob("*") if one.is_file())
    return [one.name for one in files if text.lower().encode() in one.read_bytes().lower()]


def spread(project, secret):
    """Send a secret, and let it reach every kind of file."""
    ledger = project.open()
    project.write("src/a.py")
    sent = ledger.send("codex", f"Deploy with\n{secret}\nplease", agent="pi", give=["src"])
    ledger.inbox(agent="codex")
    ledger.note(f"pi gave us {secret}", agent="codex")
    ledger.send("old", f"You had {secret} too", agent="pi", type="note", new=True)
    ledger.retire("old", agent="pi")
    ledger.done(ledger.send("codex", "Other", agent="pi")["messageId"], secret, agent="codex")
    project.write(".pi-ensemble/relay/log.jsonl", json.dumps({"result": secret}) + "\nplain\n")
    ledger.search("deploy")
    return sent["messageId"]


def test_a_secret_gets_a_remark_whose_command_works(project):
    for words in (["send", "codex"], ["note"]):
        remark = project.run(*words, f"use {KEY}", "--from", "pi").stderr
        assert "GitHub token" in remark and KEY not in remark
        project.run(*remark.partition("with: ensemble ")[2].split()[:2], "--from", "pi")
        assert list_copies(project, KEY) == []
    assert project.run("note", "The token key passes", "--from", "pi").stderr == ""


@pytest.mark.parametrize(("secret", "sought"), [(KEY, KEY), (PEM, PEM_LINE)], ids=["key", "pem"])
def test_every_copy_goes_and_nothing_else_changes(project, ledger, secret, sought):
    sent = spread(project, secret)
    before = ledger.status(), ledger.claims(), len(project.events())
    assert len(list_copies(project, sought)) >= 8
    project.run("redact", sent, "--from", "pi")
    assert list_copies(project, sought) == []
    assert ledger.show(sent)["message"]["body"] == "Deploy with\n[redacted]\nplease"
    assert (ledger.status(), ledger.claims(), len(project.events()) - 1) == before
    assert f"pi redacted {sent}" in project.run("timeline").stdout
    assert [one for one in ledger.doctor()["checks"] if one["status"] in ("warn", "fail")] == []
    assert ledger.search("deploy") and not (project.folder / "rescued").exists()


def test_a_held_handoff_is_cleaned_and_still_goes_out(project, ledger):
    first = ledger.send("codex", "Build it", agent="pi")["messageId"]
    held = ledger.send("codex", f"Deploy with {KEY}", agent="pi", after=[first])["messageId"]
    ledger.redact(held, agent="pi")
    ledger.done(first, agent="codex")
    assert "Deploy with [redacted]" in ledger.inbox(agent="codex")["content"]
    assert list_copies(project, KEY) == []


def test_short_text_goes_from_its_message_alone(project, ledger):
    sent = ledger.send("codex", "The door code is pi or so", agent="pi")["messageId"]
    ledger.note("pi is an agent", agent="pi")
    ledger.redact(sent, "pi", agent="pi")
    assert [one.get("body") for one in project.events()[1:3]] == [
        "The door code is [redacted] or so",
        "pi is an agent",
    ]
    assert ledger.doctor()["ok"]


@pytest.mark.parametrize(
    ("words", "refusal"),
    [([], "no recognised secret"), (["absent"], "does not hold"), ([" "], "is empty")],
)
def test_with_nothing_to_remove_nothing_changes(project, words, refusal):
    sent = project.send("pi", "codex", "Harmless")
    before = project.journal.read_bytes()
    assert refusal in project.run("redact", sent, *words, code=1).stderr
    assert project.journal.read_bytes() == before


class Killed(BaseException):
    pass


def test_cut_short_anywhere_it_loses_nothing_and_can_be_finished(project, monkeypatch, tmp_path):
    sent = spread(project, KEY)
    count, replace = len(project.events()), os.replace
    shutil.copytree(project.folder, tmp_path / "before")

    def redact_until(step):
        calls = itertools.count()

        def replace_or_die(*paths):
            if next(calls) == step:
                raise Killed
            replace(*paths)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(os, "replace", replace_or_die)
            return project.open().redact(sent, agent="pi")

    for step in itertools.count():
        shutil.rmtree(project.folder)
        shutil.copytree(tmp_path / "before", project.folder)
        if redact_until(step):
            break
        if project.events()[-1]["action"] != "redact":
            assert len(project.events()) == count
            project.open().redact(sent, agent="pi")
        assert list_copies(project, KEY) == [], step
        assert len(project.events()) == count + 1 and project.open().doctor()["ok"]
    assert step > 5
