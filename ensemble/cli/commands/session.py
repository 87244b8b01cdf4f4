"""`whoami`, `name` and `prompt`."""

from __future__ import annotations

import os

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, argument, command
from ensemble.cli.values import require
from ensemble.core.errors import EnsembleError
from ensemble.core.names import check_name
from ensemble.hooks.primer import compose_prompt
from ensemble.runtimes import RUNTIMES, load_runtime
from ensemble.sessions.identity import find_own_session, identify_caller
from ensemble.sessions.renaming import rename_own_session


@command(AGENT, JSON)
def whoami_command(call: Call, agent: str | None) -> None:
    """Print the name under which your commands act."""
    actor, session = (
        identify_caller(call.project, agent),
        find_own_session(os.environ, call.project.folder),
    )
    result = {
        "agent": actor.name,
        "source": actor.source,
        "runtime": session.runtime if session else None,
        "sessionId": session.session_id if session else None,
    }
    call.report(result, [actor.name])


@command(argument("name", "NAME", "The new name."), JSON)
def name_command(call: Call, name: str | None) -> None:
    """Rename the runtime session that you are in. Its claims and mail follow."""
    former, name = rename_own_session(call.project, require(name, "A name", "ensemble name NAME"))
    call.confirm({"agent": name, "previous": former}, [f"you are now {name} (was {former})"])


@command(argument("runtime", "[RUNTIME]", f"One of: {', '.join(RUNTIMES)}."), AGENT, JSON)
def prompt_command(call: Call, runtime: str | None, agent: str | None) -> None:
    """Print a lead's standing instructions, for a runtime without hooks."""
    runtime = (runtime or RUNTIMES[0]).lower()
    if runtime not in RUNTIMES:
        raise EnsembleError(
            "bad_runtime",
            f"Unknown runtime: {runtime!r}.",
            hint=f"Name one of {', '.join(RUNTIMES)}, or any agent: ensemble prompt --agent NAME",
            value=runtime,
        )
    name = check_name(agent or load_runtime(runtime).TRAITS.lead)
    text = compose_prompt(name)
    call.report({"agent": name, "content": text}, [text])
