import json

import pytest

from ensemble.core.errors import EnsembleError
from ensemble.roles import list_roles, render_roles
from tests.roles.samples import agent, put


def listed(root, start="project", **options):
    (root / "project/.git").mkdir(parents=True, exist_ok=True)
    return list_roles(root / start, root / "home", managed_dir=root / "managed", **options)


def install_plugin(root, name, **install):
    put(root / name / "agents/a.md", agent())
    plugins = {f"{name}@shop": [{"installPath": str(root / name), **install}]}
    put(root / "home/.claude/plugins/installed_plugins.json", json.dumps({"plugins": plugins}))
    enabled = {"enabledPlugins": {f"{name}@shop": True}}
    put(root / "home/.claude/settings.json", json.dumps(enabled))


def test_five_scopes_shadow_in_order(tmp_path):
    for folder in ("managed", "project", "home"):
        put(tmp_path / folder / f".claude/agents/{folder}.md", agent())
    install_plugin(tmp_path, "kit")
    result = listed(tmp_path, agents_json='{"helper": {"description": "d", "prompt": "p"}}')
    winner, *rest = result["roles"]
    assert (winner["scope"], winner["shadowedBy"]) == ("managed", None)
    assert [role["scope"] for role in rest] == ["cli", "project", "user", "plugin"]
    assert all(role["shadowedBy"] == {"scope": "managed", "path": winner["path"]} for role in rest)
    assert rest[-1]["callName"] == "kit:helper"
    assert json.loads(json.dumps(result)) == result
    assert render_roles(result).count("shadowed by managed") == 4


def test_the_nearest_folder_wins_and_the_search_ends_at_the_repository(tmp_path):
    put(tmp_path / ".claude/agents/a.md", agent(name="outside"))
    put(tmp_path / "project/.claude/agents/a.md", agent(description="far"))
    put(tmp_path / "project/app/.claude/agents/deep/a.md", agent(description="near"))
    roles = listed(tmp_path, "project/app")["roles"]
    assert [(r["description"], r["shadowed"]) for r in roles] == [("near", False), ("far", True)]


def test_home_is_not_also_a_project(tmp_path):
    put(tmp_path / "home/.claude/agents/a.md", agent())
    assert [role["scope"] for role in listed(tmp_path, "home")["roles"]] == ["user"]


def test_plugins_do_not_shadow_each_other(tmp_path):
    install_plugin(tmp_path, "kit")
    put(tmp_path / "dev/agents/helper.md", "No frontmatter.")
    roles = listed(tmp_path, plugin_dirs=[tmp_path / "dev"])["roles"]
    assert [r["callName"] for r in roles if not r["shadowed"]] == ["dev:helper", "kit:helper"]


def test_plugins_that_are_off_here_are_left_out(tmp_path):
    install_plugin(tmp_path, "kit", projectPath=str(tmp_path / "elsewhere"))
    assert listed(tmp_path)["roles"] == []
    install_plugin(tmp_path, "kit")
    put(tmp_path / "project/.claude/settings.local.json", '{"enabledPlugins": {"kit@shop": false}}')
    assert render_roles(listed(tmp_path)).startswith("No agents.")


def test_a_broken_file_is_reported_and_shadows_nothing(tmp_path):
    put(tmp_path / "project/.claude/agents/a.md", "---\nname: helper\n---\n")
    put(tmp_path / "home/.claude/agents/a.md", agent())
    put(tmp_path / "home/.claude/settings.json", "{")
    result = listed(tmp_path)
    assert [(role["scope"], role["shadowed"]) for role in result["roles"]] == [("user", False)]
    settings, broken = result["skipped"]
    assert "not JSON" in settings["message"]
    assert "no description" in broken["message"]


@pytest.mark.parametrize("given", ["", "[]", '{"a": 1}', '{"a": {}}', "[" * 100_000], ids=len)
def test_bad_agents_json_is_refused(tmp_path, given):
    with pytest.raises(EnsembleError, match="--agents"):
        listed(tmp_path, agents_json=given)
