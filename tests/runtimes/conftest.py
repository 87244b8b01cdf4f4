import pytest

pytest.register_assert_rewrite(f"{__package__}.harness")

from .harness import Model, Workspace  # noqa: E402


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()
    model.check()


@pytest.fixture
def project_name():
    return "project"


@pytest.fixture
def workspace(model, project_name):
    workspace = Workspace(model, project_name)
    yield workspace
    workspace.close()
