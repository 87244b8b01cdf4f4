"""`ensemble mcp`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import actor, command
from ensemble.core.errors import EnsembleError
from ensemble.mcp.identity import check_agent
from ensemble.system.hints import ADD_EXTRAS


@command(actor("Act as this agent, not as the session's."))
def mcp_command(call: Call, agent: str | None) -> None:
    """Serve the ledger to an MCP client over stdin and stdout."""
    if agent is not None:
        check_agent(agent)
    try:
        from ensemble.mcp.server import serve
    except ImportError as error:
        if (error.name or "").startswith("ensemble"):
            raise
        raise EnsembleError(
            "missing_extra", f"ensemble mcp needs the MCP SDK 2. {ADD_EXTRAS}"
        ) from None
    serve(call.root, agent)
