"""Marking one message as seen by the person, who reads on the page and not from an inbox."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.needs.survey import read_survey
from ensemble.store.project import Project
from ensemble.store.snapshot import StoreDraft


def mark_seen(project: Project, message_id: str) -> None:
    people = read_survey(project, lambda survey: survey.company.people)

    def mark(draft: StoreDraft) -> None:
        message = require_message(draft.state, message_id)
        reader = message["to"] or ""
        if Name(reader) not in people:
            raise EnsembleError(
                "not_yours",
                f"{message['messageId']} is not for you, so it stays unread.",
                hint=f"Read it with: ensemble show {message['messageId']}",
            )
        if not message["readAt"]:
            draft.add_read(reader, [message["messageId"]])

    project.store.write(mark)
