from harness import luge


def test_version_is_printed():
    assert luge("--version").stdout.startswith("luge ")


def test_no_command_is_wrong_usage():
    assert "usage: luge COMMAND" in luge(status=2).stderr
