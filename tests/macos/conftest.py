import pytest

pytest.register_assert_rewrite("e2e.safety.verdict")

from .mac import Mac  # noqa: E402 (as in the folder above)


@pytest.fixture(params=["arm64", "x86_64"])
def mac(request):
    return Mac(request.param)
