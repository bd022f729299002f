import pytest

pytest.register_assert_rewrite("tabs")

from tabs import browsing  # noqa: E402 (as in the folder above)


@pytest.fixture(scope="session")
def tab():
    with browsing("chromium") as opened:
        yield opened


@pytest.fixture(scope="session")
def firefox_tab():
    with browsing("firefox") as opened:
        yield opened


@pytest.fixture(params=["tab", "firefox_tab"], ids=["chromium", "firefox"])
def any_tab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[False, True], ids=["file", "served"])
def served(request):
    return request.param
