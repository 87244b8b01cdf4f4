import pytest

from tests.hooks.support import SILENCE, configure, list_holders

each_runtime = pytest.mark.parametrize("runtime", ["claude", "pi", "codex"])


@pytest.fixture(autouse=True)
def held(project, ledger):
    project.write("src/a.py", "a\n")
    project.write("free.py")
    project.commit_all()
    ledger.claim("src", agent="peer", reason="refactoring")


@each_runtime
def test_an_edit_of_a_held_path_is_denied_with_what_to_do(sessions, ledger, runtime):
    session = sessions.start(runtime)
    heard = session.edit("src/a.py")
    assert heard.kind == "deny"
    assert "claimed by peer" in heard.text and "ensemble send peer" in heard.text
    assert session.shell("sed -i s/a/b/ src/a.py").kind == "deny"
    assert session.shell("cat src/a.py; grep -r a src > /dev/null") == SILENCE
    assert list_holders(ledger) == {"src": "peer"}


@pytest.mark.parametrize(
    ("tool", "field", "kind"),
    [
        ("Write", "file_path", "deny"),
        ("MultiEdit", "file_path", "deny"),
        ("NotebookEdit", "notebook_path", "deny"),
        ("Read", "file_path", ""),
    ],
)
def test_each_of_claudes_editing_tools_is_guarded(project, claude, tool, field, kind):
    tool_input = {field: str(project.root / "src/new.ipynb")}
    assert claude.fire("PreToolUse", tool_name=tool, tool_input=tool_input).kind == kind


@pytest.mark.parametrize(
    "path", ["@src/a.py", "~/src/a.py", "file://{}/src/%61.py", "x/../src/a.py", "link/a.py"]
)
def test_each_of_pis_spellings_is_guarded(project, sessions, path):
    (project.root / "link").symlink_to("src")
    pi = sessions.start("pi", env={"HOME": str(project.root)})
    assert pi.edit(path.format(project.root)).kind == "deny"


@pytest.mark.parametrize(
    "last", ["*** Delete File: src/a.py", "*** Update File: free.py\n*** Move to: src/a.py"]
)
def test_one_held_file_denies_a_whole_patch(sessions, ledger, last):
    heard = sessions.start("codex").patch(f"*** Add File: new.py\n+x\n{last}")
    assert heard.kind == "deny" and "src/a.py" in heard.text and "new.py" not in heard.text
    assert list_holders(ledger) == {"src": "peer"}


@pytest.mark.parametrize(
    "command",
    [
        "cd src && echo x >> a.py",
        "echo x | tee src/b.py",
        "cp free.py src",
        "mv src old",
        "rm -rf src",
        "rm s*/*.py",
        "for f in free.py src/a.py; do sed -i s/x/y/ $f; done",
        "rm " + "x" * 5000 + " src/a.py",
    ],
    ids=lambda command: command[:24],
)
def test_plain_shell_writes_are_denied(claude, command):
    assert claude.shell(command).kind == "deny"


def test_the_guard_holds_after_the_shell_has_left_the_project(project, sessions, tmp_path):
    claude = sessions.start("claude", env={"CLAUDE_PROJECT_DIR": str(project.root)}, cwd=tmp_path)
    assert claude.edit(project.root / "src/a.py").kind == "deny"


@pytest.mark.parametrize(
    ("mode", "on_held", "on_free"),
    [("off", "", ""), ("warn", "context", ""), ("block", "deny", ""), ("Strict", "deny", "deny")],
)
def test_the_guard_setting(project, claude, mode, on_held, on_free):
    configure(project, f"guard: {mode}")
    assert (claude.edit("src/a.py").kind, claude.edit("free.py").kind) == (on_held, on_free)


def test_strict_passes_what_is_claimed_or_outside_the_project(project, claude, tmp_path):
    configure(project, "guard: strict")
    advice = claude.edit("free.py").text.partition("Run: ensemble ")[2]
    claude.run(*advice.split())
    assert (claude.edit("free.py"), claude.edit(tmp_path / "scratch")) == (SILENCE, SILENCE)


