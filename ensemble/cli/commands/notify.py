"""`ensemble notify`."""

from __future__ import annotations

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import command, option
from ensemble.cli.values import require
from ensemble.core.errors import EnsembleError
from ensemble.core.names import check_name
from ensemble.notify.command import ShellCommand
from ensemble.notify.tmux import Pane
from ensemble.notify.watching import watch_mail

_USAGE = "ensemble notify --agent NAME (--tmux PANE | --run COMMAND)"


@command(
    option("agent", "--agent --from", "NAME", "Whose mail to watch."),
    option("pane", "--tmux", "PANE", "Type a fixed nudge into this tmux pane, such as %3."),
    option("run", "--run", "COMMAND", "Run this shell command, with the message as JSON on stdin."),
)
def notify_command(call: Call, agent: str | None, pane: str | None, run: str | None) -> None:
    """Nudge an agent whenever mail needs its answer. Runs until interrupted."""
    name = check_name(require(agent, "--agent", _USAGE))
    if (pane is None) == (run is None) or not (pane or run or "").strip():
        raise EnsembleError(
            "bad_target", "Give either a pane or a command to nudge with.", hint=f"Usage: {_USAGE}"
        )
    watch_mail(call.project, name, Pane(pane, name) if pane else ShellCommand(run or ""), remark)
