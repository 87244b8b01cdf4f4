"""A relay from start to end."""

from __future__ import annotations

import os
import tempfile
import time
from contextlib import ExitStack, suppress
from threading import Event as Flag
from typing import TypedDict

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import LegFacts
from ensemble.core.formats.times import format_time
from ensemble.planning import checkout
from ensemble.planning.handoffs import list_legs, require_handoff
from ensemble.planning.rules.legs import is_running_elsewhere, refuse_busy
from ensemble.relay import posting
from ensemble.relay.briefing import Briefing, find_program, prepare
from ensemble.relay.leg import run_leg
from ensemble.relay.profile import Transcript
from ensemble.relay.request import PROFILES, Request, check_request
from ensemble.relay.turns import name_replica, take_turn
from ensemble.store.project import Project
from ensemble.store.snapshot import StoreDraft
from ensemble.system.supervising import catch_interrupts

CHANGED_FILES_MAX = 1000
_LEASE_MARGIN_SECONDS = 60


class DryRun(TypedDict):
    argv: list[str]
    cwd: str
    prompt: str


class RunReport(TypedDict):
    messageId: str
    runtime: str
    outcome: str
    result: str
    start: str
    reason: str
    cwd: str
    log: str | None
    sessionId: str | None
    model: str | None
    version: str | None
    costUsd: float | None
    changed: list[str]


def describe_run(project: Project, request: Request) -> DryRun:
    """Give what a relay would use, and change nothing."""
    check_request(request)
    briefing = prepare(project, request)
    argv, prompt = _compose(request, briefing, briefing.session_id)
    return {"argv": argv, "cwd": briefing.launch.cwd, "prompt": prompt}


def relay(project: Project, request: Request) -> RunReport:
    """Run a handoff and post what came of it. Call this from the main thread only."""
    check_request(request)
    message_id = project.store.read(lambda one: require_handoff(one, request.message_id))[
        "messageId"
    ]
    with ExitStack() as stack:
        if request.is_recorded:
            folder = take_turn(project, message_id, stack)
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ensemble-audit-"))
        briefing = prepare(project, request)
        if not find_program(request.runtime, briefing.launch.environ):
            raise EnsembleError(
                "no_runtime",
                f"{request.runtime} is not on the PATH.",
                hint="Install it, or see what would run with --dry-run.",
                value=request.runtime,
            )
        _remark_on_checkout(project, request, briefing)
        interrupt = stack.enter_context(catch_interrupts())
        return _Run(project, request, briefing, folder, interrupt).play()


def _remark_on_checkout(project: Project, request: Request, briefing: Briefing) -> None:
    if request.audit or briefing.legs:
        return
    branch, commit, changed = briefing.checkpoint
    if not commit:
        project.store.remark("There is no git commit here, so the worker's edits cannot be undone.")
    elif changed:
        project.store.remark(
            "The checkout has uncommitted changes; the worker's will mix with them."
        )
    if checkout.is_default_branch(briefing.launch.cwd, branch):
        project.store.remark(f"The worker edits {branch}, the default branch.")


def _compose(request: Request, briefing: Briefing, session_id: str | None) -> tuple[list[str], str]:
    profile = PROFILES[request.runtime]
    prompt = briefing.warm_prompt if session_id else briefing.cold_prompt
    argv = profile.build_argv(briefing.launch, session_id)
    return (argv if profile.PROMPT_ON_STDIN else [*argv, prompt]), prompt