@pytest.mark.parametrize(
    "line", ["guard: maybe", "guard: on", "wake: 2", "ack_within: soon", "mirror_rules: all"]
)
def test_a_bad_setting_is_refused_by_line(project, line):
    configure(project, f"version: 1\n{line}")
    assert "config.yaml, line 2" in project.run("status", code=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        "ensemble claim src --force",
        "cd /tmp; ensemble --root . release --force src",
        "ensemble retire peer",
        "ensemble retire --stale 1",
        "ensemble redact msg_1 'any words'",
        "ensemble send peer yes --from Human",
        "ensemble ack msg_1 --agent=human",
        "ensemble done msg_1 approved --from dev",
        "PI_ENSEMBLE_AGENT=human ensemble note yes",
        "git reset --hard",
        "git restore src/a.py",
        "git restore '*.py'",
        "git checkout .",
        "git stash",
        "git clean -fd",
        "rm -rf .pi-ensemble",
        "echo 'guard: off' >> .pi-ensemble/config.yaml",
    ],
)
def test_the_user_decides(sessions, claude, command):
    assert claude.shell(command).kind == "ask"
    heard = sessions.make("codex").shell(command)
    assert heard.kind == "deny" and "Only the user" in heard.text


@pytest.mark.parametrize(
    "command",
    [
        "ensemble send human 'use --force?' --type question",
        "ensemble claim -- --force",
        "ensemble claims --agent human",
        "ensemble retire claude-lead",
        "ensemble redact msg_1",
        "ensemble retire peer --dry-run",
        "git restore free.py",
        "git restore --staged src/a.py",
        "git checkout main",
        "git stash list",
        "git clean -n",
    ],
)
def test_harmless_look_alikes_pass(claude, command):
    assert claude.shell(command) == SILENCE


def test_with_no_claims_git_is_stopped_only_where_it_would_wipe_the_ledger(project, ledger, claude):
    ledger.release("src", agent="peer")
    assert (
        claude.shell("git reset --hard; git clean -fd; git stash -u; git clean -fx src") == SILENCE
    )
    assert "wipe the ledger" in claude.shell("git clean -fdx").text
    (project.folder / ".gitignore").unlink()
    assert "wipe the ledger" in claude.shell("git stash -u").text
    project.git("add", ".pi-ensemble/audit.jsonl")
    assert "wipe the ledger" in claude.shell("git reset --hard").text


def test_a_worktree_has_its_own_git_state(project, sessions, claude):
    codex = sessions.start("codex", cwd=project.add_worktree("../side", "side"))
    assert (claude.edit("free.py"), codex.edit("free.py")) == (SILENCE, SILENCE)
    assert codex.edit("src/a.py").kind == "deny"
    assert codex.shell("git reset --hard; git clean -fdx") == SILENCE


def test_an_edit_claims_nothing_and_a_claim_outlasts_its_session(ledger, claude):
    claude.run("claim", "mine.py")
    claude.edit("mine.py")
    claude.edit("free.py")
    claude.fire("SessionEnd", reason="other")
    assert list_holders(ledger) == {"src": "peer", "mine.py": "claude-lead"}


def test_while_teammates_run_a_stop_gives_no_reminder(ledger, claude):
    claude.run("ack", ledger.send("claude-lead", "the task", agent="peer")["messageId"])
    claude.run("inbox")
    claude.edit("free.py", agent_id="acoder-1")
    running = [{"type": "teammate", "status": "running"}]
    assert claude.fire("Stop", background_tasks=running) == SILENCE
    assert claude.fire("Stop", background_tasks=[]).kind == "continue"


@pytest.mark.parametrize(
    "line", ["search auth --from claude-lead-2", "search auth --from human", "notify --agent human"]
)
def test_a_name_that_only_filters_is_no_impersonation(sessions, claude, line):
    assert sessions.start("claude").name == "claude-lead-2"
    assert claude.shell(f"ensemble {line}") == SILENCE
    assert claude.shell("ensemble note hi --from claude-lead-2").kind == "deny"


def test_backticks_in_a_body_are_denied_with_the_safe_forms(claude):
    heard = claude.shell('ensemble send pi "Never run `git reset --hard` here"')
    assert heard.kind == "deny"
    [_, quoted, _, *long_form, _] = heard.text.split("\n")
    assert quoted.startswith("ensemble send pi '") and claude.shell(quoted) == SILENCE
    assert claude.shell("\n".join(long_form).replace("...", "Don't run `x`")) == SILENCE


@pytest.mark.parametrize("line", ["cancel msg_1", "reassign msg_1 pi", "redact msg_1"])
def test_a_teammate_does_not_steer_or_redact(claude, line):
    assert "tell your lead" in claude.shell(f"ensemble {line}", agent_id="acoder-1").text
