"""What there is to nudge about: an agent's mail, or all that needs the person."""

from __future__ import annotations

from collections.abc import Container
from typing import Protocol, TypeAlias

from ensemble.core.mail.messages import NEEDS_ANSWER
from ensemble.core.names import HUMAN, Name
from ensemble.core.reports import Message
from ensemble.dashboard.glance import REFRESH_SECONDS
from ensemble.needs.rules.phrases import phrase_need
from ensemble.needs.rules.shapes import Need
from ensemble.needs.survey import Survey, read_survey
from ensemble.store.project import Project

_MAIL_KINDS = (*NEEDS_ANSWER, "result")


class NeedAlert(Message):
    """A need that is no message gets a message's keys too, so one script can read both."""

    need: Need
    # The need as one sentence.
    summary: str


Alert: TypeAlias = Message | NeedAlert


class AlertSource(Protocol):
    # What it watches, and what one of those is called.
    subject: str
    noun: str
    # How often it must look even though the journal is unchanged.
    poll_seconds: float | None

    def list_ids(self) -> set[str]: ...

    def collect(self, known: Container[str]) -> dict[str, Alert | None]:
        """Give all that is waiting by its id, with None for what is `known` already."""


class AgentMail:
    noun = "message"
    poll_seconds: float | None = None

    def __init__(self, project: Project, agent: str) -> None:
        self.subject = f"the mail of {agent}"
        self._project = project
        self._agent = agent

    def list_ids(self) -> set[str]:
        return set(self.collect(()))

    def collect(self, known: Container[str]) -> dict[str, Alert | None]:
        unread = self._project.store.read(
            lambda snapshot: snapshot.list_mail(self._agent, only_unread=True)
        )
        waiting = [one for one in unread if one["type"] in NEEDS_ANSWER and one["status"] == "open"]
        return {one["messageId"]: None if one["messageId"] in known else one for one in waiting}


class PersonNeeds:
    subject = "what needs you"
    noun = "need"
    poll_seconds: float | None = REFRESH_SECONDS

    def __init__(self, project: Project) -> None:
        self._project = project

    def list_ids(self) -> set[str]:
        return read_survey(self._project, lambda survey: {one.id for one in survey.sightings})

    def collect(self, known: Container[str]) -> dict[str, Alert | None]:
        def describe(survey: Survey) -> dict[str, Alert | None]:
            fresh = [survey.describe(one) for one in survey.sightings if one.id not in known]
            fresh.sort(key=lambda need: need["ts"] or "")
            alerts = {need["id"]: _make_alert(survey, need) for need in fresh}
            return {**alerts, **{one.id: None for one in survey.sightings if one.id in known}}

        return read_survey(self._project, describe)


def open_source(project: Project, agent: str) -> AlertSource:
    is_person = read_survey(project, lambda survey: Name(agent) in survey.company.people)
    return PersonNeeds(project) if is_person else AgentMail(project, agent)


def _make_alert(survey: Survey, need: Need) -> NeedAlert:
    summary, message_id = phrase_need(need), need.get("messageId", "")
    mail = survey.snapshot.find_message(message_id) if need["kind"] in _MAIL_KINDS else None
    stand_in: Message = {
        "messageId": message_id,
        "ts": need["ts"] or "",
        "from": need["agent"],
        "to": HUMAN,
        "type": need["kind"],
        "body": summary,
        "replyTo": None,
        "status": "open",
        "ackedBy": [],
        "doneBy": None,
        "doneAt": None,
        "readAt": None,
        "events": [],
    }
    return {**(mail or stand_in), "need": need, "summary": summary}
