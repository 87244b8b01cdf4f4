import pytest

from ensemble.planning.rules.capabilities import RUNTIMES
from ensemble.runtimes import RUNTIMES as ADAPTERS


def list_guarded(project):
    found = project.json("runtimes")
    return {name: one["ownership"] for name, one in found.items() if one["ownership"] != "advisory"}


def test_runtimes_need_no_ledger_and_start_advisory(bare):
    found = bare.json("runtimes")
    assert len(found) == 8
    assert {len(able) for able in found.values()} == {9}
    assert {able["ownership"] for able in found.values()} == {"advisory"}
    assert list(bare.json("runtimes", "Claude Code")) == ["claude"]
    assert "guard is not installed" in bare.run("runtimes", "pi").stdout
    assert "antigravity" in bare.run("runtimes", "vim", code=1).stderr


def test_every_adapter_has_its_capabilities():
    assert RUNTIMES == ADAPTERS


@pytest.mark.parametrize("scope", [(), ("--user",)], ids=["project", "user"])
@pytest.mark.parametrize("runtime", [name for name in RUNTIMES if name != "generic"])
def test_ownership_is_enforced_only_while_that_runtime_has_the_guard(project, runtime, scope):
    project.run("install", runtime, *scope)
    assert list_guarded(project) == {runtime: "supported_with_extension"}
    is_doubted = "unverified" in project.run("runtimes", runtime).stdout
    assert is_doubted is (runtime in ("cursor", "antigravity"))
    project.run("uninstall", runtime, *scope)
    assert list_guarded(project) == {}


def test_instructions_alone_enforce_nothing(project):
    project.run("install", "generic")
    assert list_guarded(project) == {}


def test_a_guard_that_only_warns_enforces_nothing(project):
    project.run("install", "claude")
    project.write(".pi-ensemble/config.yaml", "guard: warn")
    assert list_guarded(project) == {}
    project.write(".pi-ensemble/config.yaml", "guard: strict")
    assert list(list_guarded(project)) == ["claude"]
