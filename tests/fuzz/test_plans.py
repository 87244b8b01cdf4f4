"""Any plan file gives a plan or a refusal."""

import json

from hypothesis import given
from hypothesis import strategies as st

from ensemble import EnsembleError
from ensemble.planning.planfile import load_plan
from tests.fuzz.test_input import anything, configs, fuzz, junk, paths, texts

IDS = st.sampled_from(["a", "A", "b", "c"])
FIELDS = {
    **dict.fromkeys(("writes", "reads"), st.lists(paths, max_size=2)),
    **dict.fromkeys(("after", "peers"), st.lists(IDS, max_size=2)),
    **dict.fromkeys(("id", "goal", "role", "to", "resume", "needs", "context"), texts),
    **dict.fromkeys(("trivial", "sensitive", "depth"), st.booleans() | st.integers(-1, 3)),
}


@st.composite
def plans(draw):
    tasks = [{"id": name, "goal": "Do it"} for name in "abc"]
    for key in draw(st.lists(st.sampled_from([*FIELDS]), max_size=3)):
        draw(st.sampled_from(tasks))[key] = draw(st.one_of(FIELDS[key], FIELDS[key], anything))
    return json.dumps({"tasks": tasks}).encode()


yaml_plans = configs.map(lambda text: f"tasks:\n- id: a\n  goal: {text}")


@fuzz(100)
@given(plans() | plans() | junk | yaml_plans.map(lambda text: text.encode("utf-8", "replace")))
def test_any_plan_file_is_read_or_refused_with_a_hint(project, data):
    path = project.root / "plan.yaml"
    path.write_bytes(data)
    try:
        plan = load_plan(str(path), str(project.root))
    except EnsembleError as error:
        assert error.hint
    else:
        assert plan.writes.keys() == {task.id for task in plan.tasks}
        assert all(task.goal.strip() for task in plan.tasks)