class _Run:
    def __init__(
        self, project: Project, request: Request, briefing: Briefing, folder: str, interrupt: Flag
    ) -> None:
        self.project = project
        self.request = request
        self.briefing = briefing
        self.message = briefing.message
        self.folder = folder
        self.interrupt = interrupt
        self.deadline = time.monotonic() + request.timeout_seconds
        self.leg: int = max((leg["leg"] for leg in briefing.legs), default=0)
        # An audit answers a handoff that nobody has worked on; otherwise it only comments.
        is_untouched = self.message["status"] != "done" and all(
            leg.get("audit") for leg in briefing.legs
        )
        self.answers = not request.audit or is_untouched

    @property
    def log(self) -> str:
        return os.path.join(self.folder, f"{self.message['messageId']}.{self.leg}.jsonl")

    def play(self) -> RunReport:
        session_id, reason = self.briefing.session_id, self.briefing.reason
        transcript = self._run_leg(session_id, is_first=True)
        # A session that came back and then failed is a failure of the work, not of the resume.
        if session_id and transcript.outcome == "failed" and not transcript.session_id:
            self._record("lost", {})
            session_id, reason = None, "the session could not be resumed"
            transcript = self._run_leg(None, is_first=False)
        outcome, text = str(transcript.outcome), transcript.text
        if outcome == "done" and text.startswith("FAILED:"):
            outcome = "failed"
        if outcome == "auth":
            text += f"\nRun `{PROFILES[self.request.runtime].LOGIN_COMMAND}`, then relay it again."
        details: LegFacts = {
            "sessionId": transcript.session_id,
            "model": transcript.model,
            "version": transcript.version,
            "costUsd": transcript.cost_usd,
            "changed": checkout.read_checkpoint(self.briefing.launch.cwd).changed[
                :CHANGED_FILES_MAX
            ],
        }
        if self.request.is_recorded:
            outcome = self._post(outcome, text, details)
        return {
            "messageId": self.message["messageId"],
            "runtime": self.request.runtime,
            "outcome": outcome,
            "result": text,
            "start": "warm" if session_id else "cold",
            "reason": reason,
            "cwd": self.briefing.launch.cwd,
            "log": self.log if self.request.is_recorded else None,
            "sessionId": transcript.session_id,
            "model": transcript.model,
            "version": transcript.version,
            "costUsd": transcript.cost_usd,
            "changed": details["changed"],
        }

    def _run_leg(self, session_id: str | None, *, is_first: bool) -> Transcript:
        self.leg += 1
        if self.request.is_recorded:
            self.project.store.write(lambda draft: self._begin(draft, session_id, is_first))
        try:
            return run_leg(
                PROFILES[self.request.runtime],
                self.briefing.launch,
                *_compose(self.request, self.briefing, session_id),
                log=self.log,
                deadline=self.deadline,
                interrupt=self.interrupt,
                on_session=self._note_session,
            )
        except OSError as error:
            return Transcript(outcome="failed", text=f"Cannot run {self.request.runtime}: {error}")

    def _note_session(self, session_id: str, pid: int) -> None:
        # The outcome repeats the id, so a ledger that is out of reach need not stop the work.
        with suppress(EnsembleError):
            self._record("running", {"sessionId": session_id, "pid": pid})

    def _record(self, state: str, fields: LegFacts) -> None:
        if self.request.is_recorded:
            self.project.store.write(
                lambda draft: posting.record_leg(draft, self.message, self.leg, state, fields)
            )

    def _begin(self, draft: StoreDraft, session_id: str | None, is_first: bool) -> None:
        request, briefing = self.request, self.briefing
        message_id, replica = self.message["messageId"], name_replica(self.project)
        legs = list_legs(draft.state, message_id)
        last = legs[-1] if legs else None
        if last and (last["leg"] >= self.leg or is_running_elsewhere(last, replica, draft.ts)):
            raise refuse_busy(message_id, " in another checkout")
        lease_seconds = request.timeout_seconds + _LEASE_MARGIN_SECONDS
        if is_first and self.answers:
            posting.take_up(draft, self.message, briefing.areas, lease_seconds)
        fields: LegFacts = {
            "runtime": request.runtime,
            "cwd": briefing.launch.cwd,
            "replica": replica,
            "expiresAt": format_time(draft.now + lease_seconds),
            "resumes": session_id,
            "audit": request.audit or None,
            "fix": request.fix,
            "prompt": briefing.base_prompt,
            "lineage": briefing.facts,
            "log": os.path.relpath(self.log, self.project.root),
        }
        posting.record_leg(draft, self.message, self.leg, "started", fields)

    def _post(self, outcome: str, text: str, details: LegFacts) -> str:
        try:
            return self.project.store.write(lambda draft: self._end(draft, outcome, text, details))
        except EnsembleError as error:
            failed = "" if outcome == "done" else " --failed"
            message_id, worker = self.message["messageId"], self.message["to"]
            end = f"ensemble done {message_id} '...'{failed} --from {worker}"
            raise EnsembleError(
                error.code,
                f"The worker ended ({outcome}), but that could not be posted. {error.message}",
                hint=f"Its report is at the end of {self.log}"
                + f"\nPost it once the ledger answers: {end}" * self.answers,
                value=self.log,
            ) from None

    def _end(self, draft: StoreDraft, outcome: str, text: str, details: LegFacts) -> str:
        if self.answers:
            outcome = posting.post_outcome(draft, self.message, outcome, text, self.log)
        else:
            posting.post_audit(draft, self.message, outcome, text)
        posting.record_leg(draft, self.message, self.leg, outcome, details)
        return outcome
