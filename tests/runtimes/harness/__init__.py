"""Drive the real runtimes against a scripted model. `setup.sh` installs them.

    def test_mail_arrives_mid_run(workspace):
        workspace.ensemble("init")
        workspace.ensemble("install", "claude")
        claude = Claude(workspace, env={"PI_ENSEMBLE_AGENT": "claude-lead"})
        claude.run(
            call(lambda request: workspace.ensemble("send", "claude-lead", "look at a.py")),
            shell("true"),
        )
        assert claude.saw("look at a.py")

Fixtures
    workspace   `.project` (a git repository), `.home`, `.root` (their parent), `.env`,
                `.run(*argv)`, `.ensemble(*args)` (this checkout's; it is on the runtimes' PATH
                too) and `.wait_for(condition)`. Afterwards every process the test started is
                ended. Override the `project_name` fixture for another folder name.
    model       `.saw(text)`, `.requests`, and `.refused`: what the runtimes tried to send
                elsewhere through their proxy, which is this same server.

Steps, played one per request. Once they run out the model ends each turn at once.
    say(text)                   end the turn
    shell(command), read(path), write(path, text), edit(path, old, new)
                                the runtime's own tool; paths are relative to the driver's `cwd`
    tool(name, args)            any tool, by the runtime's name for it
    fail(status, message)       answer one request with an HTTP error
    call(function)              run `function(request)` while the runtime waits for its answer; it
                                may assert, and may return steps to play next
    until(text, busy=False)     end each turn (if `busy`: run `sleep`) until a request holds `text`

`saw`, `until` and `request.text` cover what the model was told, never its own words or tool calls.
A runtime may echo a command in its result, so look for output that the command does not spell.

Drivers: `Claude`, `Pi`, `Codex`, and in their own modules `gemini.Gemini`, `opencode.OpenCode`.
Each is one agent with one script; make several for several agents, of one runtime or of many.
    Driver(workspace, cwd=None, env=None)       sets up HOME and trusts `cwd`
    .run(*steps, prompt=, args=, check=True)    a headless run, to its end
    .start(*args)                               an open session
    .saw(text), .script.add(*steps), .script.requests
    .script.rule = function                     like `call`, whenever the steps have run out
    Claude  `.start(teams=True)`, the step `.spawn(name, *steps)`, `.teammate(name)` for that
            script. Bash is allowed unless `.allowed_tools = ()`.
    Codex   runs in its workspace-write sandbox. `run` and `start` first approve the hooks on disk,
            unless `trust=False`; `.hooks()` lists them. Only the first Codex of a workspace starts
            with no option; later ones choose their script with `-c`.

Sessions
    .turn(*steps, prompt=)      enter a prompt, play the steps, wait until idle
    .type(line), .wait_saw(text), .wait_idle(), .wait_for(condition), .screen(), .quit(), .pid,
    .kill()
    All but Pi run in tmux: `.press(key)`, `.socket`, `.pane`. Pi runs in RPC mode: `.rpc`.

To test a wake: `session.turn()`, add the steps of the woken turn to the script, send the mail,
then `session.wait_saw(...)`.
"""

from .claude import Claude
from .codex import Codex
from .model import Model
from .pi import Pi
from .script import call, edit, fail, read, say, shell, tool, until, write
from .workspace import Workspace, update_json

__all__ = [
    "Claude",
    "Codex",
    "Model",
    "Pi",
    "Workspace",
    "call",
    "edit",
    "fail",
    "read",
    "say",
    "shell",
    "tool",
    "until",
    "update_json",
    "write",
]
