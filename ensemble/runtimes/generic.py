"""Any agent that reads `AGENTS.md` and has a shell. It has no hooks, so it is only told."""

from __future__ import annotations

import os

from ensemble.runtimes import wire
from ensemble.sessions.signals import Origin, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "generic",
    "Any other",
    lead="agent",
    lacks=("spawn", "isolation", "modelRouting", "lifecycle"),
)
EVENTS: dict[str, str] = {}
_FILE_NAME = "AGENTS.md"


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    return None


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    return Origin(None)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    raise wire.NoChannel


def is_present(site: Site) -> bool:
    # The file is the project's own prose, so it is changed only on request.
    return False


def plan_install(site: Site) -> Plan:
    from ensemble.hooks.primer import compose_section
    from ensemble.install.site import Plan
    from ensemble.install.text_entries import TextBlock

    if site.for_user:
        return Plan(obstacle=f"{_FILE_NAME} belongs to a project. Run: ensemble install generic")
    return Plan(
        [TextBlock(os.path.join(site.root, _FILE_NAME), compose_section(), "<!-- {} -->")],
        ["Start each agent under a name of its own: PI_ENSEMBLE_AGENT=NAME PROGRAM"],
    )
