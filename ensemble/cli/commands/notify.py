"""`ensemble notify`."""

from __future__ import annotations

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import command, flag, option
from ensemble.cli.values import require
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, check_name
from ensemble.notify.command import ShellCommand
from ensemble.notify.desktop import Desktop
from ensemble.notify.tmux import Pane
from ensemble.notify.watching import Alerter, watch_mail

_USAGE = "ensemble notify --agent NAME (--tmux PANE | --run COMMAND | --desktop)"


@command(
    option("agent", "--agent --from", "NAME", "Whose mail to watch. For `human`, every need."),
    option("pane", "--tmux", "PANE", "Type a fixed nudge into this tmux pane, such as %3."),
    option("run", "--run", "COMMAND", "Run this shell command, with the message as JSON on stdin."),
    flag("desktop", "--desktop", "Show a desktop notification. The agent defaults to `human`."),
)
def notify_command(
    call: Call, agent: str | None, pane: str | None, run: str | None, desktop: bool
) -> None:
    """Tell you of each new need, or nudge an agent when it has mail. Runs until interrupted."""
    name = check_name(require(HUMAN if desktop and agent is None else agent, "--agent", _USAGE))
    given = [text for text in (pane, run) if text is not None]
    if len(given) + desktop != 1 or not all(text.strip() for text in given):
        raise EnsembleError(
            "bad_target",
            "Give one way to nudge: a pane, a command or the desktop.",
            hint=f"Usage: {_USAGE}",
        )
    target: Alerter
    if desktop:
        target = Desktop(call.ledger.root)
    else:
        target = Pane(pane, name) if pane else ShellCommand(run or "")
    watch_mail(call.project, name, target, remark)
