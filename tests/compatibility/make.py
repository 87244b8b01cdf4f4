"""Record this version's ledger for later ones to open: `python -m tests.compatibility.make`.

Real commands and hooks write every event. Only the program that the relay starts is scripted.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ensemble import __version__
from tests.compatibility.fixture import RELEASES, ask, unpack
from tests.hooks.support import Sessions
from tests.support import Project

DISPOSABLE = shutil.ignore_patterns("*.sqlite*", "*.cache", "*lock", "presence", ".gitignore")
# These belong to one machine, and name its processes and files.
LOCAL = shutil.ignore_patterns("sessions", "checkpoint", "spared")
PLAN = """\
tasks:
  - {id: api, goal: Add the endpoint, role: builder, writes: [src/api], reads: [README.md],
     to: worker}
  - {id: keys, goal: Rotate the keys, sensitive: true, after: [api], to: worker}
"""
STARTED = {
    **{"type": "system", "subtype": "init", "session_id": "session-1"},
    **{"model": "scripted", "claude_code_version": "2.1.0"},
}
FINISHED = {
    **{"type": "result", "subtype": "success", "is_error": False},
    **{"result": "The endpoint is in.", "total_cost_usd": 0.25},
}


def list_left_out(folder, names):
    if Path(folder).name == "work":
        return set(names) - {"contents"}
    return DISPOSABLE(folder, names) | LOCAL(folder, names)


def exchange_mail(project):
    run, send = project.run, project.send
    run("note", "Plan: café, 日本語\n## not a header", "--ref", "README.md", "--from", "pi")
    run("claim", "src/lexer", "--reason", "split it up", "--from", "pi")
    lexer = send("pi", "codex", "Write the lexer", "--give", "src/lexer", "--key", "lexer-1")
    run("inbox", "--since-last-read", "--from", "codex")
    run("ack", lexer, "on it", "--from", "codex")
    send("codex", "pi", "Half way", "--type", "note", "--reply-to", lexer)
    question = send("codex", "human", "Tabs too?", "--type", "question")
    send("human", "codex", "Yes", "--type", "note", "--reply-to", question)
    send("codex", "pi", "Lexer done", "--type", "result", "--reply-to", lexer, "--ref", "README.md")
    run("inbox", "--from", "codex")
    port = send("pi", "codex", "Port it")
    send("codex", "pi", "Seen", "--type", "ack", "--reply-to", port)
    run("done", port, "No compiler", "--failed", "--ref", "README.md", "--from", "codex")
    parser = send("pi", "codex", "Write the parser")
    run("claim", "src/parser", "--for", parser, "--from", "codex")
    send("codex", "pi", "The grammar is missing", "--type", "blocker", "--reply-to", parser)


def hold_claims(project):
    run = project.run
    for name in ("pi", "codex"):
        run("claim", "docs/**/*.md", "--shared", "--from", name)
    run("claim", "--resource", "port:8080", "--resource", "deploy", "--ttl", "7d", "--from", "pi")
    run("renew", "--from", "pi")
    run("release", "--resource", "deploy", "--from", "pi")
    run("claim", "brief.py", "--ttl", "1", "--from", "pi")
    time.sleep(1.1)
    run("claim", "lib/a.py", "lib/b.py", "setup.py", "../outside.txt", "--from", "pi")
    run("claim", "lib", "setup.py", "--force", "--reason", "urgent", "--from", "codex")
    run("release", "lib", "--force", "--from", "pi")
    topic = project.add_worktree("../topic", "topic")
    run("claim", "here.py", "--here", "--from", "pi")
    run("claim", "here.py", "merged.py", "--here", "--from", "codex", cwd=topic)
    run("release", "merged.py", "--from", "codex", cwd=topic)
    # With this link the disk looks like one that ignores letter case.
    link = project.root / ".PI-ENSEMBLE"
    if not link.exists():
        link.symlink_to(project.folder)
    run("claim", "Makefile", "--from", "pi")
    if link.is_symlink():
        link.unlink()


def retire_an_agent(project):
    project.run("claim", "old.py", "--from", "veteran")
    project.send("pi", "veteran", "Tidy up")
    project.run("retire", "veteran", "--reason", "gone home", "--by", "human")


def lead_a_team(project):
    sessions = Sessions(project)
    try:
        lead = sessions.start("claude")
        lead.run("ack", project.send("pi", "claude-lead", "Review the queries"))
        lead.fire("UserPromptSubmit", prompt="Go on")
        lead.edit("ended.py")
        spawned = {"status": "teammate_spawned", "name": "tester"}
        lead.fire("PostToolUse", tool_name="Agent", tool_response=spawned, tool_use_id="call-1")
        told = {"to": "pi", "message": "The review is complete. Findings are in docs/review.md."}
        lead.fire("PreToolUse", tool_name="SendMessage", tool_input=told, tool_use_id="call-2")
        for _ in range(2):
            lead.fire("Stop", last_assistant_message="Result: all 14 query tests pass.")
        lead.edit("edited.py")
        lead.edit("pages/*.js")
        lead.run("name", "reviewer")
    finally:
        sessions.close()


def steer_work(project):
    run, send = project.run, project.send
    backup = send("pi", "codex", "Back it up")
    drop = send("pi", "codex", "Drop the tables", "--after", backup, "--give", "db")
    run("reassign", drop, "pi", "Keep the log table", "--from", "human")
    sweep = send("pi", "codex", "Sweep up")
    run("reassign", sweep, "anyone", "Whoever is free", "--from", "pi")
    run("done", backup, "Saved", "--from", "codex")
    run("reassign", drop, "codex", "You know the schema", "--from", "pi")
    run("cancel", drop, "Not today", "--from", "pi")
    send("codex", "pi", "Dropped", "--type", "result", "--reply-to", drop)
    run("ack", send("pi", "anyone", "Tidy the docs", "--give", "notes"), "--from", "codex")
    send("pi", "everyone", "Lunch", "--type", "note")
    # With no name given, these are the person's, under their login.
    own = project.json("send", "codex", "Sort the list")["messageId"]
    asked = send("codex", "human", "Upwards?", "--type", "question", "--reply-to", own)
    run("ack", asked)
    run("done", asked, "Upwards")
    run("note", "The door code is swordfish")
    run("redact", project.events()[-1]["ts"], "swordfish")


def change_files(project):
    def call(session, command):
        use = {"tool_name": "Bash", "tool_input": {"command": "./run"}, "tool_use_id": command}
        session.fire("PreToolUse", **use)
        subprocess.run(["sh", "-ec", command], cwd=project.root, env=project.environ, check=True)
        session.fire("PostToolUse", **use)
        return project.json("changes")[-1]["changeId"]

    git = "git -c user.name=test -c user.email=test@example.invalid"
    sessions = Sessions(project)
    try:
        author, other = (
            sessions.start("claude", env={"PI_ENSEMBLE_AGENT": name})
            for name in ("author", "other")
        )
        handoff = project.send("pi", "author", "Write the list")
        author.run("ack", handoff)
        call(author, "printf 'one\\ntwo\\n' > list.txt; echo more >> README.md")
        author.run("undo", call(other, "echo gone > list.txt"))
        project.run("undo", call(other, "rm list.txt"), "--dismiss")
        call(author, f"echo again > list.txt; {git} commit -qam 'Say more'")
        call(author, f"{git} switch -qc side; {git} switch -q main; {git} switch -q side")
        author.run("send", "pi", "Written", "--type", "result", "--reply-to", handoff)
        other.fire("UserPromptSubmit", prompt="Add a table of contents")
        edit = {"tool_name": "Write", "tool_input": {"file_path": str(project.root / "toc.md")}}
        other.fire("PreToolUse", agent_id="indexer", **edit)
        project.write("toc.md", "The first entry\n")
        other.fire("PostToolUse", agent_id="indexer", **edit)
        call(other, "echo The second entry > more.md")
        other.fire("Stop", last_assistant_message="Which order do you want, by name or by date?")
        wipe = call(author, "echo wiped | tee toc.md > more.md")
        project.run("undo", wipe, "toc.md")
        project.run("undo", wipe, "more.md", "--dismiss")
    finally:
        sessions.close()


def relay_a_plan(project, program):
    def relay(message_id, *words, events=(STARTED, FINISHED), first="", code=0):
        lines = "\n".join(map(json.dumps, events))
        program.write_text(f"#!/bin/sh\n{first}\ncat <<'END'\n{lines}\nEND\n")
        program.chmod(0o755)
        env = {"PATH": f"{program.parent}:/usr/bin:/bin"}
        project.run("relay", message_id, "--to", "claude", *words, env=env, code=code)

    def send_ready(text):
        project.write("plan.yaml", text)
        return project.json("plan", "plan.yaml", "--runtime", "claude", "--send", "--from", "pi")

    api = send_ready(PLAN)["tasks"]["api"]["messageId"]
    relay(api, events=[STARTED, {"type": "result", "api_error": "no_credential"}], code=1)
    forgetful = 'case "$*" in *--resume*) test -e ../forgotten && exit 1;; esac'
    relay(api, first=forgetful)
    # The program's own stamp is part of the lineage, so it must not be written again.
    (project.root.parent / "forgotten").touch()
    env = {"PATH": f"{program.parent}:/usr/bin:/bin"}
    project.run("relay", api, "--to", "claude", "--fix", "Handle tabs too", env=env)
    relay(api, "--audit", "--record")
    more = f"id: more, goal: Add paging, role: builder, writes: [src/api], resume: {api}"
    send_ready(f"{PLAN}  - {{{more}}}\n")


def write_ledger(base):
    project = Project(base / "project", base / "home")
    for name in ("home", "bin"):
        (base / name).mkdir()
    project.write("README.md", "# A project\n")
    project.commit_all()
    project.run("init", "--from", "pi")
    for chapter in (
        exchange_mail,
        hold_claims,
        retire_an_agent,
        lead_a_team,
        steer_work,
        change_files,
    ):
        chapter(project)
    relay_a_plan(project, base / "bin" / "claude")
    return project


def main(release):
    if release.exists():
        sys.exit(f"{release} exists. A release's fixture never changes: raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(scratch).resolve()
        made = base / "release"
        shutil.copytree(write_ledger(base).folder, made / "ledger", ignore=list_left_out)
        for path in made.rglob("*"):
            if path.is_file():
                path.write_bytes(path.read_bytes().replace(bytes(base), b""))
        answers = json.dumps(ask(unpack(made, base / "copy")[1]), indent=1, ensure_ascii=False)
        (made / "answers.json").write_text(answers + "\n", "utf-8")
        shutil.copytree(made, release)


if __name__ == "__main__":
    main(RELEASES / __version__)
