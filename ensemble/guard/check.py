"""Checking a tool call before it runs.

Claims come first, and are read without a lock or a write, so that a denial holds on a ledger that
nothing else can use. A step that fails is owned up to, and what the others found still stands.
"""

from __future__ import annotations

import os

from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.text import make_line, quote_word
from ensemble.guard.findings import COMMIT_ALL_VARIABLE, Findings
from ensemble.guard.overwriting import check_overwrites
from ensemble.guard.reach import list_targets, read_command
from ensemble.guard.rivals import advise, describe_rivals, inspect, resolve_targets
from ensemble.guard.stakes import Stakes
from ensemble.sessions import failures
from ensemble.sessions.signals import ASK, DENY
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.work.drop_memo import foresee_drop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.core.claims.areas import Area
    from ensemble.core.draft import Draft
    from ensemble.guard.shell import Effects
    from ensemble.sessions.exchange import Exchange


def guard_tool(exchange: Exchange) -> None:
    """Deny the call, put it to the user, or let it run."""
    check = _CallCheck(exchange)
    try:
        check.run()
    finally:
        # When the hook's time runs out, what is known by then is still said.
        check.answer()
    if exchange.verdict == DENY:
        exchange.project.store.refresh_replica()


class _CallCheck:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._project = exchange.project
        self._mode = exchange.project.config.guard
        self._findings = Findings()
        self._names = [exchange.agent]
        self._effects: Effects | None = None
        self._areas: list[Area] = []
        self._has_looked = False
        self._has_failed = False

    @property
    def _is_denied(self) -> bool:
        findings = self._findings
        return bool(findings.refusals or (findings.objections and self._mode != "warn"))

    def run(self) -> None:
        steps = (self._read, self._review, self._check_claims, self._check_git, self._check_sight)
        for step in steps:
            if not self._is_denied:
                self._try(step)
        if self._has_looked and not self._has_failed:
            failures.end_risk(self._project.folder, failures.CHECK, self._exchange.agent)

    def answer(self) -> None:
        exchange, findings = self._exchange, self._findings
        objections = "\n\n".join(findings.objections)
        if findings.refusals:
            exchange.say(DENY, findings.refusals[0])
        elif self._is_denied:
            exchange.say(DENY, f"ensemble stopped this, and nothing was changed:\n{objections}")
        else:
            exchange.tell(f"ensemble warns:\n{objections}" if objections else "", *findings.remarks)
            if findings.reasons:
                reasons = "; it ".join(dict.fromkeys(findings.reasons))
                exchange.say(ASK, f"ensemble: this {reasons}.")

    def _try(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            if not self._has_failed:
                self._has_failed = True
                self._exchange.own_up(error, failures.CHECK)

    def _read(self) -> None:
        event = self._exchange.event
        targets = [(os.path.join(event.cwd, path), False) for path in event.paths]
        if event.command:
            self._effects = read_command(event)
            targets += list_targets(self._effects.writes)
        self._areas = resolve_targets(self._project.workspace, targets)
        self._names = self._exchange.list_readers()

    def _review(self) -> None:
        is_delicate = any(area.tree or area.path.startswith(LEDGER_NAME) for area in self._areas)
        has_runs = self._effects and self._effects.invocations
        if is_delicate or has_runs or self._exchange.event.ledger_arguments:
            from ensemble.guard.consent import review

            review(self._exchange, self._names, self._effects, self._areas, self._findings)

    def _check_claims(self) -> None:
        if not self._areas:
            return
        objection = self._project.store.preview_claims(self._judge)
        self._has_looked = True
        self._findings.objections += [objection] if objection else []

    def _check_git(self) -> None:
        effects, event = self._effects, self._exchange.event
        if effects is None:
            return
        foresee_drop(self._exchange, ())
        home = self._project.workspace.home if any(one.tree for one in self._areas) else None
        removes_tree = home and os.path.isdir(os.path.join(home.common, "worktrees"))
        wipes = effects.wipes or effects.stashes or effects.removals or removes_tree
        takes_all = f"{COMMIT_ALL_VARIABLE}=" in event.command.replace(" =", "=")
        commits = takes_all or any(step.action == "commit" for step in effects.stagings)
        if not (wipes or effects.rewrites or commits):
            return
        from ensemble.guard.committing import foresee_commits
        from ensemble.guard.wiping import WipeCheck

        stakes, findings = Stakes(self._project, self._names), self._findings
        if wipes or effects.rewrites:
            WipeCheck(self._exchange, stakes, findings).run(effects)
        if commits and self._mode != "off":
            foresee_commits(stakes, effects.stagings, event.cwd, findings, takes_all=takes_all)
        stakes.raise_failure()
        self._has_looked = True

    def _check_sight(self) -> None:
        effects, event = self._effects, self._exchange.event
        if self._mode == "off" or not self._project.config.track:
            return
        paths = [os.path.join(event.cwd, path) for path in event.whole_paths]
        if effects and (whole := effects.list_overwrites()):
            read = {path for path, _ in list_targets(effects.reads)}
            paths += [path for path, _ in list_targets(whole) if path not in read]
        if paths := list(filter(os.path.isfile, paths)):
            check_overwrites(self._exchange, self._names, paths, self._findings)

    def _judge(self, draft: Draft) -> str:
        """Give the objection to the edit, if there is one."""
        inspection, objection = inspect(draft, self._names, self._areas), ""
        if inspection.rivals and self._mode != "off":
            is_member = self._exchange.is_member
            objection = (
                f"{describe_rivals(draft, inspection.rivals)}\n"
                "Work on other files meanwhile, and do not change these by other means.\n"
                + ("Tell your lead." if is_member else advise(*inspection.rivals[0]))
            )
        elif inspection.unclaimed and self._mode == "strict":
            shown = inspection.unclaimed[:CONFLICTS_SHOWN_MAX]
            paths = " ".join(quote_word(draft.layout.locate(area)) for area in shown)
            objection = make_line(
                "Here a path must be claimed before it is edited (guard: strict). "
                f"Run: ensemble claim {paths}"
            )
        return objection
