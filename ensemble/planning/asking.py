"""What `runtimes`, `plan` and `capsule` ask. The first two also work before there is a ledger."""

from __future__ import annotations

import os
from collections.abc import Callable

from ensemble.core.settings import Settings
from ensemble.planning.dispatch import plan_against
from ensemble.planning.following import follow_plan
from ensemble.planning.handoffs import read_assignment
from ensemble.planning.planfile import load_plan
from ensemble.planning.rules.capabilities import Setup, check_runtime
from ensemble.planning.rules.capsule import build_capsule
from ensemble.planning.rules.plan import Situation, make_plan
from ensemble.planning.rules.shapes import Capsule, PlanReport
from ensemble.planning.survey import survey
from ensemble.sessions.identity import identify, identify_caller
from ensemble.store.project import Project, choose_start


def _find_root(project: Project | None) -> str:
    return project.root if project else os.path.realpath(choose_start(None, os.environ))


def survey_runtime(name: str, project: Project | None) -> Setup:
    config = project.config if project else Settings()
    return survey(check_runtime(name), _find_root(project), os.environ, config)


def plan_file(
    project: Project | None,
    path: str,
    runtime: str,
    agent: str | None,
    *,
    approve_team: bool,
    send: bool,
) -> PlanReport:
    setup = survey_runtime(runtime, project)
    loaded = load_plan(path, _find_root(project))
    lead = identify_caller(project, agent) if project else identify(agent, os.environ)
    situation = Situation(setup, lead.name, loaded.writes, approve_team, lead.is_person)
    if not (project or any(task.resume for task in loaded.tasks)):
        return make_plan(loaded.tasks, situation)
    # To resume a task takes a ledger, and opening one that is missing says so.
    store = (project or Project()).store
    run = store.write if send else store.preview
    return run(lambda draft: plan_against(draft, loaded, situation, send=send))


def follow_file(
    project: Project,
    path: str,
    runtime: str,
    agent: str | None,
    *,
    approve_team: bool,
    timeout_seconds: float | None,
    on_step: Callable[[PlanReport], None],
) -> PlanReport:
    setup, loaded = survey_runtime(runtime, project), load_plan(path, project.root)
    lead = identify_caller(project, agent)
    situation = Situation(setup, lead.name, loaded.writes, approve_team, lead.is_person)
    return follow_plan(project, loaded, situation, timeout_seconds, on_step)


def read_capsule(project: Project, typed_id: str) -> Capsule:
    now = project.stamp_now()
    return build_capsule(project.store.read(lambda state: read_assignment(state, typed_id, now)))
