"""What `doctor` says about the hooks."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ensemble.core.doctor_checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import DAY_SECONDS, format_age, format_time
from ensemble.core.reports import Check
from ensemble.core.text import quote_word
from ensemble.install.files import read_settings
from ensemble.install.git.checks import check_repository
from ensemble.install.git.coverage import COMMIT
from ensemble.install.git.target import list_unreached
from ensemble.install.installer import Installation, list_installed
from ensemble.install.json_entries import JsonItem
from ensemble.install.receipt import Receipt
from ensemble.install.site import CLIENT_WORDS, PERL, Entry, Site
from ensemble.install.text_entries import TextBlock
from ensemble.runtimes import TARGETS, load_target
from ensemble.runtimes.rollout import plan_target
from ensemble.runtimes.servers import MISSING_SDK, has_sdk, list_programs, plan_server
from ensemble.runtimes.switches import describe_switch
from ensemble.sessions import failures, firings
from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import WAKES_MAX
from ensemble.system.program import spell_program

_PLUGIN_PROGRAM = re.compile(r'^const PROGRAM = \[("(?:[^"\\]|\\.)*").*$', re.MULTILINE)
_SCRIPT_PROGRAM = re.compile(
    r"; then ((?:'[^']*'|\"'\"|[\w@%+=:,./-])+) (?:(?:-[PI] )?-m ensemble )?hook git\b"
)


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
    yield from check_repository(site)
    last_failures = {one.runtime: one for one in failures.list_failures(site.ledger)}
    for name in TARGETS:
        try:
            yield from _check_target(site, name, now)
            yield from _check_server(site, name)
        except (EnsembleError, OSError) as error:
            yield make_check(f"hooks-{name}", "warn", " ".join(str(error).split()))
        if failure := last_failures.get(name):
            status = "warn" if failure.ts > format_time(now - DAY_SECONDS) else "info"
            message = f"last failed {format_age(failure.ts, now)}: {failure.reason}"
            yield make_check(f"hooks-{name}-failure", status, message)
    for session in list_sessions(site.ledger):
        if session.is_live and session.is_capped:
            message = f"{session.agent} was woken {WAKES_MAX} times in a row; it waits for a prompt"
            yield make_check("wakes", "warn", message)


def _list_programs(entry: Entry, text: str) -> list[str]:
    """Give the programs that an installed entry runs."""
    if isinstance(entry, JsonItem):
        return entry.list_programs(text)
    if plugin := _PLUGIN_PROGRAM.search(text):
        return [json.loads(plugin[1])]
    own = "\n".join(entry.read_lines(text)) if isinstance(entry, TextBlock) else text
    return [shlex.split(word)[0] for word in _SCRIPT_PROGRAM.findall(own)]


def _find_fault(site: Site, name: str) -> str:
    """Say why installed hooks do not do their work, with the command that renews them."""
    for for_user in (False, True):
        scope = replace(site, for_user=for_user, is_removing=True)
        fix = f"ensemble install {name}{' --user' * for_user}"
        entries = load_target(name).plan_install(scope).entries
        texts = {file: read_settings(file) for file in {entry.file for entry in entries}}
        installed = [
            one for one in entries if "ensemble" in texts[one.file] and one.is_in(texts[one.file])
        ]
        programs = [one for at in installed for one in _list_programs(at, texts[at.file])]
        for program in programs:
            if not shutil.which(program, path=site.environ.get("PATH")):
                if not os.path.isabs(program):
                    return f"they run plain `{program}`, so put its folder on PATH"
                return f"they run {program}, which is gone: {fix}"
        files = {entry.file for entry in installed}
        if any(CLIENT_WORDS[-1] in texts[one] for one in files) and not shutil.which(PERL):
            return f"they run {PERL}, which is gone: {fix}"
        if name == "git" and installed and not for_user and (lost := list_unreached(site, COMMIT)):
            fix += f" --root {quote_word(lost[0])}"
            return f"git does not run the commit check in {lost[0]}: {fix}"
        # This command may have been started in another way than the hooks are.
        own = next(filter(os.path.isabs, programs), None)
        words = tuple(spell_program(own)) if own else site.program
        wanted = replace(site, for_user=for_user, program=words)
        if installed and (file := _find_outdated(wanted, name, files)):
            return f"{file} differs from what `install` would write: {fix}"
    return ""


def _find_outdated(site: Site, name: str, files: Collection[str]) -> str:
    plan = plan_target(site, name, with_mcp=False)
    changes = Installation(site, [one for one in plan.entries if one.file in files], []).changes
    return changes[0].path if changes else ""


def _check_target(site: Site, name: str, now: float) -> Iterator[Check]:
    installed = list_installed(site, load_target(name).plan_install)
    events = load_target(name).EVENTS
    fired = {event: firings.read_fired(site.ledger, name, event) for event in events}
    last = max(filter(None, fired.values()), default=None)
    if installed and (fault := describe_switch(site, name) or _find_fault(site, name)):
        status, message = "warn", fault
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
    if gone := [one for one in programs if not shutil.which(one, path=site.environ.get("PATH"))]:
        message = f"it runs {gone[0]}, which is gone: ensemble install {name} --mcp"
        yield make_check(f"mcp-{name}", "warn", message)
    elif programs:
        status, message = ("pass", "registered") if has_sdk() else ("warn", MISSING_SDK)
        yield make_check(f"mcp-{name}", status, message)
