"""What `doctor` says about the hooks."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator, Mapping

from ensemble.core.checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.records import Check
from ensemble.core.times import DAY_SECONDS, format_age, format_time
from ensemble.hooks.memo import WAKES_MAX, has_wakes_left
from ensemble.install.installer import list_installed
from ensemble.install.json_entries import JsonItem
from ensemble.install.receipt import Receipt
from ensemble.install.site import Site
from ensemble.runtimes import TARGETS, load_target
from ensemble.runtimes.servers import MISSING_SDK, has_sdk, list_programs, plan_server
from ensemble.sessions import hook_log
from ensemble.sessions.files import list_sessions


def check_hooks(root: str, environ: Mapping[str, str]) -> Iterator[Check]:
    site, now = Site(root, root, environ), time.time()
    try:
        former = Receipt(site).moved_from
    except EnsembleError as error:
        former = ""
        yield make_check("hooks-receipt", "warn", " ".join(str(error).split()))
    if former:
        message = f"the project was moved, and its entries still name {former}: ensemble install"
        yield make_check("hooks-moved", "warn", message)
    for name in TARGETS:
        try:
            yield from _check_target(site, name, now)
            yield from _check_server(site, name)
        except (EnsembleError, OSError) as error:
            yield make_check(f"hooks-{name}", "warn", " ".join(str(error).split()))
        if failure := hook_log.read_failure(site.ledger, name):
            ts, problem = failure
            status = "warn" if ts > format_time(now - DAY_SECONDS) else "info"
            message = f"last failed {format_age(ts, now)}: {problem}"
            yield make_check(f"hooks-{name}-failure", status, message)
    for session in list_sessions(site.ledger):
        if session.is_live and not has_wakes_left(session):
            message = f"{session.agent} was woken {WAKES_MAX} times in a row; it waits for a prompt"
            yield make_check("wakes", "warn", message)


def _check_target(site: Site, name: str, now: float) -> Iterator[Check]:
    installed = list_installed(site, load_target(name).plan_install)
    events = load_target(name).EVENTS
    fired = {event: hook_log.read_fired(site.ledger, name, event) for event in events}
    last = max(filter(None, fired.values()), default=None)
    missing = [
        program
        for entry, text in installed
        if isinstance(entry, JsonItem)
        for program in entry.list_programs(text)
        if not shutil.which(program, path=site.environ.get("PATH"))
    ]
    if missing:
        status, message = "warn", f"they run {missing[0]}, which is gone: ensemble install {name}"
    elif last:
        never = [event for event, ts in fired.items() if not ts]
        status = "pass" if installed else "info"
        message = f"{'' if installed else 'not '}installed; last fired {format_age(last, now)}"
        message += f"; not yet fired: {', '.join(never)}" if never else ""
    elif installed and events:
        steps = load_target(name).plan_install(site).steps
        status, message = "warn", " ".join(["installed, but has never fired.", *steps[:1]])
    elif installed:
        status, message = "pass", "installed; it has no hooks, so claims are advisory"
    else:
        return
    details = [{"event": event, "firedAt": ts} for event, ts in fired.items() if ts]
    yield make_check(f"hooks-{name}", status, message, details)


def _check_server(site: Site, name: str) -> Iterator[Check]:
    installed = list_installed(site, lambda scope: plan_server(scope, name))
    programs = [program for entry, text in installed for program in list_programs(entry, text)]
    if gone := [one for one in programs if not shutil.which(one)]:
        message = f"it runs {gone[0]}, which is gone: ensemble install {name} --mcp"
        yield make_check(f"mcp-{name}", "warn", message)
    elif programs:
        status, message = ("pass", "registered") if has_sdk() else ("warn", MISSING_SDK)
        yield make_check(f"mcp-{name}", status, message)
