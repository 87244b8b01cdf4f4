import pytest

from tests.browser.support import launch_chromium, open_page
from tests.dashboard.support import serve


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def site(project):
    with serve(project) as site:
        yield site


@pytest.fixture
def size(request):
    return getattr(request, "param", "desktop")


@pytest.fixture
def page(browser, site, size):
    with open_page(browser, site.url, size) as page:
        yield page
