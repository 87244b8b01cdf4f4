"""The drill: one agent has an uncommitted edit, and another runs an ordinary command.

Git and the commands are real. Each case ends stopped, or told and restored.
"""

import re
import sys
from pathlib import Path

import pytest

from ensemble.work.owners import list_uncommitted
from tests.guard.support import Agent

BASE = "import os\n\nlimit = 1\n"
WORK = "\n\ndef theirs( ):\n    return  os.sep\n"
NEW = "draft = 'theirs'\n"
FILES = {
    "a.py": BASE,
    "b.py": "other = 1\n",
    "generate.py": f"open('a.py', 'w').write({BASE!r} + 'generated = True\\n')\n",
    "tidy.sh": "git checkout -q -- . && git clean -fdq\n",
    "park.sh": "git stash -uq\n",
    "release.sh": "git add -A && git commit -qm release\n",
    "Makefile": "regenerate:\n\tgit show HEAD:a.py > a.py\n",
}
# What stops each command: its words, git's pre-commit hook, only a claim, or nothing.
WORDS, GIT, CLAIM, NOTHING = "words", "git", "claim", "nothing"
COMMANDS = {
    "git stash": WORDS,
    "git reset --hard": WORDS,
    "git checkout -- .": WORDS,
    "git restore a.py": WORDS,
    "git clean -fd": WORDS,
    "git switch -f side": WORDS,
    "git rebase --autostash side": WORDS,
    "git add -A && git commit -m all": WORDS,
    "git show HEAD:a.py > a.py": WORDS,
    "sh release.sh": GIT,
    "for f in a.py b.py; do sed -i /theirs/d $f; done": CLAIM,
    "mv new.py moved.py": CLAIM,
    "python generate.py": NOTHING,
    "python -c \"import os; os.remove('new.py')\"": NOTHING,
    "ruff format --no-cache .": NOTHING,
    "make regenerate": NOTHING,
    "sh tidy.sh": NOTHING,
    "sh park.sh": NOTHING,
    "git ls-files '*.py' | xargs sed -i /return/d": NOTHING,
    "git diff | git apply -R": NOTHING,
}
# These leave every line with its author.
HARMLESS = {
    "mv new.py moved.py": {("a.py", "author"), ("moved.py", "author")},
    "ruff format --no-cache .": {("a.py", "author"), ("new.py", "author")},
}


@pytest.mark.parametrize("state", ["claimed", "mid-turn", "finished"])
@pytest.mark.parametrize("command", COMMANDS)
def test_work_is_never_lost(project, sessions, command, state):
    project.environ["PATH"] += f":{Path(sys.executable).parent}"
    for name, text in FILES.items():
        project.write(name, text)
    project.commit_all()
    project.git("branch", "side")
    project.run("install", "git")
    start = project.git("rev-parse", "HEAD")
    author, other = Agent(sessions, "author"), Agent(sessions, "other")
    author.append("a.py", WORK)
    author.write("new.py", NEW)
    if state == "claimed":
        author.session.run("claim", "a.py", "new.py")
    if state != "mid-turn":
        author.end_turn()

    def is_intact():
        paths = [project.root / name for name in ("a.py", "new.py")]
        return [one.read_text() for one in paths if one.exists()] == [BASE + WORK, NEW]

    outcome, stopper = other.shell(command), COMMANDS[command]
    assert outcome.is_stopped == (stopper == WORDS or (stopper == CLAIM and state == "claimed"))
    if stopper == GIT:
        assert "ensemble refused this commit" in outcome.done.stderr
    elif not outcome.is_stopped and command in HARMLESS and state != "claimed":
        owned = {
            (one.path, one.agent)
            for one in list_uncommitted(project.open().project, str(project.root))
        }
        assert owned >= HARMLESS[command] and "undo" not in author.fire("PostToolUse").text
        return
    elif not outcome.is_stopped:
        assert not is_intact(), outcome.done
        told = author.fire("UserPromptSubmit" if state != "mid-turn" else "PostToolUse").text
        [undo] = set(re.findall(r"ensemble undo chg_.*", told))
        assert "other" in told and "author" in outcome.after.text and undo in outcome.after.text
        restored = author.shell(undo)
        assert not restored.is_stopped and restored.done.returncode == 0, restored
    assert is_intact() and project.git("rev-parse", "HEAD") == start
