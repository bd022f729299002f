import os

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402 (its assertions are rewritten only if it is imported afterwards)


def pytest_runtest_setup(item):
    for mark in item.iter_markers():
        if mark.name == "native" and harness.EMULATOR:
            pytest.skip(f"not under qemu: {mark.args[0] if mark.args else 'needs a real CPU'}")
        if mark.name == "root" and os.geteuid() != 0:
            pytest.skip(f"needs root: {mark.args[0]}")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items
                if all(mark.args[0] == harness.CPU for mark in item.iter_markers("cpu"))]


@pytest.fixture(scope="session", autouse=True)
def shared_setting(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    harness.cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    for name in list(os.environ):
        if name.startswith(("LUGE_", "XRAY_")) and not name.startswith("LUGE_TEST_"):
            del os.environ[name]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Traces can be large, so only small files outlive their test."""
    monkeypatch.chdir(tmp_path)
    yield
    for path in tmp_path.iterdir():
        if path.is_file() and path.lstat().st_size > 16 << 20:
            path.unlink()
