"""What is said on a machine whose kernel does not trust the CPU's counter."""
from pathlib import Path

import pytest
from building import SUM
from harness import build, luge_line, record_line, run

LIST = "/sys/devices/system/clocksource/clocksource0/available_clocksource"
HYPER_V = "hyperv_clocksource_tsc_page acpi_pm \n"


def with_sources(sources, words, **environment):
    Path("sources").write_text(sources)
    return run("unshare", "--map-root-user", "--mount", "sh", "-c",
               f'mount --bind sources {LIST} && exec "$@"', "sh", *words, env=environment)


@pytest.mark.parametrize("sources, clock, is_said", [
    (HYPER_V, None, True), (HYPER_V, "counter", False), (HYPER_V, "monotonic", False),
    ("kvm-clock tsc \n", None, False), ("arch_sys_counter \n", None, False),
])
def test_summary_says_what_a_missing_counter_costs(sources, clock, is_said):
    summary, = with_sources(sources, record_line(build(SUM)), LUGE_CLOCK=clock).stderr.splitlines()
    assert ("four times" in summary and "LUGE_CLOCK=counter" in summary) == is_said


def test_doctor_gives_the_cause():
    assert "no tsc" in with_sources(HYPER_V, luge_line("doctor")).stdout
