"""`wait` and `brief`."""

from __future__ import annotations

from ensemble.cli.call import EXIT_ATTENTION, EXIT_REFUSED, EXIT_TIMEOUT, Call, remark
from ensemble.cli.spec import AGENT, JSON, argument, command, option
from ensemble.core.formats.times import parse_duration
from ensemble.core.mail.framing import describe_wake
from ensemble.sessions.cautions import is_cautioned, note_cautioned
from ensemble.sessions.identity import find_own_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Wake

_EXITS = {"failed": EXIT_REFUSED, "attention": EXIT_ATTENTION, "timeout": EXIT_TIMEOUT}


@command(
    argument("message_id", "[ID]", "The message to wait for. Without one, any unread mail."),
    AGENT,
    option("timeout", "--timeout", "DURATION", "Give up after this long, such as 10m."),
    JSON,
)
def wait_command(call: Call, message_id: str | None, agent: str | None, timeout: str | None) -> int:
    """Sleep until a message ends, or until mail arrives.

    Exits 0 when it is done, 1 when it failed or was cancelled, 3 when its worker is gone or other
    mail needs you first, 124 on timeout.
    """

    project = call.ledger.project
    session = find_own_session(project.environ, project.folder)

    def deliver(wake: Wake) -> None:
        if wake["outcome"] == "timeout" and not call.json:
            remark(describe_wake(wake))
        else:
            call.report(wake, [describe_wake(wake, is_cautioned=is_cautioned(session))])

    seconds = None if timeout is None else parse_duration(timeout)
    wake = call.ledger.wait(message_id, agent=agent, timeout_seconds=seconds, deliver=deliver)
    note_cautioned(project, session, [] if call.json else wake["mail"])
    return _EXITS.get(wake["outcome"], 0)


@command(AGENT, JSON)
def brief_command(call: Call, agent: str | None) -> None:
    """Print what an agent needs at start-up, in at most 4,000 characters."""
    call.ledger.brief(
        agent=agent, deliver=lambda brief: call.report(brief, [brief["content"].rstrip("\n")])
    )
